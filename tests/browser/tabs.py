"""A person at the page, and what the browser tests have in common."""

import os
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

import oldmaid
from oldmaid.agents.seating import default_opponents

DEAL, OUT_AT_THE_DEAL = "J401739204", "PC10000024"
LONG = "a_long_name_that_is_the_same_for_well_over_forty_letters_"
ALIKE = [f"an_experiment_whose_name_differs_only_in_its_last_variant{end}" for end in "xy"]
SWEPT = "ppo-lr3-seed1", "ppo-lr4-seed1", "ppo-lr4-seed2"  # runs that are served as guests
PATIENCE_MS = 30_000
MAX_MOVES = 200  # of one test, so that a round that goes nowhere fails

# The page's pauses are for people to follow. Notices, which last longer, keep their time.
HURRY = """{
  const usual = setTimeout;
  window.setTimeout = (act, ms) => usual(act, ms > 2000 ? ms : ms / 50);
}"""
WAIT_FOR_READY = """localStorage["oldmaid.1.settings"] ??=
  JSON.stringify({ pace: "normal", wait: true, coach: "" })"""
# It waits within the page, since Playwright's own waits can look as seldom as twice a second.
TURN = f"""async () => {{
  const has = (selector) => document.querySelector(selector);
  for (const deadline = performance.now() + {PATIENCE_MS}; performance.now() < deadline; ) {{
    if (has("#results[open]") && !has("#results .covered")) return null;
    if (has("[data-role=draw]")) return "draw";
    if (has("[data-screen=play] #ready:not([hidden])")) return "raise";
    await new Promise(requestAnimationFrame);
  }}
  throw new Error("no turn came");
}}"""
RUSH = f"""async () => {{
  const deadline = performance.now() + {4 * PATIENCE_MS};
  while (!document.querySelector("#results[open]") && performance.now() < deadline) {{
    document.querySelector("[data-role=draw], :is(#ready, #skip):not([hidden])")?.click();
    await new Promise((resolve) => setTimeout(resolve));
  }}
}}"""
TABLE = """() => [...document.querySelectorAll(":is(#opponents, #own, #middle) :is(.card, .label)")]
  .filter(one => !one.closest("#pile"))
  .map(one => [one.ariaLabel ?? one.textContent, one.matches(".raised")])"""

expect.set_options(timeout=PATIENCE_MS)


class Tab:
    """A person at the page."""

    def __init__(self, page, address, still=True):
        self.page, self.address, self.still, self.moves = page, address, still, 0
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
        return self.page.evaluate(TURN)

    def move(self, raising=False):
        """Draws the last card, or offers a hand with its last card raised or none."""
        self.moves += 1
        assert self.moves < MAX_MOVES
        if self.turn() == "draw":
            targets = ["[data-role=draw]:last-child"]
        else:
            targets = ["#own .card:last-child"] * raising + ["#ready"]
        for target in targets:  # where nothing glides, the mouse need not wait for it to stop
            self.page.click(target, force=self.still)

    def finish(self, raising=False):
        """Plays to the results. Returns the table as it was at each turn."""
        seen = []
        while self.turn():
            seen.append(self.table())
            self.move(raising)
        return seen

    def rush(self):
        """Gets to the results as quickly as it can."""
        self.page.evaluate(RUSH)
        assert self.turn() is None

    def table(self):
        return self.page.evaluate(TABLE)

    def cards(self):
        return self.hand.evaluate_all("cards => cards.map(card => card.ariaLabel)")

    def deal(self):
        return self.page.locator("#deal-code").inner_text()

    def ranking(self):
        return self.page.locator("#ranking b").all_text_contents()

    def play_again(self):
        before = self.deal()
        self.button("Play again").click()
        expect(self.page.locator("#deal-code")).not_to_have_text(before)

    def downloaded(self):
        with self.page.expect_download() as download:
            self.button("Download replay").click()
        assert download.value.suggested_filename == f"{self.deal()}.json"
        return oldmaid.Replay.load(download.value.path())

    def copied_link(self):
        self.page.evaluate("navigator.clipboard.writeText('')")
        self.button("Copy game link").click()
        expect(self.page.locator("#notice")).to_contain_text("Link copied")
        return self.page.evaluate("navigator.clipboard.readText()")


def phone(width=360, height=640):
    return {"viewport": {"width": width, "height": height}, "has_touch": True, "is_mobile": True}


def boxes(locator):
    return locator.evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")


def overlap(one, other):
    ends = [("left", "right"), ("top", "bottom")]
    return all(one[start] < other[end] and other[start] < one[end] for start, end in ends)


def program(setting, *names):
    names = [os.environ[setting]] if setting in os.environ else names
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.fail(f"{names[0]} is not on PATH: install it, or name it in {setting}")
    return path
