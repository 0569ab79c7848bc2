"""A study, from its introduction to its completion."""

import json

from playwright.sync_api import expect

from browser.tabs import phone
from oldmaid import Replay
from oldmaid_training.serve_speed import serving

MARKUP = "<img src=x onerror=alert(1)>"
ADDRESS = "https://example.org/done?cc=C0DE&more=<b>"


def study(folder, completion):
    keys = {"rounds": 2, "introduction": f"{MARKUP}\n\nWelcome.", "completion": completion}
    keys |= {"vs": "sharp", "stake": 0.1, "seed": 1}
    path = folder / "study.toml"
    path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()))
    return "--record", str(folder / "rounds"), "--study", str(path)


def buttons(tab):
    """The names of all that can be pressed, but for the cards."""
    found = tab.page.locator(":is(button, select, a):visible")
    return set(found.evaluate_all("all => all.map(each => each.id || each.ariaLabel)"))


def test_a_study_runs_to_its_end_through_a_reload_a_restart_and_another_browser(new_tab, tmp_path):
    at_the_table = {"open-help", "open-settings", "discards"}
    with serving(*study(tmp_path, "an earlier code")) as port:
        tab = new_tab(port, **phone()).open("J400000001", PROLIFIC_PID="P1")
        page, progress = tab.page, tab.page.locator("#progress")
        assert page.locator("#study-text:not(:empty)").inner_text() == f"{MARKUP}\n\nWelcome."
        tab.button("Begin 2 rounds").evaluate("button => (button.click(), button.click())")
        tab.move()
        assert tab.turn() == "raise"
        before = tab.table()
        page.reload()
        tab.turn()
        assert (tab.table(), buttons(tab)) == (before, at_the_table | {"ready"})
        expect(progress).to_have_text("Round 1 of 2")
        expect(page.locator("#title")).to_have_text("Old Maid, stake 0.1")
        assert tab.deal() == ""
    tab.move()
    expect(page.locator("#away")).to_be_visible()
    with serving(*study(tmp_path, ADDRESS), port=port):
        tab.rush()
        assert buttons(tab) == at_the_table | {"open-results", "Close", "again"}
        total = page.locator("#total").inner_text()
        tab.button("Next round").dblclick()
        expect(progress).to_have_text("Round 2 of 2")
        tab.turn()

        other = new_tab(port).open()
        other.page.get_by_label("Your participant ID").fill("p1")
        other.button("Continue").click()
        other.turn()
        assert other.table() == tab.table()
        expect(other.page.locator("#own .total b")).to_have_text(total)
        other.rush()
        other.button("Finish").click()
        expect(other.page.get_by_role("link", name=ADDRESS)).to_have_attribute("href", ADDRESS)
        expect(other.open().page.get_by_label("Your participant ID")).to_be_visible()

        page.route("**/api/standing", lambda route: route.fulfill(json={"completion": MARKUP}))
        page.reload()
        expect(page.locator("#completion code")).to_have_text(MARKUP)
        expect(page.locator("img, a")).to_have_count(0)
    first, second = map(Replay.load, sorted((tmp_path / "rounds").glob("*.json")))
    assert (first.participant, second.participant, second.round) == ("P1", "P1", 2)
    # The first turn of the second round was offered in both browsers, so its time is not known.
    timed = [sum(time is not None for time in replay.seconds) for replay in (first, second)]
    assert timed == [len(first.moves) // 2, len(second.moves) // 2 - 1]
