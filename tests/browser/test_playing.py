"""Whole rounds, as a person plays them."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import oldmaid
from oldmaid.replay.file import play_moves
from oldmaid.rules.rule_sets import RULE_SETS

DEAL = "J401739204"
LOST = "J400000005"  # by a person who always draws the last card
OUT_AT_THE_DEAL = "PC10000024"
FIXTURES = Path(__file__).parents[1] / "fixtures"
RANKS = ["ace", *map(str, range(2, 11)), "jack", "queen", "king", "Joker,"]
SUITS = {"♣": "clubs", "♦": "diamonds", "♥": "hearts", "♠": "spades"}
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


def downloaded(tab):
    with tab.page.expect_download() as download:
        tab.button("Download replay").click()
    assert download.value.suggested_filename == f"{tab.deal()}.json"
    return oldmaid.Replay.load(download.value.path())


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
    scene = final_scene(downloaded(tab))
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
    assert downloaded(tab).moves[0] == 1 + RANKS.index(kept.split()[0])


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


def test_playing_again_passes_the_first_draw_and_keeps_the_streak_and_tells(tab):
    tab.open("J300000005")
    streak = 0
    for number in range(4):
        tab.finish(raising=True)
        assert tab.deal()[:3] == f"J3{number % 3}"
        streak = 0 if tab.ranking()[-1] == "You" else streak + 1
        expect(tab.page.locator("#streak-line b")).to_have_text(str(streak))
        assert tab.page.locator("#tell-teaser").is_visible() == (number >= 2)
        tab.play_again()
    tab.page.locator("#open-tells").click()
    expect(tab.page.locator("#tells dd").first).to_have_text(re.compile("[45]"))
    expect(tab.page.locator("#tells")).to_contain_text(re.compile(r"Without it\d+ offers?another"))


def test_coming_last_ends_the_streak_and_a_reload_counts_no_round_twice(tab):
    for deal, verdict, line in [(DEAL, "First out!", "1 best 1"), (LOST, "Old Maid", "0 best 1")]:
        tab.open(deal).finish()
        tab.page.reload()
        assert tab.turn() is None
        expect(tab.page.locator("#verdict")).to_contain_text(verdict)
        expect(tab.page.locator("#streak-line")).to_have_text(f"Not-last streak {line}")


def test_tells_name_a_habit(tab):
    for deal in ["J210000000", "J210000010", "J210000018"]:
        tab.open(deal, ["bruno"])
        while kind := tab.turn():
            tab.move(raising=kind == "raise" and "Joker" in tab.cards()[-1])
    tab.page.locator("#tell-teaser").click()
    findings = tab.page.locator(".findings")
    expect(findings).to_contain_text(re.compile(r"was the Old Maid (\d+) times in \1,"))
    expect(findings).to_contain_text("100% of offers with the Old Maid and 0% without")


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


def test_a_copied_link_gives_the_same_round_even_with_an_agent_that_remembers(
    new_tab, port_with_guests
):
    tab, friend = (
        new_tab(port_with_guests).open("J200000001", ["grudge"]),
        new_tab(port_with_guests),
    )
    tab.finish()
    tab.play_again()
    seen = tab.finish(raising=True)
    friend.page.goto(link := tab.copied_link())
    assert "memory=" in link
    assert friend.finish(raising=True) == seen
    assert downloaded(friend) == downloaded(tab)


def test_a_stored_link_opens(new_tab, port_with_guests):
    tab = new_tab(port_with_guests)
    stored = json.loads((FIXTURES / "link-format-1.json").read_text())
    tab.page.goto(tab.address + stored["link"])
    tab.finish()
    assert list(downloaded(tab).moves) == stored["moves"]
    assert tab.copied_link() == tab.address + stored["link"]


def test_the_lobby_seats_the_agents_named_on_the_command_line(new_tab, port_with_guests):
    page = new_tab(port_with_guests).open().page
    for seat, name in enumerate(["you", "grudge", "touchy", "sleepy"]):
        expect(page.get_by_label(f"Seat {seat}")).to_have_value(name)
    expect(page.locator("#places li").nth(1)).to_contain_text("Learns your habits")


def test_the_coach_is_off_until_it_is_chosen(tab):
    tab.open(DEAL).turn()
    odds = tab.page.locator(".odds")
    expect(odds).to_have_count(0)
    tab.page.get_by_label("Coach").select_option("mochi")
    expect(odds).to_have_text(["15%"] * 2 + ["14%"] * 5)
    expect(tab.fan.last).to_have_accessible_description("Mochi: 14%")
    tab.move()
    expect(odds).to_have_text(["0%"] * 7 + ["raise nothing 100%"])
    tab.page.get_by_label("Coach").select_option("")
    expect(odds).to_have_count(0)


def test_a_whole_round_by_keyboard(tab):
    keys = tab.open().page.keyboard
    tab.page.get_by_label("Deal code").focus()
    keys.type(f" {DEAL.lower()}\n")
    while kind := tab.turn():
        keys.press("ArrowLeft")
        expect((tab.fan if kind == "draw" else tab.hand).last).to_be_focused()
        keys.press("Space")
        if kind == "raise":
            expect(tab.hand.last).to_have_attribute("aria-pressed", "true")
            for key in ("Tab", "Tab", "Enter"):
                keys.press(key)
    assert tab.deal() == DEAL
    keys.press("Tab")
    expect(tab.button("Play again")).to_be_focused()


def test_a_screen_reader_is_told_of_the_table(tab):
    tab.open(DEAL).turn()
    expect(tab.page.get_by_role("status")).to_have_text("Your draw. Take a card from Mochi.")
    heard = tab.page.locator("body").aria_snapshot()
    for line in ['group "Bruno"', "5 cards", 'button "Draw card 1 of 7"', 'button "ace of clubs"']:
        assert line in heard
    assert not re.search(r"- (button|combobox|img)(:|$)", heard, re.M)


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


@pytest.mark.parametrize(
    ("rules", "seats"), list(zip(RULE_SETS, [12, 5, 9, 2, 7, 3, 6, 8, 4, 10], strict=True))
)
def test_every_rule_set_on_a_phone(new_tab, rules, seats):
    tab = new_tab(**PHONE).open()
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


def test_a_round_for_a_stake_and_its_link(new_tab):
    tab, friend = new_tab().open(), new_tab()
    tab.page.get_by_label("Deal code").fill("J210000021")
    tab.page.get_by_role("radio", name="For a stake").check()
    tab.page.get_by_label("Seat 1").select_option("rusty")
    tab.button("Start").click()
    assert tab.turn() == "raise"
    tab.hand.first.click()
    tab.button("Ready").click()  # Rusty never takes a raised card
    tab.finish()
    story = (replay := downloaded(tab)).tell()
    assert replay.options["stake"] == 0.1
    assert "The raised card was plain: rusty (1) paid you (0) 0.1." in story
    won = re.search(r"you \(0\) +reward (\S+?),?\s", story + " ")[1]
    expect(tab.page.locator("#ranking .you .note")).to_have_text(won)
    friend.page.goto(link := tab.copied_link())
    assert "v=2" in link
    expect(friend.page.locator("#title")).to_have_text("Old Maid, stake 0.1")


def test_without_raising_the_person_only_draws(tab):
    tab.open("J210000021", ["rusty"], v=2, raising="false")
    while kind := tab.turn():
        assert kind == "draw"
        expect(tab.page.locator(".raised, #own .card:enabled")).to_have_count(0)
        tab.move()
