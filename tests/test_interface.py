"""What users and tools see of the package: its names, their types, and its compiled code."""

import ast
import importlib
import re
import subprocess
import sys

import jupytext
import pytest

import gazechain

RELEASED = [
    "load_dataset",
    "read_fixations",
    "datasets.window",
    "simulation.simulate_scanpaths",
    "simulation.MarkovModel",
    "cross_validate",
    "bayes_factors",
    "fit_chain",
    "fitting.Chain",
    "clustering.hierarchical",
    "clustering.gaussian_mixture",
    "score_scanpaths",
    "fit_predictor",
    "predictive.Predictor",
    "predictive.estimate_constants",
    "predictive.CONSTANTS",
    "pair_correlation",
    "pcf.deviation",
    "intensity.kernel_intensity",
    "intensity.intensity_grid",
    "pairs.within",
    "pairs.scanpath_curves",
    "pairs.control_scanpaths",
    "pairs.control_curves",
    "pairs.pair_ratio",
    "reading.NAMES",
    "report.expect",
    "plots.PALETTE",
]


@pytest.mark.parametrize("path", RELEASED)
def test_a_released_name_keeps_its_path(path):
    module, _, name = f"gazechain.{path}".rpartition(".")
    assert hasattr(importlib.import_module(module), name)


def test_type_checkers_see_each_top_level_name(tmp_path):
    lines = [f"reveal_type(gazechain.{name})" for name in gazechain.__all__]
    (tmp_path / "use.py").write_text("\n".join(["import gazechain", *lines, "gazechain.misspelt"]))
    options = ["--ignore-missing-imports", "--follow-imports=silent"]
    command = [sys.executable, "-m", "mypy", *options, tmp_path / "use.py"]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    assert output.count('Revealed type is "def (') + output.count("Overload(") == len(lines), output
    assert 'no attribute "misspelt"' in output


def names_used(code):
    """The dotted names in the package that some code imports, or reaches through a module."""
    tree, modules, used = ast.parse(code), {"gazechain": "gazechain"}, set()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("gazechain"):
            for alias in node.names:
                value = getattr(__import__(node.module, fromlist=[alias.name]), alias.name)
                path = f"{node.module}.{alias.name}"
                if isinstance(value, type(ast)):
                    modules[alias.asname or alias.name] = path
                else:
                    used.add(path)
    for node in ast.walk(tree):
        owner = modules.get(getattr(getattr(node, "value", None), "id", None))
        if owner and isinstance(node, ast.Attribute):
            is_module = isinstance(getattr(gazechain, node.attr, None), type(ast))
            used |= set() if is_module else {f"{owner}.{node.attr}"}
    return used


def test_chapters_use_documented_names_only(root):
    manual = "".join(path.read_text("utf-8") for path in root.glob("book/reference/*.md"))
    documented = set(re.findall(r"gazechain(?:\.\w+)+", manual))
    for module, members in re.findall(r"automodule:: (\S+)\n +:members: (.+)", manual):
        documented |= {f"{module}.{name}" for name in members.split(", ")}

    documented |= {f"gazechain.predictive.{name}" for name in gazechain.__all__}  # their home

    unknown = {}
    for path in root.glob("book/*/*.md"):
        cells = jupytext.reads(path.read_text("utf-8"), "md:myst").cells
        code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
        if extra := names_used(code) - documented:
            unknown[path.name] = sorted(extra)
    assert unknown == {}


def test_an_edit_reaches_compiled_callers_in_other_files(tmp_path):
    head = "from gazechain.compiled import compiled\n"
    (tmp_path / "outer.py").write_text(
        f"{head}from inner import value\n@compiled\ndef twice():\n    return 2 * value()\n"
    )
    for value in (1, 20):
        (tmp_path / "inner.py").write_text(f"{head}@compiled\ndef value():\n    return {value}\n")
        command = [sys.executable, "-c", "import outer; print(outer.twice())"]
        assert int(subprocess.check_output(command, cwd=tmp_path)) == 2 * value
