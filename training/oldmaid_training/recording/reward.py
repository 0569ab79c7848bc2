"""Scoring a language model's answers against recorded prompts."""

import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from oldmaid import InputError, Layout
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid.view import decode

UNREADABLE_COST = 0.1  # beyond that of the worst move
_COLUMNS = "costs", "observation", "action_mask", "game"


def answer_reward(
    completions: Sequence[str | Sequence[Mapping[str, Any]]], **columns: Any
) -> list[float]:
    """Score answers to the prompts that `oldmaid record --prompts` wrote, as TRL's GRPO asks.

    An answer scores minus the cost of its move, so the best move scores 0. One that `View.parse`
    refuses scores 0.1 under the worst move.

    Args:
        completions: For each row, the text of an answer, or a list of messages that ends with it.
        **columns: The file's columns, each with a value for every completion. Other keywords are
            passed over.

    Raises:
        InputError: A column is missing, or is of another length.
    """
    for name in _COLUMNS:
        if len(columns.get(name, ())) != len(completions):
            raise InputError(
                f"answer_reward needs the column {name}, with a row for each completion"
            )
    rewards = []
    for completion, costs, seen, mask, game in zip(
        completions, *(columns[name] for name in _COLUMNS), strict=True
    ):
        view = decode(_layout_of(game), np.asarray(seen), np.asarray(mask))
        text = completion if isinstance(completion, str) else completion[-1].get("content")
        try:
            cost = costs[view.legal_actions.index(view.parse(text or ""))]
        except InputError:
            cost = max(costs) + UNREADABLE_COST
        rewards.append(0.0 - float(cost))
    return rewards


@functools.lru_cache
def _layout_of(game: str) -> Layout:
    options = json.loads(game)
    seats = options.pop("seats")
    return Game(Options(**options), seats).plain_layout
