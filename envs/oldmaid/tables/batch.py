"""A batch's arrays, and every call of a kernel on them. It trusts what it is given."""

import copy
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, Self

import numpy as np

from oldmaid.agents.habit import Habit
from oldmaid.agents.network import CompiledNetwork
from oldmaid.agents.protocol import Agent
from oldmaid.agents.seating import Seating
from oldmaid.agents.style import Style, as_player
from oldmaid.engine import kernels
from oldmaid.engine.codes import DRAW, EVENT_BYTES, NONE, PAUSED, RAISE
from oldmaid.engine.machine.compiler import Shortcuts
from oldmaid.engine.machine.simd import SLACK
from oldmaid.engine.playing import redeal, simple
from oldmaid.engine.records import NOTES, PLAYER, RESULT, SEAT, TABLE, Array, BatchData
from oldmaid.engine.seeing import dossiers
from oldmaid.engine.seeing.memory import HALF_WEIGHT
from oldmaid.game import Game
from oldmaid.layout import Layout
from oldmaid.limits import MAX_FACES
from oldmaid.rules.deal_codes import DealCode
from oldmaid.tables.encoding import game_record
from oldmaid.tables.openings import NO_HANDS, Opening
from oldmaid.tables.outputs import Observation, Outcome, write_observations
from oldmaid.tables.states import AgentStates
from oldmaid.threads import share_out, slices

# Habits that stall would hold a kernel, and with it Ctrl-C, for as long as `max_draws` allows.
_TURNS_AT_A_STRETCH = 2048
_QUICK_ROWS, _SLOW_ROWS = 1024, 32  # for each thread, at least
_FLOAT, _FLAG = np.dtype(np.float32), np.dtype(np.int8)
_OBSERVE, _PLAY, _STEP, _CHECK = (Shortcuts() for _ in range(4))


class RoundsEnded(NamedTuple):
    """The tables at which a round has ended or a stake was won, and what was paid."""

    rows: Array
    rewards: Array  # by table and seat
    ends: Array  # by table: whether a round finished, the match is over, and it was truncated
    rounds: int
    lasts: int  # of seat 0


class Position(NamedTuple):
    """A lone table's fields, and what its seat 0 remembers."""

    table: dict[str, Any]
    seats: dict[str, Any]
    whereabouts: Array
    offers: Array
    tallies: Array
    events: Array
    dossiers: Array


