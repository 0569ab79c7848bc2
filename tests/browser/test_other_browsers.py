"""The page is the same in Firefox and WebKit as in Chromium."""

import pytest

from browser.drivers import firefox, webkit
from browser.tabs import DEAL, HURRY, TABLE, TURN, WAIT_FOR_READY

ARROW_LEFT, ENTER = "\ue012", "\ue007"  # as WebDriver writes them


@pytest.mark.parametrize("running", [firefox, webkit])
def test_a_round_from_the_lobby_to_the_review(tab, running, tmp_path):
    with running(tmp_path) as other:
        other.ask("Navigate", url=tab.address)
        other.evaluate(f"() => {{ {HURRY}; {WAIT_FOR_READY} }}")
        for seat, name in enumerate(["bruno", "rusty", "mochi"], 1):
            other.click(f"#lobby:not([hidden]) #seat-{seat} [value={name}]")
        other.type("#code", DEAL)
        other.click("#start")
        for table in tab.open(DEAL).finish(raising=True):
            kind = other.evaluate(TURN)
            assert other.evaluate(TABLE) == table
            if kind == "draw":
                other.type(".source .hand", ARROW_LEFT + ENTER)
            else:
                other.click("#own .card:last-child")
                other.click("#ready")
        assert other.evaluate(TURN) is None
        results = "() => document.getElementById('ranking').textContent"
        assert other.evaluate(results) == tab.page.evaluate(results)

        other.click("#review")
        other.click("[data-screen=review] #step-back")
        assert other.evaluate("() => document.querySelectorAll('.seat .front').length") == 53
        other.ask("Back")
        other.click("#lobby:not([hidden]) #resume")
        assert other.evaluate(TURN) is None
