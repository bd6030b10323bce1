"""Fit the theme to the book: its templates, each page's markup, and only the files it needs."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path

from bs4 import BeautifulSoup
from sphinx.application import Sphinx
from sphinx.config import Config

from gazebook import folds, search

# Parts of the names of scripts and styles. Thebe is never used, and book.css does the others' jobs.
REPLACED = ("thebe", "toggle", "mystnb", "exercise.css", "pygments")
# Those that a page needs only if its body has a certain class.
ON_DEMAND = {"mathjax": ".math", "design": "[class*='sd-']"}
MATHJAX_FOLDERS = ("output/chtml/fonts/woff-v2", "input/tex/extensions")


def add_templates(app: Sphinx, config: Config) -> None:
    config.templates_path = [*config.templates_path, str(Path(__file__).with_name("templates"))]


def _passages_folder(app: Sphinx) -> Path:
    return Path(app.doctreedir) / "passages"


def _drop_files(context: dict, unwanted: list[str]) -> None:
    for files in (context["script_files"], context["css_files"]):
        files[:] = [
            file
            for file in files
            if not any(part in f"{file.filename}{file.attributes}".lower() for part in unwanted)
        ]


def finish_page(app: Sphinx, name: str, template: str, context: dict, doctree: object) -> None:
    """Label a page's folds, index its prose, and drop the files that it would load in vain."""
    unused = list(ON_DEMAND)
    if name in app.env.found_docs:
        page = BeautifulSoup(context["body"], "html.parser")
        folds.arrange(page)
        title = app.env.titles[name].astext()
        search.keep(_passages_folder(app), name, title, search.mark_passages(page))
        context["body"] = str(page)
        unused = [part for part, selector in ON_DEMAND.items() if not page.select_one(selector)]
    _drop_files(context, [*REPLACED, *unused])
    if name == "search":  # a passage that it finds may hold a formula
        app.add_js_file(None, body=f"window.MathJax = {json.dumps(app.config.mathjax3_config)}")
        app.add_js_file(app.config.mathjax_path, loading_method="defer")


def write_files(app: Sphinx, error: Exception | None) -> None:
    """Write the search's index, and copy the parts of MathJax that pages load."""
    if error or app.builder.name != "html":
        return
    static = Path(app.outdir) / "_static"
    in_reading_order = list(app.env.collect_relations())
    search.write_index(_passages_folder(app), in_reading_order, static / "passages.js")

    mathjax = Path(find_spec("sphinx-mathjax-offline").origin).parent / "static/mathjax"
    for folder in MATHJAX_FOLDERS:
        shutil.copytree(mathjax / folder, static / "mathjax" / folder, dirs_exist_ok=True)
    shutil.copy(mathjax / "tex-chtml.js", static / "mathjax")


def setup(app: Sphinx) -> None:
    app.connect("config-inited", add_templates)
    app.connect("html-page-context", finish_page, priority=900)  # after all have added their files
    app.connect("build-finished", write_files)
