"""Pictures of single cards."""

import colorsys
import textwrap
from functools import cache, lru_cache
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont

from oldmaid.rules.pack import JOKER, RANKS, RED_SUITS, SUITS

WIDTH, HEIGHT = 56, 80
_FINE = 4  # cards are drawn this much larger and then shrunk, to smooth their edges
_PAPER, _EDGE, _BLACK, _RED, _PURPLE = "#fdfcf7", "#6b6b66", "#1c1c1c", "#c42323", "#6a2c91"
_BACK, _BACK_LINES = "#234a91", "#6f93d6"


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    """DejaVu Sans has the suit signs, and matplotlib ships it."""
    path = Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans-Bold.ttf"
    return ImageFont.truetype(str(path), size)


def shorten_to_fit(text: str, size: int, width: float) -> str:
    """The text, cut short if it is wider than this."""
    text = text[:200]
    while len(text) > 1 and font(size).getlength(text) > width:
        text = text[:-2] + "…"
    return text


@lru_cache(maxsize=512)
def card(face: str | None, pairing_class: int = 0) -> Image.Image:
    """A face, or the back for None. What tells cards apart lies along the left edge."""
    image = Image.new("RGBA", (WIDTH * _FINE, HEIGHT * _FINE))
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle(
        (0, 0, image.width - 1, image.height - 1), 5 * _FINE, _PAPER, _EDGE, _FINE
    )
    if face is None:
        _back(image)
    elif face[:-1] in RANKS and face[-1] in SUITS:
        colour = _RED if face[-1] in RED_SUITS else _BLACK
        _write(pen, (10, 11), face[:-1], 11 if face[:-1] == "10" else 14, colour)
        _write(pen, (10, 26), face[-1], 14, colour)
        _write(pen, (35, 53), face[-1], 34, colour)
    elif face == JOKER:
        for row, letter in enumerate("JOKER"):
            _write(pen, (10, 12 + 14 * row), letter, 12, _PURPLE)
        _write(pen, (36, 40), "★", 30, _PURPLE)
    else:
        _picture(image, face, pairing_class)
    return image.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)


def _write(
    pen: ImageDraw.ImageDraw, at: tuple[float, float], text: str, size: int, colour: str
) -> None:
    pen.text((at[0] * _FINE, at[1] * _FINE), text, colour, font(size * _FINE), anchor="mm")


def _back(image: Image.Image) -> None:
    margin = 4 * _FINE
    panel = Image.new("RGBA", (image.width - 2 * margin, image.height - 2 * margin), _BACK)
    pen = ImageDraw.Draw(panel)
    for x in range(-panel.height, panel.width, 8 * _FINE):
        pen.line((x, 0, x + panel.height, panel.height), _BACK_LINES, _FINE)
        pen.line((x, panel.height, x + panel.height, 0), _BACK_LINES, _FINE)
    image.paste(panel, (margin, margin))


def _picture(image: Image.Image, name: str, pairing_class: int) -> None:
    """The name up the edge, under a number and colour that its mate shares."""
    hue = pairing_class * 0.382 % 1  # the golden angle keeps neighbours far apart
    colour = "#{:02x}{:02x}{:02x}".format(
        *(int(255 * c) for c in colorsys.hsv_to_rgb(hue, 0.8, 0.62))
    )
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle([_FINE * v for v in (2, 2, WIDTH - 2, 17)], 3 * _FINE, colour)
    _write(pen, (10, 10), str(pairing_class + 1), 10, _PAPER)
    strip = Image.new("RGBA", ((HEIGHT - 22) * _FINE, (WIDTH - 6) * _FINE))
    for size, letters in ((11, 8), (9, 10), (8, 11), (7, 13)):
        lines = textwrap.wrap(name, letters, break_long_words=False)
        if len(lines) <= 2 and max(map(font(size * _FINE).getlength, lines)) <= strip.width:
            break
    lines = [shorten_to_fit(line, size * _FINE, strip.width) for line in lines[:5]]
    ImageDraw.Draw(strip).multiline_text((0, 0), "\n".join(lines), colour, font(size * _FINE))
    image.alpha_composite(strip.rotate(90, expand=True), (4 * _FINE, 19 * _FINE))
