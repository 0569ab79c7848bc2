"""Habits and styles as they are printed, and as a config's tables."""

import ast
import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any

from oldmaid import Habit, InputError, Style
from oldmaid.agents.habit import BOTS
from oldmaid.errors import short_repr, unknown
from oldmaid.settings import normalise, normalise_keys

_KEY = re.compile(r"(raise|take|trigger|usual)[a-z-]*|at|span")


def is_table(mapping: Mapping[Any, Any]) -> bool:
    """Whether it describes a habit or a style, however it is spelt, and not a pool's weights."""
    keys = [normalise(key) for key in mapping if isinstance(key, str)]
    return not mapping or any(_KEY.fullmatch(key) for key in keys)


def from_table(table: Mapping[str, Any]) -> Habit | Style:
    return _made(Style if "trigger" in normalise_keys(table) else Habit, (), table)


def from_text(text: str) -> Habit | Style:
    try:
        agent = _value(ast.parse(text, mode="eval").body)
        if not isinstance(agent, Habit | Style):
            raise SyntaxError
    except InputError:
        raise
    except (SyntaxError, ValueError, TypeError, KeyError, RecursionError, MemoryError):
        kind = "style" if text.lower().startswith("style") else "habit"
        raise InputError(
            f"cannot read the {kind} {short_repr(text)}: write plain numbers, each once, "
            "as in Habit(0.3, 0.3, take_raised=0.1)"
        ) from None
    return agent


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):
        return BOTS[node.id.lower()]
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
        return ast.literal_eval(node)
    keywords = {str(keyword.arg): _value(keyword.value) for keyword in node.keywords}
    if len(keywords) < len(node.keywords):
        raise SyntaxError
    kind = {"habit": Habit, "style": Style}[node.func.id.lower()]
    return _made(kind, [*map(_value, node.args)], keywords)


def _bot(name: str) -> Habit:
    if normalise(name) not in BOTS:
        raise unknown("bot", name, BOTS)
    return BOTS[normalise(name)]


def _made(kind: Any, values: Sequence[Any], keywords: Mapping[str, Any]) -> Habit | Style:
    name, fields = kind.__name__.lower(), dataclasses.fields(kind)
    keys, given = [field.name for field in fields], normalise_keys(keywords)
    if len(values) > len(keys):
        raise InputError(f"a {name} has {len(keys)} numbers, not {len(values)}: {', '.join(keys)}")
    for key in given:
        if key not in keys:
            raise unknown(f"{name} key", key, keys)
        if key in keys[: len(values)]:
            raise InputError(f"{key} is given twice")
    given |= zip(keys, values, strict=False)
    for key in ("trigger", "usual", "triggered") if kind is Style else ():
        if key not in given:
            raise InputError(f"a style needs {key}")
        if key != "trigger" and isinstance(habit := given[key], Mapping | str):
            given[key] = _bot(habit) if isinstance(habit, str) else _made(Habit, (), habit)
    agent: Habit | Style = kind(**given)
    return agent
