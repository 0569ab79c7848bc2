"""What an evaluation finds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from oldmaid.agents.lots import Pool
from oldmaid.agents.seated import Seated
from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid.rules import rule_sets
from oldmaid_training.evaluation.caps import CAP_DECIDES
from oldmaid_training.evaluation.entrants import Entrant
from oldmaid_training.evaluation.figures import Figure, leading
from oldmaid_training.evaluation.intervals import Interval

_NO_GAIN = 1e-6
MAX_POOL_TITLE = 60  # characters


@dataclass(frozen=True)
class LostRound:
    deal: str  # the code of the match's first round, which fixes the rest
    round: int


@dataclass(frozen=True)
class Result:
    """One agent's figures. It prints as one line, and a figure with no rounds behind it is None.

    Attributes:
        agent: The agent's name.
        rounds: The rounds that finished.
        truncated: The rounds that reached `max_draws`.
        last_rate: The share of decided rounds in which the agent came last.
        last_rate_ci95: The two ends of that rate's 95% interval.
        mean_draws: The mean number of draws in a finished round.
        mean_opening_pairs: The mean number of pairs that were discarded at the deal.
        places: For each seat, its share of each place.
        gain_share: How much of the way from Mochi's figure to the best possible the agent has come.
        sample_losses: The deal codes and round numbers of a few rounds that it lost.
        undecided: The rounds that were truncated while the agent was still in.
        best_case: The last rate had it lost none of those.
        worst_case: The last rate had it lost them all.
        trained_on_test_pool: Whether the agent has trained against `test-pool`.
        mean_reward: The mean reward of every round played, stakes included.
        mean_reward_ci95: Its 95% interval, which a single match does not give.
        leads_with_reward: Whether the reward depends on more than who comes last.
        answers: The decisions that a `TextAgent` answered, or None for another agent.
        unreadable: Those of them in which no move could be read, so that one was made at random.
        rests_on_cap: Whether rounds that reached a cap on draws decide the mean reward.
        models: By name, the address, system prompt and request of each `chat:` model at the table.
        expected_last_rate: A luck-free estimate of the last rate, or None beyond the solver.
        expected_last_rate_ci95: Its 95% interval.
        expected_mean_reward: A luck-free estimate of the mean reward, or None beyond the solver.
        expected_mean_reward_ci95: Its 95% interval.
        expected_gain_share: The gain, by the luck-free figure.
        gain_share_ci95: The 95% interval of `gain_share`.
        expected_gain_share_ci95: The 95% interval of `expected_gain_share`.
        seat_rewards: The mean reward of each seat, from seat 0 onward.
    """

    agent: str
    rounds: int
    truncated: int
    last_rate: float | None = None
    last_rate_ci95: Interval | None = None
    mean_draws: float | None = None
    mean_opening_pairs: float | None = None
    places: list[list[float]] | None = None
    gain_share: float | None = None
    sample_losses: tuple[LostRound, ...] = ()
    undecided: int = 0
    best_case: float = 0.0
    worst_case: float = 1.0
    trained_on_test_pool: bool = False
    mean_reward: float = 0.0
    mean_reward_ci95: Interval | None = None
    leads_with_reward: bool = False
    answers: int | None = None
    unreadable: int | None = None
    rests_on_cap: bool = False
    models: dict[str, dict[str, Any]] | None = None
    expected_last_rate: float | None = None
    expected_last_rate_ci95: Interval | None = None
    expected_mean_reward: float | None = None
    expected_mean_reward_ci95: Interval | None = None
    expected_gain_share: float | None = None
    gain_share_ci95: Interval | None = None
    expected_gain_share_ci95: Interval | None = None
    seat_rewards: list[float] | None = None

    @property
    def decided(self) -> int:
        return self.rounds + self.truncated - self.undecided

    def __str__(self) -> str:
        opening = f"{self.agent}: "
        if self.leads_with_reward:
            ends = " to ".join(f"{end:+.4f}" for end in self.mean_reward_ci95 or ())
            opening += f"mean reward {self.mean_reward:+.4f} (95% interval {ends or 'unknown'}); "
            if self.rests_on_cap:
                opening += f"{CAP_DECIDES}; "
        if self.last_rate is None or self.last_rate_ci95 is None:
            return f"{opening}all {self.truncated:,} rounds were truncated, and are undecided"
        low, high = self.last_rate_ci95
        text = f"{opening}last in {self.last_rate:.4f} of {self.decided:,} rounds "
        text += f"(95% interval {low:.4f} to {high:.4f})"
        if self.undecided:
            text += f", and {self.undecided:,} more are undecided: "
            text += f"{self.best_case:.4f} at best, {self.worst_case:.4f} at worst"
        if self.trained_on_test_pool:
            text += "; it was trained on test-pool"
        return f"{text}; {at_random(self.unreadable or 0, self.answers)}" if self.answers else text


def at_random(unreadable: int, answers: int) -> str:
    share = unreadable / answers
    return (
        f"{unreadable:,} of {answers:,} answers ({share:.1%}) were unreadable, and played at random"
    )


class Cases(NamedTuple):
    """A last rate's 95% interval, under each way of counting truncated rounds."""

    best: Interval
    worst: Interval
    as_paid: Interval  # a truncated round pays nothing, as an even share of last places does


