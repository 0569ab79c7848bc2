"""When something goes wrong, the page says so and the round goes on."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser.tabs import DEAL
from oldmaid_training.serve_speed import measure, serving


def test_a_slow_agent_is_named_can_be_left_and_delays_only_its_own_table(
    new_tab, port_with_guests, asleep
):
    waiting, other = new_tab(port_with_guests), new_tab(port_with_guests)
    sign = waiting.open("J200000011", ["sleepy"]).page.locator("#waiting")
    expect(sign).to_contain_text("sleepy is thinking…")
    expect(waiting.hand.first).to_be_visible()
    waiting.page.reload()
    expect(sign).to_contain_text("sleepy is thinking…")
    other.open().page.get_by_label("Deal code").fill("H200000007")
    other.button("Start").click()
    other.move()
    other.turn()
    waiting.button("Leave").click()
    expect(waiting.button("Start")).to_be_visible()
    expect(sign).to_be_hidden()
    waiting.button("Back to your round").click()
    expect(sign).to_contain_text("sleepy is thinking…")
    asleep()
    assert waiting.finish() == other.open("J200000011", ["sleepy"]).finish()
    expect(sign).to_be_hidden()


def test_a_slow_agent_is_watched_as_it_moves(new_tab, port_with_guests, asleep):
    tab = new_tab(port_with_guests).open("J200000012", ["sleepy"], watch="bruno")
    expect(tab.page.locator("#waiting")).to_contain_text("sleepy is thinking…")
    expect(tab.page.locator(".seat .front").first).to_be_visible()
    expect(tab.button("Next round")).to_be_disabled()
    asleep()
    expect(tab.page.get_by_role("status")).to_contain_text("came last")
    assert tab.downloaded().players[1] == "sleepy"


def test_a_slow_coach_says_so_and_need_not_be_waited_for(new_tab, port_with_guests, asleep):
    tab = new_tab(port_with_guests).open("J200000013", ["bruno"])
    tab.page.get_by_label("Coach").select_option("sleepy")
    expect(thinking := tab.page.get_by_text("Thinking…", exact=True)).to_be_visible()
    tab.move()
    assert tab.turn() == "raise"
    asleep()
    expect(tab.page.locator(".advice").first).to_be_visible()
    expect(thinking).to_be_hidden()


def asks_after_the_server(response):
    return response.url.endswith("icon.svg") and response.request.resource_type == "fetch"


def test_any_late_answer_has_a_sign_and_can_be_left(tab):
    held = []
    tab.page.route("**/api/round", lambda route: held.append(route))
    with tab.page.expect_response(asks_after_the_server):
        tab.open(DEAL)
    expect(tab.page.locator("#waiting")).to_contain_text("Waiting for the agents…")
    expect(tab.page.locator("#away")).to_be_hidden()
    tab.button("Leave").click()
    expect(tab.button("Start")).to_be_visible()
    with tab.page.expect_response("**/api/lobby?deal=*"):
        held[0].continue_()
    expect(tab.page.locator("#waiting")).to_be_hidden()
    expect(tab.button("Start")).to_be_visible()


def test_an_agent_that_fails_after_a_long_thought_can_be_asked_again(
    new_tab, port_with_guests, asleep
):
    tab = new_tab(port_with_guests)
    failure = {"status": 502, "json": {"detail": "agent sleepy timed out"}}
    tab.page.route("**/api/wait", lambda route: route.fulfill(**failure), times=1)
    tab.open("J200000014", ["sleepy"])
    expect(tab.page.locator("#waiting")).to_contain_text("Agent sleepy timed out.")
    asleep()
    tab.button("Ask again").click()
    assert tab.turn() == "draw"


def test_an_agent_with_random_numbers_of_its_own_is_shown_as_it_played(new_tab, port_with_guests):
    tab = new_tab(port_with_guests).open("J300000005", ["fickle", "fickle"])
    tab.finish()
    played = tab.table(), tab.ranking(), tab.downloaded()
    assert set(tab.ranking()) == {"You", "fickle (1)", "fickle (2)"}
    tab.page.reload()
    assert tab.turn() is None
    assert (tab.table(), tab.ranking(), tab.downloaded()) == played

    # Under another name its moves are not on record, just as after a restart.
    tab.page.evaluate("""const key = "oldmaid.1.sitting";
        sessionStorage[key] = sessionStorage[key].replaceAll("fickle", "sleepy")""")
    tab.page.reload()
    expect(tab.page.locator("#notice")).to_contain_text("cannot be shown as it was played")
    expect(tab.button("Start")).to_be_visible()


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ({"deal": "<img src=x>", "opponents": ["bruno"]}, "'<img src=x>' is not a deal code"),
        ({"deal": "J200000001", "opponents": ["../agent.zip"]}, "Unknown agent '../agent.zip'"),
        ({"deal": "J200000001", "v": 4}, "newer release"),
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


def without_patience(route):
    route.continue_(post_data=route.request.post_data_json | {"patience": None})


def test_an_agent_that_fails_is_named_and_the_turn_is_offered_again(new_tab, port_with_guests):
    tab = new_tab(port_with_guests)
    tab.page.route("**/api/move", without_patience)  # so that no failure comes late
    tab.open("J210000021", ["touchy"]).move(raising=True)
    expect(tab.page.locator("#notice")).to_contain_text("RuntimeError('<b>no bluffing</b>')")
    assert tab.turn() == "raise"
    tab.hand.last.click()
    assert len(tab.finish()) > 2


def test_the_page_waits_for_a_server_that_is_paused_or_has_gone_away(new_tab):
    command = [sys.executable, "-m", "oldmaid_training", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            steady = new_tab().open(DEAL).finish()
            tab = new_tab(port := int(re.search(r":(\d+)/", server.stdout.readline())[1]))
            away = tab.page.get_by_text("The server isn’t answering")  # noqa: RUF001
            tab.open(DEAL).turn()
            server.send_signal(signal.SIGSTOP)
            tab.move()
            expect(away).to_be_visible()
            server.send_signal(signal.SIGCONT)
            assert tab.turn() == "raise"
            expect(away).to_be_hidden()
        finally:
            server.kill()
    tab.move()
    expect(away).to_be_visible()
    with serving(port=port):
        expect(away).to_be_hidden()
        assert tab.finish() == steady[2:]


@pytest.mark.parametrize(
    "answer",
    [{"status": 502, "body": "<h1>Bad Gateway</h1>"}, {"status": 504, "json": {"message": "late"}}],
)
def test_a_proxys_failure_is_tried_again(new_tab, answer):
    tab = new_tab().open(DEAL)
    tab.page.route("**/api/move", lambda route: route.fulfill(**answer))
    tab.move()
    expect(tab.page.locator("#away")).to_contain_text("Your round is safe")
    tab.page.unroute("**/api/move")
    assert tab.turn() == "raise"
    expect(tab.page.locator(".toast:popover-open")).to_have_count(0)


def test_a_models_unreadable_answer_is_not_shown_as_its_move_or_its_advice(
    new_tab, port_with_guests
):
    tab = new_tab(port_with_guests).open("J200000032", ["mumbler"])
    tab.page.get_by_label("Coach").select_option("mumbler")
    expect(tab.page.locator("#notice")).to_contain_text("mumbler has no advice")
    expect(tab.page.locator(".advice")).to_have_count(0)
    tab.page.get_by_label("Coach").select_option("")
    tab.finish(raising=True)  # a model is asked about a draw only if a card is raised
    told = tab.page.get_by_role("log").text_content()
    assert "mumbler drew at random" in told
    assert "You drew at random" not in told
    replay = tab.downloaded()
    assert replay.tell().count("At random") == len(replay.at_random) > 2
    tab.button("Step through").click()
    tab.page.get_by_label("Step of the round").fill("2")
    expect(tab.page.get_by_role("status")).to_contain_text(re.compile("mumbler raised.* at random"))


def test_ctrl_c_stops_the_server_while_a_model_hangs(new_tab, lullaby, asleep):
    command = [sys.executable, "-m", "oldmaid_training", "serve", "guests:mumbler", "--port", "0"]
    where = {"cwd": Path(__file__).parent, "env": os.environ | {"LULLABY": str(lullaby)}}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **where, **pipes) as server:
        try:
            port = next(filter(None, (re.search(r":(\d+)/", line) for line in server.stdout)))[1]
            tab = new_tab(int(port)).open(
                "J210000013", ["bruno"]
            )  # in which the person gives first
            tab.page.get_by_label("Coach").select_option("mumbler")
            expect(tab.page.get_by_text("Thinking…", exact=True)).to_be_visible()
            server.send_signal(signal.SIGINT)
            assert server.wait(30) == 0
            assert "Traceback" not in server.stderr.read()
        finally:
            server.kill()


def test_fifty_people_get_the_rounds_that_they_would_get_alone(port_with_guests):
    measured = measure(port_with_guests, people=50, vs="grudge,rusty", pause=0, seconds=3)
    assert measured["rounds_checked"] >= 50
    assert measured["differed"] == 0
