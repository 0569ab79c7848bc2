"""The page is the same in Firefox as in Chromium."""

from browser.firefox import running_firefox
from browser.tabs import DEAL, HURRY, TABLE, TURN, WAIT_FOR_READY

ARROW_LEFT, ENTER = "\ue012", "\ue007"  # as WebDriver writes them


def test_a_round_in_firefox(tab, tmp_path):
    with running_firefox(tmp_path) as firefox:
        firefox.ask("Navigate", url=tab.address)
        firefox.evaluate(f"() => {{ {HURRY}; {WAIT_FOR_READY} }}")
        for seat, name in enumerate(["bruno", "rusty", "mochi"], 1):
            firefox.click(f"#lobby:not([hidden]) #seat-{seat} [value={name}]")
        firefox.type("#code", DEAL)
        firefox.click("#start")
        for table in tab.open(DEAL).finish(raising=True):
            kind = firefox.evaluate(TURN)
            assert firefox.evaluate(TABLE) == table
            if kind == "draw":
                firefox.type(".source .hand", ARROW_LEFT + ENTER)
            else:
                firefox.click("#own .card:last-child")
                firefox.click("#ready")
        assert firefox.evaluate(TURN) is None
        results = "() => document.getElementById('ranking').textContent"
        assert firefox.evaluate(results) == tab.page.evaluate(results)

        firefox.click("#review")
        firefox.click("[data-screen=review] #step-back")
        assert firefox.evaluate("() => document.querySelectorAll('.seat .front').length") == 53
        firefox.ask("Back")
        firefox.click("#lobby:not([hidden]) #resume")
        assert firefox.evaluate(TURN) is None
