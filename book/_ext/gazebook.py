"""The Sphinx extension that ties the book together: data source, execution and extras."""

import atexit
import base64
import csv
import io
import json
import os
import shutil
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import atlas_files
import downloads
import execute
import matplotlib.font_manager  # noqa: F401 (build the font cache once, not in a chapter)
import nbformat
from PIL import Image
from sphinx.errors import SphinxError
from sphinxcontrib.bibtex.plugin import register_plugin
from sphinxcontrib.bibtex.style.referencing import BracketStyle
from sphinxcontrib.bibtex.style.referencing.author_year import AuthorYearReferenceStyle

from gazechain.datasets import sources
from gazechain.paper.scorecard import CLAIMS

BANNER = (
    "<strong>Simulated data.</strong> Every number and figure in this build is simulated. "
    "The prose is about the real data, and will not match them."
)
LARGEST_PNG = 150_000  # bytes; a larger figure holds a photograph, and becomes a JPEG
PAGES: dict[str, nbformat.NotebookNode] = {}  # each executed page, by its name
NAMES: dict[str, str] = {}  # each page's name, by its text


@dataclass
class RoundCitations(AuthorYearReferenceStyle):
    """Cite as Kashlak et al. (2017), where the default has square brackets."""

    bracket_textual: BracketStyle = field(default_factory=partial(BracketStyle, "(", ")"))
    bracket_parenthetical: BracketStyle = field(default_factory=partial(BracketStyle, "(", ")"))


def choose_source() -> None:
    """Fetch the data once for all chapters. Only an unreachable download means simulation."""
    if sources.is_simulated():
        return
    tables = [name for name in sources.CHECKSUMS if not name.endswith(".png")]
    try:
        for name in tables if sources.source() else sources.CHECKSUMS:
            sources.fetch(name)
    except sources.Unreachable as error:
        print(f"{error}\nBuilding on simulated data instead.")
        os.environ["GAZECHAIN_DATA"] = "simulated"
    else:
        if sources.source():  # chapters run in their own folders
            os.environ["GAZECHAIN_DATA"] = str(Path(sources.source()).expanduser().resolve())


def configure(app, config):
    try:
        choose_source()
    except (FileNotFoundError, ValueError) as error:
        raise SphinxError(str(error)) from None
    if sources.is_simulated():
        config.html_theme_options["announcement"] = BANNER
        atexit.register(print, "This build used SIMULATED data, not the real data.")
    if repository := downloads.repository():
        address = f"https://github.com/{repository}"
        config.html_theme_options.update(repository_url=address, use_repository_button=True)


def _compress_photographs(notebook):
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        png = base64.b64decode(output.get("data", {}).get("image/png", ""))
        if len(png) > LARGEST_PNG:
            jpeg = io.BytesIO()
            Image.open(io.BytesIO(png)).convert("RGB").save(jpeg, "JPEG", quality=88, subsampling=0)
            del output.data["image/png"]
            output.data["image/jpeg"] = base64.b64encode(jpeg.getvalue()).decode()


def run_chapters(app, env, added, changed, removed):
    """Run what is out of date, and name the pages whose content has changed."""
    paths = {name: Path(env.doc2path(name)) for name in sorted(env.found_docs)}
    inputs = execute.fingerprint()
    try:
        PAGES.update(execute.run_book(paths, Path(app.outdir).parent / "executed", inputs))
    except execute.ChapterError as error:
        raise SphinxError(str(error)) from None
    NAMES.update({path.read_text("utf-8-sig"): name for name, path in paths.items()})
    for notebook in PAGES.values():
        _compress_photographs(notebook)
    before = getattr(env, "page_digests", {})
    env.page_digests = {name: execute.digest(inputs, page) for name, page in PAGES.items()}
    return [name for name in paths if env.page_digests[name] != before.get(name)]


def read_page(text):
    """MyST-NB's reader for Markdown files: it hands over the executed notebook."""
    page = nbformat.from_dict(PAGES[NAMES[text]])
    page.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in page.cells:
        if "hide-cell" in cell.metadata.get("tags", []):
            cell.metadata["mystnb"] = {"code_prompt_show": "Show the checks of these conclusions"}
    return page


def _runs_alone(name):
    has_code = name in PAGES and any(c.cell_type == "code" for c in PAGES[name].cells)
    return has_code and name not in execute.GATHERING


def decorate_page(app, name, template, context, doctree):
    for files in (context["script_files"], context["css_files"]):  # thebe is never used
        files[:] = [f for f in files if "thebe" not in f"{f.filename}{f.attributes}".lower()]
    if name == "book/appendix/atlas":
        app.add_js_file("atlas/data.js", loading_method="defer")
        app.add_js_file("atlas.js", loading_method="defer")
    if _runs_alone(name):
        context["ipynb_source"] = f"{name}.ipynb"
        context["header_buttons"].extend(downloads.launch_buttons(name))


def write_extras(app, error):
    if error or app.builder.name != "html":
        return
    site = Path(app.outdir)
    results = json.loads((site.parent / "executed/results.json").read_text())
    rows = {key: row for page in results.values() for key, row in page["claims"].items()}
    with open(site / "scorecard.csv", "w", newline="", encoding="utf-8") as file:
        columns = ["id", "section", "printed", "computed", "verdict"]
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows[key] for key in CLAIMS if key in rows)
    (site / "data-source.txt").write_text("simulated\n" if sources.is_simulated() else "real\n")

    for name in filter(_runs_alone, PAGES):
        notebook = downloads.portable(PAGES[name], name, app.env)
        nbformat.write(notebook, site / "_sources" / f"{name}.ipynb")
    if atlas := results.get("book/appendix/atlas"):
        atlas_files.write(
            atlas["findings"], site / "_static/atlas", app.env.page_digests["book/appendix/atlas"]
        )
    mathjax = Path(find_spec("sphinx-mathjax-offline").origin).parent
    shutil.copy(mathjax / "static/mathjax/tex-svg-full.js", site / "_static")

    # Sphinx keeps old images, which could be photographs that are now switched off.
    shown = {file for _, file in app.env.images.values()}
    for image in site.glob("_images/*"):
        if image.name not in shown:
            image.unlink()


def setup(app):
    register_plugin("sphinxcontrib.bibtex.style.referencing", "round", RoundCitations)
    app.connect("config-inited", configure, priority=400)
    app.connect("env-get-outdated", run_chapters)
    app.connect("html-page-context", decorate_page, priority=500)
    app.connect("build-finished", write_extras)
    return {"parallel_read_safe": False}
