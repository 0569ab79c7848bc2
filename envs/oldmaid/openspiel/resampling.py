"""Another history of a round, which one seat cannot tell from the true one.

Each card has a path: who held it after the deal, and after every draw and every discard. Two cards
can trade paths between the times at which they lay together, and no hand changes its size. A walk
makes such trades at random, and undoes each that the seat would have noticed. Among seats that play
at random, the histories that remain are equally likely, and that is where the walk leads.

`redeal` would not do: it gives hands, and OpenSpiel wants every move that led to them.
"""

import functools
from collections import defaultdict
from random import Random

from oldmaid.engine.codes import NONE, PASS, SHOWN_OLD_MAID
from oldmaid.openspiel.tree import Deal, Hands, Node, Turn

_OUT = -1
_TRADES_PER_CARD = 30

Trade = tuple[int, int, slice]  # two cards, and the times for which they change places


def resample(node: Node, seat: int, random: Random) -> tuple[Deal, list[Turn]]:
    """Draw afresh the deal and the moves that the seat did not see. Playing them gives hands."""
    assert node.deal is not None
    walk = _Walk(node, node.deal, seat, random)
    for _ in range(_TRADES_PER_CARD * (len(walk.paths) + len(node.turns))):
        walk.step()
    return node.deal._replace(holders=walk.dealt()), [walk.turn(n) for n in range(len(node.turns))]


