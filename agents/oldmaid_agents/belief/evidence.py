"""What seat 0 has seen of a round: the table as it lies, and the draws that led there."""

from collections.abc import Sequence
from typing import NamedTuple

from oldmaid import View
from oldmaid.engine import codes
from oldmaid.engine.records import Array
from oldmaid.layout import Layout
from oldmaid.tables.positions import event_rows


class KnownDraw(NamedTuple):
    """An event of the history. Classes count from 1 in it, so that 0 is a card that was unseen."""

    giver: int
    drawer: int
    fan_size: int
    raised: int
    taken: int
    paired: int
    round_began: int
    card: int
    old_maid: int
    raised_card: int
    this_round: int
    shown: int


class Facts(NamedTuple):
    """What is plain to see between two draws."""

    hand: tuple[int, ...]  # 1 for each class that seat 0 holds
    discards: tuple[int, ...]  # pairs, by class
    hand_sizes: tuple[int, ...]

    def before(self, draws: Sequence[KnownDraw]) -> "Facts":
        """The facts as they were before these, the latest draws."""
        hand, discards, sizes = map(list, self)
        for draw in draws:
            sizes[draw.giver] += 1
            sizes[draw.drawer] += 1 if draw.paired else -1
            if draw.paired:
                discards[draw.card - 1] -= 1
            if 0 in (draw.giver, draw.drawer):
                hand[draw.card - 1] ^= 1
        return Facts(tuple(hand), tuple(discards), tuple(sizes))


class Evidence(NamedTuple):
    facts: Facts
    draws: list[KnownDraw]  # those of this round that the history holds, with the newest last

    @classmethod
    def in_view(cls, view: View) -> "Evidence":
        classes = view.layout.classes
        hand = tuple(map(view.hand.count, classes))
        discards = tuple(view.discards.get(name, 0) for name in classes)
        draws = map(KnownDraw._make, event_rows(view).tolist())
        return cls(Facts(hand, discards, view.hand_sizes), [d for d in draws if d.this_round])

    @classmethod
    def in_observation(cls, layout: Layout, observation: Array) -> "Evidence":
        parts, numbers = layout.parts, observation.astype(int)
        facts = Facts(*(tuple(numbers[parts[name]].tolist()) for name in Facts._fields))
        events = numbers[parts["history"]].reshape(-1, codes.EVENT_SIZE)[::-1]
        return cls(facts, [*map(KnownDraw._make, events[events[:, codes.THIS_ROUND] > 0].tolist())])

    @property
    def has_whole_round(self) -> bool:
        return not self.draws or bool(self.draws[0].round_began)

    @property
    def since_decision(self) -> int:
        """The draws that have been made since seat 0 last raised or drew, with that one."""
        latest_first = enumerate(reversed(self.draws), 1)
        return next((count for count, draw in latest_first if 0 in (draw.giver, draw.drawer)), 0)
