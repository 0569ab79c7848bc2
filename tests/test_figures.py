"""The figures that the README and the manual quote are what the product gives.

To hold another, add a line to `FIGURES`. It pairs the figure's place in a page with a measurement.
A measurement gives the two ends of an interval, which are the same if the figure is exact.
"""

import re
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pytest

import oldmaid_agents
from helpers import ROOT, even_habits
from oldmaid.agents import pools
from oldmaid_agents.duel.equilibrium import mixes
from oldmaid_agents.solver import positions, solve
from oldmaid_agents.solver.shape import shape_of
from oldmaid_training import exploit
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation import benchmark
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.entrants import as_entrant
from oldmaid_training.evaluation.scorecards import play_suite
from oldmaid_training.evaluation.suites import SUITES

NUMBER = r"\d*\.?\d+"


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


class Quote(NamedTuple):
    """A figure in a page's text, by the words around it. `{}` stands for the figure."""

    page: str
    words: str

    def read(self):
        before, after = map(re.escape, self.words.split("{}"))
        found = re.findall(f"{before}({NUMBER}){after}", " ".join(text_of(self.page).split()))
        assert len(found) == 1, f"{self} is found {len(found)} times"
        return found[0]


class Cell(NamedTuple):
    """A figure in a page's table, by how its row begins and by its column's heading."""

    page: str
    row: str
    column: str

    def read(self):
        found = []
        for table in re.findall(r"(?:^\|.*\n)+", text_of(self.page), re.M):
            headings, _, *rows = (line.strip("| ") for line in table.splitlines())
            for row in rows:
                cells = dict(zip(headings.split(" | "), row.split(" | "), strict=False))
                if row.startswith(f"{self.row} | ") and self.column in cells:
                    found.append(cells[self.column])
        assert len(found) == 1, f"{self} is found {len(found)} times"
        return found[0]


def exactly(figure):
    return figure, figure


def table(vs, **options):
    config = TableConfig(vs=vs, **options)
    return config.game(), config.opponents()


def solved(agent, vs, scale=1, **options):
    game, opponents = table(vs, **options)
    return exactly(scale * solve.solve(game, oldmaid_agents.load(agent), opponents).last_rate)


def floor(vs, **options):
    return exactly(solve.best(*table(vs, **options)).last_rate)


def millions_of_positions(vs):
    return exactly(len(positions.graph_of(shape_of(table(vs)[0])).cards) / 1e6)


def best_reply(agent, figure="best_reply_reward", **options):
    reply = exploit(agent, **options)
    assert reply.exact
    return exactly(getattr(reply, figure))


def local_replys_last_rate(agent):
    return exploit(agent, seed=100).replies["local"].last_rate_ci95


def equilibriums_chance(cards):
    mix = mixes(cards, 0.1)[cards - 1]
    assert mix.take == pytest.approx(mix.raise_old_maid)
    return exactly(mix.take)


def members(pool, family):
    return exactly(len(pools.families(pool).get(family, ())))


def promise(agent):
    return exactly(oldmaid_agents.load(agent).risk)


@cache
def played(agent, vs, seed=100, **options):
    """In `vs`, commas part the seats, and `even` is the manual's pool of even habits."""
    seats = [even_habits(4000, 100) if seat == "even" else seat for seat in vs.split(",")]
    return benchmark(agent, seats, seed=seed, **options)


def luck_free(agent, vs, **options):
    return played(agent, vs, **options).expected_last_rate_ci95


def last_rate_in_matches(agent, vs):
    return played(agent, vs, match_rounds=20).last_rate_ci95


def reward_in_matches(agent, vs, stake):
    return played(agent, vs, match_rounds=20, stake=stake).mean_reward_ci95


def worth(agent):
    """How many plain rounds a luck-free one is worth. A network's last bits can move that."""
    result = played(agent, DEFAULT)
    ratio = (np.ptp(result.last_rate_ci95) / np.ptp(result.expected_last_rate_ci95)) ** 2
    return 0.98 * ratio, 1.02 * ratio


def score(agent, version):
    suite = SUITES[version]._replace(solved=False)
    return play_suite(suite, [as_entrant(agent)], Sampling(suite.rounds)).scorecards[0].score_ci95


def mean_of_short_runs(config):
    """Those runs are timed, so the README is held to the manual's record of them."""
    cells = [Cell(SHIPPED, f"`{config}`", f"Seed {seed}") for seed in range(3)]
    return exactly(np.mean([float(cell.read()) for cell in cells]))


