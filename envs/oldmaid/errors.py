"""The errors that a user's input can cause. Each message is one line that names the cause."""

import difflib
import numbers
import sysconfig
import traceback
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import numpy as np

# They have no shape, but scripts and emoji are spelt with them: the soft hyphen, the Mongolian
# vowel separator, joiners, the marks of direction that override nothing, and the tags of flags.
_INVISIBLE_SPELLING = {
    0xAD,
    0x61C,
    0x180E,
    *range(0x200C, 0x2010),
    0x2060,
    *range(0xE0020, 0xE0080),
}


class InputError(ValueError):
    """An option, name, code, action or file cannot be used. The message names the cause."""


class AgentError(InputError):
    """An agent failed, or gave something other than a distribution over the legal actions."""


def reraise_agent_error(error: InputError) -> None:
    """Let a broken agent's error through, where an agent that does not fit is passed over."""
    if isinstance(error, AgentError):
        raise error


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    names = list(choices)
    near = difflib.get_close_matches(str(name), names, n=1)
    hint = f" (did you mean {near[0]}?)" if near else ""
    return InputError(f"unknown {kind} {short_repr(name)}{hint}; choose from {', '.join(names)}")


def short_repr(value: object) -> str:
    """A value as it appears in a message: quoted, on one line, and short."""
    text = repr(value).replace("\n", " ")
    return text if len(text) <= 100 else text[:97] + "..."


def described(error: BaseException) -> str:
    """A user's error, and the last line that ran in their own file, for a command's one line."""
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    places = [
        (Path(frame.f_code.co_filename), line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not str(frame.f_globals.get("__name__")).startswith(("oldmaid", "torch."))
    ]
    if not places:
        return short_repr(error)
    # A library's decorator may come first. If all are installed, so is the user's own code.
    files = [file for file, _ in places if not any(map(file.is_relative_to, libraries))]
    file = files[0] if files else places[0][0]
    line = [line for place, line in places if place == file][-1]
    return f"{short_repr(error)} (line {line} of {file.name})"


def printable(text: str) -> str:
    """Text without the control characters by which a name could drive a terminal."""
    return "".join(c if c == "\n" or _is_text(c) else "?" for c in text)


def _is_text(character: str) -> bool:
    # Other widths of space, and characters that are newer than this Python.
    harmless = unicodedata.category(character) in ("Zs", "Cn")
    return character.isprintable() or harmless or ord(character) in _INVISIBLE_SPELLING


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {short_repr(value)}")
    return bool(value)


def check_integer(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(f"{name} must be a whole number, not {short_repr(value)}")
    if not least <= int(value) <= most:
        raise InputError(f"{name} must be from {least:,} to {most:,}, not {int(value):,}")
    return int(value)
