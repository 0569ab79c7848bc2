"""A batch of tables: the one caller of the engine, on which every environment is built."""

import copy
import secrets
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from oldmaid.agents import Agent, has_memory, name_of
from oldmaid.deals import DealCode, Opening, cards_held
from oldmaid.engine import kernels, redeal, simple
from oldmaid.engine.lanes import SLACK
from oldmaid.engine.records import CALLER, NONE, NOTES, RESULT, SEAT, TABLE, Array, Batch
from oldmaid.errors import AgentError, InputError, brief, whole_number
from oldmaid.game import Game
from oldmaid.limits import MAX_TABLES
from oldmaid.outputs import Observation, Report, blank_observations
from oldmaid.seating import Seat, Seating, seated
from oldmaid.view import View, decode

_FAULTS = {
    kernels.NOT_A_NUMBER: "returned NaN",
    kernels.NEGATIVE: "returned a negative probability",
    kernels.ILLEGAL_MOVE: "gave probability to an illegal move",
    kernels.BAD_TOTAL: "returned probabilities that do not sum to 1",
}
_NO_HANDS = np.empty((0, 0, 0), np.int8)
# PettingZoo's api_test sends the key "options".
_RESET_KEYS = {"deal", "hands", "options"}


class Tables:
    """Plays every seat but the caller's. A finished table starts a new match on its next step."""

    def __init__(
        self,
        game: Game,
        seats: Sequence[Seat],
        count: int = 1,
        *,
        remember_all: bool = False,
        keep_results: bool = False,
    ) -> None:
        self.game = game
        self.count = count = whole_number("the number of tables", count, 1, MAX_TABLES)
        self.seating = Seating(game, seats, remember_all)
        games, remembering = game.record(), len(self.seating.remembering)
        self.seating.write(games)
        self.batch = Batch(
            games,
            self.seating.players,
            np.zeros(count, TABLE),
            np.zeros((count, game.seats), SEAT),
            np.zeros((count, remembering, game.seats), NOTES),
            np.zeros((count, remembering, len(game.pack.faces), game.seats), np.float32),
            np.zeros((count, game.options.match_rounds * keep_results), RESULT),
        )
        self.rows = np.arange(count)
        self._arrays = tuple(self.batch)
        self._seeded = self._dealt = False
        self.warns = True  # of the next forfeit
        self.redealt = False  # since the first table's match began

    def seed(self, seed: int | Sequence[int] | None) -> None:
        """One seed for each table, or one for the first, which the others count on from."""
        if seed is None and self._seeded:
            return
        if isinstance(seed, list | tuple):
            seeds = np.array([_checked_seed(one) for one in self._each(seed, "seeds")], np.uint64)
        else:
            seeds = self.rows.astype(np.uint64) + np.uint64(_checked_seed(seed))
        self.batch.tables["seed"], self.batch.tables["matches"] = seeds, 0
        self._seeded = True

    def reset(self, seed: int | Sequence[int] | None = None, options: object = None) -> None:
        """Start a match at every table. `options` may hold `deal` or `hands`."""
        codes, hands = self._read_reset_options(options)
        self.seed(seed)
        deal_seeds, firsts = np.empty((2, self.count), np.int64)
        kernels.draw_deals(self._arrays, deal_seeds, firsts)
        if len(hands) and self.game.options.first is None:
            firsts[:] = 0
        for row, code in codes.items():
            deal_seeds[row], firsts[row] = code.seed, code.first
        self.start(deal_seeds, firsts, hands)

    def start(self, deal_seeds: Array, firsts: Array, hands: Array = _NO_HANDS) -> None:
        kernels.start(self._arrays, deal_seeds, firsts, hands)
        # With the caller's moves, this is enough to play the first table's match again.
        self.opening = Opening(int(deal_seeds[0]), int(firsts[0]), hands[0] if len(hands) else None)
        self.moves: list[int] = []
        self.redealt = False
        self.advance(self.rows, np.full(self.count, NONE))

    def start_one(self, opening: Opening) -> None:
        hands = _NO_HANDS if opening.hands is None else opening.hands[None]
        self.start(np.array([opening.seed]), np.array([opening.first]), hands)

    def step(self, actions: Any) -> None:
        """Play the caller's action at every table. If any is refused, no table changes."""
        if self.advance(self.rows, self._accepted(actions)):
            self._warn_of_forfeit()

    def step_one(self, action: Any) -> None:
        """`step` for a lone table, without the cost of checking an array."""
        usual = type(action) in (int, np.int64) and 0 <= action < self.game.layout.actions
        if not (usual and self._dealt and self.game.options.illegal == "forfeit"):
            action = self._accepted([action])[0]
        self.moves.append(action)
        if self.advance(self.rows, np.array([action])):
            self._warn_of_forfeit()

    def from_simple(self, choices: Any) -> Array:
        """The legal action that each table's simple choice comes to."""
        chosen = self._in_space(choices, simple.CHOICES, strict=False)
        simple.as_actions(self._arrays, chosen)
        return chosen

    def clone(self) -> Self:
        """A copy that shares what play never changes: the game and the players."""
        self.require_dealt()
        twin, (games, players, *in_play) = copy.copy(self), self.batch
        twin.batch = Batch(games, players, *map(_copied, in_play))
        twin._arrays, twin.moves = tuple(twin.batch), self.moves.copy()
        return twin

    def redeal(self, seat: int, seed: int | None) -> None:
        """At a lone table, draw afresh all that this seat cannot know."""
        self.require_dealt()
        scratch = np.empty(redeal.SCRATCH, np.int64)
        redeal.redeal(self._arrays, seat, np.uint64(_checked_seed(seed)), scratch)
        self._seeded = self.redealt = True
        self.opening, self.moves = Opening(0, 0), []  # the true ones give away every hand

    def force_draw(self, slot: int, card: int) -> None:
        """At a lone table, the drawer takes this slot, and finds this card of the giver's there."""
        kernels.force_draw(self._arrays, slot, card)
        self.advance(self.rows, np.array([NONE]))

    def standing(self) -> tuple[int, int, int, bool]:
        """The first table's seat to act or NONE, then values that change when its reports do."""
        return kernels.standing(self._arrays)

    def _warn_of_forfeit(self) -> None:
        if self.warns:
            self.warns = False
            warnings.warn(
                "a masked-out action forfeited the round; this is not repeated, "
                'but info["illegal"] marks each forfeit',
                stacklevel=4,
            )

    def _accepted(self, actions: Any) -> Array:
        strict = self.game.options.illegal == "error"
        return self._in_space(actions, self.game.layout.actions, strict)

    def _in_space(self, actions: Any, size: int, strict: bool) -> Array:
        self.require_dealt()
        chosen = np.asarray(actions)
        if chosen.shape != (self.count,) or chosen.dtype.kind not in "iu":
            wanted = "a whole number" if self.count == 1 else f"{self.count} whole numbers"
            raise InputError(f"step takes {wanted}, not {chosen.dtype} of shape {chosen.shape}")
        chosen = chosen.astype(np.int64)  # a copy, so that every input compiles as one type
        if (row := kernels.first_refused(self._arrays, chosen, size, strict)) != NONE:
            fault = "masked out" if 0 <= chosen[row] < size else f"not one of 0 to {size - 1}"
            where = f" at table {row}" if self.count > 1 else ""
            raise InputError(f"action {chosen[row]}{where} is {fault}")
        return chosen

    def advance(self, rows: Array, chosen: Array) -> bool:
        """Play on to the caller's next turns. Says whether anyone forfeited."""
        self._dealt = False  # an agent's failure leaves tables in mid-turn
        movers = np.empty(len(rows), np.int64)
        waiting, forfeited = kernels.advance(self._arrays, rows, chosen, movers)
        while waiting:
            rows, movers = rows[movers != CALLER], movers[movers != CALLER]
            chosen = np.empty(len(rows), np.int64)
            for mover in np.flatnonzero(np.bincount(movers)):
                its_turn = movers == mover
                chosen[its_turn] = self.choose(self.seating.agents[mover], rows[its_turn])
            waiting, _ = kernels.advance(self._arrays, rows, chosen, movers)
        self._dealt = True
        return forfeited

    def choose(self, agent: Agent, rows: Array) -> Array:
        """Ask an agent once for the seat to act at each of these tables, and sample."""
        return self._ask(agent, rows)[1]

    def choose_one(self, agent: Agent) -> int:
        """`choose` at a lone table, for an agent that has not sat down there."""
        return int(self.choose(seated(agent, self.game), self.rows)[0])

    def probabilities(self, agent: Agent, rows: Array) -> Array:
        """The distributions that `choose` samples from."""
        odds = self._ask(agent, rows)[0]
        return odds / odds.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]

    def _ask(self, agent: Agent, rows: Array) -> tuple[Array, Array]:
        seen = self.observe(NONE, rows, has_memory(agent))
        shape = seen["action_mask"].shape
        try:
            answer = agent.probabilities(seen["observation"], seen["action_mask"])
            odds = np.array(answer, np.float64, order="C")
        except (Exception, SystemExit) as error:
            row = rows[_first_to_fail(agent, self.observe(NONE, rows, has_memory(agent)))]
            raise self._blame(agent, row, f"raised {brief(error)}") from error
        if odds.shape != shape:
            raise self._blame(agent, rows[0], f"returned the shape {odds.shape}, not {shape},")
        chosen = np.empty(len(rows), np.int64)
        index, fault = kernels.sample(self._arrays, rows, odds, chosen)
        if index != NONE:
            raise self._blame(agent, rows[index], _FAULTS[fault])
        return odds, chosen

    def observe(self, seat: int, rows: Array, memory: bool) -> Observation:
        """New arrays, with a row for each table. NONE stands for the seat to act."""
        seen = blank_observations(self.game.layouts[memory], len(rows))
        kernels.observations(self._arrays, rows, seat, memory, *seen.values())
        return seen

    def observe_one(self, seat: int, memory: bool) -> Observation:
        """What a seat sees at a lone table."""
        self.require_dealt()
        layout = self.game.layouts[memory]
        seen = np.empty((1, layout.size + SLACK), np.float32)
        mask = np.empty((1, layout.actions + SLACK), np.int8)
        kernels.observations(self._arrays, self.rows, seat, memory, seen, mask)
        return {"observation": seen[0, :-SLACK], "action_mask": mask[0, :-SLACK]}

    def view(self, seat: int, row: int = 0) -> View:
        self.require_dealt()
        seen = self.observe(seat, self.rows[[row]], self.game.layout.memory)
        return decode(self.game.layout, seen["observation"][0], seen["action_mask"][0])

    def report(self, seat: int, rows: Array) -> Report:
        """Collect the rewards of a seat at each of these tables."""
        report = Report.blank(len(rows))
        kernels.report(self._arrays, rows, seat, tuple(report))
        return report

    def deal_code(self, row: int) -> str:
        self.require_dealt()
        if self._from_chosen_hands(row):
            if self.redealt:
                raise InputError("a round that was re-dealt has no deal code")
            raise InputError("a round from chosen hands has no deal code, only a replay")
        return self._code(row)

    def players(self, row: int) -> list[Agent | None]:
        """Who sits in each seat for this table's current match. None is the caller."""
        players = self.batch.seats[row]["player"]
        return [self.seating.candidates[player] for player in players]

    def player_names(self, row: int) -> list[str]:
        return ["you" if agent is None else name_of(agent) for agent in self.players(row)]

    def next_opening(self) -> Opening:
        """What follows the first table's round in a match."""
        return Opening(*kernels.next_round(self._arrays))

    def require_replayable(self) -> None:
        if self.redealt:
            raise InputError("an episode that was re-dealt has no replays")

    def require_dealt(self) -> None:
        if not self._dealt:
            raise InputError("no round is in play: call reset() first")

    def _code(self, row: int) -> str:
        table = self.batch.tables[row]
        first, seed = int(table["first"]), int(table["deal_seed"])
        return str(DealCode(self.game.letter, self.game.seats, first, seed))

    def _from_chosen_hands(self, row: int) -> bool:
        return bool(self.batch.tables[row]["chosen_hands"])

    def _blame(self, agent: Agent, row: int, fault: str) -> AgentError:
        uncoded = "a re-dealt round" if self.redealt else "chosen hands"
        deal = uncoded if self._from_chosen_hands(row) else f"deal {self._code(row)}"
        seat = self.batch.tables[row]["actor"]
        return AgentError(f"agent {name_of(agent)} {fault} in seat {seat} of {deal}")

    def _each(self, values: Sequence[Any], what: str) -> Sequence[Any]:
        if len(values) != self.count:
            raise InputError(f"there are {len(values)} {what} for {self.count} tables")
        return values

    def _read_reset_options(self, options: object) -> tuple[dict[int, DealCode], Array]:
        if options is None:
            return {}, _NO_HANDS
        if not isinstance(options, Mapping):
            raise InputError(f"reset's options must be a dict, not {brief(options)}")
        if strays := sorted(map(str, options.keys() - _RESET_KEYS)):
            warnings.warn(f"reset ignores {strays}: it takes deal or hands", stacklevel=4)
        deal, hands = options.get("deal"), options.get("hands")
        if hands is not None:
            if deal is not None:
                raise InputError("reset takes a deal code or chosen hands, not both")
            return {}, np.tile(cards_held(hands, self.game), (self.count, 1, 1))
        if isinstance(deal, list | tuple):
            given = enumerate(self._each(deal, "deal codes"))
            codes = {row: DealCode.for_game(c, self.game) for row, c in given if c is not None}
            return codes, _NO_HANDS
        if deal is None:
            return {}, _NO_HANDS
        return dict.fromkeys(range(self.count), DealCode.for_game(deal, self.game)), _NO_HANDS


def _copied(records: Array) -> Array:
    """NumPy's own copy goes field by field, which takes several times as long."""
    return np.ndarray(records.shape, records.dtype, bytearray(records.tobytes()))


def _checked_seed(seed: object) -> int:
    if seed is None:
        return secrets.randbits(63)
    return whole_number("seed", seed, 0, 2**64 - 1)


def _first_to_fail(agent: Agent, seen: Observation) -> int:
    """Which row of a batch makes the agent throw, found by halving."""
    start, stop = 0, len(seen["observation"])
    while stop - start > 1:
        middle = (start + stop) // 2
        try:
            half = slice(start, middle)
            agent.probabilities(seen["observation"][half], seen["action_mask"][half])
            start = middle
        except (Exception, SystemExit):
            stop = middle
    return start
