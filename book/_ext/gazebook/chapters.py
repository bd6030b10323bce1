"""A page as a list of steps to run, and the page again with their outputs filled in."""

import re
from pathlib import Path
from typing import NamedTuple

import jupytext
import nbformat
from nbformat import NotebookNode

from gazebook import exercises

EVAL = re.compile(r"\{eval\}`([^`]+)`")
NO_ANSWER_YET = "answer = ..."  # the step that takes the place of a starter cell
KEEP_ANSWER = '_probe["keep_answer"]({label!r}, {example!r}, globals())'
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
    for exercise in exercises.with_starters(notebook):
        exercise.starter.metadata["exercise"] = exercise.label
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


def _answer_steps(notebook: NotebookNode) -> dict[str, str]:
    """The step that records each solution's `answer`, by the id of the cell that it follows."""
    example = exercises.example_names(notebook)
    return {
        exercise.solution[-1].id: KEEP_ANSWER.format(label=exercise.label, example=example)
        for exercise in exercises.with_starters(notebook)
    }


def steps(notebook: NotebookNode) -> list[str]:
    """The code to run, in reading order: cells but starters, and a print for each `{eval}`."""
    program, answer_steps = [], _answer_steps(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            program.append(NO_ANSWER_YET if exercises.tagged(cell, "starter") else cell.source)
        if cell.id in answer_steps:
            program.append(answer_steps[cell.id])
        for holder, key in _texts(cell):
            program += [f"print({expression})" for expression in EVAL.findall(holder[key])]
    return program


def stream(outputs: list[dict], name: str) -> str:
    """What a step wrote to "stdout" or "stderr"."""
    return "".join(output["text"] for output in outputs if output.get("name") == name)


def _could_number_a_list(role: re.Match) -> bool:
    """Whether a role starts a line and ends a sentence, as the "1" of "1." does in Markdown."""
    before, after = role.string[: role.start()], role.string[role.end() :]
    return before.rstrip(" ").endswith("\n") and after.startswith((".", ")"))


def fill(notebook: NotebookNode, outputs: list[list[dict]]) -> None:
    """Put the outputs of `steps` into the notebook's cells and prose."""
    remaining, answer_steps = iter(nbformat.from_dict(outputs)), _answer_steps(notebook)

    def next_value(role: re.Match) -> str:
        printed = stream(next(remaining), "stdout").strip()
        if printed.isdigit() and _could_number_a_list(role):
            return printed + "\\"  # it escapes the full stop that follows
        return HYPHEN_AS_MINUS.sub("−", printed)

    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = next(remaining)
        if cell.id in answer_steps:
            next(remaining)
        for holder, key in _texts(cell):
            holder[key] = EVAL.sub(next_value, holder[key])
