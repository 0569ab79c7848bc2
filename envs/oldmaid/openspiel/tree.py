"""A round as a game tree, in which the caller chooses every chance outcome."""

import copy
import itertools
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from oldmaid.agents.seated import Seated
from oldmaid.engine.codes import DRAW, NONE, PASS, SHOWINGS, WAIT
from oldmaid.engine.records import Array
from oldmaid.errors import InputError
from oldmaid.game import Game
from oldmaid.rendering import modes
from oldmaid.rendering.scene import scene_of
from oldmaid.tables.lone import LoneTable
from oldmaid.tables.openings import Opening, seat_name


class Chance(Enum):
    """What is being settled, and so what an outcome's number stands for."""

    FIRST_SEAT = auto()
    HOLDER = auto()  # of the next card in pack order; the number of seats sets it aside
    RAISED_SLOT = auto()
    DRAWN_CARD = auto()


Hands = tuple[tuple[int, ...], ...]


class Deal(NamedTuple):
    first: int
    holders: tuple[int, ...]  # by card of the pack
    hands: Hands  # once the opening pairs, if any, are out
    out: tuple[int, ...]


class Turn(NamedTuple):
    """A raise and its draw. What is still to happen is None."""

    giver: int
    drawer: int
    discarding: bool  # false before a late discard
    raised: int  # the giver's action
    raised_slot: int | None = None
    slot: int | None = None
    card: int | None = None
    shown: bool = False  # to every seat, because it paired
    hands: Hands = ()
    out: tuple[int, ...] = ()
    passed_over: int = 0  # with a stake, the engine's code for what the raised card was shown to be


def max_outcomes(game: Game) -> int:
    return max(game.seats + 1, game.layout.slots, len(game.pack.faces))


