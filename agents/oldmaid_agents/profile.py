"""An agent's bluff profile: what it raises, and whose raised cards it takes."""

import numpy as np

from oldmaid import Layout
from oldmaid.engine.codes import DRAW, PASS, RAISE
from oldmaid.engine.records import Array


class BluffProfile:
    """Sums of the probabilities that an agent gave its moves.

    The sums are by whether it holds the Old Maid, the other seat of the draw, and the size of the
    giver's hand. Those of `raises` are the offers, and then the Old Maid, a plain card and nothing.
    Those of `takes` are the raised cards that it could refuse, those taken, and chance's share.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout, cells = layout, (2, layout.seats, layout.slots + 1)
        self.raises, self.takes = np.zeros((*cells, 4)), np.zeros((*cells, 3))

    def note(self, observations: Array, probs: Array) -> None:
        part = {name: observations[:, where] for name, where in self.layout.parts.items()}
        raises, draws = np.split(probs[:, 1:], [len(self.layout.classes)], axis=1)
        other = (part["giver"] + part["drawer"])[:, 1:].argmax(axis=1) + 1
        fan = (part["hand_sizes"] * part["giver"]).sum(axis=1).astype(np.int64)
        holding = part["old_maid"].any(axis=1).astype(np.int64)
        cells = np.ravel_multi_index((holding, other, fan), self.raises.shape[:-1])

        old_maid, ones = (raises * part["old_maid"]).sum(axis=1), np.ones(len(probs))
        offers = [ones, old_maid, raises.sum(axis=1) - old_maid, probs[:, PASS]]
        _add(self.raises, cells, offers, part["phase"][:, RAISE] == 1)
        could_refuse = (part["phase"][:, DRAW] == 1) & part["raised_slot"].any(axis=1) & (fan > 1)
        answers = [ones, (draws * part["raised_slot"]).sum(axis=1), 1 / np.maximum(fan, 1)]
        _add(self.takes, cells, answers, could_refuse)

    def note_actions(self, observations: Array, actions: Array) -> None:
        """Note these actions as if the agent had given each of them probability 1."""
        self.note(observations, np.eye(self.layout.actions)[actions])


def _add(sums: Array, cells: Array, columns: list[Array], chosen: Array) -> None:
    flat = sums.reshape(-1, len(columns))
    for total, column in zip(flat.T, columns, strict=True):
        total += np.bincount(cells, column * chosen, len(flat))
