"""Run ruff on the chapters: lint their cells and `{eval}` code, and check the cells' format."""

import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

ROOT = Path(__file__).parents[1]
PAGE_WIDTH = 92  # characters of code that a page shows without scrolling
STARTERS_MAY_BREAK = "B007,B018,F811,F841"  # they leave names unused, for a solution to redefine
sys.path.insert(0, str(ROOT / "book/_ext"))

from gazebook import chapters, exercises  # noqa: E402


def code_of(path: Path) -> nbformat.NotebookNode:
    """A page's steps as a notebook. An `{eval}` is one line of prose, of any length and layout."""
    page = chapters.read(path)
    own_cells = [cell.source for cell in page.cells if cell.cell_type == "code"]
    starters = (cell.source for cell in page.cells if exercises.tagged(cell, "starter"))
    steps = []
    for step in chapters.steps(page):
        if step == chapters.NO_ANSWER_YET:
            steps.append(next(starters, step))
        elif step in own_cells:
            steps.append(step)
        elif not step.startswith("_probe"):
            steps.append(f"{step}  # noqa: E501  # fmt: skip")
    return new_notebook(cells=[new_code_cell(step) for step in steps])


def ruff(*arguments: str) -> int:
    """Run ruff with the project's settings, and return its exit status."""
    settings = ["--config", str(ROOT / "pyproject.toml")]
    return subprocess.call([sys.executable, "-m", "ruff", *settings, *arguments])


with tempfile.TemporaryDirectory() as folder:
    for path in ROOT.glob("book/**/*.md"):
        nbformat.write(code_of(path), f"{folder}/{path.parent.name}-{path.stem}.ipynb")
    lint_status = ruff("check", f"--extend-ignore={STARTERS_MAY_BREAK}", folder)
    format_status = ruff("format", "--diff", f"--line-length={PAGE_WIDTH}", folder)
sys.exit(lint_status or format_status)
