"""The package as users install it: in fresh environments, outside the checkout."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import version

import nbformat
import pandas as pd
import pytest

from gazechain import bayes_factors, cross_validate


def run(*command, cwd, **settings):
    result = subprocess.run(
        command, cwd=cwd, env=os.environ | settings, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory, root, study):
    """A folder with a fresh environment that has the core package, from a wheel."""
    home = tmp_path_factory.mktemp("home")
    study.to_csv(home / "study.csv", index=False)
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home, cwd=root)
    run(sys.executable, "-m", "venv", "env", cwd=home)
    install(home, root, next(home.glob("*.whl")))
    return home


def install(home, root, *what):
    run(home / "env/bin/pip", "install", "-c", root / "requirements.txt", *what, cwd=home)


def check_score(home, study, **settings):
    run(home / "env/bin/gazechain", "score", "study.csv", "-o", "out.csv", cwd=home, **settings)
    expected = bayes_factors(cross_validate(study)).log2_bf
    assert list(pd.read_csv(home / "out.csv").log2_bf) == pytest.approx(list(expected), abs=1e-6)


def test_the_core_is_small_and_scores_without_writing_to_itself(home, study):
    installed = run(home / "env/bin/pip", "freeze", cwd=home).lower()
    assert not any(name in installed for name in ("jupyter", "matplotlib", "scikit"))
    refusal = subprocess.run(
        [home / "env/bin/gazechain", "book", "b"], cwd=home, capture_output=True
    )
    assert refusal.returncode == 1 and b'"book" extra' in refusal.stderr

    # Permissions do not bind root, so a plain file takes the place of the cache folder.
    cache = next(home.glob("env/lib/*/site-packages/gazechain/__pycache__"))
    shutil.rmtree(cache)
    cache.touch()
    check_score(home, study, XDG_CACHE_HOME=str(home / "cache"))
    check_score(home, study, XDG_CACHE_HOME=str(cache), HOME=str(cache))  # nowhere to write
    cache.unlink()


@pytest.fixture(scope="module")
def rehearsed(home, root, site):
    """The wheel's copy of the book, whose chapters have run along with the site's notebooks."""
    install(home, root, f"{next(home.glob('*.whl'))}[book]")
    shutil.copytree(next(home.glob("env/lib/*/site-packages/gazechain_book")), home / "copy")
    (home / "copy/.gazechain-version").write_text(version("gazechain"))
    rehearsal = [home / "env/bin/python", root / "tests/install/rehearsal.py", site]
    settings = {"GAZECHAIN_DATA": "simulated", "PYTHONPATH": str(home / "copy/book/_ext")}
    return run(*rehearsal, cwd=home / "copy", **settings)


def test_every_notebook_that_the_site_offers_runs_there(rehearsed, site):
    offered = [path.relative_to(site).as_posix() for path in site.rglob("*.ipynb")]
    ran = [line.split()[1] for line in rehearsed.splitlines() if line.startswith("rehearsed ")]
    assert offered and sorted(ran) == sorted(offered)


@pytest.mark.usefixtures("rehearsed")
def test_the_wheel_builds_a_whole_labelled_book_on_simulated_data(home, root):
    log = run(home / "env/bin/gazechain", "book", "copy", cwd=home, GAZECHAIN_DATA="simulated")
    assert "ran 1-introduction.md" not in log  # or this test would take twice as long
    assert "SIMULATED" in log.splitlines()[-1]
    site = home / "copy/_build/html"
    pages = {path.stem: path.read_text("utf-8") for path in site.glob("book/**/*.html")}
    assert len(pages) == (root / "_toc.yml").read_text().count("book/")
    assert all("<strong>Simulated data.</strong>" in page for page in pages.values())
    assert "gives no findings" in pages["index"] and "reproduced" not in pages["index"]
    assert set(pd.read_csv(site / "scorecard.csv").verdict) == {"simulated"}
    assert not list(site.glob("_static/atlas/photograph-*"))
    assert (site / "_modules/gazechain/markov/chain.html").exists()


def test_downloaded_solutions_pass_their_own_checks_there(home, root, site):
    install(home, root, f"{next(home.glob('*.whl'))}[book]")
    shutil.copy(site / "_downloads/kit/book/paper/1-introduction-solutions.ipynb", home / "a.ipynb")
    settings = {"PATH": f"{home}/env/bin{os.pathsep}{os.environ['PATH']}"}
    if (site / "data-source.txt").read_text() != "real\n":
        settings["GAZECHAIN_DATA"] = "simulated"
    run(home / "env/bin/jupyter-execute", "--output=ran", "a.ipynb", cwd=home, **settings)
    cells = nbformat.read(home / "ran.ipynb", 4).cells
    assert {cell.outputs[0].text for cell in cells if "check(answer" in cell.source} == {
        "Correct.\n"
    }


def test_a_git_url_gives_both_commands(home, root, study):
    head = run("git", "rev-parse", "HEAD", cwd=root).strip()
    run(home / "env/bin/pip", "uninstall", "-y", "gazechain", cwd=home)
    install(home, root, f"gazechain[book] @ git+file://localhost{root}@{head}")
    check_score(home, study)

    (home / "short/book").mkdir(parents=True)  # a reader's edits: a book of one page
    (home / "short/_toc.yml").write_text("format: jb-book\nroot: book/index\n")
    (home / "short/book/index.md").write_text("# My own page\n")
    run(home / "env/bin/gazechain", "book", "short", cwd=home, GAZECHAIN_DATA="simulated")
    assert "My own page" in (home / "short/_build/html/book/index.html").read_text("utf-8")
    assert (home / "short/book/paper/2-markov-model.md").exists()
