"""Run ruff on the chapters: lint their cells and `{eval}` code, and check the cells' format."""

import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[1]
PAGE_WIDTH = 92  # characters of code that a page shows without scrolling
sys.path.insert(0, str(ROOT / "book/_ext"))

import execute  # noqa: E402

with tempfile.TemporaryDirectory() as folder:
    for path in ROOT.glob("book/**/*.md"):
        page = execute.read(path.read_text("utf-8"))
        own = [cell.source for cell in page.cells if cell.cell_type == "code"]
        steps = [
            step if step in own else f"{step}  # noqa: E501  # fmt: skip"
            for step in execute.program(page)[:-1]
        ]
        cells = [nbformat.v4.new_code_cell(step) for step in steps]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), f"{folder}/{path.stem}.ipynb")
    ruff = [sys.executable, "-m", "ruff", "--config", str(ROOT / "pyproject.toml")]
    results = [
        subprocess.call([*ruff, *task, folder])
        for task in (["check"], ["format", "--diff", f"--line-length={PAGE_WIDTH}"])
    ]
sys.exit(any(results))
