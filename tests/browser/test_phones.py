"""Small screens."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from browser.tabs import LONG, OUT_AT_THE_DEAL, boxes, phone
from oldmaid.rules.rule_sets import RULE_SETS


def test_the_coachs_badges_add_up_and_lie_apart(new_tab):
    tab = new_tab(**phone(320, 568)).open("S200000003", ["mochi"])
    tab.page.get_by_label("Coach").select_option("generalist")
    assert tab.page.locator("#deal-code").evaluate("code => code.scrollWidth <= code.clientWidth")
    for _ in range(2):
        tab.turn()
        expect((badges := tab.page.locator(".advice")).first).to_be_visible()
        assert sum(int(re.search(r"\d+", text)[0]) for text in badges.all_inner_texts()) == 100
        for one, other in itertools.combinations(boxes(badges), 2):
            apart = [
                a[end] <= b[start]
                for a, b in [(one, other), (other, one)]
                for start, end in [("left", "right"), ("top", "bottom")]
            ]
            assert any(apart)
        (tab.fan.last if tab.turn() == "draw" else tab.button("Ready")).tap()


@pytest.mark.parametrize("size", [(844, 340), (360, 640)])
def test_the_results_open_at_the_verdict(new_tab, size):
    tab = new_tab(**phone(*size)).open(OUT_AT_THE_DEAL)
    assert tab.turn() is None
    for part in ("#verdict", "#ranking .last", "#again"):
        expect(tab.page.locator(part)).to_be_in_viewport(ratio=1)


def test_the_lobby_fits_320_pixels(new_tab):
    page = new_tab(**phone(320, 568)).open().page
    page.get_by_label("Other rule sets").select_option("black-peter-37")
    expect(page.locator("#about-rules")).to_contain_text("The Old Maid is Black Peter.")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    for box in boxes(page.locator("#setup :is(button, select, label, #code):visible")):
        assert 12 <= box["left"] < box["right"] <= 308
    assert page.locator("#setup .choices span").evaluate_all(
        "all => all.every(s => s.scrollWidth <= s.parentNode.clientWidth)"
    )
    assert boxes(page.get_by_label("Other rule sets"))[0]["width"] > 200


@pytest.mark.parametrize("size", [(360, 640), (844, 340)])
def test_open_hands_at_twelve_seats_can_be_read_and_black_peter_has_pictures(new_tab, size):
    tab = new_tab(**phone(*size), hurried=False).open(OUT_AT_THE_DEAL, watch="mochi")
    tab.button("Pause").tap()
    tab.page.get_by_label("Step of the round").press("Home")
    assert min(box["height"] for box in boxes(tab.page.locator(".seat .card"))) > 56
    expect(tab.page.locator(".seat .front use[href^='#picture-']")).to_have_count(31)
    expect(tab.page.get_by_role("img", name="the Old Maid")).to_have_text("Black Peter")
    assert tab.page.evaluate("document.documentElement.scrollWidth") == size[0]
    for part in (tab.button("Step forward"), tab.page.get_by_role("status")):
        expect(part).to_be_in_viewport(ratio=1)


def test_long_names_can_be_told_apart_and_links_that_cut_them_still_open(new_tab, port_with_guests):
    tab = new_tab(port_with_guests, **phone())
    tab.open("J300000005", [LONG[:40], f"{LONG[:40]}-2"]).turn()
    expect(tab.page.locator("#opponents b")).to_have_text(["…fast", "…slow"])


@pytest.mark.parametrize(
    ("rules", "seats"), list(zip(RULE_SETS, [12, 5, 9, 2, 7, 3, 6, 8, 4, 10], strict=True))
)
def test_every_rule_set_on_a_phone(new_tab, rules, seats):
    tab = new_tab(**phone()).open()
    for key, value, more in [("seats", seats, "More players"), ("rules", rules, "Other rule sets")]:
        expect(tab.page.get_by_label(more)).to_be_visible()
        if (radio := tab.page.locator(f"#{key}-{value}")).count():
            radio.tap()
        else:
            tab.page.get_by_label(more).select_option(str(value))
    tab.button("Start").tap()
    for _ in range(3):
        if not (kind := tab.turn()):
            break
        for box in [card.bounding_box() for card in [*tab.hand.all(), *tab.fan.all()]]:
            assert 0 <= box["x"] <= 360 - box["width"]
        assert tab.page.evaluate("document.documentElement.scrollWidth") == 360
        (tab.fan.last if kind == "draw" else tab.button("Ready")).tap()
    assert tab.deal()[0] == RULE_SETS[rules].letter
    expect(tab.page.locator(".seat")).to_have_count(seats)