@dataclass(frozen=True)
class Difference:
    """One agent's figures less another's, on the same deals. Each figure has a `_ci95` beside it.

    Attributes:
        agent: The first agent's name.
        other: The other's.
        difference: Of their last rates. Its interval holds however undecided rounds would end.
        mean_reward_difference: Of their mean rewards.
        expected_difference: Of their luck-free last rates, or None beyond the solver.
        expected_mean_reward_difference: Of their luck-free mean rewards, or None likewise.
    """

    agent: str
    other: str
    difference: float
    difference_ci95: Interval
    mean_reward_difference: float
    mean_reward_difference_ci95: Interval | None
    expected_difference: float | None = None
    expected_difference_ci95: Interval | None = None
    expected_mean_reward_difference: float | None = None
    expected_mean_reward_difference_ci95: Interval | None = None


@dataclass(frozen=True)
class SolvedReference:
    best_last_rate: float
    exact: bool
    mochi_last_rate: float
    best_mean_reward: float | None = None
    mochi_mean_reward: float | None = None

    def gains(self, figure: Figure, result: Result) -> dict[str, Any]:
        """A result's fields for its gain, by the count and by the luck-free figure."""
        best, mochi, fields = figure.of(self, "best_"), figure.of(self, "mochi_"), dict[str, Any]()
        if best is None or mochi is None or figure.sign * (best - mochi) <= _NO_GAIN:
            return fields
        for name, estimate, score in (
            ("gain_share", figure, figure.counted_score(result)),
            ("expected_gain_share", figure.expected, figure.score(result)),
        ):
            if estimate.of(result) is not None:
                ends = estimate.interval(result) or ()
                shares = [(value - mochi) / (best - mochi) for value in (score, *ends)]
                fields[name] = shares[0]
                fields[f"{name}_ci95"] = (min(shares), max(shares)) if ends else None
        return fields


@dataclass(frozen=True)
class Benchmark:
    entrants: Sequence[Entrant]
    seated: Sequence[Seated]  # the agent that played for each
    game: Game
    opponents: Sequence[Pool]
    seed: int
    results: list[Result]
    differences: list[Difference]
    reference: SolvedReference | None
    beyond_solver: str | None  # why there is no reference
    no_luck_free: str | None  # why there are no luck-free figures, if they were sought
    cases: list[Cases]  # for each result
    by_round: list[Array]  # for each result: its last places and its decided rounds, by round

    def result_of(self, entrant: Entrant) -> Result:
        return self.results[self.entrants.index(entrant)]

    @property
    def figure(self) -> Figure:
        return leading(self.game.options)

    @property
    def sharpest(self) -> Figure:
        """The estimate of that figure which is shown first."""
        return self.figure.sharpest(*self.results)

    @property
    def title(self) -> str:
        return table_title(self.game, self.opponents)


def pool_title(pool: Pool) -> str:
    """A pool's name for a person to read: a long one is cut to its first members and its size."""
    entries = pool.name.split("/")
    if len(pool.name) <= MAX_POOL_TITLE or len(entries) <= 3:
        return pool.name
    return f"a pool of {len(pool):,} ({entries[0]}/{entries[1]}/...)"


def table_title(
    game: Game, opponents: Sequence[Pool], name: Callable[[Pool], str] = pool_title
) -> str:
    first, rounds = game.options.first, game.options.match_rounds
    switches = [f"{k}={v}" for k, v in rule_sets.as_keywords(game.rules).items() if k != "rules"]
    switches += game.options.bluffing
    rules = f"{game.rules.name} ({', '.join(switches)})" if switches else game.rules.name
    parts = [f"{rules}, seat 0 against {', '.join(map(name, opponents))}"]
    if rounds > 1:
        parts.append(f"matches of {rounds:,} rounds")
    parts += ["first seat spread evenly" if first is None else f"seat {first} first"]
    return "; ".join(parts)
