"""The settings of a table: the game, and who sits at it."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field, field_validator

from oldmaid import Habit, InputError
from oldmaid.agents import BOTS
from oldmaid.agents.seating import Pool, as_pool, default_opponents
from oldmaid.errors import short_repr, unknown
from oldmaid.game import Game, check_seat_count
from oldmaid.limits import MAX_SEED
from oldmaid.rules.deal_codes import RULES_BY_LETTER, DealCode
from oldmaid.rules.options import Options
from oldmaid.settings import Settings, normalise_keys
from oldmaid_agents.loading import habit_from, load_pool, split_pool, split_seats
from oldmaid_training.config import stand_ins


class Opponents(Settings):
    """Who fills seats 1 onward, and the seed of the deals."""

    vs: tuple[Any, ...] = tuple(BOTS)
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] = 0

    @field_validator("vs", mode="before")
    @classmethod
    def _one_entry_for_each_seat(cls, vs: Any) -> Any:
        if isinstance(vs, str):
            vs = tuple(split_seats(vs))
        if isinstance(vs, tuple):
            check_seat_count(len(vs) + 1)
        return vs


def split_keys(values: Mapping[str, Any], *parts: Sequence[str]) -> list[dict[str, Any]]:
    """A flat config's values, shared out among parts that know these keys."""
    values, known = normalise_keys(values), list(itertools.chain(*parts))
    for key in values:
        if key == "players":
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
        self.options, self._opponents = Options(**game), Opponents(**others)
        self.vs, self.seed = self._opponents.vs, self._opponents.seed

    def as_keywords(self) -> dict[str, Any]:
        return self.options.as_keywords() | self._opponents.model_dump(
            mode="json", exclude_none=True
        )

    def game(self) -> Game:
        return Game(self.options, len(self.vs) + 1)

    def opponents(self) -> list[Pool]:
        opponents = self.opponents_in_training()
        if stand_ins.any_among(opponents):
            raise InputError("self and past fill seats only in training: name opponents with --vs")
        return opponents

    def opponents_in_training(self) -> list[Pool]:
        """An entry that fills several seats is loaded once, and so asked once a batch."""
        pools = {repr(entry): entry for entry in self.vs}
        loaded = {
            key: as_pool(load_pool(_members(entry), stand_ins.BY_NAME))
            for key, entry in pools.items()
        }
        return [loaded[repr(entry)] for entry in self.vs]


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


def _members(entry: object) -> Iterator[str | Habit]:
    if isinstance(entry, str):
        yield from split_pool(entry, stand_ins.BY_NAME)
    elif isinstance(entry, tuple):
        for member in entry:
            yield from _members(member)
    elif isinstance(entry, Mapping):
        yield habit_from((), entry)
    else:
        raise InputError(f"vs holds agents' names, habits and pools, not {short_repr(entry)}")
