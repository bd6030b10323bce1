"""Find a page's exercises: the starter cell of each, and the cells of its solution."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from nbformat import NotebookNode, from_dict

BOUNDARY = re.compile(
    r"(?ms)^(?:```|:::)\{solution-(?:start\} +(\S+)|end\}).*?^(?:```|:::)$"  # its label, if a start
)


@dataclass
class Exercise:
    """An exercise whose solution sets `answer`, as its starter cell asks."""

    label: str
    starter: NotebookNode
    solution: list[NotebookNode] = field(default_factory=list)  #: the code cells


def tagged(cell: NotebookNode, *tags: str) -> bool:
    """Whether a cell has any of the tags."""
    return any(tag in cell.metadata.get("tags", []) for tag in tags)


def pieces(page: NotebookNode) -> Iterator[tuple[NotebookNode, str | None]]:
    """The cells, cut where solutions start and end, each with its solution's label or None."""
    label = None
    for cell in page.cells:
        if cell.cell_type != "markdown":
            yield cell, label
            continue
        parts = BOUNDARY.split(cell.source)  # text, label, text, ...
        labels = [label, *parts[1::2]]
        for number, (text, label) in enumerate(zip(parts[::2], labels)):
            yield from_dict(cell | {"source": text, "id": f"{cell.id}-{number}"}), label


def with_starters(page: NotebookNode) -> list[Exercise]:
    """The exercises that have both a starter cell and a solution with code."""
    found, starter = {}, None
    for cell, label in pieces(page):
        if tagged(cell, "starter"):
            starter = cell
        elif label and starter:
            found[label], starter = Exercise(label, starter), None
        elif label in found and cell.cell_type == "code":
            found[label].solution.append(cell)
    return [exercise for exercise in found.values() if exercise.solution]


def without_solutions(page: NotebookNode) -> NotebookNode:
    """A copy of a page that has none of its solutions."""
    cells = [cell for cell, label in pieces(page) if not label and cell.source.strip()]
    return from_dict(page | {"cells": cells})


def example_names(page: NotebookNode) -> list[str]:
    """The names in capitals that the cells tagged `example` set."""
    code = "\n".join(cell.source for cell in page.cells if tagged(cell, "example"))
    names = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)]
    assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return sorted(filter(str.isupper, assigned))
