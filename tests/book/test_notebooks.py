"""The prose and the buttons of the notebooks that the site offers."""

from gazebook import notebooks

PROSE = notebooks.PlainProse("book/a/p", {"f": "Figure 2"}, {"k": ("Kass", "1995")})
TEXT = "{cite:t}`k` on {term}`bits <bit>`, {numref}`f`, {source}`code\n<gazechain.pcf>`, "
TEXT += "[it](../b/c.md#end)"


def test_without_a_repository_there_are_no_links_or_buttons(monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)
    assert PROSE.rewrite(TEXT) == "Kass (1995) on bits, Figure 2, code (`gazechain.pcf`), it"
    assert notebooks.launch_buttons("book/a/p") == []


def test_with_one_they_lead_to_the_published_site(monkeypatch):
    monkeypatch.setenv("GITHUB_REPOSITORY", "owner/name")
    assert PROSE.rewrite(TEXT).endswith(
        "[code](https://owner.github.io/name/_modules/gazechain/pcf.html), "
        "[it](https://owner.github.io/name/book/b/c.html#end)"
    )
    binder, colab = notebooks.launch_buttons("book/a/p")[0]["buttons"]
    assert "/gh/owner/name/main" in binder["url"]
    assert colab["url"].endswith("owner/name/blob/gh-pages/_sources/book/a/p.ipynb")
