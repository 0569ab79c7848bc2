"""Slow and fickle agents, the keyboard, small screens, and getting about."""

import itertools
import json
import re
import signal
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

DEAL, OUT_AT_THE_DEAL = "J401739204", "PC10000024"
LONG = "a_long_name_that_is_the_same_for_well_over_forty_letters_"


def phone(width, height):
    return {"viewport": {"width": width, "height": height}, "has_touch": True, "is_mobile": True}


def boxes(locator):
    return locator.evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")


def replay_text(tab):
    with tab.page.expect_download() as download:
        tab.button("Download replay").click()
    return download.value.path().read_text()


def test_a_slow_agent_delays_only_its_own_table(new_tab, port_with_guests):
    waiting, other = new_tab(port_with_guests), new_tab(port_with_guests).open()
    expect(other.button("Start")).to_be_visible()
    with waiting.page.expect_request("**/api/round"):
        waiting.open("J200000001", ["sleepy"])
    began = time.monotonic()
    other.open("H500000007").turn()
    assert waiting.page.locator("#table").is_hidden(), time.monotonic() - began
    waiting.turn()
    expect(waiting.page.locator("#away")).to_be_hidden()


def test_an_agent_with_random_numbers_of_its_own_is_shown_as_it_played(new_tab, port_with_guests):
    tab = new_tab(port_with_guests).open("J300000005", ["fickle", "fickle"])
    tab.finish()
    table, ranking, replay = tab.table(), tab.ranking(), replay_text(tab)
    assert set(ranking) == {"You", "fickle (1)", "fickle (2)"}
    for _ in range(2):
        tab.page.reload()
        assert (tab.turn(), tab.table(), tab.ranking(), replay_text(tab)) == (
            None,
            table,
            ranking,
            replay,
        )


