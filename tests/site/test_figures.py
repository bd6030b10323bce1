"""The figures to play with: each is driven by keyboard, and must show its chapter's numbers."""

import re
from types import SimpleNamespace

import pytest
from axe_playwright_python.sync_playwright import Axe
from gazebook import figures
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect
from sphinx.errors import SphinxError

import gazechain

PAGES = {
    "fig-front": "book/index.html",
    "fig-walk": "book/paper/2-markov-model.html",
    "fig-choose-k": "book/paper/2-markov-model.html",
    "fig-threshold": "book/paper/2-1-clustering.html",
    "fig-deals": "book/beyond/dealing.html",
}


@pytest.fixture(scope="module")
def fixations():
    return gazechain.load_dataset("colour")


def press(control, *keys):
    control.focus()
    for key in keys:
        control.page.keyboard.press(key)


def readouts(figure):
    return figure.locator(".readout strong").all_inner_texts()


def bits(figure):
    return float(readouts(figure)[0].removesuffix(" bits").replace("−", "-"))


def chapter_says(page, text):
    """Whether the chapter's own prose or printed output has this number, outside any figure."""
    own = page.locator("article :is(p:not(figure p), .cell_output pre)").all_inner_texts()
    whole_number = rf"(?<![\d.−]){re.escape(text.lstrip('+'))}"
    return re.search(whole_number, " ".join(" ".join(own).split()))


def test_the_walk_lights_each_move_and_ends_at_the_chapters_total(visit):
    page = visit(PAGES["fig-walk"])
    figure = page.locator("#fig-walk")
    expect(figure.locator(".move.lit")).to_have_count(0)  # a start is no move
    press(figure.get_by_role("button", name="Back"), "Enter", "Tab", "Enter", "Enter")
    expect(figure.get_by_role("status")).to_contain_text("Fixation 3 ")

    path = re.search(r"\d+( → \d+){3,}", page.locator("article").inner_text())[0].split(" → ")
    for before, now in zip(path[1:], path[2:]):
        expect(figure.locator(".move.lit")).to_have_attribute("data-move", f"{before} → {now}")
        page.keyboard.press("Enter")
    expect(figure.get_by_role("button", name="Next")).to_be_disabled()
    assert chapter_says(page, readouts(figure)[0])


def test_the_walk_offers_the_rafts_stray_observer(visit, fixations):
    raft = fixations.query("image == 14 and condition == 'abnormal'")
    folds = gazechain.cross_validate(raft, grid=True)
    worst = folds.log2_bf[folds.k == gazechain.bayes_factors(folds).k.item()].max()

    figure = visit(PAGES["fig-walk"]).locator("#fig-walk")
    press(figure.get_by_role("combobox", name="Held out"), "ArrowDown")
    press(figure.get_by_role("slider"), "End")
    assert bits(figure) == round(worst, 1)
    in_view = """(drawing) => {
        const [all, seen] = [drawing.getBBox(), drawing.viewBox.baseVal];
        return all.y >= seen.y && all.y + all.height <= seen.y + seen.height;
    }"""
    assert figure.locator(".picture svg").evaluate(in_view)  # one stray is off the photograph


def test_sliding_k_shows_its_regions_and_finds_the_chapters_score(visit):
    page = visit(PAGES["fig-choose-k"])
    figure, scores = page.locator("#fig-choose-k"), {}
    assert bits(figure) == 0
    for k in range(2, 11):
        press(figure.get_by_role("slider"), "ArrowRight")
        if readouts(figure) == ["none"]:
            expect(figure.get_by_role("status")).to_contain_text(f"k = {k} is out")
        else:
            expect(figure.locator(".region")).to_have_count(k)
            scores[bits(figure)] = readouts(figure)[0]
    assert chapter_says(page, scores[min(scores)])


def test_the_threshold_starts_at_the_chapters_rates_and_moves_the_point(visit):
    page = visit(PAGES["fig-threshold"])
    figure = page.locator("#fig-threshold")
    true_rate, false_rate = readouts(figure)
    assert chapter_says(page, f"{true_rate} of colour") and chapter_says(page, false_rate)
    assert f"{figure.locator('.colour.passes').count() / 120:.0%}" == true_rate
    assert f"{figure.locator('.greyscale.passes').count() / 60:.0%}" == false_rate

    corners = []
    for key, rate, passing in [("Home", "0%", 0), ("End", "100%", 180)]:
        press(figure.get_by_role("slider", name="Threshold"), key)
        assert readouts(figure) == [rate, rate]
        expect(figure.locator(".passes")).to_have_count(passing)
        corners.append(figure.locator(".roc .point").bounding_box())
    assert corners[1]["x"] > corners[0]["x"] + 100 and corners[1]["y"] < corners[0]["y"] - 100

    figure.locator(".strip .point").drag_to(figure.locator(".strip"))
    assert 0 < figure.locator(".passes").count() < 180


