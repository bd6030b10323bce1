"""A highlighted page for each of the package's modules, and a role that links to one.

Write {source}`gazechain.markov.chain`, or {source}`some text <gazechain.markov.chain>`.
The pages are part of the site, so the links work from disk, wherever the package is installed.
"""

import re
from functools import cache
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.pycode import ModuleAnalyzer
from sphinx.util import logging
from sphinx.util.docutils import ReferenceRole

from gazebook.inputs import package_folder

LINK_BACK = re.compile(r'<a class="viewcode-back".*?</a>\n')


@cache
def modules() -> dict[str, Path]:
    """The file of each module of the package, by its dotted name."""
    files = {}
    for path in sorted(package_folder().rglob("*.py")):
        parts = path.relative_to(package_folder().parent).with_suffix("").parts
        if all(part.isidentifier() for part in parts):
            files[".".join(parts).removesuffix(".__init__")] = path
    return files


def page_of(module: str) -> str:
    """The name that sphinx.ext.viewcode gives to a module's page."""
    return "_modules/" + module.replace(".", "/")


class SourceRole(ReferenceRole):
    """The {source} role. A name that is no module is a warning, which fails the build."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        kind = nodes.inline if self.has_explicit_title else nodes.literal
        text = kind(self.title, self.title)
        if self.target not in modules():
            message = f"{{source}} needs a module of gazechain, and {self.target!r} is none"
            logging.getLogger(__name__).warning(message, location=self.env.docname)
            return [text], []
        address = self.env.app.builder.get_relative_uri(self.env.docname, page_of(self.target))
        return [nodes.reference("", "", text, refuri=address, internal=True)], []


def find_source(app: Sphinx, module: str) -> tuple[str, dict] | None:
    """A module's code, and the lines of its definitions.

    Given these, viewcode always writes the page, so that its menu and banner are never stale.
    """
    if module not in modules():
        return None
    analyzer = ModuleAnalyzer.for_file(str(modules()[module]), module)
    analyzer.find_tags()
    return analyzer.code, analyzer.tags


def add_every_module(app: Sphinx) -> list:
    """By itself, viewcode shows only the modules of which the API page lists something."""
    shown = app.env._viewcode_modules = getattr(app.env, "_viewcode_modules", {})
    for module in modules():
        if not shown.get(module):
            code, definitions = find_source(app, module)
            shown[module] = (code, definitions, {}, module)
    return []


def drop_links_back(app: Sphinx, name: str, template: str, context: dict, doctree: object) -> None:
    """Viewcode's [docs] links assume one public path for a whole module, and ours have two."""
    if name.startswith("_modules/"):
        context["body"] = LINK_BACK.sub("", context["body"])


def setup(app: Sphinx) -> None:
    app.setup_extension("sphinx.ext.viewcode")
    app.add_role("source", SourceRole())
    app.connect("viewcode-find-source", find_source)
    app.connect("html-collect-pages", add_every_module, priority=400)
    app.connect("html-page-context", drop_links_back)
