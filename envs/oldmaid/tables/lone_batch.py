"""A batch of one table: its quick calls, its copies, and putting it in a position."""

import copy
from collections.abc import Sequence
from typing import Self

import numpy as np

from oldmaid.agents.habit import Habit
from oldmaid.agents.style import Style, as_player
from oldmaid.engine import kernels
from oldmaid.engine.codes import NONE
from oldmaid.engine.machine.compiler import Shortcuts
from oldmaid.engine.machine.simd import SLACK
from oldmaid.engine.playing import redeal
from oldmaid.engine.records import PLAYER, Array, BatchData
from oldmaid.engine.seeing.memory import HALF_WEIGHT
from oldmaid.layout import Layout
from oldmaid.tables.batch import Batch
from oldmaid.tables.openings import Opening
from oldmaid.tables.outputs import Observation, Outcome
from oldmaid.tables.positions import Position

_FLOAT, _FLAG = np.dtype(np.float32), np.dtype(np.int8)
_OBSERVE, _PLAY = Shortcuts(), Shortcuts()


class LoneBatch(Batch):
    def clone(self) -> Self:
        """A copy that shares what play never changes: the game and the players."""
        twin, (games, players, *in_play) = copy.copy(self), self._data
        twin._data = BatchData(games, players, *map(_copied, in_play))
        twin.states = self.states.clone()
        twin._set_arrays()
        return twin

    def turn(self) -> kernels.Turn:
        """The seat to act or NONE, then values that change when the seats' outcomes do."""
        return kernels.turn(self._lean)

    def play_alone(self, action: int) -> tuple[bool, kernels.Turn]:
        """`advance` and `turn` where the caller has every seat. Says first if it forfeited."""
        lean, given = self._arrays is self._lean, (self._arrays, action)
        play = _PLAY.get(lean) or _PLAY.add(lean, kernels.play_alone, *given)
        return play(*given)  # type: ignore[no-any-return]

    def collect_seats(self) -> Outcome:
        """Collect the outcome, with a row for each seat."""
        return self.collect(NONE, np.zeros(self.game.seats, np.int64))

    def observe_one(self, seat: int, layout: Layout) -> Observation:
        size, actions, extras = layout.size, layout.actions, layout.for_engine
        seen, mask = np.empty(size + SLACK, _FLOAT), np.empty(actions + SLACK, _FLAG)
        given = self._arrays if extras else self._lean, int(seat), extras, seen, mask
        plain = extras is None
        (_OBSERVE.get(plain) or _OBSERVE.add(plain, kernels.observe_alone, *given))(*given)
        return {"observation": seen[:size], "action_mask": mask[:actions]}

    def scripted_action(self, agent: Habit | Style) -> int:
        return kernels.scripted_action(tuple(self._data), np.array([as_player(agent)], PLAYER))

    def force_draw(self, slot: int, card: int) -> None:
        kernels.force_draw(self._arrays, slot, card)

    def suppose(self, position: Position) -> None:
        """Put the table in this position, which need not be lawful until it is re-dealt."""
        data = self._data
        self.place_cards(position)
        data.whereabouts[0, 0] = position.whereabouts
        data.notes["latest_offer"][0] = position.offers
        self.tallies = position.tallies
        data.events[0, : len(position.events), : position.events.shape[1]] = position.events
        data.dossiers[0, : self.game.seats] = position.dossiers
        data.counts[0, 0, :, : position.tracking.shape[1]] = position.tracking

    def place_cards(self, position: Position) -> None:
        """Lay the table out as in this position, and leave what its seats remember."""
        for name, value in position.table.items():
            self._data.tables[name][0] = value
        for name, values in position.seats.items():
            self._data.seats[name][0] = values

    def recount_others(self) -> None:
        """Begin the counts of seats 1 onward again, once their hands have been replaced."""
        redeal.recount(tuple(self._data), 0)

    def redeal(self, seat: int, seed: int) -> None:
        tracked, scratch = self.game.layout.tracking, np.zeros(redeal.SCRATCH, np.int64)
        redeal.redeal(tuple(self._data), seat, np.uint64(seed), tracked, scratch)
        self.redealt = True

    def next_opening(self) -> Opening:
        """What follows this round in a match."""
        return Opening(*kernels.next_round(self._lean))

    def match_so_far(self, seats: Sequence[int], events: bool) -> list[Array]:
        """Views of the rest that outlasts a round, with these seats' dossiers."""
        data, count = self._data, self.game.seats
        kept = [data.dossiers[0, seat * count : (seat + 1) * count] for seat in seats]
        counts = [data.tables[name] for name in ("round", "asked", "latest_event")]
        return [*counts, data.seats["lasts"], *kept, *([data.events] if events else [])]

    @property
    def tallies(self) -> Array:
        """The memory's hits and chances, by observer, watched seat and tally."""
        notes = self._data.notes[0]
        return np.stack([notes["hits"], notes["chances"]], axis=-1)

    @tallies.setter
    def tallies(self, counts: Array) -> None:
        notes, hits, chances = self._data.notes[0], counts[..., 0], counts[..., 1]
        notes["hits"], notes["chances"] = hits, chances
        notes["tallies"][..., 0::2] = hits / np.maximum(chances, 1)
        notes["tallies"][..., 1::2] = chances / (chances + HALF_WEIGHT)


def _copied(records: Array) -> Array:
    """NumPy's own copy goes field by field, which takes several times as long."""
    return np.ndarray(records.shape, records.dtype, bytearray(records.tobytes()))
