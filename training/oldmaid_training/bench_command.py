"""`oldmaid bench`, and the table that `oldmaid train` ends with."""

import contextlib
import dataclasses
import sys
from collections.abc import Sequence

import oldmaid_agents
from oldmaid import Agent
from oldmaid.game import Game
from oldmaid.scene import place_name
from oldmaid.seating import Pool, pool_name
from oldmaid_training import terminal
from oldmaid_training.bench import Result, bench
from oldmaid_training.config import TableConfig


def run(sources: Sequence[str], config: TableConfig, rounds: int, as_json: bool) -> None:
    with contextlib.redirect_stdout(sys.stderr):  # what users' agents print is not our output
        game, opponents = config.game(), config.opponents()
        entrants = [(source.strip(), oldmaid_agents.load(source)) for source in sources]
        results = bench_with_bar(entrants, game, opponents, rounds, config.seed)
    if not as_json:
        print_results(results, game, opponents)
        return
    terminal.print_json(
        {
            "options": game.options.as_keywords(),
            "vs": [pool_name(pool) for pool in opponents],
            "seed": config.seed,
            "results": [dataclasses.asdict(result) for result in results],
        }
    )


def bench_with_bar(
    entrants: Sequence[tuple[str, Agent]],
    game: Game,
    opponents: Sequence[Pool],
    rounds: int,
    seed: int,
) -> list[Result]:
    played = 0
    with terminal.progress_bar("Playing") as show:

        def on_rounds(more: int) -> None:
            nonlocal played
            played += more
            show(played / (rounds * len(entrants)), f"{played:,} rounds")

        return bench(entrants, game, opponents, rounds, seed, on_rounds)


def table_title(game: Game, opponents: Sequence[Pool]) -> str:
    return f"{game.rules.name}, seat 0 against {', '.join(map(pool_name, opponents))}"


def print_results(results: Sequence[Result], game: Game, opponents: Sequence[Pool]) -> None:
    first = game.options.first
    starts = "first seat spread evenly" if first is None else f"seat {first} first"
    terminal.say(f"{table_title(game, opponents)}; {starts}\n")
    headings = ["agent", "last rate", "95% interval", "rounds", "truncated", "draws"]
    terminal.print_table(headings, [_figures(result) for result in results])
    terminal.say()
    places = [place_name(place, game.seats) for place in range(1, game.seats + 1)]
    rows = [[r.agent, *(f"{share:.3f}" for share in r.places[0])] for r in results if r.places]
    if rows:
        terminal.print_table(["places", *places], rows)


def _figures(result: Result) -> list[str]:
    counts = [f"{result.rounds:,}", f"{result.truncated:,}"]
    if result.last_rate_ci95 is None:
        return [result.agent, "-", "-", *counts, "-"]
    interval = "{:.4f} to {:.4f}".format(*result.last_rate_ci95)
    return [result.agent, f"{result.last_rate:.4f}", interval, *counts, f"{result.mean_draws:.2f}"]
