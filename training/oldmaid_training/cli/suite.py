"""`oldmaid suite`."""

from collections.abc import Sequence

from oldmaid.agents import pools
from oldmaid.errors import check_integer
from oldmaid_training.cli import bench
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation import strangers, suite
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.entrants import load_entrants
from oldmaid_training.evaluation.strangers import Card, Figure
from oldmaid_training.evaluation.suite import Sitting
from oldmaid_training.reports import json_output, terminal
from oldmaid_training.reports.text_tables import TextTable, number, span

ROUNDS = {suite.VERSION: 200_000, strangers.VERSION: 10_000}


def run(sources: Sequence[str], version: int, rounds: int | None, seed: int, as_json: bool) -> None:
    check_integer("--version", version, min(ROUNDS), max(ROUNDS))
    rounds, seed = ROUNDS[version] if rounds is None else rounds, TableConfig(seed=seed).seed
    if version == suite.VERSION:
        bench.run(sources, {"seed": seed}, True, [], rounds, None, bench.OutputFiles(as_json))
        return
    with terminal.busy("Suite") as show:
        sampling = Sampling(rounds, seed, None, show)
        sittings, cards = strangers.run(load_entrants(sources), sampling)
    if as_json:
        terminal.print_json(json_output.of_suite_2(sittings, cards, sampling))
        return
    terminal.say(
        f"Suite {version}, pools of version {pools.VERSION}, seed {seed}: {rounds:,} rounds a "
        f"table, in matches of {strangers.MATCH_ROUNDS}.\nA score is the mean of seats times last "
        "rate. 1 is chance, and lower is better."
    )
    for table in (_by_family(cards), _by_round(cards), _controls(sittings), _scores(cards)):
        terminal.print_rows(table)
    for card in cards:
        if card.void:
            terminal.say(f"{card.agent} has no score: {card.void}.")
    terminal.print_warnings(result for one in sittings for result in one.benchmark.results)


def _shown(figure: Figure) -> str:
    if figure.score is None or figure.score_ci95 is None:
        return number(None)
    return f"{figure.score:.3f} ± {figure.score_ci95[1] - figure.score:.3f}"


def _by_family(cards: Sequence[Card]) -> TextTable:
    rows = [[name, *(_shown(card.families[name]) for card in cards)] for name in cards[0].families]
    return TextTable(["family", *(card.agent for card in cards)], rows)


def _by_round(cards: Sequence[Card]) -> TextTable:
    cards = [card for card in cards if card.by_round]
    by_round = enumerate(zip(*(card.by_round for card in cards), strict=True), 1)
    rows = [[str(number), *map(_shown, figures)] for number, figures in by_round]
    return TextTable(["round", *(card.agent for card in cards)], rows)


def _controls(sittings: Sequence[Sitting]) -> TextTable:
    rows = [
        [
            name,
            result.agent,
            number(result.last_rate),
            span(result.last_rate_ci95),
            number(1 / benchmark.game.seats),
        ]
        for name, _, benchmark in sittings
        if strangers.tables()[name].control
        for result in benchmark.results
    ]
    return TextTable(["control", "agent", "last rate", "95% interval", "chance"], rows, words=2)


def _scores(cards: Sequence[Card]) -> TextTable:
    rows = [
        [
            *(card.agent, "void" if card.void else number(card.score), span(card.score_ci95)),
            *(number(card.worst), span(card.worst_ci95), card.worst_family or number(None)),
        ]
        for card in cards
    ]
    return TextTable(["agent", "score", "95% interval", "worst", "95% interval", "against"], rows)
