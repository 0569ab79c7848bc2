"""Game links, and the tables that they can ask for."""

import json
import re

import pytest
from playwright.sync_api import expect

from helpers import FIXTURES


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
    assert friend.downloaded() == tab.downloaded()


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_link_opens(new_tab, port_with_guests, version):
    tab = new_tab(port_with_guests)
    stored = json.loads((FIXTURES / f"link-format-{version}.json").read_text())
    asked = []
    tab.page.on("request", lambda request: asked.append(request.url))
    tab.page.goto(tab.address + stored["link"])
    tab.finish()
    assert max(map(len, asked)) < 2000  # which any proxy takes, and the third link is longer
    replay = tab.downloaded()
    assert list(replay.moves) == stored["moves"]
    assert replay.options.get("stake") == stored.get("stake")
    assert tab.copied_link() == tab.address + stored["link"]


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
    story = (replay := tab.downloaded()).tell()
    assert replay.options["stake"] == 0.1
    assert "The raised card was plain: rusty (1) paid you (0) 0.1." in story
    won = re.search(r"you \(0\) +reward (\S+?),?\s", story + " ")[1]
    expect(tab.page.locator("#ranking .you .note")).to_have_text(won)
    friend.page.goto(link := tab.copied_link())
    assert "v=2" in link
    tab.button("Step through").click()
    tab.page.get_by_label("Step of the round").fill("3")  # after the deal, its pairs and the raise
    expect(tab.page.get_by_role("status")).to_contain_text("was plain, so you won 0.1.")
    expect(friend.page.locator("#title")).to_have_text("Old Maid, stake 0.1")


def test_a_reload_tells_the_latest_payment_and_a_sitting_has_a_total(tab):
    page = tab.open("J210000021", ["rusty"], stake=0.25).page
    total = page.locator("#own .total b")
    expect(total).to_have_text("0")
    tab.turn()
    tab.hand.first.click()
    tab.button("Ready").click()
    tab.turn()
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("Rusty paid you 0.25. Your draw.")
    expect(total).to_have_text("+0.25")
    won = 0
    for again in (True, False):
        tab.finish()
        won += float(page.locator("#ranking .you .note").inner_text())
        page.reload()
        assert tab.turn() is None
        assert float(page.locator("#total").inner_text()) == float(total.inner_text()) == won
        if again:
            tab.play_again()


def test_without_raising_the_person_only_draws(tab):
    tab.open("J210000021", ["rusty"], v=2, raising="false")
    while kind := tab.turn():
        assert kind == "draw"
        expect(tab.page.locator(".raised, #own [role=button]")).to_have_count(0)
        tab.move()
