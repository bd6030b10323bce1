"""Whole builds of a tiny book, with the real configuration and extension."""

import os
import shutil
import signal
import subprocess
import sys
import time

import nbformat
import pandas as pd
import psutil
import pytest
from bs4 import BeautifulSoup
from tiny_book import page

BUILD = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", "."]
BUILD += ["-W", "-n", "--keep-going"]
SETTINGS = {"GAZECHAIN_DATA": "simulated", "GITHUB_REPOSITORY": ""}
WHERE = page("from pathlib import Path", "This is in {eval}`Path.cwd().name`.")
FRONT = """# Front

```{eval-rst}
.. autofunction:: gazechain.load_dataset
.. autofunction:: gazechain.datasets.window
```

```{bibliography}
:all:
:style: plain
```
"""
CLAIM = page(
    """from gazechain.paper.scorecard import Scorecard
card = Scorecard()
runs = [[-2 - seed / 100, 1.5, 0.9] for seed in range(20)]
card.compare("bf-tukey-normal-abnormal", runs, note="+1, a note")""",
    "See {source}`gazechain.markov.chain` and {source}`the kernels <gazechain.compiled>`.",
)


def write_book(folder, root, pages):
    shutil.copy(root / "_config.yml", folder)
    for part in ("book/_ext", "book/_static"):
        shutil.copytree(root / part, folder / part, dirs_exist_ok=True)
    bibliography = "book/reference/references.bib"
    files = {f"book/{name}.md": text for name, text in pages.items()}
    for name, text in (files | {bibliography: (root / bibliography).read_text("utf-8")}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    write_contents(folder, list(pages)[1:])


def write_contents(folder, names):
    chapters = "".join(f"- file: book/{name}\n" for name in names)
    (folder / "_toc.yml").write_text(f"format: jb-book\nroot: book/index\nchapters:\n{chapters}")


def run(command, folder):
    return subprocess.run(
        command, cwd=folder, env=os.environ | SETTINGS, capture_output=True, text=True
    )


def build(folder):
    result = run(BUILD, folder)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return folder / "_build/html"


def parse(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory, root):
    folder = tmp_path_factory.mktemp("tiny")
    pages = {"index": FRONT, "claim": CLAIM, "left/same": WHERE, "right/same": WHERE}
    write_book(folder, root, pages)
    return build(folder)


def test_two_pages_with_the_same_text_have_their_own_results(tiny):
    for side in ("left", "right"):
        assert f"This is in {side}." in parse(tiny / f"book/{side}/same.html").article.text


def test_chapters_and_the_api_link_to_highlighted_source(tiny):
    links = parse(tiny / "book/claim.html").select("article a[href*='_modules']")
    assert [(link.text, link["href"]) for link in links] == [
        ("gazechain.markov.chain", "../_modules/gazechain/markov/chain.html"),
        ("the kernels", "../_modules/gazechain/compiled.html"),
    ]
    assert all(parse(tiny / "book" / link["href"]).select(".highlight .k") for link in links)

    links = parse(tiny / "book/index.html").select("a:has(.viewcode-link)")
    assert len(links) == 2
    for link in links:
        path, name = link["href"].split("#")
        assert f"def {name}(" in parse(tiny / "book" / path).find(id=name).text

    prose = nbformat.read(tiny / "_sources/book/claim.ipynb", 4).cells[-1].source
    assert prose == "See `gazechain.markov.chain` and the kernels (`gazechain.compiled`)."


def test_every_work_in_the_bibliography_shows_a_link(tiny):
    works = parse(tiny / "book/index.html").select(".citation")
    assert len(works) >= 16 and all(work.select("a[href^='https://']") for work in works)


def test_the_scorecard_file_has_the_pages_table_and_suits_a_spreadsheet(tiny):
    assert (tiny / "scorecard.csv").read_bytes().startswith(b"\xef\xbb\xbfid,section,printed,")
    (row,) = pd.read_csv(tiny / "scorecard.csv").to_dict("records")
    assert ",".join(row) == "id,section,printed,computed,verdict,claim,range,note"
    assert row["claim"].startswith("Tukey interval") and "(−2.19 to −2.00)" in row["range"]
    assert row["note"] == " +1, a note"


def test_a_removed_page_leaves_no_trace(tiny, tmp_path):
    shutil.copytree(tiny.parents[1], tmp_path, dirs_exist_ok=True)
    write_contents(tmp_path, ["left/same", "right/same"])
    site = build(tmp_path)
    assert not list(site.rglob("claim.*")) + list(site.parent.glob("executed/**/claim.*"))
    assert (site / "_sources/book/left/same.ipynb").exists() and (site / "index.html").exists()
    for path in [*site.rglob("*.html"), site / "searchindex.js"]:
        text = path.read_text("utf-8")
        assert "claim.html" not in text and "book/claim" not in text, path


def test_a_link_to_no_module_fails_the_build(tmp_path, root):
    write_book(tmp_path, root, {"index": "# A", "b": "# B\n\n{source}`gazechain.chain`"})
    result = run(BUILD, tmp_path)
    assert result.returncode and "'gazechain.chain' is none" in result.stdout + result.stderr


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_the_first_ctrl_c_stops_the_build_and_its_kernels(tmp_path, root):
    code = (
        "import os, time\nwith open('pid', 'w') as f: print(os.getpid(), file=f)\ntime.sleep(600)"
    )
    write_book(tmp_path, root, {"index": "# A", "slow": page(code, "")})
    with subprocess.Popen(
        BUILD,
        cwd=tmp_path,
        env=os.environ | SETTINGS,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
    ) as process:
        try:
            while not (tmp_path / "book/pid").exists():
                assert process.poll() is None
                time.sleep(0.1)
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            log, _ = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 130 and "stopped slow.md" in log and "Traceback" not in log
    assert not psutil.pid_exists(int((tmp_path / "book/pid").read_text()))


def test_an_author_can_read_one_chapter_without_a_build(tmp_path, root):
    code = "import matplotlib.pyplot as plt\nprint('hello')\nplt.plot([1, 2]);"
    write_book(tmp_path, root, {"index": "# A", "b": page(code, "It is {eval}`6 * 7`.")})
    result = run([sys.executable, "book/_ext/preview.py", "book/b.md"], tmp_path)
    (figure,) = tmp_path.glob("_build/preview/b/*.png")
    assert all(text in result.stdout for text in ("hello", "It is 42.", str(figure)))
