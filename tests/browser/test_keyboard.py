"""The keyboard and screen readers."""

import json
import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from browser.tabs import DEAL


def test_a_stray_enter_does_nothing_and_the_focus_is_never_dropped(tab):
    keys, focused = tab.open(DEAL).page.keyboard, tab.page.locator("#table :focus")
    while kind := tab.turn():
        before = tab.table()
        keys.press("Enter")
        assert (tab.turn(), tab.table()) == (kind, before)
        keys.press("ArrowRight") if kind == "draw" else tab.button("Ready").focus()
        keys.press("Enter")
        assert focused.count() or tab.results.is_visible()
    keys.press("Enter")
    expect(tab.results).to_be_visible()
    assert tab.deal() == DEAL


def test_a_whole_round_by_keyboard(tab):
    keys = tab.open().page.keyboard
    expect(tab.button("Start")).to_be_visible()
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


def test_the_arrow_keys_pick_a_card_wherever_the_focus_was_left(tab):
    keys = tab.open(DEAL).page.keyboard
    for fan in (tab.fan, tab.hand):
        tab.turn()
        for opener in ("open-help", "open-settings", "open-tells", "discards", "coach"):
            tab.page.locator(f"#{opener}").focus()
            for key in ["Enter", "Escape"] * (opener != "coach") + ["ArrowRight"]:
                keys.press(key)
            expect(fan.first).to_be_focused()
        on_top = """card => {
            const { left, top, width, height } = card.getBoundingClientRect();
            return card.contains(document.elementFromPoint(left + 0.85 * width, top + height / 2));
        }"""
        assert fan.first.evaluate(on_top)
        tab.move()
    expect(tab.page.get_by_label("Coach")).to_have_value("")


def test_a_screen_reader_hears_each_draw_and_whose_turn_it_is(tab):
    turns = len(tab.open("J300000005").finish())
    heard = tab.page.get_by_role("log", include_hidden=True).locator("p").all_text_contents()
    draws = [re.match(r"(\w+) drew .* from (\w+)", line) for line in heard]
    told = re.findall(r"(\w+) \(\d\) drew .* from (\w+)", tab.downloaded().tell())
    assert [(one[1].lower(), one[2].lower()) for one in draws if one] == told
    assert (
        len(told) > turns == sum("Your draw" in one or "to draw from you" in one for one in heard)
    )


def test_axe_finds_no_fault_on_any_screen(new_tab):
    tab, faults = new_tab(painted=True), set()

    def check(once_shown):
        expect(tab.page.locator(once_shown).first).to_be_visible()
        for fault in Axe().run(tab.page).response["violations"]:
            faults.update((once_shown, fault["id"], node["html"]) for node in fault["nodes"])

    record = {"rounds": 5, "lasts": 1, "streak": 2, "best": 4, "raises": {}, "takes": []}
    tab.open().page.evaluate("text => localStorage['oldmaid.1.record'] = text", json.dumps(record))
    check("#start")
    tab.open("J300000005", stake=0.1).page.get_by_label("Coach").select_option("generalist")
    check(".advice")
    tab.page.set_viewport_size({"width": 320, "height": 568})
    tab.move()
    check("#ready .advice")
    for opener in ("open-help", "open-settings", "open-tells", "discards"):
        tab.page.locator(f"#{opener}").click()
        check("dialog[open]")
        tab.page.keyboard.press("Escape")
    tab.rush()
    check("#results")
    tab.button("Step through").click()
    check("#review-controls")
    assert not faults, "\n".join(map(str, sorted(faults)))
