"""Pictures of single cards."""

import colorsys
import textwrap
import unicodedata
from functools import cache, lru_cache

from PIL import Image, ImageDraw, ImageFont

from oldmaid.rendering import fonts
from oldmaid.rules.pack import JOKER, RANKS, RED_SUITS, SUITS

WIDTH, HEIGHT = 56, 80
_FINE = 4  # cards are drawn this much larger and then shrunk, to smooth their edges
_PAPER, _EDGE, _BLACK, _RED, _PURPLE = "#fdfcf7", "#6b6b66", "#1c1c1c", "#c42323", "#6a2c91"
_BACK, _BACK_LINES = "#234a91", "#6f93d6"


@cache
def font(size: int, file: str = fonts.BOLD) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)


def fitted(
    text: str, size: int, width: float, tail: str = ""
) -> tuple[str, ImageFont.FreeTypeFont]:
    """A user's text with a font that has it. Each line is cut to this width, with its `tail`."""
    text, file = fonts.legible(text[:200], fonts.BOLD)
    lines, face = text.split("\n"), font(size, file)
    for number, line in enumerate(lines):
        while len(line) > 1 and face.getlength(line + tail) > width:
            lines[number] = line = line[:-2] + "…"
    return "\n".join(lines) + tail, face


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
    spelt, file = fonts.legible(name, fonts.BOLD)
    for size, letters in ((11, 8), (9, 10), (8, 11), (7, 13)):
        face = font(size * _FINE, file)
        if any(unicodedata.east_asian_width(c) == "W" for c in spelt):  # these have no spaces
            lines = textwrap.wrap(spelt, strip.width // (size * _FINE))
        else:
            lines = textwrap.wrap(spelt.replace("><", "> <"), letters, break_long_words=False)
        if len(lines) <= 2 and max(map(face.getlength, lines), default=0) <= strip.width:
            break
    text, face = fitted("\n".join(lines[:5]), size * _FINE, strip.width)
    ImageDraw.Draw(strip).multiline_text((0, 0), text, colour, face)
    image.alpha_composite(strip.rotate(90, expand=True), (4 * _FINE, 19 * _FINE))
