"""The keyboard and screen readers."""

import re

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
