"""Luck-free figures: one estimate of each round's outcome, mixed from the scores of its moves."""

from typing import NamedTuple

import numpy as np

from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid_agents.solver.values import PLAYS, counts_stake
from oldmaid_training.evaluation.intervals import Interval, Rate, RateEstimator

# How much squared difference between two estimates it takes to trust their mix halfway.
_DOUBT_OF_MOCHIS, _DOUBT_OF_COUNTS = 0.05, 5.0
_LEAST_RARE_GAIN = 0.1  # of a round's span, so that no end of an interval is the estimate itself
_DIGITS = 10  # past which a sum of floats can depend on how it was batched
COLUMNS = 4
_PLAYED, _UNDECIDED, _LASTS, _REWARDS = np.eye(COLUMNS)  # as weights


class Outcomes(NamedTuple):
    """What came of some rounds, or of some matches, for seat 0."""

    played: Array
    undecided: Array
    lasts: Array
    rewards: Array
    scores: Array  # with a last axis for the plays


class Expected(NamedTuple):
    """Luck-free figures, under the names that a `Result` gives them."""

    expected_last_rate: float | None = None
    expected_last_rate_ci95: Interval | None = None
    expected_mean_reward: float | None = None
    expected_mean_reward_ci95: Interval | None = None


class _Blend:
    """Mixes two unbiased estimates of each outcome, with the weight that has had least variance.

    The two agree only on average over the first seats, which take turns. So a weight holds for a
    whole turn of the seats, and comes only from earlier turns. Then the mix is unbiased too.
    """

    def __init__(self, doubt: float, seats: int) -> None:
        self._doubt, self._seats, self._sums = doubt, seats, np.zeros((5, 1))
        self.weight = 0.0  # of the second estimate, most lately

    def __call__(self, first: Array, second: Array) -> Array:
        gap = first - second
        terms = [np.ones_like(gap), first, gap, first * gap, gap * gap]
        sums = np.hstack([self._sums, terms]).cumsum(axis=1)
        count, firsts, gaps, products, squares = sums[:, :-1]
        mean_gaps = gaps / np.maximum(count, 1)
        covariance, variance = products - firsts * mean_gaps, squares - gaps * mean_gaps
        weights = (covariance / (variance + self._doubt)).clip(0, 1)
        turn_began = np.arange(len(gap)) - count.astype(int) % self._seats
        weights = np.where(turn_began < 0, self.weight, weights[turn_began.clip(0)])
        self._sums, self.weight = sums[:, -1:].copy(), float(weights[-1])
        return np.asarray(first - weights * gap)


class _Estimate:
    """Estimates a value from the best play's scores, Mochi's, and the plain count. The first suit
    good players and the second poor ones. The count helps where rounds are long or cut short."""

    def __init__(self, seats: int) -> None:
        self._of_plays = _Blend(_DOUBT_OF_MOCHIS, seats)
        self._with_counts = _Blend(_DOUBT_OF_COUNTS, seats)

    def __call__(self, scores: Array, counted: Array) -> Array:
        return self._with_counts(self._of_plays(*scores.T), counted)

    @property
    def rare_gain(self) -> float:
        """How far a rare round can lie under the rest. The best play's scores have none."""
        return max(self._of_plays.weight, self._with_counts.weight, _LEAST_RARE_GAIN)


class LuckFree:
    """One agent's luck-free figures. The estimator holds every agent's, so they can be paired."""

    def __init__(self, game: Game, estimator: RateEstimator, agent: int, kinds: int) -> None:
        """`agent` and `kinds` are as in a `Rate`."""
        self._game, self._estimator, seats = game, estimator, game.seats
        self._last_rate = Rate(agent, _LASTS, _PLAYED - _UNDECIDED, kinds)
        # How much less a round pays the last seat than the others.
        self._loss = 2 * seats if game.options.reward == "counters" else seats / (seats - 1)
        self._lasts, self._staked = _Estimate(seats), _Estimate(seats)

    def columns(self, outcomes: Outcomes) -> Array:
        """What the estimator counts of these outcomes, which must come in the order of play."""
        played, undecided, lasts, rewards, scores = outcomes
        expected_lasts = self._lasts(scores[:, -PLAYS:], lasts)
        luck = lasts - expected_lasts
        if counts_stake(self._game):
            value = (played - undecided - rewards) / 2  # last places, and half of each stake paid
            luck = value - self._staked(scores[:, :PLAYS], value)
        # The reward is rid of the luck in coming last. Any other luck in it stays.
        return np.array([played, undecided, expected_lasts, rewards + self._loss * luck])

    def figures(self, other: "LuckFree | None" = None) -> Expected:
        """The agent's figures, or else how far they lie above the other's."""
        if not self._estimator.matches:  # no round was scored
            return Expected()
        signed = [(1, self), (-1, other)] if other else [(1, self)]
        mean = self._estimator.mean
        reward, reward_ci95 = mean(*((sign, agent._reward()) for sign, agent in signed))
        if not all(self._estimator.rounds(agent._last_rate) for _, agent in signed):
            return Expected(None, None, _rounded(reward), _ends(reward_ci95))
        rate, _ = mean(*((sign, agent._last_rate) for sign, agent in signed))
        # As with the counts, the interval holds however the undecided rounds would have ended.
        _, lowest = mean(*((sign, agent._case(worst=sign < 0)) for sign, agent in signed))
        _, highest = mean(*((sign, agent._case(worst=sign > 0)) for sign, agent in signed))
        least = -1.0 if other else 0.0
        ends = lowest and highest and (max(least, lowest[0]), min(1.0, highest[1]))
        return Expected(_rounded(rate), _ends(ends), _rounded(reward), _ends(reward_ci95))

    def _case(self, worst: bool) -> Rate:
        lasts = _LASTS + _UNDECIDED if worst else _LASTS
        rare = self._lasts.rare_gain, 1.0
        return self._last_rate._replace(events=lasts, rounds=_PLAYED, rare=rare)

    def _reward(self) -> Rate:
        rare = 1.0, 1.0 if self._game.options.leads_with_reward else self._lasts.rare_gain
        usual = self._loss / self._game.seats - self._loss, self._loss / self._game.seats
        return self._last_rate._replace(events=_REWARDS, rounds=_PLAYED, usual=usual, rare=rare)


def _rounded(figure: float) -> float:
    return round(figure, _DIGITS)


def _ends(interval: Interval | None) -> Interval | None:
    return interval and (_rounded(interval[0]), _rounded(interval[1]))
