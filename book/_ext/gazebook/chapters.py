"""A page as a list of steps to run, and the page again with their outputs filled in."""

import re
from pathlib import Path
from typing import NamedTuple

import jupytext
import nbformat
from nbformat import NotebookNode

EVAL = re.compile(r"\{eval\}`([^`]+)`")
HYPHEN_AS_MINUS = re.compile(r"(?<!\w)-(?=\d)")


class Text(NamedTuple):
    """Where a cell keeps text that may hold `{eval}`: it is `holder[key]`."""

    holder: dict
    key: str


def read(path: Path) -> NotebookNode:
    """Read a MyST page as a notebook, with cell ids that stay the same between builds."""
    notebook = jupytext.reads(path.read_text("utf-8-sig"), fmt="md:myst")
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    return notebook


def figure_of(cell: NotebookNode) -> dict:
    """The name and caption of a cell's figure, or nothing."""
    return cell.metadata.get("mystnb", {}).get("figure", {})


def _texts(cell: NotebookNode) -> list[Text]:
    """A Markdown cell's prose, or a code cell's caption and alt text."""
    if cell.cell_type == "markdown":
        return [Text(cell, "source")]
    image = cell.metadata.get("mystnb", {}).get("image", {})
    texts = [Text(figure_of(cell), "caption"), Text(image, "alt")]
    return [text for text in texts if text.key in text.holder]


def steps(notebook: NotebookNode) -> list[str]:
    """The code to run, in reading order: cells, and a print for each `{eval}`."""
    program = []
    for cell in notebook.cells:
        if cell.cell_type == "code":
            program.append(cell.source)
        for holder, key in _texts(cell):
            program += [f"print({expression})" for expression in EVAL.findall(holder[key])]
    return program


def stream(outputs: list[dict], name: str) -> str:
    """What a step wrote to "stdout" or "stderr"."""
    return "".join(output["text"] for output in outputs if output.get("name") == name)


def fill(notebook: NotebookNode, outputs: list[list[dict]]) -> None:
    """Put the outputs of `steps` into the notebook's cells and prose."""
    remaining = iter(nbformat.from_dict(outputs))

    def next_value(_role: re.Match) -> str:
        printed = stream(next(remaining), "stdout").strip()
        return HYPHEN_AS_MINUS.sub("−", printed)

    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = next(remaining)
        for holder, key in _texts(cell):
            holder[key] = EVAL.sub(next_value, holder[key])
