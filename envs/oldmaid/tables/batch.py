"""A batch's arrays, and the only calls of the engine's kernels. It trusts what it is given."""

import copy
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from oldmaid.agents.habit import Habit, as_player
from oldmaid.agents.protocol import Agent
from oldmaid.agents.seating import Seating
from oldmaid.engine import kernels, redeal, simple
from oldmaid.engine.memory import HALF_WEIGHT
from oldmaid.engine.records import NOTES, PLAYER, RESULT, SEAT, TABLE, Array, BatchData
from oldmaid.engine.simd import SLACK
from oldmaid.game import Game
from oldmaid.layout import Layout
from oldmaid.limits import MAX_FACES
from oldmaid.rules.deal_codes import DealCode
from oldmaid.tables.encoding import game_record
from oldmaid.tables.openings import NO_HANDS, Opening
from oldmaid.tables.outputs import Observation, Outcome, blank_observations


class RoundsEnded(NamedTuple):
    """The tables at which a round has ended, and what it paid."""

    rows: Array
    rewards: Array  # by table and seat
    ends: Array  # by table: whether a round finished, the match is over, and it was truncated
    rounds: int
    lasts: int  # of seat 0


class Batch:
    def __init__(self, game: Game, seating: Seating, count: int, keep_results: bool) -> None:
        self.game, self.seating, self.count, self.rows = game, seating, count, np.arange(count)
        self.redealt = False  # since the first table's match began
        remembering = len(seating.remembering)
        self._data = BatchData(
            game_record(game, seating),
            seating.players,
            np.zeros(count, TABLE),
            np.zeros((count, game.seats), SEAT),
            np.zeros((count, remembering, game.seats), NOTES),
            np.zeros((count, remembering, len(game.pack.faces), game.seats), np.float32),
            np.zeros((count, game.options.match_rounds * keep_results), RESULT),
        )
        self._arrays = tuple(self._data)

    def clone(self) -> Self:
        """A copy that shares what play never changes: the game and the players."""
        twin, (games, players, *in_play) = copy.copy(self), self._data
        twin._data = BatchData(games, players, *map(_copied, in_play))
        twin._arrays = tuple(twin._data)
        return twin

    def in_play(self) -> dict[str, Array]:
        """Views of everything that play changes, by the names under which checkpoints keep it."""
        data = self._data
        return {"whereabouts": data.whereabouts} | {
            f"{name}.{field}": getattr(data, name)[field]
            for name in ("tables", "seats", "notes")
            for field in getattr(data, name).dtype.names
        }

    def seed(self, seeds: Array) -> None:
        self._data.tables["seed"], self._data.tables["matches"] = seeds, 0

    def draw_deals(self) -> tuple[Array, Array]:
        """The seed and first seat of each table's next match."""
        deal_seeds, firsts = np.empty((2, self.count), np.int64)
        kernels.draw_deals(self._arrays, deal_seeds, firsts)
        return deal_seeds, firsts

    def start(self, deal_seeds: Array, firsts: Array, hands: Array = NO_HANDS) -> None:
        kernels.start(self._arrays, deal_seeds, firsts, hands)
        self.redealt = False

    def advance(self, rows: Array, actions: Array, movers: Array) -> tuple[int, bool]:
        """Play these actions and the habits' turns. `movers` gets the agent that each row waits
        for, or CALLER. Returns how many wait for an agent, and whether anyone forfeited."""
        return kernels.advance(self._arrays, rows, actions, movers)

    def step_among_habits(self, actions: Array) -> tuple[Observation, Outcome, bool]:
        """`advance`, then seat 0's `observe` and `collect`, in one pass over the tables."""
        seen, outcome = blank_observations(self.game.layout, self.count), Outcome.blank(self.count)
        arguments = self._arrays, self.rows, actions, tuple(outcome)
        return seen, outcome, kernels.step_among_habits(*arguments, *seen.values())

    def first_refused(self, actions: Array, space: int, strict: bool) -> int:
        return kernels.first_refused(self._arrays, actions, space, strict)

    def from_simple(self, choices: Array) -> Array:
        """Replaces each table's simple choice with the legal action that it comes to."""
        simple.as_actions(self._arrays, choices)
        return choices

    def sample(self, rows: Array, probs: Array) -> tuple[Array, int, int]:
        """Each row's action; and the index of the first faulty row and its fault, or NONE."""
        actions = np.empty(len(rows), np.int64)
        return actions, *kernels.sample(self._arrays, rows, probs, actions)

    def observe(self, seat: int, rows: Array, layout: Layout) -> Observation:
        """New arrays, with a row for each table. NONE stands for the seat to act."""
        seen = blank_observations(layout, len(rows))
        kernels.observations(self._arrays, rows, seat, layout.memory, *seen.values())
        return seen

    def collect(self, seat: int, rows: Array) -> Outcome:
        """Collect the rewards of a seat at each of these tables."""
        outcome = Outcome.blank(len(rows))
        kernels.collect(self._arrays, rows, seat, tuple(outcome))
        return outcome

    def collect_rounds(self) -> RoundsEnded:
        """`collect` for a caller that plays several seats. It restarts the counts in `info`."""
        rows, rewards = np.empty_like(self.rows), np.empty((self.count, self.game.seats))
        ends = np.empty((self.count, 3), np.bool_)
        found, rounds, lasts = kernels.collect_rounds(self._arrays, rows, rewards, ends)
        return RoundsEnded(rows[:found], rewards[:found], ends[:found], rounds, lasts)

    def unraised_fans(self) -> Array:
        sizes = np.empty_like(self.rows)
        kernels.unraised_fans(self._arrays, sizes)
        return sizes

    @property
    def tables(self) -> Array:
        """The TABLE records, to be read."""
        return _read_only(self._data.tables)

    @property
    def results(self) -> Array:
        return self._data.results

    def hands(self, row: int) -> list[tuple[int, ...]]:
        """Each seat's cards, in pack order."""
        seats = self._data.seats[row]
        return list(map(_cards, seats["hand"].tolist(), seats["twice"].tolist()))

    def players(self, row: int) -> list[Agent | None]:
        """Who sits in each seat for this table's current match. None is the caller."""
        return [self.seating.candidates[player] for player in self._data.seats[row]["player"]]

    def deal_code(self, row: int) -> DealCode | None:
        """None for chosen hands and re-dealt rounds."""
        table, game = self._data.tables[row], self.game
        code = DealCode(game.letter, game.seats, int(table["first"]), int(table["deal_seed"]))
        return None if table["chosen_hands"] else code

    def move_raised_card(self, slot: int) -> None:
        """At every table, the caller and not chance says which slot is raised."""
        self._data.tables["raised_slot"] = slot

    # The rest are for the first table.

    def turn(self) -> tuple[int, int, int, bool]:
        """The seat to act or NONE, then values that change when the seats' outcomes do."""
        return kernels.turn(self._arrays)

    def observe_one(self, seat: int, layout: Layout) -> Observation:
        seen = np.empty((1, layout.size + SLACK), np.float32)
        mask = np.empty((1, layout.actions + SLACK), np.int8)
        kernels.observations(self._arrays, self.rows, seat, layout.memory, seen, mask)
        return {"observation": seen[0, :-SLACK], "action_mask": mask[0, :-SLACK]}

    def habit_action(self, habit: Habit) -> int:
        return kernels.habit_action(self._arrays, np.array([as_player(habit)], PLAYER))

    def force_draw(self, slot: int, card: int) -> None:
        kernels.force_draw(self._arrays, slot, card)

    def redeal(self, seat: int, seed: int) -> None:
        redeal.redeal(self._arrays, seat, np.uint64(seed), np.empty(redeal.SCRATCH, np.int64))
        self.redealt = True

    def next_opening(self) -> Opening:
        """What follows this round in a match."""
        return Opening(*kernels.next_round(self._arrays))

    @property
    def tallies(self) -> Array:
        """All that outlasts a round: hits and chances, by observer, watched seat and tally."""
        notes = self._data.notes[0]
        return np.stack([notes["hits"], notes["chances"]], axis=-1)

    @tallies.setter
    def tallies(self, counts: Array) -> None:
        notes, hits, chances = self._data.notes[0], counts[..., 0], counts[..., 1]
        notes["hits"], notes["chances"] = hits, chances
        notes["tallies"][..., 0::2] = hits / np.maximum(chances, 1)
        notes["tallies"][..., 1::2] = chances / (chances + HALF_WEIGHT)


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


@lru_cache(maxsize=4096)
def _cards(hand: int, twice: int) -> tuple[int, ...]:
    return tuple(card for card in range(MAX_FACES) for word in (hand, twice) if word >> card & 1)


def _copied(records: Array) -> Array:
    """NumPy's own copy goes field by field, which takes several times as long."""
    return np.ndarray(records.shape, records.dtype, bytearray(records.tobytes()))
