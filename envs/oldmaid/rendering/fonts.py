"""Finding a font for a user's names, which may be in any script."""

import contextlib
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font

# DejaVu Sans has the suit signs, and matplotlib ships it.
REGULAR, BOLD = (
    str(Path(matplotlib.get_data_path(), "fonts", "ttf", f"DejaVuSans{weight}.ttf"))
    for weight in ("", "-Bold")
)


@lru_cache(maxsize=1024)
def legible(text: str, usual: str) -> tuple[str, str]:
    """The text, and the file of the font that has most of it: the usual one, or an installed one.

    A character that is still missing becomes its code point, because all boxes look alike.
    """
    wanted = {character for character in text if not _is_shapeless(character)}
    file = usual
    if not all(_has(usual, character) for character in wanted):
        # Code points, numbers and our own words are written in the same font.
        latin = [font for font in installed() if all(_has(font, c) for c in "<0Aa…")]
        file = max([usual, *latin], key=lambda font: sum(_has(font, c) for c in wanted))
    spelt = (
        c if c == "\n" or _has(file, c) else f"<{ord(c):X}>" if c in wanted else "" for c in text
    )
    return "".join(spelt), file


@cache
def installed() -> list[str]:
    from matplotlib.font_manager import findSystemFonts  # slow, and seldom needed

    # A font of last resort has a box for every character.
    return sorted(file for file in findSystemFonts() if "lastresort" not in file.lower())


def _is_shapeless(character: str) -> bool:
    selects_a_variant = "VARIATION SELECTOR" in unicodedata.name(character, "")
    return selects_a_variant or unicodedata.category(character) in ("Cc", "Cf")


@cache
def _has(file: str, character: str) -> bool:
    font = _opened(file)
    return font is not None and font.get_char_index(ord(character)) != 0


@lru_cache(maxsize=4)  # each holds its file open
def _opened(file: str) -> FT2Font | None:
    with contextlib.suppress(OSError, RuntimeError):  # a damaged font, or one of bitmaps
        return font if (font := FT2Font(file)).scalable else None
    return None
