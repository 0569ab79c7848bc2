"""What a command is set by: defaults, then a TOML file, then `--set`, then flags."""

import contextlib
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from oldmaid import InputError
from oldmaid.errors import short_repr
from oldmaid.files import read_text
from oldmaid.limits import MAX_CONFIG_BYTES
from oldmaid.settings import check_format, normalise_keys
from oldmaid_training.config.training import BUDGETS, FORMAT, TRAINING_KEYS, UNTRACKED


def gather(path: Path | None, assignments: Sequence[str] | None, **flags: Any) -> dict[str, Any]:
    """Settings from every source."""
    given = {key: value for key, value in flags.items() if value is not None}
    return layered(_read_file(path) if path else {}, _read_assignments(assignments or ()), given)


def layered(*sources: dict[str, Any]) -> dict[str, Any]:
    """Later sources win. A budget of either kind replaces an earlier source's."""
    settings: dict[str, Any] = {}
    for source in sources:
        if source.keys() & BUDGETS:
            settings = {key: value for key, value in settings.items() if key not in BUDGETS}
        settings |= source
    return settings


def table_settings(
    path: Path | None, assignments: Sequence[str] | None, **flags: Any
) -> dict[str, Any]:
    """Settings for a command that does not train, which passes over a config's training keys."""
    stored = {key: value for key, value in gather(path, None).items() if key not in TRAINING_KEYS}
    return stored | gather(None, assignments, **flags)


def _read_file(path: Path) -> dict[str, Any]:
    text = read_text(path, "config", MAX_CONFIG_BYTES)
    try:
        stored = normalise_keys(tomllib.loads(text))
        settings = check_format({"format": FORMAT} | stored, FORMAT)
    except (ValueError, RecursionError) as error:
        raise InputError(f"cannot use the config {path}: {error}") from None
    del settings["format"]
    return UNTRACKED | settings if stored.get("format") == 1 else settings


def _read_assignments(assignments: Sequence[str]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {short_repr(assignment)}")
        settings |= normalise_keys({key: parse_value(text.strip())})
    return settings


def parse_value(text: str) -> Any:
    """A TOML value, or else the text itself, so that words need no quotes."""
    if text.lower() in ("true", "false", "none"):
        return {"true": True, "false": False}.get(text.lower())
    for read in (lambda: tomllib.loads(f"value = {text}")["value"], lambda: float(text)):
        with contextlib.suppress(ValueError, RecursionError):
            return read()
    return text
