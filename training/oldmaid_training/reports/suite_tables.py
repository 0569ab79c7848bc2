"""A suite's results as text, which the terminal and the report both show."""

from collections.abc import Iterator, Sequence

from oldmaid.agents import pools
from oldmaid_training.evaluation.figures import AGGREGATE
from oldmaid_training.evaluation.scorecards import Duel, PlayedSuite, Score, Scorecard
from oldmaid_training.evaluation.suites import REPLY, THE_BOTS, Suite
from oldmaid_training.reports.text_tables import MISSING, TextTable, number, span, warnings

_LAST_RATES = "A score is the mean of seats times last rate. 1 is chance, and lower is better."
_DUELS = (
    "Figures are mean rewards, with their 95% intervals. An aggregate is the agent's against "
    "test-pool, less a local reply's\nagainst the agent. That reply is a lower bound on the best. "
    "A score is the mean aggregate, and higher is better."
)


def summary(suite: Suite, played: PlayedSuite) -> list[str | TextTable]:
    sampling, cards = played.sampling, played.scorecards
    families = any(table.family for table in suite.tables.values())
    pool = f", pools of version {pools.VERSION}" if families else ""
    matches = f", in matches of {suite.match_rounds}" if suite.match_rounds else ""
    parts: list[str | TextTable] = [
        f"Suite {suite.version}{pool}, seed {sampling.seed}: "
        f"{sampling.rounds:,} rounds a table{matches}."
    ]
    if suite.figure == AGGREGATE:
        parts += [_DUELS, *_duels([card for card in cards if card.stakes])]
    else:
        parts += [_LAST_RATES, _by_family(cards), _by_round(cards)]
        if not suite.solved:
            parts.append(_controls(suite, played))
    parts.append(_scores(cards))
    parts += [f"{card.agent} has no score: {card.void}." for card in cards if card.void]
    results = [result for table in played.benchmarks.values() for result in table.results]
    return parts + warnings(results)


def _shown(figure: Score) -> str:
    if figure.score is None or figure.score_ci95 is None:
        return number(figure.score, ".3f")
    return f"{figure.score:.3f} ± {figure.score_ci95[1] - figure.score:.3f}"


def _duels(cards: Sequence[Scorecard]) -> Iterator[str | TextTable]:
    for duels in zip(*(card.stakes for card in cards), strict=True):
        columns = [*map(_column, duels)]
        rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
        rows = [row for row in rows if set(row[1:]) != {MISSING}]
        yield TextTable([f"stake {duels[0].stake:g}", *(card.agent for card in cards)], rows)
        if any(duel.rests_on_cap for duel in duels):
            yield "* marks a figure that a cap on draws decides, so it is not the agent's own.\n"


def _column(duel: Duel) -> dict[str, str]:
    def marked(figure: Score, *families: str) -> str:
        return _shown(figure) + ("*" if set(families) & set(duel.rests_on_cap) else "")

    return {
        "test-pool": marked(Score(duel.pool_reward, duel.pool_reward_ci95), *duel.families),
        **{f"  {family}": marked(score, family) for family, score in duel.families.items()},
        "the bots": marked(Score(duel.bots_reward, duel.bots_reward_ci95), THE_BOTS),
        "a local reply takes": marked(Score(duel.reply_reward, duel.reply_reward_ci95), REPLY),
        "any reply, at most": _shown(Score(duel.upper_bound)),
        "aggregate": _shown(Score(duel.aggregate, duel.aggregate_ci95)),
    }


def _by_family(cards: Sequence[Scorecard]) -> TextTable:
    rows = [[name, *(_shown(card.families[name]) for card in cards)] for name in cards[0].families]
    return TextTable(["family", *(card.agent for card in cards)], rows)


def _by_round(cards: Sequence[Scorecard]) -> TextTable:
    cards = [card for card in cards if card.by_round]
    by_round = enumerate(zip(*(card.by_round for card in cards), strict=True), 1)
    rows = [[str(number), *map(_shown, scores)] for number, scores in by_round]
    return TextTable(["round", *(card.agent for card in cards)], rows)


def _controls(suite: Suite, played: PlayedSuite) -> TextTable:
    rows = []
    for name, table in played.benchmarks.items():
        for result in table.results if suite.tables[name].control else ():
            rate = number(result.last_rate), span(result.last_rate_ci95)
            rows.append([name, result.agent, *rate, number(1 / table.game.seats)])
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
