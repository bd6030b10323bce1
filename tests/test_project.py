"""The dependency lists stay in step."""

import tomllib

import yaml
from packaging.requirements import Requirement


def declared(root, *extras):
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    optional = project["optional-dependencies"]
    return project["dependencies"] + [line for extra in extras for line in optional[extra]]


def test_conda_lists_what_pyproject_lists(root):
    *conda, pip = yaml.safe_load((root / "environment.yml").read_text())["dependencies"]
    listed = {line.replace("matplotlib-base", "matplotlib") for line in conda[2:] + pip["pip"]}
    assert listed == {*declared(root, "book", "lab"), "--editable ."}


def test_every_dependency_is_pinned_within_its_range_and_without_an_address(root):
    text = (root / "requirements.txt").read_text()
    pins = [Requirement(line) for line in text.splitlines() if not line.startswith("#")]
    assert "://" not in text
    for wanted in map(Requirement, declared(root, "book", "lab", "dev")):
        versions = [next(iter(pin.specifier)).version for pin in pins if pin.name == wanted.name]
        assert versions and all(version in wanted.specifier for version in versions), wanted
