"""A suite's results as text, which the terminal and the report both show."""

from collections.abc import Sequence

from oldmaid.agents import pools
from oldmaid_training.evaluation.scorecards import Played, Score, Scorecard
from oldmaid_training.evaluation.suites import Suite
from oldmaid_training.reports.text_tables import TextTable, number, span, warnings


def summary(suite: Suite, played: Played) -> list[str | TextTable]:
    sampling, cards = played.sampling, played.scorecards
    pool = f", pools of version {pools.VERSION}" * bool(cards[0].families)
    matches = f", in matches of {suite.match_rounds}" * bool(suite.match_rounds)
    parts: list[str | TextTable] = [
        f"Suite {suite.version}{pool}, seed {sampling.seed}: "
        f"{sampling.rounds:,} rounds a table{matches}.",
        "A score is the mean of seats times last rate. 1 is chance, and lower is better.",
        _by_family(cards),
        _by_round(cards),
        *[_controls(suite, played)] * (not suite.solved),
        _scores(cards),
    ]
    parts += [f"{card.agent} has no score: {card.void}." for card in cards if card.void]
    return parts + warnings(one for table in played.benchmarks.values() for one in table.results)


def _shown(one: Score) -> str:
    if one.score is None or one.score_ci95 is None:
        return number(None)
    return f"{one.score:.3f} ± {one.score_ci95[1] - one.score:.3f}"


def _by_family(cards: Sequence[Scorecard]) -> TextTable:
    rows = [[name, *(_shown(card.families[name]) for card in cards)] for name in cards[0].families]
    return TextTable(["family", *(card.agent for card in cards)], rows)


def _by_round(cards: Sequence[Scorecard]) -> TextTable:
    cards = [card for card in cards if card.by_round]
    by_round = enumerate(zip(*(card.by_round for card in cards), strict=True), 1)
    rows = [[str(number), *map(_shown, scores)] for number, scores in by_round]
    return TextTable(["round", *(card.agent for card in cards)], rows)


def _controls(suite: Suite, played: Played) -> TextTable:
    rows = [
        [name, one.agent, number(one.last_rate), span(one.last_rate_ci95), number(1 / b.game.seats)]
        for name, b in played.benchmarks.items()
        if suite.tables[name].control
        for one in b.results
    ]
    return TextTable(["control", "agent", "last rate", "95% interval", "chance"], rows, words=2)


def _scores(cards: Sequence[Scorecard]) -> TextTable:
    rows = [
        [
            *(card.agent, "void" if card.void else number(card.score), span(card.score_ci95)),
            *(number(card.worst), span(card.worst_ci95), card.worst_family or number(None)),
        ]
        for card in cards
    ]
    return TextTable(["agent", "score", "95% interval", "worst", "95% interval", "against"], rows)
