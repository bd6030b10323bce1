"""Figures to play with: still figures that a script upgrades, from the chapter's own numbers.

A chapter sets `interactive = {"fig-name": {...}}` in a cell tagged `remove-cell` and `site-only`.
Its page then loads those data, and `_static/figures/fig-name.js` to draw them. Wherever the data
have `"backdrop": (image, condition)`, the script receives that picture's file, extent and label.
"""

import json
import shutil
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError

from gazebook.chapters import figure_of
from gazebook.pages import BOOK
from gazechain import plots
from gazechain.datasets import window

SCRIPTS = Path(__file__).parents[2] / "_static/figures"


def figures_on(page: str) -> dict[str, dict]:
    """The data of a page's interactive figures, by name."""
    return BOOK.pages[page].metadata.get("interactive", {}) if page in BOOK.pages else {}


def _check(page: str, figure: str) -> None:
    if figure not in [figure_of(cell).get("name") for cell in BOOK.pages[page].cells]:
        raise SphinxError(f"{page} has interactive data for {figure}, but no figure of that name")
    if not (SCRIPTS / f"{figure}.js").exists():
        raise SphinxError(f"{page} has interactive data for {figure}, but there is no {figure}.js")


def _save_backdrop(image: int, condition: str, folder: Path) -> dict:
    backdrop = plots.backdrop(image, condition)
    kind = "photograph" if backdrop.is_photograph else "density"
    name = f"{kind}-{image}-{condition}.jpg"
    backdrop.picture.save(folder / name, quality=80)
    return {"file": name, "extent": window("colour", image), "label": backdrop.label}


def _with_backdrops(data: object, folder: Path) -> object:
    """A copy of the data in which each backdrop, at any depth, is a picture saved in `folder`."""
    if isinstance(data, list):
        return [_with_backdrops(item, folder) for item in data]
    if not isinstance(data, dict):
        return data
    return {
        key: _save_backdrop(*value, folder) if key == "backdrop" else _with_backdrops(value, folder)
        for key, value in data.items()
    }


def write_data(app: Sphinx, env: BuildEnvironment) -> None:
    """Write all data and pictures afresh, so that no photograph outlives its permission."""
    folder = Path(app.outdir) / "_static/figures/data"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for page in BOOK.pages:
        for figure, data in figures_on(page).items():
            _check(page, figure)
            # A script, because a page that is opened from disk may not fetch JSON.
            text = json.dumps(_with_backdrops(data, folder), separators=(",", ":"))
            (folder / f"{figure}.js").write_text(f'Figures.data["{figure}"] = {text};\n')


def add_scripts(app: Sphinx, page: str, template: str, context: dict, doctree: object) -> None:
    """Give a page what its own figures need."""
    if figures := figures_on(page):
        app.add_css_file("figures/figures.css")
        for script in ["shared", *(f"data/{figure}" for figure in figures), *figures]:
            app.add_js_file(f"figures/{script}.js", loading_method="defer")


def setup(app: Sphinx) -> None:
    app.connect("env-updated", write_data)
    app.connect("html-page-context", add_scripts)
