"""A picture of the table."""

import io
import itertools
import math
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from PIL import Image, ImageDraw

from oldmaid.rendering import card_art
from oldmaid.rendering.card_art import fitted, font
from oldmaid.rendering.scene import Scene, SeatScene, place_name, status

WIDTH, HEIGHT = 960, 640
_CENTRE_X, _CENTRE_Y = WIDTH // 2, 312
_RING_X, _RING_Y = 172, 104  # the arrow runs along this ellipse, round the discards
_TOP, _BOTTOM, _SIDE_WIDTH, _MARGIN = 116, 504, 256, 34
_LIFT, _WIDEST_STEP = 20, 34
_FINE = 3  # shapes are drawn this much larger and then shrunk, to smooth their edges
_ROOM, _RIM, _FELT, _PLATE = "#14201b", "#5b3a21", "#1f6b47", "#123d29"
_WHITE, _FAINT, _GOLD, _BLUE, _RED = "#f4f1e6", "#a9cdb9", "#f2c14e", "#8fd0ff", "#ff9a8a"


class _Spot(NamedTuple):
    x: float
    y: float
    width: float


def paint(scene: Scene, caption: str | None = None) -> Image.Image:
    image = _empty_table().copy()
    pen, spots = ImageDraw.Draw(image), _spots(len(scene.seats), scene.viewer or 0)
    if scene.giver is not None and scene.drawer is not None:
        arrow = _arrow(spots[scene.giver], spots[scene.drawer])
        image.paste(_GOLD, (_CENTRE_X - arrow.width // 2, _CENTRE_Y - arrow.height // 2), arrow)
    _middle(image, scene)
    for number, (seat, spot) in enumerate(zip(scene.seats, spots, strict=True)):
        _fan(image, scene, seat.cards, spot, seat.raised)
        _plate(pen, spot, seat, *_role(scene, number))
    heading, face = fitted(f"{scene.title}  ·  draws {scene.draws}", 14, WIDTH - 40)
    pen.text((_CENTRE_X, 13), heading, _FAINT, face, anchor="mm")
    line, face = fitted(caption or status(scene), 17, WIDTH - 20)
    pen.text((_CENTRE_X, HEIGHT - 19), line, _WHITE, face, anchor="mm")
    return image


def gif(frames: Iterable[tuple[Image.Image, int]]) -> bytes:
    """An endless animation of pictures, each with its milliseconds."""

    def reduced(frame: Image.Image, milliseconds: int) -> Image.Image:
        frame = frame.quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
        frame.info["duration"] = milliseconds
        return frame

    out, small = io.BytesIO(), itertools.starmap(reduced, frames)
    next(small).save(out, "GIF", save_all=True, append_images=small, loop=0)
    return out.getvalue()


@cache
def _empty_table() -> Image.Image:
    image = Image.new("RGB", (WIDTH * _FINE, HEIGHT * _FINE), _ROOM)
    box = [_FINE * edge for edge in (8, 26, WIDTH - 8, HEIGHT - 38)]
    ImageDraw.Draw(image).rounded_rectangle(box, 60 * _FINE, _FELT, _RIM, 10 * _FINE)
    return image.reduce(_FINE)


def _spots(seats: int, nearest: int) -> list[_Spot]:
    """Where each seat sits: clockwise, with `nearest` at the bottom."""

    def row(count: int, y: int) -> list[_Spot]:
        width = (WIDTH - 2 * _MARGIN) / count
        return [_Spot(_MARGIN + width * (i + 0.5), y, width - 14) for i in range(count)]

    left, right = [], []
    if seats >= 4:
        left = [_Spot(_MARGIN + _SIDE_WIDTH / 2, _CENTRE_Y - 6, _SIDE_WIDTH)]
        right = [_Spot(WIDTH - _MARGIN - _SIDE_WIDTH / 2, _CENTRE_Y - 6, _SIDE_WIDTH)]
    in_rows = seats - len(left + right)
    below = in_rows // 2
    around = [*row(below, _BOTTOM)[::-1], *left, *row(in_rows - below, _TOP), *right]
    return [around[(seat - nearest + below // 2) % seats] for seat in range(seats)]


def _fan(
    image: Image.Image, scene: Scene, cards: Sequence[str | None], spot: _Spot, raised: int | None
) -> None:
    step = min(_WIDEST_STEP, (spot.width - card_art.WIDTH) / max(len(cards) - 1, 1))
    left = spot.x - (card_art.WIDTH + step * (len(cards) - 1)) / 2
    for index, face in enumerate(cards):
        x, y = round(left + index * step), round(spot.y - card_art.HEIGHT / 2 - 10)
        if index == raised:
            y -= _LIFT
            glow = x - 3, y - 3, x + card_art.WIDTH + 2, y + card_art.HEIGHT + 2
            ImageDraw.Draw(image).rounded_rectangle(glow, 8, _GOLD)
        card = card_art.card(face, scene.class_of[face] if face else 0)
        image.paste(card, (x, y), card)


def _role(scene: Scene, number: int) -> tuple[str, str]:
    place = scene.seats[number].place
    if place:
        return place_name(place, len(scene.seats)), _RED if place == len(scene.seats) else _WHITE
    roles = {scene.giver: ("gives", _GOLD), scene.drawer: ("draws", _BLUE)}
    return roles.get(number, ("", _WHITE))


def _plate(pen: ImageDraw.ImageDraw, spot: _Spot, seat: SeatScene, role: str, colour: str) -> None:
    if not seat.cards:
        pen.text((spot.x, spot.y - 4), role, _FAINT, font(30), anchor="mm")
    tail = f"  {role}" if role and seat.cards else ""
    text, face = fitted(seat.name, 14, spot.width - 20, tail)
    half, y = face.getlength(text) / 2 + 10, spot.y + 52
    pen.rounded_rectangle((spot.x - half, y - 13, spot.x + half, y + 13), 13, _PLATE)
    pen.text((spot.x, y), text, colour, face, anchor="mm")


def _middle(image: Image.Image, scene: Scene) -> None:
    """One card for each pair that is out, and the card set aside."""
    pen, pairs = ImageDraw.Draw(image), sorted(scene.discards, key=scene.class_of.__getitem__)[::2]
    pile = _Spot(_CENTRE_X, _CENTRE_Y, 260)
    if scene.has_aside:
        pile, aside = _Spot(_CENTRE_X - 36, _CENTRE_Y, 188), _Spot(_CENTRE_X + 102, _CENTRE_Y, 60)
        _fan(image, scene, [scene.aside], aside, None)
        pen.text((aside.x, aside.y + 44), "aside", _FAINT, font(13), anchor="mm")
    _fan(image, scene, pairs, pile, None)
    label = f"{len(pairs)} {'pair' if len(pairs) == 1 else 'pairs'} discarded"
    pen.text((pile.x, pile.y + 44), label, _FAINT, font(13), anchor="mm")


@lru_cache(maxsize=256)
def _arrow(giver: _Spot, drawer: _Spot) -> Image.Image:
    """A mask of the way that the card will go."""
    start, end = (
        math.atan2((s.y - _CENTRE_Y) / 1.2, (s.x - _CENTRE_X) / 2) for s in (giver, drawer)
    )
    sweep = (end - start + math.pi - 0.1) % math.tau - math.pi + 0.1
    mask = Image.new("L", (2 * (_RING_X + 16) * _FINE, 2 * (_RING_Y + 16) * _FINE))

    def at(share: float) -> complex:
        angle = start + sweep * share
        on_ring = complex(_RING_X * math.cos(angle), _RING_Y * math.sin(angle))
        return complex(mask.width, mask.height) / 2 + _FINE * on_ring

    path, pen = [at(step / 100) for step in range(101)], ImageDraw.Draw(mask)
    shaft = [point for point in path if abs(point - path[-1]) > 16 * _FINE]
    across = (path[-1] - shaft[-1]) * 0.6j
    pen.line([(p.real, p.imag) for p in shaft], 255, 5 * _FINE, "curve")
    pen.polygon([(p.real, p.imag) for p in (path[-1], shaft[-1] + across, shaft[-1] - across)], 255)
    return mask.reduce(_FINE)
