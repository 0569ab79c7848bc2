"""One table, played a decision at a time and stopped after each round, so that it can be shown."""

from collections.abc import Collection, Sequence

import numpy as np

from oldmaid.deals import Opening
from oldmaid.engine.memory import HALF_WEIGHT
from oldmaid.engine.records import DRAW, PASS, WAIT, Array
from oldmaid.game import Game
from oldmaid.scene import Scene, labels, scene_of
from oldmaid.tables import Tables


class Stage:
    def __init__(self, game: Game, names: Sequence[str]) -> None:
        self.game, self.names = game.one_round(), list(names)
        self.tables = Tables(self.game, [None] * game.seats, remember_all=True)
        self.tables.warns = False
        self.moves: list[int] = []
        self.forfeits: list[int] = []

    def deal(self, opening: Opening, tallies: Array | None = None) -> None:
        """Begin a match, or go on with one from the `tallies` of its latest round."""
        self.tables.start_one(opening)
        self.moves, self.forfeits = [], []
        if tallies is not None:
            notes, hits, chances = self.tables.batch.notes[0], tallies[..., 0], tallies[..., 1]
            notes["hits"], notes["chances"] = hits, chances
            notes["tallies"][..., 0::2] = hits / np.maximum(chances, 1)
            notes["tallies"][..., 1::2] = chances / (chances + HALF_WEIGHT)

    def deal_next(self, seed: int | None = None) -> None:
        """Begin the match's next round, in which the seats still know each other's habits."""
        opening = self.tables.next_opening()
        self.deal(opening if seed is None else opening._replace(seed=seed), self.tallies)

    @property
    def tallies(self) -> Array:
        """All that outlasts a round: hits and chances, by observer, watched seat and tally."""
        notes = self.tables.batch.notes[0]
        return np.stack([notes["hits"], notes["chances"]], axis=-1)

    @property
    def actor(self) -> int | None:
        """The seat to raise or draw, or None once the round has ended."""
        table = self.tables.batch.tables[0]
        return int(table["actor"]) if table["phase"] <= DRAW else None

    @property
    def drawn_card(self) -> str:
        return self.game.pack.faces[int(self.tables.batch.tables[0]["drawn_card"])]

    @property
    def truncated(self) -> bool:
        return bool(self.tables.batch.tables[0]["truncated"])

    def play(self, action: int) -> None:
        """Make a move for the seat to act. One that is masked out forfeits."""
        seat = self.tables.standing()[0]
        waiting, truncated = self.actor is None, self.truncated
        self.tables.step_one(action)
        if self.tables.batch.tables[0]["illegal"] >> seat & 1 and not truncated:
            self.forfeits.append(seat)
        elif not waiting:
            self.moves.append(int(action))

    def forfeit(self) -> None:
        self.play(
            PASS if self.tables.batch.tables[0]["phase"] == DRAW else self.game.layout.actions - 1
        )

    def close(self, forfeiting: Collection[int] = ()) -> list[float]:
        """Take the ended round through its waiting steps. Returns each seat's reward."""
        while self.tables.batch.tables[0]["phase"] == WAIT:
            if self.tables.standing()[0] in forfeiting:
                self.forfeit()
            else:
                self.play(PASS)
        reports = [self.tables.report(seat, self.tables.rows) for seat in range(self.game.seats)]
        return [report.rewards.item() for report in reports]

    def scene(self, viewer: int | None) -> Scene:
        return scene_of(self.tables, 0, viewer, labels(self.names))