def test_the_deals_pile_up_to_the_chapters_share_of_false_alarms(visit):
    page = visit(PAGES["fig-deals"])
    figure = page.locator("#fig-deals")
    seats, pile = figure.locator(".seats"), figure.locator(".pile").first
    real_groups = re.compile(r"^normal: n1, n2, .* n10; abnormal: a1, ")
    expect(seats).to_have_accessible_name(real_groups)
    press(figure.get_by_role("button", name="Deal once"), "Enter", "Enter")
    expect(pile.locator(".brick")).to_have_count(2)
    expect(seats).not_to_have_accessible_name(real_groups)

    press(figure.get_by_role("button", name="Deal the rest"), "Enter")
    expect(pile.locator(".brick").nth(4)).to_be_attached()
    press(figure.get_by_role("button", name="Stop"), "Enter")
    page.emulate_media(reduced_motion="reduce")  # now they all land at once
    page.keyboard.press("Enter")
    share = pile.locator(".alarm").count() / pile.locator(".brick").count()
    assert readouts(figure) == [f"{share:.0%}"] and chapter_says(page, f"{share:.0%}")
    press(figure.get_by_role("button", name="Reset"), "Enter")
    expect(pile.locator(".brick")).to_have_count(0)


def test_the_front_page_plays_at_the_real_pace_unless_asked_for_calm(visit, fixations):
    durations = fixations.query("image == 25 and observer == 'n1'").duration.to_list()
    page = visit(PAGES["fig-front"])
    figure, clock = page.locator("#fig-front"), page.locator("#fig-front .clock")
    expect(figure.get_by_role("button", name="Pause")).to_be_visible()

    page.emulate_media(reduced_motion="reduce")
    page.clock.install(time=0)
    page.reload()
    page.clock.pause_at(3600)
    expect(clock).to_have_text(f"All {len(durations)} fixations")
    press(figure.get_by_role("button", name="Play"), "Enter")
    page.clock.run_for(round(durations[0]) - 1)
    expect(clock).to_contain_text("Fixation 1 of")
    page.clock.run_for(50)
    press(figure.get_by_role("button", name="Pause"), "Enter")
    page.clock.run_for(5000)
    expect(clock).to_have_text(f"Fixation 2 of {len(durations)}: {durations[1]:.0f} ms")


@pytest.mark.parametrize("name", PAGES)
def test_a_figure_in_play_suits_a_phone_and_prints_its_still(visit, name):
    page = visit(PAGES[name], width=375, theme="dark")
    page.emulate_media(reduced_motion="reduce")
    live, still = page.locator(f"#{name} .live"), page.locator(f"#{name} img")
    for control in live.get_by_role("slider").all():
        press(control, "End")
    for control in live.get_by_role("button", name="Deal the rest").all():
        press(control, "Enter")
    expect(still).to_be_hidden()
    assert live.evaluate("(box) => box.scrollWidth <= box.clientWidth")
    assert "NaN" not in live.inner_html() and "undefined" not in live.inner_html()
    assert Axe().run(page, f"#{name} .live", {"preload": False}).response["violations"] == []

    page.emulate_media(media="print")
    expect(live).to_be_hidden()
    expect(still).to_be_visible()
    expect(page.locator(f"#{name} .caption-text")).to_be_visible()


@pytest.mark.parametrize("scripts", [True, False])
def test_from_disk_a_figure_is_live_with_scripts_and_still_without(browser, site, scripts):
    with browser.new_context(java_script_enabled=scripts, offline=True) as context:
        page = context.new_page()
        page.goto((site / PAGES["fig-walk"]).as_uri())
        expect(page.locator("#fig-walk img")).to_be_visible(visible=not scripts)
        expect(page.locator("#fig-walk .picture image")).to_be_visible(visible=scripts)


def test_only_pages_with_such_a_figure_load_the_scripts(site):
    pages = {page.relative_to(site).as_posix(): page for page in site.glob("book/**/*.html")}
    loading = {name for name, page in pages.items() if b"figures/shared.js" in page.read_bytes()}
    assert loading == set(PAGES.values())


def write_data(monkeypatch, folder, *, still, live):
    cell = new_code_cell(metadata={"mystnb": {"figure": {"name": still}}})
    data = {live: {"walks": [{"backdrop": [25, "normal"]}]}}
    page = new_notebook(cells=[cell], metadata={"interactive": data})
    monkeypatch.setattr(figures.BOOK, "pages", {"chapter": page})
    figures.write_data(SimpleNamespace(outdir=folder), None)


def test_a_photograph_leaves_the_site_once_it_may_not_be_shown(monkeypatch, tmp_path):
    folder = tmp_path / "_static/figures/data"
    folder.mkdir(parents=True)
    (folder / "photograph-25-normal.jpg").touch()
    monkeypatch.setenv("GAZECHAIN_PHOTOGRAPHS", "off")
    write_data(monkeypatch, tmp_path, still="fig-walk", live="fig-walk")
    assert {path.name for path in folder.iterdir()} == {"density-25-normal.jpg", "fig-walk.js"}


@pytest.mark.parametrize(("live", "lack"), [("fig-walk", "no figure"), ("fig-new", "no fig-new")])
def test_data_without_a_figure_or_a_script_stop_the_build(monkeypatch, tmp_path, live, lack):
    with pytest.raises(SphinxError, match=lack):
        write_data(monkeypatch, tmp_path, still="fig-new", live=live)
