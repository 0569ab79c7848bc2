"""Each participant's results, counted and luck-free, from the rounds that were kept of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from oldmaid.engine.records import Array
from oldmaid.game import Game
from oldmaid_training.evaluation.intervals import RateEstimator
from oldmaid_training.evaluation.luck_free import COLUMNS, Expected, LuckFree, Outcomes


class KeptRound(NamedTuple):
    """How one round went for seat 0."""

    undecided: bool
    lost: bool
    reward: float
    scores: Array | None  # by play, or None if its moves alone do not explain how it ended


def summarise(game: Game, participant: str | None, rounds: Sequence[KeptRound]) -> dict[str, Any]:
    """One participant's figures, under the names that a benchmark's result gives them."""
    undecided, lasts, rewards = np.array([kept[:3] for kept in rounds], float).T
    decided, expected = len(rounds) - undecided.sum(), Expected()
    # To leave out only the rounds with no score would be to choose them by how they ended.
    if all(kept.scores is not None for kept in rounds):
        estimator, scores = RateEstimator(1, COLUMNS), np.array([kept.scores for kept in rounds])
        luck_free = LuckFree(game, estimator, agent=0, kinds=0)
        outcomes = Outcomes(np.ones(len(rounds)), undecided, lasts, rewards, scores)
        estimator.add(luck_free.columns(outcomes)[None])
        expected = luck_free.figures()
    return {
        "participant": participant,
        "rounds": len(rounds),
        "last_rate": float(lasts.sum() / decided) if decided else None,
        "mean_reward": float(rewards.mean()),
    } | expected._asdict()
