"""Whole rounds, as a person plays them."""

import re

import pytest
from playwright.sync_api import expect

from browser.tabs import DEAL, OUT_AT_THE_DEAL
from oldmaid.replay.file import play_moves

RANKS = ["ace", *map(str, range(2, 11)), "jack", "queen", "king", "Joker,"]
SUITS = {"♣": "clubs", "♦": "diamonds", "♥": "hearts", "♠": "spades"}


def final_scene(replay):
    *_, playthrough = play_moves(replay)
    return playthrough.scene(None)


@pytest.mark.parametrize(
    ("mode", "letter", "seats"),
    [("Old Maid", "J", 2), ("Old Maid", "J", 4), ("Hidden card", "H", 3)],
)
def test_from_the_lobby_to_the_results(tab, mode, letter, seats):
    page = tab.open().page
    page.get_by_role("radio", name=str(seats)).check()
    page.get_by_role("radio", name=mode).check()
    tab.button("Start").click()
    while tab.turn():
        ranks = [RANKS.index(card.split()[0]) for card in tab.cards()]
        assert ranks == sorted(set(ranks))
        expect(page.locator("#opponents .front, #aside .front")).to_have_count(0)
        tab.move(raising=True)

    assert re.fullmatch(rf"{letter}{seats}0\d{{7}}", tab.deal())
    scene = final_scene(tab.downloaded())
    assert tab.ranking() == [
        seat.name.split()[0].title() for seat in sorted(scene.seats, key=lambda seat: seat.place)
    ]
    if scene.aside:
        expect(page.locator("#reveal")).to_contain_text(f"of {SUITS[scene.aside[-1]]}")
    expect(page.locator("#reveal .front")).to_have_count(int(letter == "H"))


def test_one_card_at_most_is_raised_and_the_bot_sees_it(tab):
    tab.open("J210000021", ["rusty"])
    assert tab.turn() == "raise"
    raised = tab.page.get_by_role("button", pressed=True)
    low = tab.hand.first.bounding_box()["y"]
    for card, count in [(tab.hand.first, 1), (tab.hand.first, 0), (tab.hand.last, 1)]:
        card.click()
        expect(raised).to_have_count(count)
    tab.hand.first.click()
    expect(raised).to_have_accessible_name(kept := tab.cards()[0])
    assert tab.hand.first.bounding_box()["y"] < low - 20

    tab.button("Ready").click()
    tab.turn()
    assert kept in tab.cards()  # Rusty never takes a raised card
    expect(raised).to_have_count(0)
    tab.finish()
    assert tab.downloaded().moves[0] == 1 + RANKS.index(kept.split()[0])


def test_a_bot_draws_after_a_beat_unless_it_is_told_to_wait(new_tab):
    tab = new_tab(waits=False).open(DEAL)
    assert tab.turn() == "draw"
    tab.page.get_by_role("button", name="3 of hearts").click()
    with tab.page.expect_request(lambda asked: '"turn":1' in (asked.post_data or "")) as offer:
        tab.move()
        expect(tab.page.get_by_role("status")).to_contain_text("Bruno is about to draw from you")
    assert offer.value.post_data_json["action"] == 1 + RANKS.index("3")
    expect(tab.fan.first).to_be_visible()

    tab.button("Settings").click()
    tab.page.get_by_label("Wait until I press Ready").check()
    tab.page.keyboard.press("Escape")
    tab.page.clock.install()
    tab.move()
    assert tab.turn() == "raise"
    tab.page.clock.run_for(60_000)
    assert tab.turn() == "raise"


def test_the_arrow_follows_the_fan_to_draw_from_and_raised_cards_stand_up(tab):
    tab.open("J400000000", ["bruno", "bruno", "bruno"])
    sources, raises = set(), 0
    while kind := tab.turn():
        if kind == "draw":
            sources.add(tab.fan.first.evaluate("card => card.closest('.seat').ariaLabel"))
            arrow = tab.page.locator("#arrow").bounding_box()
            boxes = [card.bounding_box() for card in tab.fan.all()]
            middle = arrow["x"] + arrow["width"] / 2
            assert boxes[0]["x"] < middle < boxes[-1]["x"] + boxes[-1]["width"]
            assert 0 < min(box["y"] for box in boxes) - arrow["y"] < 100
            for card in tab.page.get_by_role("button", name=", raised").all():
                assert card.bounding_box()["y"] == min(box["y"] for box in boxes)
                raises += len(boxes) > 1
        tab.move()
    assert len(sources) > 1
    assert raises


@pytest.mark.parametrize("deal", [DEAL, "H311234567"])
def test_a_reload_loses_nothing(new_tab, deal):
    steady, reloaded = new_tab().open(deal), new_tab().open(deal)
    for table in steady.finish(raising=True):
        reloaded.turn()
        reloaded.page.reload()
        kind = reloaded.turn()
        assert reloaded.table() == table
        if kind == "raise":
            reloaded.hand.last.click()
            reloaded.page.reload()
            expect(reloaded.hand.last).to_have_attribute("aria-pressed", "true")
        reloaded.move()
    assert reloaded.turn() is None
    assert reloaded.ranking() == steady.ranking()


def test_the_coach_is_off_until_it_is_chosen(tab):
    tab.open(DEAL).turn()
    badges = tab.page.locator(".advice")
    expect(badges).to_have_count(0)
    tab.page.get_by_label("Coach").select_option("mochi")
    expect(badges).to_have_text(["15%"] * 2 + ["14%"] * 5)
    expect(tab.fan.last).to_have_accessible_description("Mochi: 14%")
    tab.move()
    expect(badges).to_have_text(["0%"] * 7 + ["raise nothing 100%"])
    tab.page.get_by_label("Coach").select_option("")
    expect(badges).to_have_count(0)


def test_the_planner_is_a_coach_against_the_bots_alone(new_tab):
    (tab := new_tab()).open("J300000005").turn()
    tab.page.get_by_label("Coach").select_option("planner")
    expect(tab.page.locator(".advice.best").first).to_be_visible(timeout=60_000)
    (tab := new_tab()).open("J300000005", ["bruno", "generalist"]).turn()
    expect(tab.page.get_by_label("Coach").locator("option", has_text="planner")).to_have_count(0)


@pytest.mark.parametrize(("motion", "moves"), [("reduce", False), ("no-preference", True)])
def test_cards_glide_unless_motion_is_reduced(new_tab, motion, moves):
    tab = new_tab(reduced_motion=motion)
    tab.page.add_init_script("""
        window.moved = 0;
        addEventListener("transitionrun", () => moved++);
        addEventListener("animationstart", () => moved++);
        const { animate } = Element.prototype;
        Element.prototype.animate = function (...given) {
            moved += this.checkVisibility({ visibilityProperty: true }) && this.id !== "beat";
            return animate.apply(this, given);
        };""")
    tab.open(DEAL).move()
    tab.turn()
    assert (tab.page.evaluate("moved") > 0) == moves


def test_once_out_the_person_can_skip_to_the_results(new_tab):
    tab = new_tab(hurried=False).open(OUT_AT_THE_DEAL)
    tab.button("Skip to the results").click()
    assert tab.turn() is None
    assert "You" in tab.ranking()[:-1]