class Node:
    """A fixed position: `after` gives the next. Chance with one outcome gets no node."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.actor: int | None = None
        self.legal_actions: list[int] = []
        self.outcomes: dict[int, float] = {}  # empty, unless chance is to move
        self.rewards = (0.0,) * game.seats
        self.recalled = tuple(f"seat {seat}" for seat in range(game.seats))  # all that each saw
        self.deal: Deal | None = None
        self.turns: tuple[Turn, ...] = ()
        self._tables: LoneTable | None = None  # from the end of the deal
        self._first, self._action = 0, PASS
        self._holders: tuple[int, ...] = ()
        self._hands: Hands = ()
        first = game.options.first
        self._roll(Chance.FIRST_SEAT, list(range(game.seats)) if first is None else [first])

    def __deepcopy__(self, memo: object) -> "Node":
        return self

    def after(self, move: int) -> "Node":
        if move not in (self.outcomes or self.legal_actions):
            raise InputError(f"{move} is not one of {list(self.outcomes or self.legal_actions)}")
        node = copy.copy(self)
        node._tables = self._tables and self._tables.clone()
        node.actor, node.legal_actions, node.outcomes = None, [], {}
        if self.outcomes:
            node._happen(self._chance, move)
        else:
            node._play(move)
        return node

    @property
    def discarding(self) -> bool:
        """False until a late discard."""
        return bool(self._table["discarding"])

    def move_towards(self, deal: Deal, turns: Sequence[Turn]) -> int:
        """The move from here that plays this round again."""
        if self._tables is None:
            settled = self._chance is Chance.HOLDER
            return deal.holders[len(self._holders)] if settled else deal.first
        if self._waiting:
            return PASS
        if not self.outcomes and self._table["phase"] != DRAW:
            return turns[len(self.turns)].raised
        turn = turns[len(self.turns) - 1]
        if self.outcomes:
            move = turn.raised_slot if self._chance is Chance.RAISED_SLOT else turn.card
        else:
            move = turn.slot
        assert move is not None
        return move if self.outcomes else self.game.layout.draw_action(move)

    def observation(self, seat: int) -> Array:
        if self._tables is None:
            return np.zeros(self.game.layout.size, np.float32)
        return self._tables.observe(seat)["observation"]

    def probabilities(self, agent: Seated) -> list[float]:
        if self.actor is None:
            raise InputError("no seat is to act")
        return [1.0] if self._waiting else self._dealt.probs(agent)

    def action_name(self, action: int) -> str:
        classes = self.game.layout.classes
        if action == PASS and self._waiting:
            return "wait"
        if action > len(classes):
            return f"draw slot {action - 1 - len(classes)}"
        return f"raise {classes[action - 1] if action else 'nothing'}"

    def outcome_name(self, outcome: int) -> str:
        pack = self.game.pack
        if outcome not in self.outcomes:
            return f"chance {outcome}"
        if self._chance is Chance.FIRST_SEAT:
            return f"seat {outcome} is first"
        if self._chance is Chance.HOLDER:
            where = "is set aside" if outcome == self.game.seats else f"goes to seat {outcome}"
            return f"{pack.cards[len(self._holders)]} {where}"
        if self._chance is Chance.RAISED_SLOT:
            return f"it lies in slot {outcome}"
        return f"it is {pack.faces[outcome]}"

    def __str__(self) -> str:
        if self._tables is None:
            return f"Dealing, so far to {list(self._holders)}."
        names = [seat_name(seat) for seat in range(self.game.seats)]
        text = modes.as_text(scene_of(self._tables, 0, None, names))
        return f"{text} Chosen: {self.action_name(self._action)}." if self.outcomes else text

    @property
    def _dealt(self) -> LoneTable:
        assert self._tables is not None
        return self._tables

    @property
    def _table(self) -> Any:
        return self._dealt.record

    @property
    def _waiting(self) -> bool:
        return self._tables is not None and bool(self._table["phase"] == WAIT)

    def _note(self, **happened: Any) -> None:
        self.turns = (*self.turns[:-1], self.turns[-1]._replace(**happened))

    def _roll(self, chance: Chance, tickets: list[int]) -> None:
        """Become a chance node, at which each ticket is equally likely."""
        counts = Counter(sorted(tickets))
        if len(counts) == 1:
            self._happen(chance, tickets[0])
        else:
            self._chance = chance
            self.outcomes = {outcome: count / len(tickets) for outcome, count in counts.items()}

    def _happen(self, chance: Chance, outcome: int) -> None:
        if chance is Chance.FIRST_SEAT:
            self._first = outcome
            self._deal_on()
        elif chance is Chance.HOLDER:
            self._holders += (outcome,)
            self._deal_on()
        elif chance is Chance.RAISED_SLOT:
            self._offer(outcome)
        else:
            self._draw(outcome)

    def _deal_on(self) -> None:
        game, cards = self.game, self.game.pack.cards
        set_aside = game.layout.odd_class is None
        turns = range(self._first, self._first + len(cards) - set_aside)
        room = Counter(turn % game.seats for turn in turns)
        if set_aside:
            room[game.seats] = 1
        if tickets := list((room - Counter(self._holders)).elements()):
            self._roll(Chance.HOLDER, tickets)
            return
        held = np.zeros((game.seats + 1, len(game.pack.faces)), np.int8)
        pack = [game.pack.faces.index(card) for card in cards]
        np.add.at(held, (self._holders, pack), 1)
        self._tables = LoneTable(game, [None] * game.seats, remember_all=True)
        self._tables.deal(Opening(0, self._first, held))
        self._tell(f"seat {self._first} is first")
        dealt = [card for card, at in zip(pack, self._holders, strict=True) if at < game.seats]
        out = self._read_hands(dealt)
        self.deal = Deal(self._first, self._holders, self._hands, out)
        # OpenSpiel's learners expect a seat to act after the deal, so if that ended it, one waits.
        self._ask_actor()

    def _play(self, action: int) -> None:
        table, self._action = self._table, action
        if self._waiting:
            self._go_on()
            return
        if table["phase"] == DRAW:
            hand, slot = list(self._hands[table["giver"]]), action - self.game.layout.draw_action(0)
            self._note(slot=slot)
            if self.game.rules.fan == "sorted":
                hand = [hand[slot]]
            elif slot == table["raised_slot"]:
                hand = [int(table["raised_card"])]
            elif table["raised_slot"] != NONE:
                hand.remove(table["raised_card"])
            self._tell(self.action_name(action))
            self._roll(Chance.DRAWN_CARD, hand)
            return
        turn = Turn(int(table["giver"]), int(table["drawer"]), self.discarding, action)
        self.turns += (turn,)
        self._tell(self.action_name(action), only={turn.giver})
        if action == PASS or self.game.rules.fan == "sorted":
            self._offer(None)
        else:
            self._roll(Chance.RAISED_SLOT, list(range(table["sizes"][table["giver"]])))

    def _offer(self, slot: int | None) -> None:
        """Make the offer. None leaves the slot to the engine, where there is no chance in it."""
        self._dealt.play(self._action)
        if slot is not None:
            self._dealt.batch.move_raised_card(slot)
        slot = int(self._table["raised_slot"])
        self._note(raised_slot=slot)
        self._tell("no card is up" if slot == NONE else f"slot {slot} is up")
        self._go_on()

    def _draw(self, card: int) -> None:
        turn, before = self.turns[-1], self._in_hands()
        self._dealt.force_draw(self._action - self.game.layout.draw_action(0), card)
        out = self._read_hands(before)
        shown, parties = bool(out) and turn.discarding, {turn.giver, turn.drawer}
        self._note(card=card, shown=shown, hands=self._hands, out=out)
        self._tell(f"it was {self.game.pack.faces[card]}", only=None if shown else parties)
        if passed_over := int(self._table["shown"]):
            self._note(passed_over=passed_over)
            self._tell(f"the raised card was {SHOWINGS[passed_over]}")
        self._go_on()

    def _go_on(self) -> None:
        while self._waiting:  # a tree needs no step for every seat
            self._dealt.play(PASS)
        self._ask_actor()

    def _ask_actor(self) -> None:
        tables = self._dealt
        if (actor := tables.batch.turn()[0]) != NONE:
            self.actor = actor
            self.legal_actions = tables.observe(actor)["action_mask"].nonzero()[0].tolist()
        else:
            self.rewards = tuple(tables.rewards())

    def _in_hands(self) -> list[int]:
        return sorted(itertools.chain(*self._hands))

    def _read_hands(self, before: list[int]) -> tuple[int, ...]:
        """Tell each seat its hand, all sizes, and which of these cards are out. Returns those."""
        self._hands, faces = tuple(self._dealt.batch.hands(0)), self.game.pack.faces
        for card in self._in_hands():
            before.remove(card)
        shared = f"of {[len(hand) for hand in self._hands]}, out {[faces[c] for c in before]}"
        self.recalled = tuple(
            f"{past}; hand {[faces[card] for card in hand]} {shared}"
            for past, hand in zip(self.recalled, self._hands, strict=True)
        )
        return tuple(before)

    def _tell(self, news: str, only: set[int] | None = None) -> None:
        self.recalled = tuple(
            f"{past}; {news}" if only is None or seat in only else past
            for seat, past in enumerate(self.recalled)
        )
