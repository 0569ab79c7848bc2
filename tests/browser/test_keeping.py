"""A table that keeps people's rounds."""

from playwright.sync_api import expect

from oldmaid import Replay
from oldmaid_training.serve_speed import serving


def test_the_page_says_that_rounds_are_kept_and_each_is_kept_once(new_tab, tmp_path):
    with serving("--record", str(tmp_path)) as port:
        tab = new_tab(port).open("J200000001", participant="<b>Zoë</b> 1")
        expect(tab.page.get_by_text("are being recorded")).to_be_visible()
        tab.move()
        tab.page.reload()
        tab.finish()
        tab.page.reload()
        assert tab.turn() is None
        tab.play_again()
        tab.finish()
        tab.open(participant="the next")
        expect(tab.page.locator("#lobby")).to_be_visible()
    first, second = map(Replay.load, sorted(tmp_path.iterdir()))
    assert (second.match, second.round, second.participant) == (first.match, 2, "<b>Zoë</b> 1")
    assert sum(time is not None for time in first.seconds + second.seconds) == tab.moves


def test_without_the_flag_it_does_not_say_so(tab):
    assert tab.open("J200000001").turn()
    expect(tab.page.locator("#keeping")).to_be_hidden()
