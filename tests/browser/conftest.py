import os
import shutil
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from oldmaid.agents.seating import default_opponents
from oldmaid_training.serve_speed import serving

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
# The page's pauses are for people to follow. Notices, which last longer, keep their time.
HURRY = """{
  const usual = setTimeout;
  window.setTimeout = (act, ms) => usual(act, ms > 2000 ? ms : ms / 50);
}"""
WAIT_FOR_READY = """localStorage["oldmaid.1.settings"] ??=
  JSON.stringify({ pace: "normal", wait: true, coach: "" })"""
LONG = "a_long_name_that_is_the_same_for_well_over_forty_letters_"
GUESTS = "grudge", "touchy", "sleepy", "fickle", f"{LONG}fast", f"{LONG}slow"
PATIENCE_MS = 30_000
MAX_MOVES = 200  # of one test, so that a round that goes nowhere fails

expect.set_options(timeout=PATIENCE_MS)


class Tab:
    """A person at the page."""

    def __init__(self, page, address):
        self.page, self.address, self.moves = page, address, 0
        self.hand = page.locator("#own .card")
        self.fan = page.get_by_role("button", name="Draw card")
        self.results = page.locator("#results")

    def open(self, deal=None, opponents=None, **more):
        if deal:
            vs = opponents or default_opponents(int(deal[1], 36))
            more = {"v": 1, "deal": deal, "vs": vs} | more
        self.page.goto(f"{self.address}?{urlencode(more, doseq=True)}")
        return self

    def button(self, name):
        within = self.results if self.results.is_visible() else self.page
        return within.get_by_role("button", name=name, exact=True)

    def turn(self):
        """Waits for the person's turn, and says which kind it is, or None at the results."""
        self.page.wait_for_selector("[data-role=draw], #ready:not([hidden]), #results[open]")
        if self.results.is_visible():
            expect(self.results.locator(".covered")).to_have_count(0)
            return None
        return "draw" if self.fan.count() else "raise"

    def move(self, raising=False):
        """Draws the last card, or offers a hand with its last card raised or none."""
        self.moves += 1
        assert self.moves < MAX_MOVES
        if self.turn() == "draw":
            return self.fan.last.click()
        if raising:
            self.hand.last.click()
        return self.button("Ready").click()

    def finish(self, raising=False):
        """Plays to the results. Returns the table as it was at each turn."""
        seen = []
        while self.turn():
            seen.append(self.table())
            self.move(raising)
        return seen

    def table(self):
        return self.page.locator("#opponents, #own, #middle").evaluate_all(
            """parts => parts.flatMap(part => [...part.querySelectorAll(".card, .label")])
                .filter(one => !one.closest("#pile"))
                .map(one => [one.ariaLabel ?? one.textContent, one.matches(".raised")])"""
        )

    def cards(self):
        return self.hand.evaluate_all("cards => cards.map(card => card.ariaLabel)")

    def deal(self):
        return self.page.locator("#deal-code").inner_text()

    def ranking(self):
        return self.page.locator("#ranking b").all_inner_texts()

    def play_again(self):
        before = self.deal()
        self.button("Play again").click()
        expect(self.page.locator("#deal-code")).not_to_have_text(before)

    def copied_link(self):
        self.page.evaluate("navigator.clipboard.writeText('')")
        self.button("Copy game link").click()
        expect(self.page.locator("#notice")).to_contain_text("Link copied")
        return self.page.evaluate("navigator.clipboard.readText()")


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


def program(setting, *names):
    names = [os.environ[setting]] if setting in os.environ else names
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.fail(f"{names[0]} is not on PATH: install it, or name it in {setting}")
    return path


@pytest.fixture(scope="session")
def browser(playwright):
    return playwright.chromium.launch(
        executable_path=program("OLDMAID_CHROMIUM", "chromium"), args=FLAGS
    )


@pytest.fixture(scope="session")
def firefox(playwright):
    """The Firefox that people have, through WebDriver BiDi, and not Playwright's own build."""
    path = program("OLDMAID_FIREFOX", "firefox", "firefox-esr")
    return playwright.firefox.launch(channel="moz-firefox", executable_path=path)


@pytest.fixture(scope="session")
def port():
    with serving() as port:
        yield port


@pytest.fixture(scope="session")
def port_with_guests():
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(Path(__file__).parent)
        with serving(*(f"guests:{name}" for name in GUESTS)) as port:
            patch.undo()
            yield port


@pytest.fixture
def new_tab(browser, port):
    """Each is a browser of its own. None may throw, or ask anything of another address."""
    contexts, faults = [], []

    def open_tab(port=port, hurried=True, waits=True, firefox=None, **options):
        address = f"http://127.0.0.1:{port}/"
        usual = {"reduced_motion": "reduce", "permissions": ["clipboard-read", "clipboard-write"]}
        context = (firefox or browser).new_context(**DESKTOP | ({} if firefox else usual) | options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        for script in [HURRY] * hurried + [WAIT_FOR_READY] * waits:
            context.add_init_script(script)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda asked: asked.url.startswith(address) or faults.append(asked.url))
        return Tab(page, address)

    yield open_tab
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def tab(new_tab):
    return new_tab()
