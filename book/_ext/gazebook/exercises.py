"""Find a page's exercises: the starter cell of each, and the cells of its solution."""

import ast
import re
from dataclasses import dataclass, field

from nbformat import NotebookNode

BOUNDARY = re.compile(r"\{solution-start\} +(?P<label>\S+)|\{solution-end\}")


@dataclass
class Exercise:
    """An exercise whose solution sets `answer`, as its starter cell asks."""

    label: str
    starter: NotebookNode
    solution: list[NotebookNode] = field(default_factory=list)  #: the code cells


def tagged(cell: NotebookNode, *tags: str) -> bool:
    """Whether a cell has any of the tags."""
    return any(tag in cell.metadata.get("tags", []) for tag in tags)


def with_starters(page: NotebookNode) -> list[Exercise]:
    """The exercises that have both a starter cell and a solution."""
    found, starter, solving = [], None, None
    for cell in page.cells:
        if tagged(cell, "starter"):
            starter = cell
        elif cell.cell_type == "code" and solving:
            solving.solution.append(cell)
        elif cell.cell_type == "markdown":
            for boundary in BOUNDARY.finditer(cell.source):
                solving = None
                if boundary["label"] and starter:
                    solving, starter = Exercise(boundary["label"], starter), None
                    found.append(solving)
    return [exercise for exercise in found if exercise.solution]


def example_names(page: NotebookNode) -> list[str]:
    """The names in capitals that the cells tagged `example` set."""
    code = "\n".join(cell.source for cell in page.cells if tagged(cell, "example"))
    names = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)]
    assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return sorted(filter(str.isupper, assigned))
