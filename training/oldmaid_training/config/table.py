"""The settings of a table: the game, and who sits at it."""

import dataclasses
import itertools
import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from oldmaid import Agent, InputError, Rules
from oldmaid.agents import BOTS
from oldmaid.agents.lots import Pool, Weighted, as_pool, weighted_entries
from oldmaid.agents.players import as_agent, is_player
from oldmaid.agents.protocol import name_of
from oldmaid.agents.seating import default_opponents
from oldmaid.agents.style import is_scripted
from oldmaid.errors import short_repr, unknown
from oldmaid.game import Game, check_seat_count
from oldmaid.limits import MAX_SEED
from oldmaid.rules.deal_codes import RULES_BY_LETTER, DealCode
from oldmaid.rules.options import Options
from oldmaid.settings import Settings, is_list, normalise_keys
from oldmaid_agents.formats import scripted
from oldmaid_agents.loading import load_pool, split_pool, split_seats
from oldmaid_training.config import stand_ins

OBJECT = "<object "


class Opponents(Settings):
    """Who fills seats 1 onward, and the seed of the deals."""

    vs: tuple[Any, ...] = tuple(BOTS)
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] = 0

    @field_validator("vs", mode="before")
    @classmethod
    def _one_entry_for_each_seat(cls, vs: Any) -> Any:
        if isinstance(vs, str):
            vs = tuple(split_seats(vs))
        elif is_player(vs) or isinstance(vs, Mapping):
            vs = (vs,)
        if isinstance(vs, tuple):
            check_seat_count(len(vs) + 1)
        return vs


def split_keys(values: Mapping[str, Any], *parts: Sequence[str]) -> list[dict[str, Any]]:
    """A flat config's values, shared out among parts that know these keys."""
    values, known = normalise_keys(values), list(itertools.chain(*parts))
    for key in values:
        if key == "players" and key not in known:
            raise InputError("players is not a setting here: vs lists seats 1 onward")
        if key not in known:
            raise unknown("key", key, known)
    return [{key: values[key] for key in values if key in part} for part in parts]


@dataclasses.dataclass(init=False)
class TableConfig:
    """A game and its opponents, from the flat keys of a config."""

    KEYS = (*Options.known_keys(), *Opponents.known_keys())

    options: Options
    vs: tuple[Any, ...]
    seed: int

    def __init__(self, /, **values: Any) -> None:
        game, others = split_keys(values, Options.known_keys(), Opponents.known_keys())
        self.options, opponents = Options(**game), Opponents(**others)
        self.vs, self.seed = opponents.vs, opponents.seed

    def as_keywords(self) -> dict[str, Any]:
        return self.options.as_keywords() | {"vs": as_stored(self.vs), "seed": self.seed}

    def game(self) -> Game:
        return Game(self.options, len(self.vs) + 1)

    def opponents(self) -> list[Pool]:
        opponents = self.opponents_in_training()
        if stand_ins.any_among(opponents):
            raise InputError("self and past fill seats only in training: name opponents with --vs")
        return opponents

    def opponents_in_training(self) -> list[Pool]:
        """An entry that fills several seats is loaded once, and so asked once a batch."""
        pools = {_identity(entry): entry for entry in self.vs}
        loaded = {
            key: as_pool(load_pool(_members(entry), stand_ins.BY_NAME))
            for key, entry in pools.items()
        }
        return [loaded[_identity(entry)] for entry in self.vs]


def config_for(code: DealCode, settings: dict[str, Any]) -> TableConfig:
    """Settings that default to the code's own rule set and seat count."""
    if "rules" not in settings and code.letter not in RULES_BY_LETTER:
        raise InputError(f"deal code {code} is for a user's own rule set: give it with --config")
    implied: dict[str, Any] = {
        "rules": RULES_BY_LETTER.get(code.letter),
        "vs": default_opponents(code.seats),
    }
    config = TableConfig(**implied | settings)
    config.game().parse_code(str(code))
    return config


def _members(entry: object) -> Iterator[str | Agent | Weighted]:
    if isinstance(entry, str) and entry.startswith(OBJECT):
        raise InputError(f"vs had {entry}, which no file can hold: give it again, from Python")
    if isinstance(entry, str):
        yield from split_pool(entry, stand_ins.BY_NAME)
    elif is_list(entry):
        for member in entry:
            yield from _members(member)
    elif isinstance(entry, Mapping):
        if scripted.is_table(entry):
            yield scripted.from_table(entry)
        else:
            # The weights are those that are stored, so that a resumed run draws the same lots.
            weights = {player: as_stored(weight) for player, weight in entry.items()}
            for player, weight in weighted_entries(weights):
                if len(members := list(_members(player))) > 1:
                    raise InputError(f"a weight is for one agent, not for {short_repr(player)}")
                yield Weighted(members[0], weight)
    elif isinstance(entry, os.PathLike):
        yield os.fspath(entry)
    elif is_player(entry):
        yield as_agent(entry)
    else:
        raise InputError(f"vs holds agents' names, habits and pools, not {short_repr(entry)}")


def as_stored(value: Any) -> Any:
    """A setting as TOML and JSON can hold it. Of an agent that is an object, only the name."""
    if is_scripted(value):
        return as_stored(dataclasses.asdict(value))
    if isinstance(value, Mapping):
        return {_as_key(key): as_stored(item) for key, item in value.items() if item is not None}
    if is_list(value):
        return list(map(as_stored, value))
    if isinstance(value, Rules):
        return value.model_dump(mode="json", exclude_defaults=True)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Fraction):
        return float(value)
    return f"{OBJECT}{name_of(as_agent(value))}>" if is_player(value) else value


def with_ordered_pools(vs: Any) -> Any:
    """A stored `vs`, to be compared. The order of a table of weights decides who is drawn."""
    if isinstance(vs, Mapping) and not scripted.is_table(vs):
        return list(vs.items())
    return list(map(with_ordered_pools, vs)) if is_list(vs) else vs


def _as_key(key: Any) -> str:
    return repr(key) if is_scripted(key) else str(as_stored(key))


def _identity(entry: object) -> Hashable:
    if is_list(entry):
        return tuple(map(_identity, entry))
    if isinstance(entry, Mapping):
        return tuple((_identity(key), repr(value)) for key, value in entry.items())
    return entry if isinstance(entry, str) else id(entry)
