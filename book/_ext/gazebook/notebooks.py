"""Each chapter as a plain notebook, and the buttons that open it in the cloud."""

import os
import posixpath
import re
from dataclasses import dataclass

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from sphinx.environment import BuildEnvironment

from gazebook import source_links
from gazebook.chapters import figure_of

INSTALL = """# Install the package if it is missing, as it is on Colab.
import importlib.util

if not importlib.util.find_spec("gazechain"):
    %pip install --quiet "gazechain[book] @ git+https://github.com/{}"
"""
# MyST's blocks, and what a notebook shows in their place.
BLOCKS = [
    (r"(?ms)^```\{raw\} html\n.*?^```$", ""),
    (r"(?ms)^```\{exercise\} (?P<title>.*?)\n(?P<body>.*?)^```$", r"### \g<title>\n\n\g<body>"),
    (r"(?ms)^```\{solution-start\}.*?^```$", "**Solution.**"),
    (r"(?ms)^```\{solution-end\}.*?^```$", ""),
    (r"(?ms)^:::\{admonition\} (?P<title>.*?)\n(?P<body>.*?)^:::$", r"**\g<title>**\n\n\g<body>"),
    (r"(?m)^:(class|label): .*\n", ""),
]
# A role is {name}`target`, or {name}`text <target>`.
ROLE = re.compile(r"\{(?P<name>[\w:]+)\}`(?:(?P<text>[^`<]+?)\s*<)?(?P<target>[^`<>]+)>?`")
PAGE_LINK = re.compile(r"\[(?P<text>[^\]]+)\]\((?P<page>[^):]+)\.md(?P<anchor>#[^)]*)?\)")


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


def _published(page: str) -> str:
    """A page's address on the published site."""
    owner, name = repository().split("/")
    return f"https://{owner}.github.io/{name}/{page}.html"


def _source_link(module: str, text: str | None) -> str:
    """A link to a module's published source. With no site to link to, the module's name."""
    if repository():
        return f"[{text or f'`{module}`'}]({_published(source_links.page_of(module))})"
    return f"{text} (`{module}`)" if text else f"`{module}`"


@dataclass
class PlainProse:
    """Rewrites the MyST that the book uses as Markdown that any notebook can show."""

    page: str
    figures: dict[str, str]  #: such as "Figure 2", by label
    works: dict[str, tuple[str, str]]  #: authors and year, by key

    def rewrite(self, text: str) -> str:
        text = ROLE.sub(self._role, text)
        text = PAGE_LINK.sub(self._page_link, text)
        for pattern, replacement in BLOCKS:
            text = re.sub(pattern, replacement, text)
        return text.strip()

    def _role(self, role: re.Match) -> str:
        text, target = role["text"], role["target"]
        match role["name"]:
            case "term":
                return text or target
            case "numref":
                return self.figures.get(target, target)
            case "source":
                return _source_link(target, text)
            case "cite:t":
                return "; ".join(f"{who} ({year})" for who, year in self._cited(target))
            case "cite:p":
                return "(" + "; ".join(f"{who}, {year}" for who, year in self._cited(target)) + ")"
        return role[0]

    def _cited(self, keys: str) -> list[tuple[str, str]]:
        return [self.works[key.strip()] for key in keys.split(",")]

    def _page_link(self, link: re.Match) -> str:
        if not repository():
            return link["text"]
        target = posixpath.normpath(posixpath.join(posixpath.dirname(self.page), link["page"]))
        return f"[{link['text']}]({_published(target)}{link['anchor'] or ''})"


def _figures(env: BuildEnvironment) -> dict[str, str]:
    figures = {}
    for numbered in env.toc_fignumbers.values():
        for label, number in numbered.get("figure", {}).items():
            figures[label] = "Figure " + ".".join(map(str, number))
    return figures


def _works(env: BuildEnvironment) -> dict[str, tuple[str, str]]:
    works = {}
    for key, entry in env.get_domain("cite").bibdata.data.entries.items():
        names = [" ".join(person.last_names) for person in entry.persons["author"]]
        who = f"{names[0]} et al." if len(names) > 2 else " and ".join(names)
        works[key] = who, entry.fields["year"]
    return works


def portable(page: NotebookNode, name: str, env: BuildEnvironment) -> NotebookNode:
    """An executed chapter with readable prose, for use outside the book."""
    prose = PlainProse(name, _figures(env), _works(env))
    cells = []
    for cell in page.cells:
        if cell.cell_type == "code":
            cells.append(new_code_cell(cell.source, outputs=cell.outputs))
            if figure := figure_of(cell):
                caption = f"**{prose.figures[figure['name']]}.** {figure['caption']}"
                cells.append(new_markdown_cell(prose.rewrite(caption)))
        elif text := prose.rewrite(cell.source):
            cells.append(new_markdown_cell(text))
    if repository():
        cells.insert(1, new_code_cell(INSTALL.format(repository())))
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    return new_notebook(cells=cells, metadata={"kernelspec": page.metadata.kernelspec})
