"""The index that search.js reads: the prose of each page, a passage at a time.

Sphinx's own index knows only on which page a word is, and takes code and LaTeX for words.
"""

import json
from pathlib import Path

from bs4 import BeautifulSoup, Tag

HEADINGS = ["h1", "h2", "h3", "h4", "dt"]
ROWS = "table.claims tbody tr, table.table tbody tr"
NOT_PROSE = ".solution, .admonition-title, .cell-label, .toctree-wrapper, table, noscript"


def _text(element: Tag) -> str:
    """An element's words. Formulas stay between \\( and \\), to be shown but not searched."""
    if element.name == "tr":
        cells = [cell.get_text(" ") for cell in element.find_all(["th", "td"])]
        text = " · ".join(cell for cell in cells if cell.strip())
    else:
        text = "".join(
            part for part in element.strings if part.parent.get("class") != ["headerlink"]
        )
    return " ".join(text.split())


def _heading(element: Tag) -> str:
    """The heading, glossary term or function's name under which an element stands."""
    for parent in element.parents:
        if parent.name == "dd" and "field-list" not in parent.parent.get("class", []):
            term = parent.find_previous_sibling("dt")
            return _text(term.select_one(".sig-name") or term)
        if parent.name == "section" and (title := parent.find(HEADINGS, recursive=False)):
            return _text(title)
    return ""


def mark_passages(page: BeautifulSoup) -> list[dict[str, str]]:
    """Give each paragraph and row of prose an id to link to, and return them all."""
    left_out = {id(part) for box in page.select(NOT_PROSE) for part in box.find_all("p")}
    left_out |= {id(part) for part in page.select(f"{NOT_PROSE}, .solution tr")}
    passages = []
    for element in page.select(f"p, {ROWS}"):
        if id(element) not in left_out and (text := _text(element)):
            anchor = element.attrs.setdefault("id", f"passage-{len(passages) + 1}")
            passages.append({"id": anchor, "heading": _heading(element), "text": text})
    return passages


def keep(folder: Path, name: str, title: str, passages: list[dict[str, str]]) -> None:
    """Store a page's passages, because the next build may not write that page again."""
    path = folder / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"name": name, "title": title, "passages": passages}))


def write_index(folder: Path, names: list[str], path: Path) -> None:
    """Join the pages' passages in a script, which unlike JSON also loads from disk."""
    pages = ",\n".join((folder / f"{name}.json").read_text() for name in names)
    path.write_text(f"const BOOK_PAGES = [\n{pages}\n];\n")
