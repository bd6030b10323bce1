"""The book's runner: what runs again, and what never goes stale."""

import downloads
import execute
import pytest

import gazechain

HEAD = "---\nkernelspec: {name: python3, display_name: Python}\n---\n"


def page(code, prose):
    return f"{HEAD}\n```{{code-cell}} ipython3\n{code}\n```\n\n{prose}\n"


def test_only_an_edited_chapter_and_what_gathers_from_it_run_again(tmp_path, capsys):
    pages = {name: tmp_path / f"{name[5:]}.md" for name in ("book/index", "book/a", "book/b")}
    gather = "import json, os\nr = json.load(open(os.environ['GAZECHAIN_RESULTS']))"
    pages["book/index"].write_text(page(gather, "{eval}`r['book/a']['findings']`"))
    pages["book/a"].write_text(page("findings = -1", "It is {eval}`findings`."))
    pages["book/b"].write_text(page("x = 'b.csv'", "Text."))

    def build(inputs="same"):
        built = execute.run_book(pages, tmp_path / "cache", inputs)
        ran = sorted(line.split()[1] for line in capsys.readouterr().out.splitlines())
        return (ran, built["book/index"].cells[-1].source, built["book/a"].cells[-1].source)

    assert build() == (["a.md", "b.md", "index.md"], "−1", "It is −1.")
    pages["book/a"].write_text(page("findings = -1", "Now {eval}`findings`."))
    assert build() == ([], "−1", "Now −1.")
    pages["book/a"].write_text(page("findings = 2", "Now {eval}`findings`."))
    assert build() == (["a.md", "index.md"], "2", "Now 2.")
    (tmp_path / "b.csv").write_text("a file that b names")
    assert build()[0] == ["b.md"]
    assert build("a change to the package")[0] == ["a.md", "b.md", "index.md"]


def test_a_failure_names_the_chapter_and_keeps_its_traceback(tmp_path):
    (tmp_path / "a.md").write_text(page("x = 0", "{eval}`1 / x`"))
    with pytest.raises(execute.ChapterError, match=r"(?s)a\.md.*1 / x.*ZeroDivisionError"):
        execute.run(tmp_path / "a.md", tmp_path / "a.json", "")
    assert not (tmp_path / "a.json").exists()


def test_the_package_the_data_and_the_settings_all_count_as_inputs(tmp_path, monkeypatch):
    (tmp_path / "package/markov").mkdir(parents=True)
    (tmp_path / "colour").mkdir()
    monkeypatch.setattr(gazechain, "__file__", str(tmp_path / "package/__init__.py"))
    monkeypatch.setenv("GAZECHAIN_DATA", "simulated")
    monkeypatch.delenv("GAZECHAIN_PHOTOGRAPHS", raising=False)
    seen = {execute.fingerprint(), execute.fingerprint()}
    for count, change in enumerate(
        [
            lambda: (tmp_path / "package/markov/density.py").write_text("x = 1"),
            lambda: (tmp_path / "package/markov/density.py").write_text("x = 2"),
            lambda: monkeypatch.setenv("GAZECHAIN_DATA", str(tmp_path)),
            lambda: (tmp_path / "colour/data.csv").write_text("1"),
            lambda: monkeypatch.setenv("GAZECHAIN_PHOTOGRAPHS", "off"),
        ],
        start=2,
    ):
        change()
        seen.add(execute.fingerprint())
        assert len(seen) == count


def test_links_and_buttons_appear_only_when_the_repository_is_known(monkeypatch):
    def convert():
        text = "{cite:t}`k` on {term}`bits <bit>`, {numref}`f` and [it](../b/c.md)"
        return downloads.plain_markdown(
            text, "book/a/p", {"f": "Figure 2"}, {"k": ("Kass", "1995")}
        )

    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)
    assert convert() == "Kass (1995) on bits, Figure 2 and it"
    assert downloads.launch_buttons("book/a/p") == []
    monkeypatch.setenv("GITHUB_REPOSITORY", "owner/name")
    assert convert().endswith("[it](https://owner.github.io/name/book/b/c.html)")
    binder, colab = downloads.launch_buttons("book/a/p")[0]["buttons"]
    assert "/gh/owner/name/main" in binder["url"]
    assert colab["url"].endswith("owner/name/blob/gh-pages/_sources/book/a/p.ipynb")


def test_your_own_data_needs_only_its_path_changed(tmp_path, root, study):
    own = study.query("image < 3 and condition == 'a'")[["observer", "image", "x", "y"]]
    own = own.assign(image=own.image.map({1: "$1 <b>.jpg", 2: "007"}))
    own.loc[own.index[5], "x"] = 30_000  # a blink, which leaves its image unscored
    own.to_csv(tmp_path / "own.csv", sep=";", decimal=",", index=False)
    text = (root / "book/beyond/your-own-data.md").read_text("utf-8")
    text = text.replace("PATH = None", "PATH = 'own.csv'")
    text = text.replace("WINDOW = None", "WINDOW = (-512, 512, -384, 384)")
    (tmp_path / "own.md").write_text(text, "utf-8")

    outputs = execute.run(tmp_path / "own.md", tmp_path / "own.json", "")["outputs"]
    parts = [part for cell in outputs for part in cell]
    assert "Images: 2. Scored: 1." in "".join(part.get("text", "") for part in parts)
    assert sum("image/png" in part.get("data", {}) for part in parts) == 2
    assert not any(part.get("name") == "stderr" for part in parts)
