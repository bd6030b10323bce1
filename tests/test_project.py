"""The dependency lists stay in step."""

import tomllib

import pytest
import yaml
from packaging.requirements import Requirement


def declared(root, *extras):
    """The requirements of the core and of some extras, less those on our own extras."""
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    optional = project["optional-dependencies"]
    lines = project["dependencies"] + [line for extra in extras for line in optional[extra]]
    return [line for line in lines if not line.startswith("gazechain[")]


def test_conda_lists_what_pyproject_lists(root):
    *conda, pip = yaml.safe_load((root / "environment.yml").read_text())["dependencies"]
    listed = {line.replace("matplotlib-base", "matplotlib") for line in conda[2:] + pip["pip"]}
    everywhere = [line for line in declared(root, "notebooks", "book", "lab") if ";" not in line]
    assert listed == {*everywhere, "--editable ."}  # the rest only steer pip to wheels
    assert conda[0].startswith("python=3.")  # Binder understands no range


@pytest.mark.parametrize("python", ["3.11", "3.13", "3.14"])
@pytest.mark.parametrize(
    ("system", "machine"),
    [("linux", "x86_64"), ("win32", "AMD64"), ("darwin", "arm64"), ("darwin", "x86_64")],
)
def test_every_dependency_is_pinned_within_its_range_and_without_an_address(
    root, python, system, machine
):
    computer = {"python_version": python, "python_full_version": f"{python}.9"}
    computer |= {"sys_platform": system, "platform_machine": machine}

    def that_apply(lines):
        return [r for r in map(Requirement, lines) if not r.marker or r.marker.evaluate(computer)]

    text = (root / "requirements.txt").read_text()
    assert "://" not in text
    pins = that_apply(line for line in text.splitlines() if not line.startswith("#"))
    for wanted in that_apply(declared(root, "notebooks", "book", "lab", "dev")):
        (version,) = [next(iter(pin.specifier)).version for pin in pins if pin.name == wanted.name]
        assert wanted.specifier.contains(version, prereleases=True), wanted
