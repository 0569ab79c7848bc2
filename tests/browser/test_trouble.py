"""When something goes wrong, the page says so and the round goes on."""

import pytest
from playwright.sync_api import expect

from oldmaid_training.serve_speed import measure, serving

DEAL = "J401739204"


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ({"deal": "<img src=x>", "opponents": ["bruno"]}, "'<img src=x>' is not a deal code"),
        ({"deal": "J200000001", "opponents": ["../agent.zip"]}, "Unknown agent '../agent.zip'"),
        ({"deal": "J200000001", "v": 3}, "newer release"),
    ],
)
def test_a_bad_link_leaves_the_round_in_play(tab, link, cause):
    tab.open(DEAL).move()
    tab.turn()
    before = tab.table()
    tab.open(**link).turn()
    expect(tab.page.locator("#notice")).to_contain_text(cause)
    expect(tab.page.locator("img")).to_have_count(0)
    assert tab.table() == before


def test_a_bad_code_in_the_lobby_leaves_the_round_to_go_back_to(tab):
    tab.open(DEAL).move()
    tab.turn()
    before = tab.table()
    tab.button("Change table").click()
    tab.page.get_by_label("Deal code").fill("J45")
    tab.button("Start").click()
    expect(tab.page.locator("#notice")).to_contain_text("'J45' is not a deal code")
    tab.button("Back to your round").click()
    tab.turn()
    assert tab.table() == before


def test_an_agent_that_fails_is_named_and_the_turn_is_offered_again(new_tab, port_with_guests):
    tab = new_tab(port_with_guests)
    tab.open("J210000021", ["touchy"]).move(raising=True)
    expect(tab.page.locator("#notice")).to_contain_text("RuntimeError('<b>no bluffing</b>')")
    assert tab.turn() == "raise"
    tab.hand.last.click()
    assert len(tab.finish()) > 2


def test_the_page_waits_for_a_server_that_has_gone_away(new_tab):
    steady = new_tab().open(DEAL).finish()
    with serving() as port:
        tab = new_tab(port).open(DEAL)
        tab.move()
        tab.turn()
    tab.move()
    away = tab.page.get_by_text("The server isn’t answering")  # noqa: RUF001
    expect(away).to_be_visible()
    with serving(port=port):
        expect(away).to_be_hidden()
        assert tab.finish() == steady[2:]


def test_fifty_people_get_the_rounds_that_they_would_get_alone(port_with_guests):
    measured = measure(port_with_guests, people=50, vs="grudge,rusty", pause=0, seconds=3)
    assert measured["rounds_checked"] >= 50
    assert measured["differed"] == 0
