"""The atlas, as a reader browses and shares it."""

import pytest
from playwright.sync_api import expect

ATLAS = "book/appendix/atlas.html"
CONDITIONS = ["normal", "abnormal", "grayscale"]


def test_it_links_to_an_image_and_works_by_keyboard(visit):
    page = visit(f"{ATLAS}#image-25")
    expect(page.locator("#atlas .title")).to_have_text([f"Image 25, {c}" for c in CONDITIONS])
    assert page.locator("#atlas .fixations circle").count() > 300
    assert page.locator("#atlas .move").count() > 3 and page.locator("#atlas .region").count() > 5
    for key in ("Tab", "Tab", "Enter"):  # from the image's menu, past Previous, to Next
        page.keyboard.press(key)
    assert page.url.endswith("#image-26")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert page.locator("#atlas .fixations").count() == 0
    page.keyboard.press("Space")
    page.locator("#atlas-normal").press("ArrowDown")
    expect(page.locator("#atlas .picture").first).to_have_accessible_name(
        "Image 26, normal, with n1's scanpath"
    )
    assert page.locator("#atlas .scanpath").count() == 1


def test_its_address_holds_the_whole_view(visit):
    page = visit(ATLAS)
    page.select_option("#atlas-sort", "abnormal")
    page.select_option("#atlas-grayscale", index=2)
    page.get_by_label("Regions", exact=True).uncheck()
    page.locator("#atlas .zoom").last.click()
    page.locator("#atlas .gallery a").nth(7).click()
    expect(page.locator("#atlas .gallery a").nth(7)).to_have_attribute("aria-current", "true")

    def view(page):
        controls = page.locator("#atlas :is(select, input)")
        values = controls.evaluate_all("(all) => all.map((c) => c.checked ?? c.value)")
        return values, page.locator("#atlas").inner_html()

    chosen = view(page)
    assert page.locator("#atlas .scanpath").count() == 2  # the small picture and the large
    assert page.locator("#atlas .region").count() == 0
    assert view(visit(f"{ATLAS}#{page.url.partition('#')[2]}")) == chosen
    page.reload()
    assert view(page) == chosen


def test_a_mangled_address_gives_the_first_view(visit):
    page = visit(f"{ATLAS}#image-999&sort=size&normal=nobody&hide=%")
    expect(page.locator("#atlas .fixations")).to_have_count(3)


def test_it_shows_fixations_that_lie_off_the_photograph(visit, on_real_data):
    page = visit(f"{ATLAS}#image-52&grayscale=g5")
    panel = page.locator("#atlas .panel").last
    expect(panel.locator(".note")).to_have_text("15 fixations, 12 outside the photograph.")
    discs = panel.locator(".scanpath circle")
    expect(discs).to_have_count(15)
    for disc in discs.all():
        expect(disc).to_be_in_viewport(ratio=0.99)  # which also fails if the picture clips it

    page.select_option("#atlas-grayscale", "")
    total = int(panel.locator(".note").inner_text().split()[0])
    assert panel.locator(".fixations > *").count() == total
    assert panel.locator(".fixations rect").count() >= 12


@pytest.mark.parametrize("width", [1280, 375])
def test_the_conditions_stand_side_by_side(visit, width):
    page = visit(f"{ATLAS}#image-25", width)
    pictures = page.locator("#atlas .panel .picture").all()
    assert len({round(picture.bounding_box()["y"]) for picture in pictures}) == 1
    for picture in pictures:
        expect(picture).to_be_in_viewport(ratio=0.99)
    pictures[0].click()
    assert page.locator("#atlas .large .picture").bounding_box()["width"] > 0.6 * width


def test_the_chart_says_why_one_region_is_no_choice(visit):
    page = visit(ATLAS)
    expect(page.locator("#atlas .chart polyline")).to_have_count(3)
    expect(page.locator("#atlas .chart .k").first).to_have_text("2")
    expect(page.locator("#atlas .by-k .note")).to_contain_text("k = 1 is the null model")


def test_the_gallery_labels_and_sorts_its_scores_and_loads_lazily(visit):
    page = visit(ATLAS, width=375)
    photographs = "performance.getEntries().filter((e) => /atlas.*jpg/.test(e.name)).length"
    assert page.evaluate(photographs) < 64  # of 180
    page.select_option("#atlas-sort", "abnormal")
    expect(page.locator("#atlas .gallery-key")).to_contain_text("score in the abnormal condition")
    labels = page.locator("#atlas .gallery .score").all_inner_texts()
    scores = [float(label.removesuffix(" bits").replace("−", "-")) for label in labels]
    assert len(scores) == 60 and scores == sorted(scores)
    page.locator("#atlas .gallery a").last.click()
    expect(page.locator("#atlas .panel .score").nth(1)).to_contain_text(labels[-1])
