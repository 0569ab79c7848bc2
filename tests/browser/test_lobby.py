"""Choosing a table, and getting back to the lobby."""

import re

from playwright.sync_api import expect

from browser.tabs import DEAL


def test_start_takes_a_click_straight_after_a_code_for_another_table(tab):
    tab.open().page.get_by_label("Deal code").fill("J200000001")
    tab.button("Start").click(delay=400)
    expect(tab.page.locator("#deal-code")).to_have_text("J200000001")


def test_the_lobby_promises_no_bluffs_where_the_bots_make_none(tab):
    tab.open().page.get_by_role("radio", name="Hidden card").check()
    expect(tab.page.locator("#places .note").filter(has_text="Never raises here")).to_have_count(2)
    expect(tab.page.get_by_role("radio", name="For a stake")).to_be_disabled()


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


def test_the_code_field_spots_a_letter_for_a_zero(tab):
    tab.open().page.get_by_label("Deal code").fill("J4O1739204")
    tab.button("Start").click()
    expect(tab.page.locator("#notice")).to_have_text(re.compile(rf"did you mean {DEAL}\?$"))


def paste(tab, text):
    tab.page.evaluate("text => navigator.clipboard.writeText(text)", text)
    tab.page.get_by_label("Deal code").clear()
    tab.page.keyboard.press("ControlOrMeta+V")


def started(tab):
    with tab.page.expect_request("**/api/round") as asked:
        tab.button("Start").click()
    return asked.value.post_data_json


def test_a_pasted_link_is_shown_and_later_choices_count(tab):
    page = tab.open().page
    paste(tab, f" {tab.address}?v=2&deal=J310000021&stake=0.25&vs=RUSTY&vs=mochi ")
    expect(page.locator("#places :checked")).to_have_text(["You", "Rusty", "Mochi"])
    expect(page.get_by_label("Deal code")).to_have_value("J310000021")
    expect(page.locator("#about-rules")).to_contain_text("pays the giver 0.25")
    page.get_by_label("Seat 2").select_option("bruno")
    page.get_by_role("radio", name="None").check()
    chosen = {"deal": "J310000021", "players": [None, "rusty", "bruno"], "raising": False}
    assert started(tab).items() >= chosen.items()


def test_what_is_dropped_from_a_pasted_link_is_said(tab):
    page, notice = tab.open().page, tab.page.locator("#notice")
    link = f"{tab.address}?deal=J210000021&memory={(memory := '.'.join('0' * 24))}&vs="
    for name, said in [("nobody", "Unknown agent 'nobody'"), ("reader", "set as in that link")]:
        paste(tab, link + name)
        expect(notice).to_contain_text(said)
    assert started(tab)["memory"] == memory
    tab.button("Change table").click()
    paste(tab, link + "rusty")
    expect(page.get_by_label("Seat 1")).to_have_value("rusty")
    page.get_by_label("Seat 1").select_option("mochi")
    expect(notice).to_contain_text("earlier rounds are forgotten")
    page.get_by_role("radio", name="3").check()
    expect(notice).to_contain_text("you get a fresh one")
    paste(tab, f"{tab.address}?deal=H210000021&vs=reader")
    expect(notice).to_contain_text("seats reader, which cannot play there")


def test_an_agent_that_was_trained_for_another_stake_says_so(tab):
    page = tab.open().page
    page.get_by_role("radio", name="2").check()
    page.get_by_label("Seat 1").select_option(label="Bluffer (trained for a stake)")
    about = page.locator("#places .note").last
    expect(about).to_contain_text("trained with a stake of 0.1, but this table has no stake.")
    page.get_by_role("radio", name="For a stake").check()
    expect(about).to_have_text("Trained against itself, for a stake.")
    page.get_by_label("Seat 1").select_option("generalist")
    expect(about).to_contain_text("trained with no stake, but this table has a stake of 0.1.")


def test_the_lobby_seats_the_agents_named_on_the_command_line(new_tab, port_with_guests):
    page = new_tab(port_with_guests).open().page
    for seat, name in enumerate(["you", "grudge", "touchy", "sleepy"]):
        expect(page.get_by_label(f"Seat {seat}")).to_have_value(name)
    expect(page.locator("#places li").nth(1)).to_contain_text("Learns your habits")


def test_the_veteran_is_put_first_and_sharp_at_two_seats(tab):
    page = tab.open().page
    for seat, name in enumerate(["you", "veteran", "bruno", "rusty"]):
        expect(page.get_by_label(f"Seat {seat}")).to_have_value(name)
    expect(page.locator("#seat-1 option:enabled").first).to_have_text("Veteran")
    page.get_by_role("radio", name="2", exact=True).check(force=True)
    expect(page.get_by_label("Seat 1")).to_have_value("sharp")


def test_the_lobby_does_not_take_its_defaults_for_choices(tab):
    page = tab.open().page
    page.get_by_label("Seat 2").select_option("mochi")
    page.get_by_label("Deal code").fill(DEAL)
    tab.button("Start").click()
    tab.rush()
    tab.play_again()
    tab.button("Change table").click()
    expect(page.get_by_label("Seat 2")).to_have_value("mochi")
    page.get_by_role("radio", name="2", exact=True).check()
    expect(page.get_by_label("Seat 1")).to_have_value("sharp")


def test_a_link_that_is_cut_off_is_refused_and_its_code_still_plays(tab):
    page, notice = tab.open().page, tab.page.locator("#notice")
    start, memory = "?v=1&deal=J210000021&vs=reader", ".".join("0" * 24)
    for cut, said in [
        (f"{start}&memory={memory[:20]}", "cut short"),
        (f"{start}&mem", "cut off"),
        (f"{start}&memory={memory}~eJx", "cut short"),
        ("?v=1&de", "cut off"),
        (f"{start}&memory={memory}", "set as in that link"),
        (start.replace("v=1", "v=3"), "cut off"),
    ]:
        paste(tab, tab.address + cut)
        expect(notice).to_contain_text(said)
    page.get_by_label("Deal code").fill("J210000021")
    assert started(tab)["memory"] == ""
    assert tab.turn()


def test_a_typed_code_says_that_an_agent_which_learns_starts_afresh(tab):
    page = tab.open().page
    paste(tab, "J210000021")
    expect(page.locator("#notice")).to_contain_text("Sharp learns as a sitting goes on")
    expect(page.locator("#notice")).to_contain_text("use its game link")