README, TUTORIAL, SOLVER = "README.md", "docs/tutorial.md", "docs/solver.md"
SHIPPED, PLANNER, BLUFFING = "docs/shipped.md", "docs/planner.md", "docs/bluffing.md"
DEFAULT, ANY_BOT = "bruno,rusty,mochi", "bruno/rusty/mochi"
GUARDED = "guard(veteran, 0.1)"
BOTS = "Mochi", "Bruno", "Rusty"
LINE_UPS = *BOTS, "Bruno, Rusty", "Bruno, Rusty, Mochi"

MOCHIS_RATE, FLOOR = partial(solved, "mochi", DEFAULT), partial(floor, DEFAULT)
REPLY_TO_MOCHI = partial(best_reply, "mochi", stake=0.1)
# The planner is slow, so all its figures at this table are held to the tutorial's short run.
PLANNERS_RATE = partial(luck_free, "planner", DEFAULT, rounds=5000, seed=0)

HEADLINES = {
    Cell(README, "Mochi, who plays at random", "Last rate"): MOCHIS_RATE,
    Cell(README, "Rusty", "Last rate"): partial(solved, "rusty", DEFAULT),
    Cell(README, "Bruno", "Last rate"): partial(solved, "bruno", DEFAULT),
    Quote(README, "short-run-reaches) | {}"): partial(mean_of_short_runs, "headline"),
    Quote(README, "where the cards may be | {}"): PLANNERS_RATE,
    Quote(README, "who sees every hand | {}"): FLOOR,
    Quote(README, "[{} a round]"): partial(reward_in_matches, GUARDED, "test-pool", 0),
    Quote(README, "can expect over {} a round"): partial(promise, GUARDED),
    Quote(README, "wins {} a round from play at random"): REPLY_TO_MOCHI,
    Quote(TUTORIAL, " planner {}"): PLANNERS_RATE,
    Quote(TUTORIAL, "seeing every hand: {}"): FLOOR,
    Quote(TUTORIAL, "Mochi, exactly: {}"): MOCHIS_RATE,
    Quote(TUTORIAL, "wins {} a round from Mochi"): REPLY_TO_MOCHI,
}

EXACT = {
    **{Cell(SOLVER, vs, bot): partial(solved, bot, vs.lower()) for vs in LINE_UPS for bot in BOTS},
    **{Cell(SOLVER, vs, "Best"): partial(floor, vs.lower()) for vs in LINE_UPS},
    Quote(SOLVER, "makes {} million positions"): partial(millions_of_positions, DEFAULT),
    **{
        Cell("docs/exploitability.md", bot, column): partial(best_reply, bot, stake=stake)
        for bot in BOTS
        for column, stake in [("No stake", 0), ("`stake=0.1`", 0.1)]
    },
    **{
        Cell(BLUFFING, "Chance", str(cards)): partial(equilibriums_chance, cards)
        for cards in range(2, 15, 2)
    },
    Quote(BLUFFING, "wins under {} a round"): lambda: (
        best_reply("equilibrium", stake=0.1)[0],
        np.inf,
    ),
    Quote(BLUFFING, "{} with `stake=1`"): partial(best_reply, "equilibrium", stake=1),
    Quote(BLUFFING, "{} in `scabby-queen`"): partial(
        best_reply, "equilibrium", stake=0.1, rules="scabby-queen"
    ),
    Quote(PLANNER, "floors are {} at three"): partial(floor, "bruno,rusty", rules="hidden"),
    Quote(PLANNER, "seats and {} at four"): partial(floor, DEFAULT, rules="hidden"),
    **{
        Cell("docs/strangers.md", f"`{family}`", f"In `{pool}`"): partial(members, pool, family)
        for pool in ("train-pool", "test-pool")
        for family in pools.families("test-pool")
    },
    # Seat 0 is the third seat when seat 2 is first.
    Quote("docs/rules.md", "first seat comes last in {}%"): partial(
        solved, "mochi", "mochi,mochi,mochi", scale=100, first=0
    ),
    Quote("docs/rules.md", "third seat in {}%"): partial(
        solved, "mochi", "mochi,mochi,mochi", scale=100, first=2
    ),
    Quote("docs/libraries.md", "gets {} from play at random"): REPLY_TO_MOCHI,
    Quote("docs/libraries.md", "at random loses {}."): MOCHIS_RATE,
}

