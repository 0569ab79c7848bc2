"""The person's streak and tells."""

import json
import re

from playwright.sync_api import expect

from browser.tabs import DEAL, OUT_AT_THE_DEAL

LOST = "J400000005"  # by a person who always draws the last card


def test_leaving_once_out_keeps_the_streak_and_the_results_and_a_deal_counts_once(new_tab):
    tab = new_tab(hurried=False).open(OUT_AT_THE_DEAL)
    tab.button("Change table").click()
    expect(tab.page.locator("#streak")).to_have_text("1")
    tab.button("Back to your results").click()
    assert tab.turn() is None
    tab.open(OUT_AT_THE_DEAL.lower(), ["mochi"] * 11).button("Skip to the results").click()
    expect(tab.page.locator("#streak-line")).to_contain_text("1 best 1You have played this deal")
    expect(tab.page.locator("#streak-line")).to_contain_text("adds nothing to your streak or tells")


def test_the_tells_notice_a_person_who_never_takes_a_raised_card(tab):
    takes = [["bruno", {"raises": 9, "taken": 0, "by_chance": 1.5}]]
    record = {"rounds": 5, "lasts": 1, "streak": 2, "best": 2, "raises": {}, "takes": takes}
    tab.open().page.evaluate("text => localStorage['oldmaid.1.record'] = text", json.dumps(record))
    tab.page.locator("#open-tells").click()
    expect(tab.page.locator(".findings")).to_contain_text("never take a raised card")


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


def test_forgetting_shows_at_once_on_the_results_card_and_in_other_tabs(tab):
    record = {"rounds": 5, "lasts": 1, "streak": 2, "best": 4, "raises": {}, "takes": []}
    tab.open().page.evaluate("text => localStorage['oldmaid.1.record'] = text", json.dumps(record))
    (other := tab.page.context.new_page()).goto(tab.address)
    tab.open(OUT_AT_THE_DEAL).rush()
    expect(other.locator("#streak")).to_have_text("3")
    tab.page.locator("#tell-teaser").click()
    tab.page.on("dialog", lambda question: question.accept())
    tab.page.get_by_role("button", name="Forget").click()
    expect(tab.page.locator("#streak-line")).to_have_text("Not-last streak 0 best 0")
    expect(tab.page.locator("#tell-teaser")).to_be_hidden()
    expect(other.locator("#streak")).to_have_text("0")


def test_settings_that_are_changed_in_two_tabs_are_all_kept(new_tab):
    tab = new_tab(waits=False)
    pages = one, other = tab.page, tab.page.context.new_page()
    for page in pages:
        page.goto(tab.address)
        expect(page.get_by_role("button", name="Start")).to_be_visible()
        page.get_by_role("button", name="Settings").click()
    one.get_by_label("Fast").check()
    expect(other.get_by_label("Fast")).to_be_checked()
    other.get_by_label("Wait until I press Ready").check()
    expect(one.get_by_label("Wait until I press Ready")).to_be_checked()
    one.reload()
    expect(one.get_by_label("Fast")).to_be_checked()
    expect(one.get_by_label("Wait until I press Ready")).to_be_checked()