class _Walk:
    """A random walk over the cards' paths, by trades that the seat would not notice.

    A card is a place in the pack. Turn n begins at time 2n + 1, and its card moves at 2n + 2.
    """

    def __init__(self, node: Node, deal: Deal, seat: int, random: Random) -> None:
        pack = node.game.pack
        self.turns, self.seat, self.random = node.turns, seat, random
        self.aside, self.sorted = node.game.seats, node.game.rules.fan == "sorted"
        self.faces = [pack.faces.index(card) for card in pack.cards]
        self.class_of, self.odd_class = pack.face_classes, node.game.layout.odd_class
        self.cards = sorted(range(len(self.faces)), key=self.faces.__getitem__)
        self.mates = [
            [mate for mate in self.cards if self.class_of[self.faces[mate]] == self.class_of[face]]
            for face in self.faces
        ]
        self.copies = [[c for c in self.cards if self.faces[c] == face] for face in self.faces]
        self.shown = defaultdict[int, list[int]](list)  # the turns in which a face was seen drawn
        times = [list(deal.holders), self._after_discards(list(deal.holders), deal.hands)]
        for number, turn in enumerate(self.turns):
            if turn.card is not None:
                holders = times[-1].copy()
                card = list(zip(self.faces, holders, strict=True)).index((turn.card, turn.giver))
                holders[card] = turn.drawer
                if turn.shown:
                    self.shown[turn.card].append(number)
                times += [holders, self._after_discards(holders, turn.hands)]
        self.paths = [list(path) for path in zip(*times, strict=True)]
        late = sum(not turn.discarding for turn in self.turns)
        self.first_discard = 2 * late if node.discarding else len(times)
        self.telling = [  # fans that rule hands out
            n for n, turn in enumerate(self.turns) if self.sorted or n < late or turn.passed_over
        ]
        self.sightings = [self._sightings(card) for card in range(len(self.faces))]
        unseen = [
            [c for c in self.cards if any(at[copy] not in (seat, _OUT) for copy in self.copies[c])]
            for at in times
        ]
        unseen[0] = [card for card in self.cards if times[1][card] == _OUT]  # whose pairs they were
        self.choices = [(time, cards) for time, cards in enumerate(unseen) if len(cards) > 1]

    def step(self) -> None:
        if not self.choices:
            return
        pick = self.random.choice
        time, cards = pick(self.choices)
        card, other = pick(cards), pick(cards)
        trades = [self._trade(card, other, time)]
        # A pair cannot move a card at a time, and some hands change only three cards at once.
        if (kind := self.random.random()) < 0.25:
            trades.append(self._trade(pick(self.mates[card]), pick(self.mates[other]), time))
        elif kind < 0.5:
            time, cards = pick(self.choices)
            trades.append(self._trade(pick((card, other)), pick(cards), time))
        if not all(map(self._unnoticed, trades)):
            for trade in reversed(trades):
                self._exchange(*trade)

    def dealt(self) -> tuple[int, ...]:
        """Who was dealt each card. Nobody can tell the copies of a face apart."""
        holders = [path[0] for path in self.paths]
        for copies in dict.fromkeys(map(tuple, self.copies)):
            for card, copy in zip(copies, self.random.sample(copies, len(copies)), strict=True):
                holders[card] = self.paths[copy][0]
        return tuple(holders)

    def turn(self, number: int) -> Turn:
        turn = self.turns[number]
        if turn.giver == self.seat:
            return turn
        drawn = self._drawn(number)
        if turn.raised != PASS:
            face = self.random.choice(self._raisable(number, self._fan(number), drawn))
            turn = turn._replace(raised=1 + self.class_of[face])
        return turn._replace(card=drawn)

    def _after_discards(self, holders: list[int], hands: Hands) -> list[int]:
        left, after = [list(hand) for hand in hands], holders.copy()
        for card, holder in enumerate(holders):
            if holder in (_OUT, self.aside):
                continue
            if self.faces[card] in left[holder]:
                left[holder].remove(self.faces[card])
            else:
                after[card] = _OUT
        return after

    def _trade(self, card: int, other: int, time: int) -> Trade:
        first, second, start, stop = self.paths[card], self.paths[other], time, time
        if first[time] != second[time]:
            while start and first[start - 1] != second[start - 1]:
                start -= 1
            while stop < len(first) and first[stop] != second[stop]:
                stop += 1
        self._exchange(card, other, times := slice(start, stop))
        return card, other, times

    def _exchange(self, card: int, other: int, times: slice) -> None:
        first, second = self.paths[card], self.paths[other]
        first[times], second[times] = second[times], first[times]

    def _unnoticed(self, trade: Trade) -> bool:
        *cards, times = trade
        if times.start == times.stop:
            return True
        for card in cards:
            if self._sightings(card) != self.sightings[card]:
                return False
            if any(self._drawn(n) != self.faces[card] for n in self.shown[self.faces[card]]):
                return False
        return all(map(self._pairs_as_it_must, cards)) and all(
            self._fan_fits(number)
            for number in self.telling
            if self.turns[number].giver in (self.paths[card][2 * number + 1] for card in cards)
        )

    def _sightings(self, card: int) -> list[tuple[int, int]]:
        """Since the deal, how many of this face the seat held, and how many were out."""
        holders = zip(*(self.paths[copy][1:] for copy in self.copies[card]), strict=True)
        return [(at.count(self.seat), at.count(_OUT)) for at in holders]

    def _pairs_as_it_must(self, card: int) -> bool:
        mates = self.mates[card]
        holders = list(
            zip(*(self.paths[mate][self.first_discard :] for mate in mates), strict=True)
        )
        faces = tuple(self.faces[mate] for mate in mates)
        discards = set(zip(holders[::2], holders[1::2], strict=True))
        return all(_is_a_discard(faces, *discard, self.aside) for discard in discards)

    def _fan(self, number: int) -> list[int]:
        giver, time = self.turns[number].giver, 2 * number + 1
        return [self.faces[card] for card in self.cards if self.paths[card][time] == giver]

    def _drawn(self, number: int) -> int | None:
        if self.turns[number].card is None:
            return None
        time, paths = 2 * number + 2, self.paths
        return next(self.faces[c] for c in self.cards if paths[c][time - 1] != paths[c][time])

    def _fan_fits(self, number: int) -> bool:
        turn, fan, drawn = self.turns[number], self._fan(number), self._drawn(number)
        if self.sorted and turn.slot is not None and fan[turn.slot] != drawn:
            return False
        return turn.raised_slot == NONE or bool(self._raisable(number, fan, drawn))

    def _raisable(self, number: int, fan: list[int], drawn: int | None) -> list[int]:
        """The faces that may have been the one raised. Of several in a class, it is the first."""
        turn = self.turns[number]
        slots = {self.class_of[face]: slot for slot, face in reversed(list(enumerate(fan)))}
        faces = [
            fan[slot] for slot in slots.values() if not self.sorted or slot == turn.raised_slot
        ]
        if turn.passed_over:
            was_old_maid = turn.passed_over == SHOWN_OLD_MAID
            faces = [f for f in faces if (self.class_of[f] == self.odd_class) == was_old_maid]
        if turn.slot == turn.raised_slot:
            return [face for face in faces if face == drawn]
        return [face for face in faces if face != drawn or fan.count(face) > 1]


@functools.lru_cache(maxsize=2**16)
def _is_a_discard(
    faces: tuple[int, ...], before: tuple[int, ...], after: tuple[int, ...], aside: int
) -> bool:
    """Whether each seat was left with just the lowest card of an odd group."""

    def held(seat: int, holders: tuple[int, ...]) -> list[int]:
        return [face for face, holder in zip(faces, holders, strict=True) if holder == seat]

    groups = {seat: held(seat, before) for seat in set(before) - {_OUT, aside}}
    return all(held(seat, after) == group[: len(group) % 2] for seat, group in groups.items())
