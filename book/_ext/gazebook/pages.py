"""Run the chapters when Sphinx starts, and hand it each page with its outputs filled in."""

import atexit
import base64
import io
from dataclasses import dataclass, field
from pathlib import Path

import matplotlib.font_manager  # noqa: F401 (build the font cache once, not in a chapter)
import nbformat
from nbformat import NotebookNode
from PIL import Image
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError

from gazebook import data, execution, inputs, notebooks
from gazechain import plots
from gazechain.datasets import sources

BANNER = (
    "<strong>Simulated data.</strong> Every number and figure in this build is simulated. "
    "The prose is about the real data, and will not match them."
)
CREDIT = (
    f"<p>Images 9, 14 and 25 are printed in {plots.PHOTOGRAPH_CREDIT}, and are reduced and drawn "
    "over here. In place of any other photograph, figures show the density of the fixations.</p>"
)
LARGEST_PNG = 150_000  # bytes; a larger figure holds a photograph, and becomes a JPEG


@dataclass
class Book:
    """What one build knows."""

    pages: dict[str, NotebookNode] = field(default_factory=dict)  #: filled in, by name
    being_read: str = ""  #: the name of the page that Sphinx has reached
    missing_photographs: list[str] = field(default_factory=list)


BOOK = Book()


def results_folder(app: Sphinx) -> Path:
    """Where the chapters' results are kept, beside the site."""
    return Path(app.outdir).parent / "executed"


def configure(app: Sphinx, config: Config) -> None:
    """Get the data, and have every page and the log's last line say what the build lacks."""
    try:
        data.choose_source()
        BOOK.missing_photographs = missing = data.fetch_photographs()
    except (FileNotFoundError, ValueError) as error:
        raise SphinxError(str(error)) from None
    theme = config.html_theme_options
    if sources.is_simulated():
        theme["announcement"] = BANNER
        atexit.register(print, "This build used SIMULATED data, not the real data.")
    elif plots.photograph_setting() == "paper":
        theme["extra_footer"] = theme.get("extra_footer", "") + CREDIT
    if missing:
        atexit.register(
            print,
            f"Photographs missing from this build: {len(missing)}, starting with {missing[0]}. "
            "The density of the fixations is drawn in their place.",
        )
    if repository := notebooks.repository():
        theme.update(repository_url=f"https://github.com/{repository}", use_repository_button=True)


def _compress_photographs(page: NotebookNode) -> None:
    for cell in page.cells:
        for output in cell.get("outputs", []):
            png = base64.b64decode(output.get("data", {}).get("image/png", ""))
            if len(png) > LARGEST_PNG:
                picture, jpeg = Image.open(io.BytesIO(png)).convert("RGB"), io.BytesIO()
                picture.save(jpeg, "JPEG", quality=88, subsampling=0)
                del output.data["image/png"]
                output.data["image/jpeg"] = base64.b64encode(jpeg.getvalue()).decode()


def run_chapters(app: Sphinx, env: BuildEnvironment, *_changes: set[str]) -> list[str]:
    """Run what is out of date, and name the pages whose content has changed."""
    paths = {name: Path(env.doc2path(name)) for name in sorted(env.found_docs)}
    fingerprint = inputs.fingerprint()
    try:
        BOOK.pages = execution.Runner(results_folder(app), fingerprint).run_book(paths)
    except execution.ChapterError as error:
        raise SphinxError(str(error)) from None
    except KeyboardInterrupt:
        print("Interrupted. The next build starts from the chapters that had finished.")
        raise SystemExit(130) from None
    for page in BOOK.pages.values():
        _compress_photographs(page)
    before = getattr(env, "page_digests", {})
    env.page_digests = {name: inputs.digest(fingerprint, page) for name, page in BOOK.pages.items()}
    return [name for name in paths if env.page_digests[name] != before.get(name)]


def note_page(app: Sphinx, name: str, source: list[str]) -> None:
    """MyST-NB gives its reader only a page's text, which two pages may share."""
    BOOK.being_read = name


def read_page(text: str) -> NotebookNode:
    """MyST-NB's reader for Markdown files: it hands over the executed notebook."""
    page = nbformat.from_dict(BOOK.pages[BOOK.being_read])
    page.metadata.pop("answers", None)
    page.metadata.pop("interactive", None)
    page.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    return page


def refresh_menus(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Every page has the menu, so all are written again when a page comes, goes or is renamed."""
    before = getattr(env, "menu", None)
    titles = {name: title.astext() for name, title in env.titles.items()}
    env.menu = titles, {name: list(below) for name, below in env.toctree_includes.items()}
    return [] if env.menu == before else sorted(env.found_docs)


def setup(app: Sphinx) -> None:
    app.connect("config-inited", configure, priority=400)
    app.connect("env-get-outdated", run_chapters)
    app.connect("source-read", note_page)
    app.connect("env-updated", refresh_menus)
