"""A batch's arrays, and what can be read from them without a kernel."""

import contextlib
import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from oldmaid.agents.seated import Seated
from oldmaid.agents.seating import Seating
from oldmaid.engine.codes import DRAW, EVENT_BYTES
from oldmaid.engine.machine.simd import LANES
from oldmaid.engine.records import NOTES, RESULT, SEAT, TABLE, Array, BatchData
from oldmaid.engine.seeing import dossiers
from oldmaid.game import Game
from oldmaid.limits import MAX_FACES
from oldmaid.rules.deal_codes import DealCode
from oldmaid.tables.encoding import game_record
from oldmaid.tables.states import AgentStates


class Storage:
    def __init__(self, game: Game, seating: Seating, count: int, keep_results: bool) -> None:
        self.game, self.seating, self.count, self.rows = game, seating, count, np.arange(count)
        self.redealt = False  # since the first table's match began
        self.states = AgentStates(seating, count)
        remembering, pairs = len(seating.remembering), len(seating.keeping_dossiers) * game.seats
        cells = dossiers.ALL_CELLS if seating.extras.dossiers else dossiers.SPAN_CELLS
        classes = math.ceil(len(game.pack.classes) / LANES) * LANES
        self._data = BatchData(
            game_record(game, seating),
            seating.players,
            np.zeros(count, TABLE),
            np.zeros((count, game.seats), SEAT),
            np.zeros((count, remembering, game.seats), NOTES),
            np.zeros((count, remembering, len(game.pack.faces), game.seats), np.float32),
            np.zeros((count, seating.extras.history, EVENT_BYTES), np.uint8),
            np.zeros((count, pairs, 2, cells, dossiers.SUMS), np.float32),
            np.zeros((count, len(seating.tracking), game.seats + 1, classes), np.float32),
            np.zeros((count, game.options.match_rounds * keep_results), RESULT),
        )

    def in_play(self) -> dict[str, Array]:
        """Views of everything that play changes, by the names under which checkpoints keep it."""
        data = self._data
        unnamed = "whereabouts", "events", "dossiers", "counts"
        whole = {name: getattr(data, name) for name in unnamed}
        return (
            whole
            | self.states.in_play()
            | {
                f"{name}.{field}": getattr(data, name)[field]
                for name in ("tables", "seats", "notes")
                for field in getattr(data, name).dtype.names
            }
        )

    def seed(self, rows: Array, seeds: Array) -> None:
        self._data.tables["seed"][rows], self._data.tables["matches"][rows] = seeds, 0

    def state_of(self, agent: Seated, rows: Array) -> Array:
        """A copy of the agent's state, for the seat to act at each of these tables."""
        return self.states.get(agent, rows, self.note_asked(rows))

    def note_asked(self, rows: Array) -> Array:
        """The seats to act. Where this is a match's first question to one, its state is void."""
        asked, seats = self._data.tables["asked"], self._data.tables["actor"][rows].astype(np.int64)
        new = asked[rows] >> seats & 1 == 0
        asked[rows] |= (1 << seats).astype(asked.dtype)
        self.states.forget(rows[new], seats[new])
        return seats

    @property
    def tables(self) -> Array:
        """The TABLE records, to be read."""
        return _read_only(self._data.tables)

    @property
    def seats(self) -> Array:
        """The SEAT records, to be read."""
        return _read_only(self._data.seats)

    @property
    def results(self) -> Array:
        return self._data.results

    def hands(self, row: int) -> list[tuple[int, ...]]:
        """Each seat's cards, in pack order."""
        seats = self._data.seats[row]
        return list(map(_cards, seats["hand"].tolist(), seats["twice"].tolist()))

    def players(self, row: int) -> list[Seated | None]:
        """Who sits in each seat for this table's current match. None is the caller."""
        return [self.seating.candidates[player] for player in self._data.seats[row]["player"]]

    def seats_of(self, number: int) -> Array:
        """Whether this one of the seating's agents sits there, by table and seat."""
        return np.asarray(self._data.players["moved_by"][self._data.seats["player"]] == number)

    def hand_over(self, number: int, reserve: int) -> None:
        """Wherever the one agent sits, the other plays out the match, from the same state."""
        sitting, agents = self.seats_of(number), self.seating.agents
        self._data.seats["player"][sitting] = np.argmax(self._data.players["moved_by"] == reserve)
        if agents[number].has_state:
            self.states.hand_over(agents[number], agents[reserve], sitting)

    def deal_code(self, row: int) -> DealCode | None:
        """This table's deal code, or None for chosen hands and re-dealt rounds."""
        table, game = self._data.tables[row], self.game
        code = DealCode(game.letter, game.seats, int(table["first"]), int(table["deal_seed"]))
        return None if table["chosen_hands"] else code

    def move_raised_card(self, slot: int) -> None:
        """Let the caller, and not chance, say which slot is raised at every table."""
        self._data.tables["raised_slot"] = slot

    @contextlib.contextmanager
    def supposing_draws(self, rows: Array) -> Iterator[None]:
        """Meanwhile the drawers at these tables can be questioned, before their givers choose."""
        tables = self._data.tables
        before = {name: tables[name].copy() for name in ("phase", "actor", "raised_slot")}
        tables["phase"][rows], tables["actor"][rows] = DRAW, tables["drawer"][rows]
        yield
        for name, values in before.items():
            tables[name] = values


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


@lru_cache(maxsize=4096)
def _cards(hand: int, twice: int) -> tuple[int, ...]:
    return tuple(card for card in range(MAX_FACES) for word in (hand, twice) if word >> card & 1)