def test_a_paused_server_is_reported_and_the_round_goes_on(new_tab):
    command = [sys.executable, "-m", "oldmaid_training", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            tab = new_tab(re.search(r":(\d+)/", server.stdout.readline())[1]).open(DEAL)
            tab.turn()
            server.send_signal(signal.SIGSTOP)
            tab.move()
            expect(tab.page.locator("#away")).to_be_visible()
            server.send_signal(signal.SIGCONT)
            assert tab.turn() == "raise"
            expect(tab.page.locator("#away")).to_be_hidden()
        finally:
            server.kill()


def test_leaving_once_out_keeps_the_streak_and_the_results_and_a_deal_counts_once(new_tab):
    tab = new_tab(hurried=False).open(OUT_AT_THE_DEAL)
    tab.button("Change table").click()
    expect(tab.page.locator("#streak")).to_have_text("1")
    tab.button("Back to your results").click()
    assert tab.turn() is None
    tab.open(OUT_AT_THE_DEAL.lower(), ["mochi"] * 11).button("Skip to the results").click()
    expect(tab.page.locator("#streak-line")).to_contain_text("1 best 1You have played this deal")


def test_start_takes_a_click_straight_after_a_code_for_another_table(tab):
    tab.open().page.get_by_label("Deal code").fill("J200000001")
    tab.button("Start").click(delay=400)
    expect(tab.page.locator("#deal-code")).to_have_text("J200000001")


def test_counters_are_explained_and_shown_when_watching(tab):
    tab.open("M300000001", watch="mochi", vs=[])
    expect(tab.page.get_by_role("status")).to_contain_text("came last")
    won = tab.page.locator(".count").all_inner_texts()
    assert sum(int(text.removesuffix(" counters")) for text in won) == 0
    tab.button("Change table").click()
    expect(tab.page.locator("#about-rules")).to_contain_text("Each pair wins one from every other")
    expect(tab.page.get_by_label("Seat 0")).to_have_value("mochi")


def test_the_lobby_promises_no_bluffs_where_the_bots_make_none(tab):
    tab.open().page.get_by_role("radio", name="Hidden card").check()
    expect(tab.page.locator("#places .note").nth(1)).to_contain_text("Never raises here")
    expect(tab.page.get_by_role("radio", name="For a stake")).to_be_disabled()


def test_the_coachs_badges_add_up_and_lie_apart(new_tab):
    tab = new_tab(**phone(320, 568)).open("S200000003", ["mochi"])
    tab.page.get_by_label("Coach").select_option("generalist")
    for _ in range(2):
        tab.turn()
        expect((badges := tab.page.locator(".odds")).first).to_be_visible()
        assert sum(int(re.search(r"\d+", text)[0]) for text in badges.all_inner_texts()) == 100
        for one, other in itertools.combinations(boxes(badges), 2):
            apart = [
                a[end] <= b[start]
                for a, b in [(one, other), (other, one)]
                for start, end in [("left", "right"), ("top", "bottom")]
            ]
            assert any(apart)
        (tab.fan.last if tab.turn() == "draw" else tab.button("Ready")).tap()


def test_the_tells_notice_a_person_who_never_takes_a_raised_card(tab):
    takes = [["bruno", {"raises": 9, "taken": 0, "by_chance": 1.5}]]
    record = {"rounds": 5, "lasts": 1, "streak": 2, "best": 2, "raises": {}, "takes": takes}
    tab.open().page.evaluate("text => localStorage['oldmaid.1.record'] = text", json.dumps(record))
    tab.page.locator("#open-tells").click()
    expect(tab.page.locator(".findings")).to_contain_text("never take a raised card")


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


@pytest.mark.parametrize("size", [(844, 340), (360, 640)])
def test_the_results_open_at_the_verdict(new_tab, size):
    tab = new_tab(**phone(*size)).open(OUT_AT_THE_DEAL)
    tab.button("Skip to the results").tap()
    assert tab.turn() is None
    expect(tab.page.locator("#verdict")).to_be_in_viewport(ratio=1)


def test_the_lobby_fits_320_pixels(new_tab):
    page = new_tab(**phone(320, 568)).open().page
    page.get_by_label("Other rule sets").select_option("black-peter-37")
    expect(page.locator("#about-rules")).to_contain_text("Peter")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    for box in boxes(page.locator("#setup :is(button, select, label, #code):visible")):
        assert 12 <= box["left"] < box["right"] <= 308
    assert page.locator(".choices span").evaluate_all(
        "all => all.every(s => s.scrollWidth <= s.parentNode.clientWidth)"
    )
    assert boxes(page.get_by_label("Other rule sets"))[0]["width"] > 200


def test_open_hands_at_twelve_seats_can_be_read_and_black_peter_has_pictures(new_tab):
    tab = new_tab(**phone(360, 640), hurried=False).open(OUT_AT_THE_DEAL, watch="mochi")
    tab.button("Pause").tap()
    assert min(box["height"] for box in boxes(tab.page.locator(".seat .card"))) > 56
    expect(tab.page.locator(".seat .front use[href^='#picture-']")).to_have_count(31)
    expect(tab.button("Step forward")).to_be_in_viewport()


def test_long_names_can_be_told_apart_and_links_that_cut_them_still_open(new_tab, port_with_guests):
    tab = new_tab(port_with_guests, **phone(360, 640))
    tab.open("J300000005", [LONG[:40], f"{LONG[:40]}-2"]).turn()
    expect(tab.page.locator("#opponents b")).to_have_text(["…fast", "…slow"])


def test_back_leads_to_the_lobby_and_forward_to_the_round(tab):
    tab.open(DEAL).move()
    tab.turn()
    before = tab.table()
    for _ in range(2):
        tab.page.go_back()
        expect(tab.button("Start")).to_be_visible()
        tab.page.go_forward()
        expect(tab.button("Ready")).to_be_visible()
        assert tab.table() == before


def test_the_lobby_remembers_its_choices(tab):
    page = tab.open().page
    page.get_by_role("radio", name="2").check()
    page.get_by_role("radio", name="For a stake").check()
    expect(page.locator("#about-rules")).to_contain_text("pays the giver 0.1")
    page.get_by_label("Seat 1").select_option("equilibrium")
    page.reload()
    expect(page.get_by_label("Seat 1")).to_have_value("equilibrium")
    expect(page.get_by_role("radio", name="For a stake")).to_be_checked()


def test_the_code_field_takes_a_link_and_spots_a_letter_for_a_zero(tab):
    code = tab.open().page.get_by_label("Deal code")
    code.fill("J4O1739204")
    tab.button("Start").click()
    expect(tab.page.locator("#notice")).to_contain_text(f"did you mean {DEAL}")
    code.fill(f" {tab.address}?v=1&deal=J210000021&vs=rusty&memory= ")
    tab.button("Start").click()
    expect(tab.page.locator("#opponents b")).to_have_text("Rusty")


def test_a_round_in_firefox(new_tab, firefox):
    tab = new_tab(firefox=firefox).open()
    tab.page.get_by_label("Deal code").fill(DEAL)
    tab.button("Start").click()
    assert tab.finish(raising=True) == (usual := new_tab().open(DEAL)).finish(raising=True)
    assert tab.ranking() == usual.ranking()
    tab.button("Step through").click()
    expect(tab.page.locator(".seat .front")).to_have_count(53)
