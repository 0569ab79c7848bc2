"""A table as a renderer needs it: card faces and seat numbers, for one seat's eyes or for all."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from oldmaid.engine.codes import DRAW, NONE, RAISE
from oldmaid.tables.play import Tables


@dataclass(frozen=True)
class SeatScene:
    name: str
    cards: tuple[str | None, ...]  # faces in pack order, or None for each back
    raised: int | None  # an index into `cards`
    place: int | None


@dataclass(frozen=True)
class Scene:
    title: str
    seats: tuple[SeatScene, ...]
    viewer: int | None  # None sees every hand
    giver: int | None
    drawer: int | None
    raised_slot: int | None
    offered: bool  # the giver has chosen, and the drawer is to act
    discarding: bool  # false until a late discard
    discards: tuple[str, ...]
    class_of: dict[str, int]
    has_aside: bool
    aside: str | None  # its face, once that may be known
    draws: int
    truncated: bool


def scene_of(tables: Tables, row: int, viewer: int | None, names: list[str]) -> Scene:
    tables.require_dealt()
    game, table = tables.game, tables.batch.tables[row]
    hands = tables.batch.hands(row)
    faces, live = game.pack.faces, table["phase"] in (RAISE, DRAW)
    raised_slot = None if table["raised_slot"] == NONE else int(table["raised_slot"])
    decided = not live and not table["truncated"]

    def seat_scene(seat: int) -> SeatScene:
        hand, place = hands[seat], int(table["places"][seat]) or None
        raised = raised_slot if seat == table["giver"] else None
        if viewer not in (None, seat) and not decided:
            return SeatScene(names[seat], (None,) * len(hand), raised, place)
        raised = None if raised is None else hand.index(table["raised_card"])
        return SeatScene(names[seat], tuple(faces[card] for card in hand), raised, place)

    title = ", ".join([game.rules.name, *game.options.bluffing])
    if game.options.match_rounds > 1:
        number = int(table["round"]) + (table["actor"] != NONE)
        title += f", round {number} of {game.options.match_rounds}"
    has_aside = bool(table["aside"] != NONE)
    not_out = itertools.chain(*hands, [table["aside"]] if has_aside else [])
    discards = list(game.pack.cards)
    for card in not_out:
        discards.remove(faces[card])
    return Scene(
        title=title,
        seats=tuple(map(seat_scene, range(game.seats))),
        viewer=viewer,
        giver=int(table["giver"]) if live else None,
        drawer=int(table["drawer"]) if live else None,
        raised_slot=raised_slot,
        offered=bool(table["phase"] == DRAW),
        discarding=bool(table["discarding"]),
        discards=tuple(discards),
        class_of=dict(zip(faces, game.pack.face_classes, strict=True)),
        has_aside=has_aside,
        aside=faces[table["aside"]] if has_aside and (viewer is None or decided) else None,
        draws=int(table["draws"]),
        truncated=bool(table["truncated"]),
    )


def seat_labels(names: Sequence[str]) -> list[str]:
    """Players' names with their seats, since one bot may sit twice."""
    return [f"{name} ({seat})" for seat, name in enumerate(names)]


def place_name(place: int, seats: int) -> str:
    return "last" if place == seats else {1: "1st", 2: "2nd", 3: "3rd"}.get(place, f"{place}th")


def status(scene: Scene) -> str:
    """What is happening, in one sentence."""
    if scene.giver is None or scene.drawer is None:
        if scene.truncated:
            return f"Cut off after {scene.draws:,} draws, with nobody last."
        loser = next(seat for seat in scene.seats if seat.place == len(scene.seats))
        return f"Last place: {loser.name}."
    giver, drawer = scene.seats[scene.giver].name, scene.seats[scene.drawer].name
    if not scene.offered:
        return f"Next: {giver} may raise a card for {drawer}."
    raised = "nothing" if scene.raised_slot is None else f"slot {scene.raised_slot}"
    return f"Next: {drawer} to draw from {giver}, who raised {raised}."
