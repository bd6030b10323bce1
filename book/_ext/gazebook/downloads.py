"""What the site hands out: notebooks with and without solutions, their bundles, and the slides.

All but the students' single notebooks, which lie beside the pages' sources, go in `_downloads`.
"""

import json
import shutil
import zipfile
from pathlib import Path

import nbformat
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from gazebook import contents, exercises, notebooks, slides
from gazebook.pages import BOOK
from gazebook.prose import notebook_path, repository

FOLDER = "_downloads/kit"
BINDER_PYTHON = "python-3.12"


def prepare(app: Sphinx, env: BuildEnvironment, *_changes: set[str]) -> list[str]:
    """Read the contents, and take the solutions out of the assignments, which have now run."""
    env.book_contents = contents.read(Path(app.srcdir))
    for name in filter(contents.is_assignment, BOOK.pages):
        BOOK.pages[name] = exercises.without_solutions(BOOK.pages[name])
    return []


def _editions(name: str) -> dict[str, str]:
    """The files that a page offers, by the button's text."""
    editions = {"Notebook": f"_sources/{name}.ipynb"}
    if any(label for _cell, label in exercises.pieces(BOOK.pages[name])):
        editions["With solutions"] = f"{FOLDER}/{name}-solutions.ipynb"
    return editions


def _script_of(file: str) -> str:
    """The script that carries a notebook to a page opened from disk; see download.js."""
    return f"{FOLDER}/{file.removeprefix('_sources/').removeprefix(FOLDER + '/')}.js"


def add_buttons(app: Sphinx, name: str, template: str, context: dict, doctree: object) -> None:
    """Put a page's notebooks in its download menu, in place of the theme's one."""
    groups = {group.get("label"): group for group in context["header_buttons"]}
    if "download-buttons" not in groups:
        return
    unwanted = {"download-notebook-button"}
    if contents.is_assignment(name):
        unwanted.add("download-source-button")
    menu = groups["download-buttons"]["buttons"]
    menu[:] = [button for button in menu if button["label"] not in unwanted]
    if name not in app.env.book_contents.notebooks:
        return
    context["header_buttons"].extend(notebooks.launch_buttons(name))
    link = {"type": "link", "icon": "fas fa-code", "label": "download-notebook-button"}
    menu[:0] = [
        link | {"text": text, "url": context["pathto"](file, 1)}
        for text, file in _editions(name).items()
    ]
    app.add_js_file("download.js", loading_method="defer")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def _write_singles(site: Path, book: contents.Contents) -> None:
    for name in book.notebooks:
        for text, file in _editions(name).items():
            solved = text != "Notebook"
            notebook = notebooks.make(name, BOOK.pages[name], book, solved=solved, alone=True)
            content = nbformat.writes(notebook)
            _write(site / file, content)
            _write(site / _script_of(file), f"saveNotebook({json.dumps(content)});\n")
    for name in BOOK.pages:
        if name not in book.notebooks:
            (site / f"_sources/{name}.ipynb").unlink(missing_ok=True)
        if contents.is_assignment(name):  # its source has the solutions
            (site / f"_sources/{name}.md").unlink(missing_ok=True)


def _write_bundle(path: Path, book: contents.Contents, solved: bool) -> None:
    """A folder of every notebook, with what pip and Binder need in order to run them."""
    names = [name for name in book.notebooks if not (solved and contents.is_assignment(name))]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bundle:
        for name in filter(BOOK.pages.get, [*names, contents.GLOSSARY]):
            notebook = notebooks.make(name, BOOK.pages[name], book, solved=solved)
            bundle.writestr(notebook_path(name), nbformat.writes(notebook))
        if repository() and not solved:
            bundle.writestr("requirements.txt", notebooks.requirement("notebooks,lab") + "\n")
            bundle.writestr("runtime.txt", BINDER_PYTHON + "\n")


def write_downloads(app: Sphinx, error: Exception | None) -> None:
    """Write every file afresh, so that none outlives its page."""
    if error or app.builder.name != "html":
        return
    site, book = Path(app.outdir), app.env.book_contents
    shutil.rmtree(site / FOLDER, ignore_errors=True)
    (site / FOLDER).mkdir(parents=True)
    _write_singles(site, book)
    _write_bundle(site / FOLDER / "notebooks.zip", book, solved=False)
    _write_bundle(site / FOLDER / "solutions.zip", book, solved=True)
    if slides.OFFERED_ON in BOOK.pages:
        outline = Path(app.srcdir) / slides.OUTLINE
        _write(site / FOLDER / "slides.html", slides.deck(outline, BOOK.pages, book))


def setup(app: Sphinx) -> None:
    app.connect("env-get-outdated", prepare, priority=600)
    app.connect("html-page-context", add_buttons, priority=600)
    app.connect("build-finished", write_downloads, priority=600)
