"""Each chapter as a plain notebook, and the buttons that open it in the cloud."""

import os
import posixpath
import re

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell

INSTALL = """# Install the package if it is missing, as it is on Colab.
import importlib.util

if not importlib.util.find_spec("gazechain"):
    %pip install --quiet "gazechain[book] @ git+https://github.com/{}"
"""


def repository() -> str:
    """The project's `owner/name` on GitHub, if the build has been told it."""
    return os.environ.get("GITHUB_REPOSITORY", "")


def launch_buttons(page: str) -> list[dict]:
    """Binder opens the chapter's source. Colab opens the notebook that the site serves."""
    if not repository():
        return []
    addresses = {
        "Binder": f"https://mybinder.org/v2/gh/{repository()}/main"
        f"?urlpath=lab/tree/{page}.md%3Ffactory%3DJupytext%2520Notebook",
        "Colab": f"https://colab.research.google.com/github/{repository()}"
        f"/blob/gh-pages/_sources/{page}.ipynb",
    }
    buttons = [
        {
            "type": "link",
            "text": name,
            "tooltip": f"Open in {name}",
            "icon": "fas fa-play",
            "url": url,
        }
        for name, url in addresses.items()
    ]
    group = {"type": "group", "tooltip": "Run this page", "icon": "fas fa-rocket"}
    return [group | {"buttons": buttons, "label": "launch-buttons"}]


def plain_markdown(text: str, page: str, figures: dict[str, str], citations: dict) -> str:
    """Rewrite the MyST that the book uses as Markdown that any notebook can show."""

    def cite(match: re.Match) -> str:
        works = [citations[key.strip()] for key in match[2].split(",")]
        if match[1] == "t":
            return "; ".join(f"{who} ({year})" for who, year in works)
        return "(" + "; ".join(f"{who}, {year}" for who, year in works) + ")"

    def link(match: re.Match) -> str:
        if not repository():
            return match[1]
        owner, name = repository().split("/")
        target = posixpath.normpath(posixpath.join(posixpath.dirname(page), match[2]))
        return f"[{match[1]}](https://{owner}.github.io/{name}/{target}.html)"

    for pattern, replacement in [
        (r"\{term\}`([^`<]+?)\s*(?:<[^>]+>)?`", r"\1"),
        (r"\{numref\}`([^`]+)`", lambda match: figures[match[1]]),
        (r"\{cite:([tp])\}`([^`]+)`", cite),
        (r"\[([^\]]+)\]\(([^):]+)\.md\)", link),
        (r"(?ms)^```\{raw\} html\n.*?^```$", ""),
        (r"(?ms)^```\{exercise\} (.*?)\n(.*?)^```$", r"### \1\n\n\2"),
        (r"(?ms)^```\{solution-start\}.*?^```$", "**Solution.**"),
        (r"(?ms)^```\{solution-end\}.*?^```$", ""),
        (r"(?ms)^:::\{admonition\} (.*?)\n(.*?)^:::$", r"**\1**\n\n\2"),
        (r"(?m)^:(class|label): .*\n", ""),
    ]:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def _citations(env) -> dict[str, tuple[str, str]]:
    works = {}
    for key, entry in env.get_domain("cite").bibdata.data.entries.items():
        names = [" ".join(person.last_names) for person in entry.persons["author"]]
        who = f"{names[0]} et al." if len(names) > 2 else " and ".join(names)
        works[key] = who, entry.fields["year"]
    return works


def portable(page: nbformat.NotebookNode, name: str, env) -> nbformat.NotebookNode:
    """An executed chapter with readable prose, for use outside the book."""
    numbers = env.toc_fignumbers.get(name, {}).get("figure", {})
    figures = {label: f"Figure {number[-1]}" for label, number in numbers.items()}
    citations, cells = _citations(env), []
    for cell in page.cells:
        text = cell.source
        if cell.cell_type == "code":
            cells.append(new_code_cell(cell.source, outputs=cell.outputs))
            figure = cell.metadata.get("mystnb", {}).get("figure")
            text = f"**{figures[figure['name']]}.** {figure['caption']}" if figure else ""
        if text := plain_markdown(text, name, figures, citations):
            cells.append(new_markdown_cell(text))
    if repository():
        cells.insert(1, new_code_cell(INSTALL.format(repository())))
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": page.metadata.kernelspec})
