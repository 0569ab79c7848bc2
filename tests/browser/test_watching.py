"""All hands open: agents playing each other, finished rounds and replay files."""

import json
import re

import pytest
from playwright.sync_api import expect

from helpers import FIXTURES

MARKUP = "<img src=x onerror=alert(1)>"


def open_file(tab, contents):
    with tab.page.expect_file_chooser() as chooser:
        tab.button("Open a replay").click()
    chooser.value.set_files({"name": "a.json", "mimeType": "application/json", "buffer": contents})


def test_counters_are_explained_and_shown_when_watching(tab):
    tab.open("M300000001", watch="mochi", vs=[])
    expect(tab.page.get_by_role("status")).to_contain_text("came last")
    won = tab.page.locator(".count").all_inner_texts()
    counters = [int(re.fullmatch(r"(\S+) counters?", text)[1]) for text in won]
    assert sum(counters) == 0 < max(counters)
    with tab.page.expect_download() as download:
        tab.button("Download replay").click()
    tab.button("Change table").click()
    expect(tab.page.locator("#about-rules")).to_contain_text("Each pair wins one from every other")
    for seat, name in enumerate(["mochi", "bruno", "rusty"]):
        expect(tab.page.get_by_label(f"Seat {seat}")).to_have_value(name)
    open_file(tab, download.value.path().read_bytes())
    expect(tab.page.get_by_role("status")).to_have_text("The cards are dealt.")
    tab.page.get_by_label("Step of the round").press("End")
    expect(tab.page.locator(".count")).to_have_text(won)


def test_agents_play_each_other_round_after_round(tab):
    page = tab.open().page
    page.get_by_label("Seat 0").select_option("mochi")
    page.get_by_label("Seat 1").select_option("bruno")
    page.get_by_label("Seat 2").select_option("rusty")
    page.get_by_label("Seat 3").select_option("mochi")
    page.get_by_label("Deal code").fill("J401739204")
    tab.button("Watch").click()
    expect(page.get_by_role("status")).to_contain_text("came last, holding the Joker")
    with page.expect_download() as download:
        tab.button("Download replay").click()
    assert download.value.path().read_text() == (FIXTURES / "replay-format-1.json").read_text()
    assert tab.copied_link().endswith("deal=J401739204&watch=mochi&vs=bruno&vs=rusty&vs=mochi")
    tab.button("Next round").click()
    expect(page.locator("#deal-code")).to_contain_text("J41")
    expect(page.locator("#streak")).to_have_text("0")


def test_stepping_through_a_finished_round(tab):
    page = tab.open("H311234567").page
    tab.finish()
    ranking = tab.ranking()
    tab.button("Step through").click()
    expect(page.locator(".seat .front")).to_have_count(51)
    expect(page.locator("#aside .front")).to_have_count(1)
    tab.button("Step forward").click()
    expect(page.locator(".seat .front")).to_have_count(17)
    after_pairs = tab.table()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("status")).to_contain_text("Bruno drew the")
    tab.button("Step back").click()
    assert tab.table() == after_pairs
    page.reload()
    expect(page.locator("#position")).to_have_value("1")
    assert tab.table() == after_pairs
    tab.button("Back to the results").click()
    assert tab.turn() is None
    assert tab.ranking() == ranking


@pytest.mark.parametrize("watched", ["agents", "a file"])
def test_back_and_forward_keep_the_place(tab, watched):
    if watched == "agents":
        tab.open("J401739204", watch="mochi")
    else:
        open_file(tab.open(), (FIXTURES / "replay-format-1.json").read_bytes())
    for step in ("9", "4"):
        tab.page.get_by_label("Step of the round").fill(step)
        before = tab.table()
        tab.page.go_back()
        expect(tab.page.locator("#lobby")).to_be_visible()
        tab.page.go_forward()
        expect(tab.button("Play")).to_be_visible()
        assert (tab.page.locator("#position").input_value(), tab.table()) == (step, before)


def test_the_lobby_leads_back_to_a_watched_round_as_well_as_to_a_played_one(tab):
    tab.open("J200000001").turn()
    tab.open("J401739204", watch="mochi").page.get_by_label("Step of the round").fill("9")
    before = tab.table()
    tab.button("Change table").click()
    tab.button("Back to your round").click()
    expect(tab.page.locator("#deal-code")).to_have_text("J200000001")
    tab.button("Change table").click()
    tab.button("Back to the round that you watched").click()
    expect(tab.page.locator("#deal-code")).to_have_text("J401739204")
    assert (tab.page.locator("#position").input_value(), tab.table()) == ("9", before)


def test_pause_stops_the_calls_to_a_model(new_tab, port_with_guests, lullaby, asleep):
    tab = new_tab(port_with_guests).open("J200000031", ["mumbler"], watch="mumbler")
    expect(tab.page.locator("#waiting")).to_contain_text("is thinking…")
    tab.button("Pause").click()
    expect(tab.page.locator("#waiting")).to_be_hidden()
    tab.page.wait_for_timeout(1000)  # for the request that was under way to be answered
    calls = lullaby.with_name("calls")
    before = len(calls.read_text())
    asleep()
    tab.button("Change table").click()
    tab.button("Back to the round that you watched").click()
    tab.page.wait_for_timeout(500)
    assert len(calls.read_text()) == before + 1  # the second try at the move that was begun
    tab.button("Play").click()
    expect(tab.page.get_by_role("status")).to_contain_text("came last")


def test_a_replay_file_plays_and_its_names_stay_text(tab):
    text = (FIXTURES / "replay-format-1-hands.json").read_text()
    for name in ("player_0", "Flea", "pets"):
        text = text.replace(name, MARKUP)
    open_file(tab.open(), text.encode("utf-8-sig"))
    expect(tab.page.locator("#own b")).to_have_text(MARKUP)
    expect(tab.page.locator("#title")).to_have_text(MARKUP)
    tab.button("Play").click()
    expect(tab.page.get_by_role("status")).to_have_text(f"{MARKUP} forfeited.")
    expect(tab.page.locator("img")).to_have_count(0)


def test_a_bad_replay_file_is_refused(tab):
    stored = json.loads((FIXTURES / "replay-format-1.json").read_text())
    tab.open()
    for contents, cause in [
        (json.dumps(stored | {"moves": [0, 0]}).encode(), "move 2 is illegal"),
        ('{"players": ["Zoë"]}'.encode("cp1252"), "save it as UTF-8"),
        (b" " * 5 * 2**20, "over the limit of 4 MB"),
    ]:
        open_file(tab, contents)
        expect(tab.page.locator("#notice")).to_contain_text(cause)
    expect(tab.button("Start")).to_be_visible()
