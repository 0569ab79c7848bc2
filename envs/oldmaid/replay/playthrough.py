"""One table, played a decision at a time and stopped after each round, so that it can be shown."""

from collections.abc import Callable, Collection, Iterator, Sequence

from oldmaid.agents.seated import Seated
from oldmaid.engine.codes import DRAW, PASS, WAIT
from oldmaid.game import Game
from oldmaid.rendering.scene import Scene, scene_of, seat_labels
from oldmaid.tables.lone import LoneTable
from oldmaid.tables.openings import Opening


class Playthrough:
    def __init__(self, game: Game, names: Sequence[str]) -> None:
        self.game, self.names = game.one_round(), list(names)
        self.table = LoneTable(self.game, [None] * game.seats, remember_all=True)
        self.table.warns = False
        self.moves: list[int] = []
        self.forfeits: list[int] = []
        self.at_random: set[int] = set()  # the indices of moves that a model's answer did not give

    def deal(self, opening: Opening) -> None:
        """Begin a match."""
        self.table.deal(opening)
        self.moves, self.forfeits, self.at_random = [], [], set()

    def deal_next(self, seed: int | None = None) -> None:
        """Begin the match's next round, in which the seats keep all that they have learnt."""
        opening = self.table.batch.next_opening()
        self.table.deal_on(opening if seed is None else opening._replace(seed=seed))
        self.moves, self.forfeits, self.at_random = [], [], set()

    @property
    def actor(self) -> int | None:
        """The seat to raise or draw, or None once the round has ended."""
        record = self.table.record
        return int(record["actor"]) if record["phase"] <= DRAW else None

    @property
    def truncated(self) -> bool:
        return bool(self.table.record["truncated"])

    @property
    def moved_at_random(self) -> bool:
        """Whether the latest move was made for a model whose answer was unreadable."""
        return len(self.moves) - 1 in self.at_random

    def play(
        self, players: Sequence[Seated | None], next_move: Callable[[int], int | None]
    ) -> Iterator[int]:
        """The one loop behind the terminal, replays and the browser. Yields who has just moved.

        `next_move` is given each seat that has no agent, and leaves the round there by returning
        None.
        """
        while (seat := self.actor) is not None:
            agent = players[seat]
            if agent is not None:
                self.move(*self.table.decide(agent))
            elif (action := next_move(seat)) is not None:
                self.move(action)
            else:
                return
            yield seat

    def forfeit(self) -> None:
        self.move(PASS if self.table.record["phase"] == DRAW else self.game.layout.actions - 1)

    def close(self, forfeiting: Collection[int] = ()) -> list[float]:
        """Take the ended round through its waiting steps. Returns each seat's reward."""
        while self.table.record["phase"] == WAIT:
            if self.table.record["actor"] in forfeiting:
                self.forfeit()
            else:
                self.move(PASS)
        return self.table.rewards()

    def legal_actions(self, seat: int) -> list[int]:
        return list(self.table.observe(seat)["action_mask"].nonzero()[0].tolist())

    def scene(self, viewer: int | None) -> Scene:
        return scene_of(self.table, 0, viewer, seat_labels(self.names))

    def move(self, action: int, at_random: bool = False) -> None:
        """Play for the seat to act. An action that is masked out forfeits."""
        if at_random:
            self.at_random.add(len(self.moves))
        seat, waiting, truncated = self.table.batch.turn()[0], self.actor is None, self.truncated
        self.table.play(action)
        if self.table.record["illegal"] >> seat & 1 and not truncated:
            self.forfeits.append(seat)
        elif not waiting:
            self.moves.append(int(action))
