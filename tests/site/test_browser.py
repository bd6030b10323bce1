"""Every page in Chromium, on a desktop and on a phone."""

import re
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
PAGES = [f"{name}.html" for name in re.findall(r"book/\S+", (ROOT / "_toc.yml").read_text())]
ATLAS = "book/appendix/atlas.html"
OVERFLOWING = """() => {
    const limit = document.querySelector("article.bd-article").getBoundingClientRect().right + 2;
    const clipped = (e) => e.tagName != "ARTICLE" &&
        (getComputedStyle(e).overflowX != "visible" || clipped(e.parentElement));
    return [...document.querySelectorAll("article.bd-article *")]
        .filter((e) => e.checkVisibility() && e.getBoundingClientRect().right > limit)
        .filter((e) => !clipped(e.parentElement) && !e.closest("mjx-assistive-mml"))
        .map((e) => e.outerHTML.slice(0, 100));
}"""


@pytest.mark.parametrize(("width", "theme"), [(1280, "light"), (375, "dark")])
@pytest.mark.parametrize("name", PAGES)
def test_a_page_fits_renders_and_is_accessible(visit, name, width, theme):
    page = visit(name, width, theme)
    assert page.evaluate("document.documentElement.dataset.theme") == theme
    page.evaluate("document.querySelectorAll('article details').forEach((d) => d.open = true)")
    page.evaluate("document.getAnimations().forEach((fade) => fade.finish())")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(OVERFLOWING) == []

    maths = page.locator("article .math")
    assert page.locator("article .math mjx-container").count() == maths.count()
    assert page.locator("[data-mjx-error]").count() == 0
    for figure in page.locator("article figure img").all():
        assert figure.evaluate("(img) => img.naturalWidth") > 500
        assert figure.evaluate("(img) => getComputedStyle(img).filter") == "none"

    found = Axe().run(page, "article.bd-article", {"preload": False}).response["violations"]
    serious = [v for v in found if v["impact"] in ("serious", "critical")]
    assert [
        (v["id"], v["nodes"][0]["html"], v["nodes"][0]["failureSummary"]) for v in serious
    ] == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_light_and_prints_cleanly(visit, name):
    page = visit(name, width=720)
    own = page.evaluate(
        """performance.getEntries().filter((e) => !e.name.includes("/_static/"))
        .reduce((total, e) => total + (e.decodedBodySize ?? 0), 0)"""
    )
    assert 5000 < own < 3_000_000
    page.emulate_media(media="print")
    assert page.evaluate(OVERFLOWING) == []
    expect(page.locator(".bd-sidebar-primary")).to_be_hidden()
    assert page.pdf().startswith(b"%PDF")


def test_the_sites_root_leads_to_the_front_page(browser, address):
    with browser.new_page() as page:
        page.goto(address)
        expect(page.locator("article h1")).to_contain_text("Markov models for eye fixations")


def test_search_finds_a_chapter(visit):
    page = visit("book/index.html")
    page.locator("button.search-button__button:visible").first.click()
    page.locator("input[type=search]:visible").fill("Sheather")
    page.keyboard.press("Enter")
    expect(page.locator("#search-results a[href*='2-3-transitions']").first).to_be_visible()


def test_both_menus_open_on_a_phone(visit):
    for toggle, link in [
        (".primary-toggle", ".bd-sidebar-primary a[href$='scorecard.html']"),
        (".secondary-toggle", ".bd-sidebar-secondary a[href='#the-answer']"),
    ]:
        page = visit("book/paper/2-markov-model.html", width=375)
        expect(page.locator(link)).not_to_be_in_viewport()
        page.locator(f".bd-header-article {toggle}").click()
        expect(page.locator(link)).to_be_in_viewport()


def test_a_solution_is_folded_until_it_is_asked_for(visit):
    solution = visit("book/paper/2-markov-model.html").locator("div.solution").first
    assert solution.bounding_box()["height"] < 70
    solution.locator(".admonition-title").click()
    expect(solution.get_by_text("geometric mean")).to_be_visible()


def test_the_atlas_links_to_an_image_and_works_by_keyboard(visit):
    page = visit(f"{ATLAS}#image-25")
    expect(page.locator("#atlas .title strong")).to_have_text(
        [f"Image 25, {name}" for name in ("normal", "abnormal", "grayscale")]
    )
    assert page.locator("#atlas .fixations circle").count() > 300
    assert page.locator("#atlas .move").count() > 3 and page.locator("#atlas .region").count() > 5
    for key in ("Tab", "Tab", "Enter"):  # from the image's menu, past Previous, to Next
        page.keyboard.press(key)
    assert page.url.endswith("#image-26")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert page.locator("#atlas .fixations").count() == 0
    page.focus("#atlas-normal")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#atlas .picture").first).to_have_accessible_name(
        "Image 26, normal, with n1's scanpath"
    )
    assert page.locator("#atlas .scanpath").count() == 1


def test_the_atlas_sorts_by_score_and_loads_lazily(visit):
    page = visit(ATLAS, width=375)
    photographs = "performance.getEntries().filter((e) => /atlas.*jpg/.test(e.name)).length"
    assert page.evaluate(photographs) < 64  # of 180
    page.select_option("#atlas-sort", "abnormal")
    labels = page.locator("#atlas .gallery a").all_inner_texts()
    scores = [float(label.split(":")[1].replace("−", "-")) for label in labels]
    assert len(scores) == 60 and scores == sorted(scores)
    page.locator("#atlas .gallery a").last.click()
    expect(page.locator("#atlas .title").nth(1)).to_contain_text(labels[-1].split(": ")[1])
