"""What a seat sees and what it recalls, as OpenSpiel's strings and tensors."""

import math
from typing import Any

import numpy as np

from oldmaid.game import Game
from oldmaid.openspiel.tree import Turn


class Observer:
    """The environments' observation."""

    def __init__(self, game: Game) -> None:
        self._parts = game.layout.parts
        self.tensor = np.zeros(game.layout.size, np.float32)
        self.dict = {name: self.tensor[where] for name, where in self._parts.items()}

    def set_from(self, state: Any, player: int) -> None:
        self.tensor[:] = state.node.observation(player)

    def string_from(self, state: Any, player: int) -> str:
        seen = state.node.observation(player)
        return " ".join(
            f"{name}={','.join(f'{value:g}' for value in seen[where].tolist())}"
            for name, where in self._parts.items()
        )


class RecallingObserver:
    """The information state. The tensor holds the observation, the deal and the latest turns."""

    def __init__(self, game: Game, turns: int) -> None:
        layout, faces, self._turns = game.layout, len(game.pack.faces), turns
        shapes = {
            "observation": (layout.size,),
            "seat": (game.seats,),
            "first": (game.seats,),
            "dealt_hand": (faces,),
            "dealt_sizes": (game.seats,),
            "dealt_out": (faces,),
            "raised": (turns, 1 + len(layout.classes)),
            "raised_slot": (turns, layout.slots + 1),  # the last is for none
            "slot": (turns, layout.slots),
            "card": (turns, faces),
            "sizes": (turns, game.seats),
            "out": (turns, faces),
        }
        if game.options.stake:
            shapes["passed_over"] = turns, 2  # plain, or the Old Maid
        ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        parts = zip(shapes, np.split(self.tensor, ends[:-1]), strict=True)
        self.dict = {name: part.reshape(shapes[name]) for name, part in parts}

    def set_from(self, state: Any, player: int) -> None:
        node, parts = state.node, self.dict
        self.tensor.fill(0)
        parts["seat"][player] = 1
        if (deal := node.deal) is None:
            return
        parts["observation"][:] = node.observation(player)
        parts["first"][deal.first] = 1
        parts["dealt_sizes"][:] = list(map(len, deal.hands))
        np.add.at(parts["dealt_hand"], list(deal.hands[player]), 1)
        np.add.at(parts["dealt_out"], list(deal.out), 1)
        for row, turn in enumerate(node.turns[-self._turns :]):
            self._set_turn(row, turn, player)

    def string_from(self, state: Any, player: int) -> str:
        return str(state.node.recalled[player])

    def _set_turn(self, row: int, turn: Turn, player: int) -> None:
        saw_card = turn.shown or player in (turn.giver, turn.drawer)
        marks = {
            "raised": turn.raised if player == turn.giver else None,
            "raised_slot": turn.raised_slot,
            "slot": turn.slot,
            "card": turn.card if saw_card else None,
            "passed_over": turn.passed_over - 1 if turn.passed_over else None,
        }
        for name, column in marks.items():
            if column is not None:
                self.dict[name][row, column] = 1
        if turn.hands:
            self.dict["sizes"][row] = list(map(len, turn.hands))
            np.add.at(self.dict["out"][row], list(turn.out), 1)
