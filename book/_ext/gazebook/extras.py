"""What the site has besides its pages: scripts, the scorecard and the atlas."""

import csv
import json
import shutil
from pathlib import Path

from sphinx.application import Sphinx

from gazebook import atlas, source_links
from gazebook.pages import BOOK, results_folder
from gazechain.datasets import sources
from gazechain.paper.scorecard import CLAIMS

ATLAS = "book/appendix/atlas"
SCORECARD_COLUMNS = ["id", "section", "printed", "computed", "verdict", "claim", "range", "note"]
SPHINX_PAGES = ["index", "genindex", "py-modindex", "search", "_modules/index"]


def decorate_page(app: Sphinx, name: str, template: str, context: dict, doctree: object) -> None:
    """Give the atlas the scripts and styles of its own."""
    if name == ATLAS:
        app.add_css_file("atlas.css", priority=900)
        app.add_js_file("atlas/data.js", loading_method="defer")
        app.add_js_file("atlas.js", loading_method="defer")


def write_scorecard(results: dict[str, dict], path: Path) -> None:
    """Write the scorecard's rows, with the byte order mark by which Excel knows UTF-8."""
    rows = {name: row for page in results.values() for name, row in page["claims"].items()}
    with open(path, "w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(SCORECARD_COLUMNS)
        for name in CLAIMS:
            if name in rows:
                writer.writerow(_inert(rows[name][column]) for column in SCORECARD_COLUMNS)


def _inert(text: str) -> str:
    """A space in front keeps a spreadsheet from running "= 0.03" or "+2 bits" as a formula."""
    return f" {text}" if text.startswith(("=", "+", "-", "@")) else text


def remove_leftovers(app: Sphinx, site: Path) -> None:
    """Sphinx never deletes. Remove pages that have gone, and pictures that are no longer shown."""
    module_pages = [source_links.page_of(module) for module in source_links.modules()]
    wanted = {f"{name}.html" for name in [*BOOK.pages, *module_pages, *SPHINX_PAGES]}
    wanted |= {f"_sources/{name}.md" for name in BOOK.pages}
    wanted |= {f"_sources/{name}.ipynb" for name in BOOK.pages}
    wanted |= {f"_images/{file}" for _pages, file in app.env.images.values()}

    for path in [*site.rglob("*.html"), *site.glob("_sources/**/*"), *site.glob("_images/*")]:
        name = path.relative_to(site).as_posix()
        is_asset = name.startswith(("_static/", "_downloads/"))
        if path.is_file() and name not in wanted and not is_asset:
            path.unlink()
    if ATLAS not in BOOK.pages:
        shutil.rmtree(site / "_static/atlas", ignore_errors=True)


def write_extras(app: Sphinx, error: Exception | None) -> None:
    """Finish the site, once Sphinx has written its pages."""
    if error or app.builder.name != "html":
        return
    site, kept = Path(app.outdir), results_folder(app)
    results = json.loads((kept / "results.json").read_text())
    write_scorecard(results, site / "scorecard.csv")
    (site / "data-source.txt").write_text("simulated\n" if sources.is_simulated() else "real\n")
    (kept / "missing-photographs.txt").write_text("\n".join(BOOK.missing_photographs))

    if ATLAS in results:
        atlas.write(
            results[ATLAS]["findings"],
            site / "_static/atlas",
            fingerprint=app.env.page_digests[ATLAS],
            record=kept / "atlas-version",
        )
    remove_leftovers(app, site)


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", decorate_page, priority=500)
    app.connect("build-finished", write_extras)
