"""A round in words, as one seat saw it or with all hands open."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from oldmaid.engine.codes import SHOWINGS
from oldmaid.rendering.modes import as_text, card_list
from oldmaid.rendering.scene import Scene, place_name, status
from oldmaid.replay.playthrough import Playthrough


class ToldDraw(NamedTuple):
    """A draw, as the viewer of the scenes around it saw it."""

    slot: int
    card: str | None  # known to the giver and the drawer, and to all if it pairs
    mate: str | None
    discarded: list[str]
    shown: str | None  # with a stake, what the raised card was, if it was passed over


def discarded_between(before: Scene, after: Scene) -> list[str]:
    if len(before.discards) == len(after.discards):
        return []
    return list((Counter(after.discards) - Counter(before.discards)).elements())


def latest_draw(playthrough: Playthrough, before: Scene, after: Scene) -> ToldDraw:
    card = playthrough.game.pack.faces[int(playthrough.table.record["drawn_card"])]
    discarded = discarded_between(before, after)
    slot = playthrough.moves[-1] - playthrough.game.layout.draw_action(0)
    shown = SHOWINGS[playthrough.table.record["shown"]]
    if before.discarding and discarded:
        return ToldDraw(slot, card, discarded[discarded[0] == card], discarded, shown)
    known = before.viewer in (None, before.giver, before.drawer)
    return ToldDraw(slot, card if known else None, None, discarded, shown)


class Narrator:
    """Call `move` after each of the playthrough's moves. Lines are written as a score sheet is,
    with no verbs to agree with "you"."""

    def __init__(self, playthrough: Playthrough, viewer: int | None) -> None:
        self.playthrough, self.viewer = playthrough, viewer
        self.scene = playthrough.scene(viewer)
        self.caption = ""
        self._drew: dict[str, Any] = {}

    @property
    def frame(self) -> Scene:
        """The scene to go with the caption: after a draw, it points out who has just drawn."""
        return dataclasses.replace(self.scene, **self._drew)

    def opening(self) -> list[str]:
        self.caption = f"Dealt, with {len(self.scene.discards) // 2} pairs out."
        return [*as_text(self.scene).splitlines()[:-1], ""]

    def move(self) -> list[str]:
        before, self.scene = self.scene, self.playthrough.scene(self.viewer)
        self._drew = {"giver": before.giver, "drawer": before.drawer}
        self.caption, *consequences = self._draw(before) if before.offered else [self._raise()]
        if at_random := self.playthrough.moved_at_random:
            self.caption += " (At random: its answer could not be read.)"
        if not before.offered:
            return (
                [f"     {self.caption}"] if at_random or self.scene.raised_slot is not None else []
            )
        return [f"{self.scene.draws:>3}. {self.caption}", *(f"     {c}" for c in consequences)]

    def ending(self, rewards: Sequence[float]) -> list[str]:
        self.scene = scene = self.playthrough.scene(self.viewer)
        self._drew, self.caption = {}, status(scene)
        lines = [f"{scene.seats[seat].name} forfeited." for seat in self.playthrough.forfeits]
        if scene.truncated:
            won = zip(scene.seats, rewards, strict=True)
            stakes = [f"Stakes: {seat.name} {round(net, 4):+g}." for seat, net in won if net]
            return ["", *lines, self.caption, *stakes]
        unit = "counters" if self.playthrough.game.options.reward == "counters" else "reward"
        stake = self.playthrough.game.options.stake
        width = max(len(seat.name) for seat in scene.seats)
        for seat, reward in sorted(
            zip(scene.seats, rewards, strict=True), key=lambda s: s[0].place or 0
        ):
            place = place_name(seat.place or 0, len(scene.seats))
            held = card_list([card for card in seat.cards if card])
            line = f"{place:>5}  {seat.name:<{width}}  {unit} {round(reward, 4 if stake else 2):+g}"
            lines.append(f"{line}, holding {held}" if held else line)
        if scene.aside:
            lines.append(f"The card set aside was {scene.aside}.")
        return ["", *lines]

    def _raise(self) -> str:
        giver = self.scene.seats[self.scene.giver or 0]
        if giver.raised is None:
            return f"{giver.name} raised nothing."
        card = giver.cards[giver.raised] or "a card"
        return f"{giver.name} raised {card}, in slot {self.scene.raised_slot}."

    def _draw(self, before: Scene) -> list[str]:
        after = self.scene
        giver, drawer = before.seats[before.giver or 0], before.seats[before.drawer or 0]
        slot, card, mate, discarded, shown = latest_draw(self.playthrough, before, after)
        which = "the raised slot" if slot == before.raised_slot else "slot"
        line = f"{drawer.name} drew {card or 'a card'} from {giver.name}, {which} {slot}"
        if mate:
            line += f", and paired it with {mate}"
        lines = [line + "."]
        if shown == "plain":
            stake = self.playthrough.game.options.stake
            lines.append(f"The raised card was plain: {drawer.name} paid {giver.name} {stake:g}.")
        elif shown:
            lines.append("The raised card was the Old Maid.")
        if after.discarding and not before.discarding:
            lines.append(f"Everyone discarded: {card_list(discarded) or 'nothing'}.")
        out = [
            (new.place, new.name)
            for old, new in zip(before.seats, after.seats, strict=True)
            if new.place and not old.place
        ]
        seats = len(after.seats)
        return lines + [
            f"{name} went out {place_name(place, seats)}."
            for place, name in sorted(out)
            if place < seats
        ]
