"""The search, and links, lead to the very passage or computation."""

import re

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect


def settle(page):
    page.wait_for_selector("html[data-settled]", state="attached")


def expect_at_the_top(target):
    """Below the bar of buttons, and in the upper part of the screen unless the page has ended."""
    expect(target).to_be_in_viewport()
    at_end = target.evaluate("() => scrollY + innerHeight >= document.body.scrollHeight - 2")
    assert target.bounding_box()["y"] >= 48
    assert at_end or target.bounding_box()["y"] < 250


def test_a_search_opens_at_the_passage(visit):
    page = visit("book/index.html")
    page.locator("button.search-button__button:visible").first.click()
    page.locator("input[type=search]:visible").fill("Kolmogorov")
    page.keyboard.press("Enter")
    hit = page.locator("#search-results li:has(p mark) a[href*='3-continuous-time']").first
    hit.click()
    page.wait_for_url("**/3-continuous-time.html#*")
    settle(page)
    expect(page.locator(":target")).to_contain_text("Kolmogorov")
    expect_at_the_top(page.locator(":target"))


def test_a_search_shows_prose_with_its_formulas_set(visit):
    page = visit("search.html?q=bayes+factors")
    excerpts = page.locator("#search-results li:visible").all_inner_texts()
    assert len(excerpts) > 5
    for excerpt in excerpts:
        assert "Bayes" in excerpt or "bayes" in excerpt or "factor" in excerpt
        assert not re.search(r"\\[a-z(]|plt\.|Contents", excerpt)
    assert page.locator("#search-results .math mjx-container").count() > 0
    assert page.locator("#search-results a:not([href*='#'])").count() == 0


@pytest.mark.parametrize("query", ["subplots", "mathbb", "<b>zzzz</b>"])
def test_code_and_latex_are_not_searched(visit, query):
    page = visit(f"search.html?q={query}")
    expect(page.locator("#search-status")).to_contain_text(
        f"No passage has all the words of “{query}"
    )


def test_a_function_is_found_by_its_name_even_from_disk(browser, site):
    with browser.new_page() as page:
        page.goto(f"{(site / 'search.html').as_uri()}?q=cross_validate")
        page.locator("#search-results a").first.click()
        expect(page.locator("[id='gazechain.cross_validate']")).to_be_in_viewport()


@pytest.mark.parametrize("width", [1280, 375])
def test_a_scorecard_row_lands_on_its_computation(visit, width):
    page = visit("book/scorecard.html", width)
    page.locator("#claim-rate-anova a").click()
    page.wait_for_url("**/paper/*#claim-rate-anova")
    settle(page)
    expect_at_the_top(page.locator("tr:target"))
    name = page.locator("tr:target + .computation .named")
    expect(name).to_have_text('"rate-anova"')
    expect(name).to_be_in_viewport()


def test_the_front_pages_links_land_on_their_passages(visit, site, address):
    front = BeautifulSoup((site / "book/index.html").read_text("utf-8"), "html.parser")
    links = sorted({link["href"] for link in front.select("article a.internal[href*='.html#']")})
    links = [link for link in links if not link.startswith("reference/")]
    assert links
    page = visit("book/index.html")
    for link in links:
        page.goto("about:blank")
        page.goto(f"{address}/book/{link}")
        settle(page)
        target = page.locator(":target")  # before a heading, an empty mark within its section
        expect_at_the_top(target if target.inner_text() else target.locator(".."))


def test_a_link_into_a_fold_opens_it(visit):
    page = visit("book/paper/3-continuous-time.html")
    figure = page.locator(".cell:has(> .fold):has(figure)").last
    figure.evaluate("(cell) => location.hash = cell.id ||= 'a-labelled-cell'")
    expect(figure.locator(".cell_input")).to_be_in_viewport()
