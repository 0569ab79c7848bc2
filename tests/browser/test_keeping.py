"""A table that keeps people's rounds."""

import time

import pytest
from playwright.sync_api import expect

from oldmaid import Replay
from oldmaid_training.serve_speed import serving


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept") / "rounds"
    with serving("--record", str(folder)) as port:
        yield port, folder


@pytest.fixture
def folder(recording):
    for path in recording[1].iterdir():
        path.unlink()
    return recording[1]


@pytest.fixture
def recorded(new_tab, recording):
    return new_tab(recording[0])


def kept(folder):
    return [*map(Replay.load, sorted(folder.iterdir()))]


def test_the_page_says_that_rounds_are_kept_and_each_is_kept_once(recorded, folder):
    tab = recorded.open("J200000001", participant="<b>Zoë</b> 1")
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
    first, second = kept(folder)
    assert (second.match, second.round, second.participant) == (first.match, 2, "<b>Zoë</b> 1")
    assert sum(time is not None for time in first.seconds + second.seconds) == tab.moves


def test_without_the_flag_it_does_not_say_so(tab):
    assert tab.open("J200000001").turn()
    expect(tab.page.locator("#keeping")).to_be_hidden()


def test_each_move_that_a_coach_was_on_for_is_marked(recorded, folder):
    tab, coach = recorded.open("J200000001"), recorded.page.get_by_label("Coach")
    tab.move()
    tab.turn()
    coach.select_option("sharp")
    coach.select_option("")  # too late, since the advice may have been read
    tab.page.reload()
    tab.move()
    tab.move()
    tab.turn()
    coach.select_option("rusty")
    tab.rush()
    (replay,) = kept(folder)
    timed = zip(replay.coaches, replay.seconds, strict=True)
    coaches = [coach for coach, seconds in timed if seconds is not None]
    assert coaches == [None, "sharp", None] + ["rusty"] * (len(coaches) - 3)
    assert replay.coaches.count("rusty") == len(coaches) - 3 > 0


def test_a_participant_inherits_nothing_from_the_one_before(recorded):
    tab, page = recorded.open("J401739204", participant="first"), recorded.page
    page.get_by_label("Coach").select_option("bruno")
    tab.finish()
    expect(page.locator("#streak")).to_have_text("1")
    assert tab.open("J401739204", participant="second").turn()
    expect(page.get_by_label("Coach")).to_have_value("")
    page.locator("#open-tells").click()
    expect(page.locator("#tells dd")).to_have_text(["0"] * 4)
    tab.open(participant="first")
    expect(page.get_by_label("Seat 1")).to_have_value("veteran")
    expect(page.locator("#streak")).to_have_text("1")


def test_a_round_waits_for_a_folder_that_has_been_moved(recorded, folder):
    tab, page = recorded.open("J200000001"), recorded.page
    tab.rush()
    tab.play_again()
    moved = folder.rename(folder.with_name("moved"))
    try:
        page.evaluate("""window.tapping = setInterval(() =>
            document.querySelector("[data-role=draw], #ready:not([hidden])")?.click())""")
        expect(page.get_by_text("cannot be recorded just now")).to_be_visible()
        expect(page.get_by_text("are being recorded")).to_be_hidden()
    finally:
        moved.rename(folder)
    expect(tab.results).to_be_visible()
    expect(page.get_by_text("are being recorded")).to_be_visible()
    assert [replay.round for replay in kept(folder)] == [1, 2]


def test_a_round_that_a_full_folder_turns_away_is_not_said_to_be_kept(recorded):
    def turned_away(route):
        news = route.fetch().json()
        route.fulfill(json=news | {"kept": False} if "kept" in news else news)

    recorded.page.route("**/api/move", turned_away)
    recorded.open("J200000001").rush()
    expect(recorded.page.locator("#notice")).to_contain_text("this one is not recorded")
    expect(recorded.page.locator("#keeping")).to_be_hidden()


def test_a_moves_clock_runs_on_through_a_reload_and_a_visit_to_the_lobby(recorded, folder):
    recorded.open("J200000001").turn()
    offered = time.monotonic()
    recorded.page.wait_for_timeout(1000)
    recorded.page.reload()
    recorded.button("Change table").click()
    recorded.button("Back to your round").click()
    thought = time.monotonic() - offered
    recorded.rush()
    first, *later = (seconds for seconds in kept(folder)[0].seconds if seconds is not None)
    assert first > thought - 0.01 > min(later)


@pytest.mark.parametrize("key", ["PROLIFIC_PID", "workerId"])
def test_a_recruiting_sites_key_is_the_label(recorded, folder, key):
    recorded.open("J200000001", participant="", STUDY_ID="5", **{key: "A1B2"}).rush()
    recorded.button("Change table").click()
    recorded.page.get_by_label("Deal code").fill(f"{recorded.address}?deal=J200000002&{key}=C3")
    recorded.page.locator("#deal-code", has_text="J200000002").wait_for()
    recorded.rush()
    assert {replay.participant for replay in kept(folder)} == {"A1B2", "C3"}
