"""What the built site hands out: notebooks, assignments and slides."""

import csv
import posixpath
import re
import subprocess
import sys
import zipfile
from urllib.parse import unquote

import nbformat
import pytest
from bs4 import BeautifulSoup

KIT = "_downloads/kit"
MYST = re.compile(r"\{[\w:-]+\}`|```\{|(?m:^:[\w:]|^\(\S+\)=|^\+\+\+)|\]\([^):]+\.md[)#]")


def prose(notebook):
    return "\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")


def test_every_notebook_is_valid_and_plain_and_numbers_its_figures_as_the_site_does(site):
    paths = list(site.rglob("*.ipynb"))
    assert paths and not [path for path in paths if path.stem in ("performance", "scorecard")]
    for path in paths:
        notebook = nbformat.read(path, 4)
        nbformat.validate(notebook)
        assert not MYST.findall(prose(notebook)), path
    for path in site.glob("_sources/**/*.ipynb"):
        page = site / path.relative_to(site / "_sources").with_suffix(".html")
        shown = BeautifulSoup(page.read_text("utf-8"), "html.parser").select("figcaption")
        numbers = {caption.select_one(".caption-number").text.strip() for caption in shown}
        text = prose(nbformat.read(path, 4))
        assert set(re.findall(r"(?m)^\*\*(Figure \S+)\.\*\*", text)) <= numbers, path
        assert "**Solution.**" not in text


def test_no_notebook_uses_a_name_that_only_a_solution_or_the_site_defines(site):
    lint = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F821"]
    result = subprocess.run([*lint, *site.rglob("*.ipynb")], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("bundle", ["notebooks", "solutions"])
def test_a_bundle_has_the_single_notebooks_code_and_no_dead_link(site, bundle):
    with zipfile.ZipFile(site / KIT / f"{bundle}.zip") as archive:
        names = [name for name in archive.namelist() if name.endswith(".ipynb")]
        notebooks = {name: nbformat.reads(archive.read(name).decode(), 4) for name in names}
    for name, notebook in notebooks.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(notebook)):
            target = posixpath.normpath(f"{posixpath.dirname(name)}/{file}") if file else name
            headings = re.findall(r"(?m)^#+ (.+)", prose(notebooks[target]))
            assert not anchor or unquote(anchor) in [h.replace(" ", "-") for h in headings], name

        singles = [site / "_sources/book" / name]
        if bundle == "solutions":
            singles.insert(0, site / KIT / "book" / name.replace(".ipynb", "-solutions.ipynb"))
        single = next((nbformat.read(path, 4).cells for path in singles if path.exists()), [])
        code = [
            [c.source for c in cells if c.cell_type == "code"] for cells in (single, notebook.cells)
        ]
        assert code[0] == code[1], name


@pytest.mark.parametrize("from_disk", [True, False])
def test_the_download_menu_saves_files(browser, site, address, from_disk):
    page = browser.new_page()
    page.goto(f"{site.as_uri() if from_disk else address}/book/paper/1-introduction.html")
    for text, file in [
        ("Notebook", "_sources/book/paper/1-introduction.ipynb"),
        ("With solutions", f"{KIT}/book/paper/1-introduction-solutions.ipynb"),
    ]:
        page.get_by_label("Download this page").hover()
        with page.expect_download() as saved:
            page.locator(".dropdown-download-buttons").get_by_text(text, exact=True).click()
        assert saved.value.suggested_filename == posixpath.basename(file)
        assert saved.value.path().read_bytes() == (site / file).read_bytes()
    page.close()


def test_the_slides_work_alone_from_disk(browser, site, tmp_path):
    (tmp_path / "slides.html").write_bytes((site / KIT / "slides.html").read_bytes())
    page, requests = browser.new_page(offline=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "slides.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    pictures = page.eval_on_selector_all("img", "all => all.map(i => [i.naturalWidth, i.alt])")
    assert len(pictures) >= 5 and all(width and alt for width, alt in pictures)
    assert page.eval_on_selector_all("section", "s => s.every(e => e.scrollHeight <= innerHeight)")
    for key in ["ArrowRight", "ArrowRight", "ArrowLeft"]:
        page.keyboard.press(key)
    assert page.evaluate("scrollY / innerHeight") == 1
    page.close()


def test_a_lecturer_gets_the_benchmarks_and_each_students_own_answers(site, root):
    command = [sys.executable, root / "book/_ext/answers.py", "2", "0", "1234567"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = csv.DictReader(printed.splitlines())
    answers = {row["student"]: row["answer"] for row in rows if row["exercise"] == "week-2-images"}
    assert answers["0"] != answers["1234567"]

    page = BeautifulSoup((site / "book/assignments/week-2.html").read_text("utf-8"), "html.parser")
    benchmark = page.select("article table")[-1].select("tbody td")[3].text.replace("−", "-")
    difference = float(answers["0"].strip("[]").split(",")[0])
    assert float(benchmark.split()[0]) == pytest.approx(difference, abs=0.001)
    assert "ttest_ind" not in page.text and not list(site.rglob("week-2*solutions*"))