AGENTS = {
    Cell(PLANNER, "Bruno, Rusty, Mochi", "Last rate"): PLANNERS_RATE,
    Cell(PLANNER, "Bruno, Rusty", "Last rate"): partial(
        luck_free, "planner", "bruno,rusty", rounds=3000
    ),
    **{
        Cell(SHIPPED, row, f"`{agent}`"): partial(last_rate_in_matches, agent, vs)
        for row, vs in [
            ("One of `test-pool`", "test-pool"),
            ("Three even habits", "even,even,even"),
        ]
        for agent in ("veteran", "generalist")
    },
    Quote(SHIPPED, "`veteran` scores {},"): partial(score, "veteran", 2),
    Quote(SHIPPED, "`generalist` scores {}"): partial(score, "generalist", 2),
    Quote(SHIPPED, "guarded `veteran` scores {}"): partial(score, GUARDED, 3),
    Quote(SHIPPED, "`sharp` scores {}"): partial(score, "sharp", 3),
    Quote(SHIPPED, "last rate is {} in matches"): partial(
        luck_free, "veteran", DEFAULT, match_rounds=20
    ),
    Quote(SHIPPED, "comes last in only {}"): partial(local_replys_last_rate, "veteran"),
    **{
        Cell(SHIPPED, f"`{agent}` | {stake}", "`test-pool`"): partial(
            reward_in_matches, agent, "test-pool", stake
        )
        for agent in (GUARDED, "sharp", "bayes")
        for stake in (0, 0.1)
    },
    Cell(SHIPPED, "`bayes` | 0", "An even habit"): partial(reward_in_matches, "bayes", "even", 0),
    Quote(SHIPPED, "can expect over {} a round"): partial(promise, "sharp"),
    Quote(BLUFFING, "a mean reward of {} from it"): partial(best_reply, "bluffer", stake=0.1),
    Quote(SHIPPED, "exploitability is {}"): partial(best_reply, "poker-face", "exploitability"),
    **{
        Cell(SHIPPED, f"`{agent}` | {row}", "Last rate"): partial(luck_free, agent, vs, **options)
        for agent, row, vs, options in [
            ("champion", "Bruno, Rusty, Mochi", DEFAULT, {}),
            ("champion", "Bruno, Rusty", "bruno,rusty", {}),
            ("champion", "Bruno, Rusty, Mochi, in `hidden`", DEFAULT, {"rules": "hidden"}),
            ("champion", "Bruno, Rusty, in `hidden`", "bruno,rusty", {"rules": "hidden"}),
            ("champion", "Any one bot, in `hidden`", ANY_BOT, {"rules": "hidden"}),
            ("reader", "Any one bot, in matches of 20", ANY_BOT, {"match_rounds": 20}),
            ("rusty-beater", "Rusty", "rusty", {}),
        ]
    },
    Quote("docs/suites.md", "Bruno scores {}"): partial(score, "bruno", 1),
    Quote("docs/suites.md", "and `champion` {}"): partial(score, "champion", 1),
    Quote("docs/benchmark.md", "{} plain rounds for Bruno"): partial(worth, "bruno"),
    Quote("docs/benchmark.md", "{} for Rusty"): partial(worth, "rusty"),
    Quote("docs/benchmark.md", "{} for `champion`"): partial(worth, "champion"),
}

# Agents come first, because their luck-free figures leave the floors in the solver's cache.
FIGURES = AGENTS | HEADLINES | EXACT


@pytest.mark.slow
@pytest.mark.parametrize("place", FIGURES, ids=" ".join)
def test_the_figure_is_what_the_product_gives(place):
    quoted, (low, high) = place.read(), FIGURES[place]()
    rounding = 0.5 * 10 ** -len(quoted.partition(".")[2])
    assert low - rounding <= float(quoted) <= high + rounding


def test_every_figure_is_found_in_its_page():
    for place in FIGURES:
        assert re.fullmatch(NUMBER, place.read()), place


def test_every_figure_with_six_decimals_is_held():
    """Only an exact figure is given to so many places."""
    held = {(ROOT / place.page, place.read()) for place in FIGURES}
    for page in [ROOT / README, *(ROOT / "docs").rglob("*.md")]:
        for figure in re.findall(r"\d*\.\d{6}\b", text_of(page)):
            assert (page, figure) in held