class Batch:
    def __init__(
        self, game: Game, seating: Seating, count: int, keep_results: bool, threads: int = 1
    ) -> None:
        self.game, self.seating, self.count, self.rows = game, seating, count, np.arange(count)
        self.redealt = False  # since the first table's match began
        self.states = AgentStates(seating, count)
        self.threads, self._networks = threads, CompiledNetwork.of_agents(seating.agents)
        # A table takes far longer where networks play, or where no caller stops the match.
        quick = self._networks is None and None in seating.seats
        self._least_rows = _QUICK_ROWS if quick else _SLOW_ROWS
        remembering, pairs = len(seating.remembering), len(seating.keeping_dossiers) * game.seats
        cells = dossiers.ALL_CELLS if seating.observes_dossiers else dossiers.SPAN_CELLS
        self._data = BatchData(
            game_record(game, seating),
            seating.players,
            np.zeros(count, TABLE),
            np.zeros((count, game.seats), SEAT),
            np.zeros((count, remembering, game.seats), NOTES),
            np.zeros((count, remembering, len(game.pack.faces), game.seats), np.float32),
            np.zeros((count, seating.history, EVENT_BYTES), np.uint8),
            np.zeros((count, pairs, 2, cells, dossiers.SUMS), np.float32),
            np.zeros((count, game.options.match_rounds * keep_results), RESULT),
        )
        self._set_arrays()

    def _set_arrays(self) -> None:
        """Kernels that need no more take the lean arrays, which saves compiling them twice."""
        data = self._data
        self._lean = (*data[:4], None, None, None, None, data.results)
        notes = data.notes.size or data.games["keeps_records"][0] or data.players["trigger"].any()
        self._arrays = tuple(data) if notes or self._networks else self._lean

    def reload_networks(self) -> None:
        """The engine plays networks with the weights that they had at this call."""
        self._networks = CompiledNetwork.of_agents(self.seating.agents)

    def _shares(self, count: int, least: int | None = None) -> list[slice]:
        return slices(count, self.threads, least or _QUICK_ROWS)

    def clone(self) -> Self:
        """A copy that shares what play never changes: the game and the players."""
        twin, (games, players, *in_play) = copy.copy(self), self._data
        twin._data = BatchData(games, players, *map(_copied, in_play))
        twin.states = self.states.clone()
        twin._set_arrays()
        return twin

    def in_play(self) -> dict[str, Array]:
        """Views of everything that play changes, by the names under which checkpoints keep it."""
        data = self._data
        whole = {name: getattr(data, name) for name in ("whereabouts", "events", "dossiers")}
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

    def draw_deals(self, rows: Array) -> tuple[Array, Array]:
        """The seed and first seat of each table's next match."""
        deal_seeds, firsts = np.empty((2, len(rows)), np.int64)
        kernels.draw_deals(self._lean, rows, deal_seeds, firsts)
        return deal_seeds, firsts

    def start(
        self,
        rows: Array,
        deal_seeds: Array,
        firsts: Array,
        hands: Array = NO_HANDS,
        new_match: bool = True,
    ) -> None:

        def deal(some: slice) -> None:
            chosen = hands[some] if len(hands) else hands
            kernels.start(
                self._arrays, rows[some], deal_seeds[some], firsts[some], chosen, new_match
            )

        share_out(deal, self._shares(len(rows)), self.threads)
        self.redealt = False

    def advance(self, rows: Array, actions: Array, movers: Array) -> tuple[int, bool]:
        """Play these actions, and the turns of habits and networks. `movers` gets the agent that
        each row waits for, or CALLER. Returns how many wait for one, and if anyone forfeited."""
        waiting, forfeited, paused = self._stretch(rows, actions, movers)
        while paused:
            theirs = np.empty_like(going := np.flatnonzero(movers == PAUSED))
            more, _, paused = self._stretch(rows[going], np.full(len(going), NONE), theirs)
            movers[going], waiting = theirs, waiting + more
        return waiting, forfeited

    def _stretch(self, rows: Array, actions: Array, movers: Array) -> tuple[int, bool, bool]:
        if self.threads == 1:
            return self._play(rows, actions, movers)
        shares = self._shares(len(rows), self._least_rows)
        parts = share_out(
            lambda s: self._play(rows[s], actions[s], movers[s]), shares, self.threads
        )
        waiting, forfeited, paused = zip(*parts, strict=True)
        return sum(waiting), any(forfeited), any(paused)

    def _play(self, rows: Array, actions: Array, movers: Array) -> tuple[int, bool, bool]:
        given = self._arrays, rows, actions, movers, _TURNS_AT_A_STRETCH
        if (seated := self._networks) is None:
            return kernels.advance(*given)
        return kernels.advance_among_networks(
            *given, seated.records, seated.weights, seated.scratch()
        )

    def step_among_habits(self, actions: Array) -> tuple[Observation, Outcome, bool]:
        """`advance`, then seat 0's `observe` and `collect`, in one pass over the tables."""
        layout = self.game.layout
        if self.game.options.max_draws > 4 * _TURNS_AT_A_STRETCH:  # one pass cannot pause
            forfeited = self.advance(self.rows, actions, np.empty_like(self.rows))[1]
            return self.observe(0, self.rows, layout), self.collect(0, self.rows), forfeited
        outcome, extras = Outcome.blank(self.count), layout.for_engine
        given = self._arrays, actions, tuple(outcome), extras
        kind = self._arrays is self._lean, extras is None

        def step(*rest: Any) -> bool:
            kernel = _STEP.get(kind) or _STEP.add(kind, kernels.step_among_habits, *given, *rest)
            return bool(kernel(*given, *rest))

        seen, forfeits = write_observations(step, layout, self.count, self.threads, _QUICK_ROWS)
        return seen, outcome, any(forfeits)

    def first_refused(self, actions: Array, space: int, strict: bool) -> int:
        given = self._lean, actions, space, strict
        return int((_CHECK.get(None) or _CHECK.add(None, kernels.first_refused, *given))(*given))

    def from_simple(self, choices: Array) -> Array:
        """Replaces each table's simple choice with the legal action that it comes to."""
        simple.as_actions(self._lean, choices)
        return choices

    def sample(self, rows: Array, probs: Array) -> tuple[Array, int, int]:
        """Each row's action; and the index of the first faulty row and its fault, or NONE."""
        actions = np.empty(len(rows), np.int64)
        return actions, *kernels.sample(self._lean, rows, probs, actions)

    def observe(self, seat: int, rows: Array, layout: Layout) -> Observation:
        """New arrays, with a row for each table. NONE stands for the seat to act."""
        extras = layout.for_engine
        arrays = self._arrays if extras else self._lean
        write = partial(kernels.observations, arrays, rows, seat, extras)
        return write_observations(write, layout, len(rows), self.threads, 4 * _QUICK_ROWS)[0]

    def observe_draws(self, rows: Array, layout: Layout) -> Observation:
        """What each drawer will see once the giver has chosen: a row for each table if nothing is
        raised, and then one for each if a card is. The fans must be shuffled."""
        tables, slots = self._data.tables, np.empty_like(rows)
        kernels.slots_if_raised(self._lean, rows, slots)
        tables["phase"][rows], tables["actor"][rows] = DRAW, tables["drawer"][rows]
        seen = self.observe(NONE, np.concatenate([rows, rows]), layout)
        tables["phase"][rows], tables["actor"][rows] = RAISE, tables["giver"][rows]
        raised = layout.parts["raised_slot"].start + slots
        seen["observation"][np.arange(len(rows), 2 * len(rows)), raised] = 1
        return seen

    def draws_next(self, agent: int, rows: Array) -> Array:
        """Whether a giver is choosing at each of these tables, for this agent to draw."""
        tables = self._data.tables
        drawers = self._data.seats["player"][rows, tables["drawer"][rows]]
        return np.asarray(
            (tables["phase"][rows] == RAISE) & (self._data.players["moved_by"][drawers] == agent)
        )

    def collect(self, seat: int, rows: Array) -> Outcome:
        """Collect the rewards of a seat at each of these tables."""
        outcome = Outcome.blank(len(rows))
        kernels.collect(self._lean, rows, seat, tuple(outcome))
        return outcome

    def collect_rounds(self) -> RoundsEnded:
        """`collect` for a caller that plays several seats. It restarts the counts in `info`."""
        rows, rewards = np.empty_like(self.rows), np.empty((self.count, self.game.seats))
        ends = np.empty((self.count, 3), np.bool_)
        found, rounds, lasts = kernels.collect_rounds(self._lean, rows, rewards, ends)
        return RoundsEnded(rows[:found], rewards[:found], ends[:found], rounds, lasts)

    def winnings(self, rows: Array) -> Array:
        """By table and seat: the rewards that have not been collected, which this leaves."""
        seats, game = self._data.seats, self.game
        owed, stakes = seats["owed"][rows], seats["stakes"][rows]
        return np.asarray(owed / (game.seats - 1) + game.options.stake * stakes)

    def triggered(self, style: Style, rows: Array) -> Array:
        """Whether the style would follow its second habit, for the seat to act."""
        out = np.empty(len(rows), np.bool_)
        kernels.triggered(tuple(self._data), rows, np.array([as_player(style)], PLAYER), out)
        return out

    def state_of(self, agent: Agent, rows: Array) -> Array:
        """A copy of the agent's state, for the seat to act at each of these tables."""
        return self.states.get(agent, rows, self.note_asked(rows))

    def note_asked(self, rows: Array) -> Array:
        """The seats to act. Where this is a match's first question to one, its state is void."""
        asked, seats = self._data.tables["asked"], self._data.tables["actor"][rows].astype(np.int64)
        new = asked[rows] >> seats & 1 == 0
        asked[rows] |= (1 << seats).astype(asked.dtype)
        self.states.forget(rows[new], seats[new])
        return seats

    def unraised_fans(self) -> Array:
        sizes = np.empty_like(self.rows)
        kernels.unraised_fans(self._lean, sizes)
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

    def turn(self) -> kernels.Turn:
        """The seat to act or NONE, then values that change when the seats' outcomes do."""
        return kernels.turn(self._lean)

    def play_alone(self, action: int) -> tuple[bool, kernels.Turn]:
        """`advance` and `turn` where the caller has every seat. Says first if it forfeited."""
        lean, given = self._arrays is self._lean, (self._arrays, action)
        play = _PLAY.get(lean) or _PLAY.add(lean, kernels.play_alone, *given)
        return play(*given)  # type: ignore[no-any-return]

    def collect_seats(self) -> Outcome:
        """With a row for each seat."""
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
        for name, value in position.table.items():
            data.tables[name][0] = value
        for name, values in position.seats.items():
            data.seats[name][0] = values
        data.whereabouts[0, 0], data.notes["latest_offer"][0] = (
            position.whereabouts,
            position.offers,
        )
        self.tallies = position.tallies
        data.events[0, : len(position.events), : position.events.shape[1]] = position.events
        data.dossiers[0, : self.game.seats] = position.dossiers

    def redeal(self, seat: int, seed: int) -> None:
        redeal.redeal(tuple(self._data), seat, np.uint64(seed), np.empty(redeal.SCRATCH, np.int64))
        self.redealt = True

    def next_opening(self) -> Opening:
        """What follows this round in a match."""
        return Opening(*kernels.next_round(self._lean))

    def match_so_far(self, seats: Sequence[int], events: bool) -> list[Array]:
        """Views of the rest that outlasts a round, with these seats' dossiers."""
        data, count = self._data, self.game.seats
        kept = [data.dossiers[0, seat * count : (seat + 1) * count] for seat in seats]
        counts = [data.tables[name] for name in ("round", "asked", "latest_event")]
        return [*counts, data.seats["lasts"], *kept, *[data.events] * events]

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
