"""The page "Your own data" on studies of other shapes, and the command that runs it."""

import base64
import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from gazebook import chapters, exercises
from PIL import Image

from gazechain import cli, order_effect, read_fixations
from gazechain.commands import book
from gazechain.inference import describe_order

WINDOW = (-512, 512, -384, 384)


@pytest.fixture
def run_page(root, tmp_path, monkeypatch):
    """Run the page's cells in this process, up to its exercises, and give their variables."""
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")

    def run_page(table, times=1, **settings):
        table.to_csv("own.csv", sep=";", decimal=",", index=False)
        names = {}
        tables = pd.option_context("display.float_format", None, "display.max_colwidth", 50)
        with plt.rc_context(), np.printoptions(), tables:  # the page changes all three
            for cell in chapters.read(root / "book/beyond/your-own-data.md").cells:
                if "## Exercises" in cell.source:
                    return names
                for _ in range(times * (cell.cell_type == "code")):
                    exec(cell.source, names)
                if exercises.tagged(cell, "example"):
                    names |= {"PATH": "own.csv", "DRAW": 1} | settings

    yield run_page
    plt.close("all")


def test_a_within_design_is_found_and_every_cell_can_run_twice(run_page, study, tmp_path):
    within = study.assign(observer=study.observer.replace(dict(zip("FGHIJ", "ABCDE"))))
    page = run_page(within, times=2)
    assert set(page["differences"].design) == {"within"}
    saved = pd.read_csv(tmp_path / "gazechain-results/order.csv")
    assert list(saved.p) == pytest.approx(list(order_effect(within).p))
    assert page["predictions"].groupby("model").fixations.sum().nunique() == 1


@pytest.mark.parametrize(
    ("change", "sentence"),
    [
        (lambda t: t[t.observer == "A"], "Order could not be tested"),
        (lambda t: t[t.order == 1], "Clustering was not tested"),
        (lambda t: t[t.condition == "a"], "only one condition"),
        (lambda t: t.assign(observer=t.observer.replace("F", "A")), "vary within some observers"),
    ],
)
def test_a_refused_analysis_is_a_sentence(run_page, study, change, sentence):
    page = run_page(change(study))
    assert sentence in " ".join(page["on_order"] + page["on_conditions"] + page["on_clustering"])
    assert "permutation" not in " ".join(page["methods"]) or page["comparisons"]


@pytest.mark.parametrize("y_axis", ["down", "up"])
def test_a_picture_is_upright_whichever_way_y_grows(run_page, study, y_axis):
    picture = Image.new("RGB", (1024, 768), "blue")
    picture.paste("red", (0, 0, 512, 384))  # the top left
    picture.save("1.png")
    page = run_page(study.query("image == 1"), WINDOW=WINDOW, PICTURES=".", Y_AXIS=y_axis)
    page["fig"].canvas.draw()
    pixels = np.asarray(page["fig"].canvas.buffer_rgba())[::-1]
    corner = (-490, -370 if y_axis == "down" else 370)
    at = page["ax"].transData.transform(corner)
    assert tuple(pixels[int(at[1]), int(at[0]), :3]) == (255, 0, 0)
    assert page["ax"].transAxes.inverted().transform(at)[1] > 0.9


def test_the_report_stands_alone_and_names_stay_text(study, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    names = {"a": "<script>x</script>", "b": "=$a^$ [b](c)"}
    own = study.assign(condition=study.condition.map(names), image=study.image.map("<i>{}".format))
    own.loc[5, "x"] = 30_000  # a stray, which must not cost its image a score
    own.to_csv("own & <b>.csv", index=False)
    (tmp_path / "seaborn.py").write_text("raise RuntimeError('a script of the user')")
    before = set(tmp_path.iterdir())
    assert cli.main(["analyse", "own & <b>.csv", "--draw", "2", "-o", "report.html"]) == 0
    out, err = capfd.readouterr()
    assert out == "" and all(line.startswith("gazechain: ") for line in err.splitlines())
    assert set(tmp_path.iterdir()) - before == {tmp_path / "report.html"}

    report = BeautifulSoup((tmp_path / "report.html").read_text("utf-8"), "html.parser")
    assert not report.select("script, link, b, i") and len(report.select("img[alt]")) == 2
    addresses = [tag.get("href") or tag["src"] for tag in report.select("[href], [src]")]
    assert all(address.startswith(("#", "data:")) for address in addresses)
    for sentence in describe_order(order_effect(read_fixations("own & <b>.csv"))):
        assert sentence in report.select_one(".said").text
    assert not any(word in report.text for word in ("xercise", "Warning", "```", str(tmp_path)))
    link = report.find(download="bayes-factors.csv")["href"]
    scores = pd.read_csv(io.BytesIO(base64.b64decode(link.partition(",")[2])))
    assert scores.log2_bf.count() == 6 and "'=$a^$ [b](c)" in set(scores.condition)


def test_bad_options_are_refused_at_once(study, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    study.to_csv("own.html", index=False)
    (tmp_path / "r.html").write_text("kept")

    def refusal(options):
        assert cli.main(["analyse", "own.html", *options.split()]) == 1
        return capfd.readouterr().err.splitlines()[-1]

    assert "is the input" in refusal("-o own.html")
    assert "end its name in .html" in refusal("-o r.pdf")
    assert "--folds must be" in refusal("-o r.html --folds 1")
    assert "--y-axis" in refusal("-o r.html --pictures .")
    monkeypatch.setattr(book, "find_spec", lambda name: None)
    assert '"book" extra' in refusal("-o r.html")
    assert (tmp_path / "r.html").read_text() == "kept"
