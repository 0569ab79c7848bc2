"""The render modes."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from oldmaid.rendering.scene import Scene, SeatScene, place_name, status
from oldmaid.rules.pack import SUITS
from oldmaid.settings import one_of

METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 2}
BACK = "##"
_SUITS_AS_LETTERS = str.maketrans(SUITS, "CDHS")


def check_render_mode(mode: object) -> str | None:
    return None if mode is None else one_of("render mode", mode, METADATA["render_modes"])


def render(scene: Scene, mode: str | None) -> Any:
    if mode == "rgb_array":
        from oldmaid.rendering.picture import paint  # loads Pillow and a font

        return np.array(paint(scene))
    if mode == "human":
        print(
            encodable(as_text(scene), getattr(sys.stdout, "encoding", None) or "utf-8"), end="\n\n"
        )
    return as_text(scene) if mode == "ansi" else None


def as_text(scene: Scene) -> str:
    heading = f"{scene.title}: draws {scene.draws}, pairs out {len(scene.discards) // 2}"
    if scene.has_aside:
        heading += f", set aside {scene.aside or BACK}"
    width = max(len(seat.name) for seat in scene.seats)
    lines = [heading]
    for number, seat in enumerate(scene.seats):
        role = {scene.giver: "gives", scene.drawer: "draws"}.get(number, "")
        role = place_name(seat.place, len(scene.seats)) if seat.place else role
        lines.append(f"  {seat.name:<{width}}  {role:<5}  {_hand(seat)}".rstrip())
    return "\n".join([*lines, status(scene)])


def encodable(text: str, encoding: str) -> str:
    """Text that this encoding can hold. Suit signs that it lacks become the suits' letters."""
    if SUITS.encode(encoding, "replace").decode(encoding) != SUITS:
        text = text.translate(_SUITS_AS_LETTERS)
    return text.encode(encoding, "replace").decode(encoding)


def card_list(names: Sequence[str]) -> str:
    return (", " if any(" " in name for name in names) else " ").join(names)


def _hand(seat: SeatScene) -> str:
    names = [card or BACK for card in seat.cards]
    if seat.raised is not None:
        names[seat.raised] = f"[{names[seat.raised]}]"
    return card_list(names)
