"""Small screens."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from browser.tabs import ALIKE, LONG, OUT_AT_THE_DEAL, SWEPT, boxes, overlap, phone
from oldmaid.rules.rule_sets import RULE_SETS

SIZES = [(320, 568), (360, 640), (390, 844), (568, 320), (667, 375), (844, 340), (844, 390)]
# Those that are split, too narrow for their text, or not wholly on the screen and in their box.
CUT_OFF = """(selector) => [...document.querySelectorAll(selector)].filter((one) => {
  const box = one.getBoundingClientRect();
  const outer = (one.parentNode.closest(".name, dialog") ?? document.body).getBoundingClientRect();
  const slack = [
    box.left - Math.max(0, outer.left), Math.min(innerWidth, outer.right) - box.right,
    box.top, Math.min(innerHeight, outer.bottom) - box.bottom, one.clientWidth - one.scrollWidth,
  ];
  return one.getClientRects().length !== 1 || Math.min(...slack) < -0.5;
}).map((one) => one.id || one.textContent)"""


def test_the_coachs_badges_add_up_and_lie_apart(new_tab):
    tab = new_tab(**phone(320, 568)).open("S200000003", ["mochi"])
    tab.page.get_by_label("Coach").select_option("generalist")
    assert tab.page.locator("#deal-code").evaluate("code => code.scrollWidth <= code.clientWidth")
    for _ in range(2):
        tab.turn()
        expect((badges := tab.page.locator(".advice")).first).to_be_visible()
        assert sum(int(re.search(r"\d+", text)[0]) for text in badges.all_inner_texts()) == 100
        assert not any(itertools.starmap(overlap, itertools.combinations(boxes(badges), 2)))
        (tab.fan.last if tab.turn() == "draw" else tab.button("Ready")).tap()


def at_each_size(page):
    for width, height in SIZES:
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate(
            "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )
        yield f"at {width} by {height}"


@pytest.mark.parametrize(
    ("deal", "stake"),
    [
        ("J300000005", 0),
        ("H500000001", 0),
        ("M700000001", 0.1),
        ("P900000014", 0.1),
        ("HB00000001", 0),
        ("JC00000001", 0.1),
    ],
)
def test_the_table_and_the_results_fit_each_screen(new_tab, port_with_guests, deal, stake):
    opponents = itertools.cycle([f"{LONG}fast", "bruno", "rusty"])
    tab = new_tab(port_with_guests, **phone())
    page = tab.open(deal, [*itertools.islice(opponents, int(deal[1], 36) - 1)], stake=stake).page
    while tab.turn() == "draw":
        tab.move()
    for size in at_each_size(page):
        assert not page.evaluate(CUT_OFF, "#ready, #coach, #deal-code, .bar button, .plate"), size
    tab.rush()
    for size in at_each_size(page):
        shown = "#verdict, #again, #ranking :is(li, .note, .telling, .place)"
        assert not page.evaluate(CUT_OFF, shown), size
        assert min(box["width"] for box in boxes(page.locator("#ranking b"))) > 40, size
        assert not overlap(*boxes(page.locator("#ranking .last, #again"))), size
        pairs = itertools.product(*(boxes(page.locator(f".plate .{x}")) for x in ("medal", "name")))
        assert not any(itertools.starmap(overlap, pairs)), size


def test_the_last_seats_card_is_in_one_piece_on_a_phone_on_its_side(new_tab):
    tab = new_tab(**phone(844, 340)).open("H300000005")
    tab.rush()
    for part in tab.page.locator("#ranking .still, #ranking .still > *").all():
        assert part.evaluate("part => part.getClientRects().length") == 1
        assert part.bounding_box()["height"] < 60


def test_the_games_name_and_its_stake_are_whole_at_every_width(new_tab):
    tab = new_tab(**phone()).open("R200000001", stake=0.25)
    tab.turn()
    expect(title := tab.page.locator("#title")).to_have_text("Black Peter, 37 cards, stake 0.25")
    for width in (320, 390, 559, 560, 600, 700, 844, 999, 1000, 1280):
        tab.page.set_viewport_size({"width": width, "height": 340 if width > 559 else 640})
        assert not tab.page.evaluate(CUT_OFF, "#title, #deal-code, .bar button"), width
        assert title.evaluate("title => title.scrollHeight <= title.clientHeight + 1"), width
        assert not overlap(*boxes(tab.page.locator("#title, #board"))), width


# The letters of each name that can be seen. Any box that a letter lies in may cut it off.
LEGIBLE = """names => names.map((name) => [...name.children].flatMap((part) =>
  [...part.textContent].filter((_, at) => {
    const range = new Range();
    range.setStart(part.firstChild, at);
    range.setEnd(part.firstChild, at + 1);
    const { left, right } = range.getBoundingClientRect();
    const boxes = [part, name].map((element) => element.getBoundingClientRect());
    return boxes.every((box) => box.left <= left + 1 && right <= box.right + 1);
  })).join(""))"""


def test_names_that_differ_only_at_the_end_show_that_end(new_tab, port_with_guests):
    tab = new_tab(port_with_guests, **phone(320, 568))
    page = tab.open("JC00000001", ALIKE + ["bruno"] * 9).page

    def ends(selector):
        return [seen[-1] for seen in page.locator(selector).evaluate_all(LEGIBLE)]

    while tab.turn() == "draw":
        tab.move()
    assert ends("#opponents .name")[:2] == ["x", "y"]
    for name in ALIKE:
        page.get_by_label("Coach").select_option(name)
        assert ends(".coach .name") == [name[-1]]
    tab.button("Change table").click()
    expect(tab.button("Start")).to_be_visible()
    assert ends("#places .name") == ["x", "y"]


def test_a_double_tap_on_a_draw_raises_nothing(new_tab):
    tab = new_tab(**phone(), hurried=False).open("J200000011", ["mochi"])
    assert tab.turn() == "draw"
    drawn = tab.fan.last.element_handle()
    drawn.evaluate("""async (card) => {
        card.click();
        while (!card.closest("#own")) await new Promise(requestAnimationFrame);
        card.click();
    }""")
    assert tab.turn() == "raise"
    expect(tab.page.locator("#own .raised")).to_have_count(0)
    drawn.tap()
    expect(tab.page.locator("#own .raised")).to_have_count(1)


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


def test_names_are_whole_where_they_fit_and_differ_where_they_do_not(new_tab, port_with_guests):
    names = [*SWEPT, f"{LONG}fast", f"{LONG}slow"]
    tab = new_tab(port_with_guests).open("J400000001", SWEPT)
    expect(tab.page.get_by_role("status")).to_contain_text("Take a card from ppo-lr4-seed2")
    expect(tab.page.locator("#opponents b")).to_have_text(names[:3])
    assert not tab.page.evaluate(CUT_OFF, ".name span")
    tab.button("Change table").click()
    expect(tab.page.locator("#places :checked")).to_have_text(["You", *SWEPT])

    tab = new_tab(port_with_guests, **phone(320, 568))
    in_old_links = [*SWEPT, LONG[:40], f"{LONG[:40]}-2"]
    tab.open("JC00000001", in_old_links + ["bruno"] * 6).turn()
    for seat, telling in enumerate([["3"], ["4", "1"], ["4", "2"], ["_fast"], ["_slow"]]):
        name = tab.page.locator("#opponents b").nth(seat)
        expect(name).to_have_text(names[seat])
        expect(name.locator(".telling")).to_have_text(telling)
    assert not tab.page.evaluate(CUT_OFF, ".telling")
    expect(tab.page.get_by_role("group", name="a_long_name_…tters_slow")).to_be_visible()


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
