"""Choosing a table, and getting back to the lobby."""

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


def test_the_code_field_takes_a_link_and_spots_a_letter_for_a_zero(tab):
    code = tab.open().page.get_by_label("Deal code")
    code.fill("J4O1739204")
    tab.button("Start").click()
    expect(tab.page.locator("#notice")).to_contain_text(f"did you mean {DEAL}")
    code.fill(f" {tab.address}?v=1&deal=J210000021&vs=rusty&memory= ")
    tab.button("Start").click()
    expect(tab.page.locator("#opponents b")).to_have_text("Rusty")


def test_the_lobby_seats_the_agents_named_on_the_command_line(new_tab, port_with_guests):
    page = new_tab(port_with_guests).open().page
    for seat, name in enumerate(["you", "grudge", "touchy", "sleepy"]):
        expect(page.get_by_label(f"Seat {seat}")).to_have_value(name)
    expect(page.locator("#places li").nth(1)).to_contain_text("Learns your habits")


def test_the_generalist_is_put_first(tab):
    page = tab.open().page
    for seat, name in enumerate(["you", "generalist", "bruno", "rusty"]):
        expect(page.get_by_label(f"Seat {seat}")).to_have_value(name)
    expect(page.locator("#seat-1 option").first).to_have_text("Generalist")
