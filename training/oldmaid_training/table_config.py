"""The settings of a table: the game, and who sits at it."""

import dataclasses
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, field_validator

from oldmaid import Agent, Habit, InputError
from oldmaid.agents import BOTS
from oldmaid.deals import RULES_BY_LETTER, DealCode
from oldmaid.errors import brief, unknown
from oldmaid.game import Game, seat_count
from oldmaid.limits import MAX_SEED
from oldmaid.options import Options
from oldmaid.seating import Pool, as_pool, default_opponents
from oldmaid.settings import tidy_keys
from oldmaid_agents.loading import load_pool
from oldmaid_training import stand_ins


class TableConfig(Options):
    """The game, and who fills seats 1 onward."""

    vs: tuple[Any, ...] = tuple(BOTS)
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] = 0

    def __init__(self, /, **values: Any) -> None:
        if "players" in values:
            raise InputError("players is not a setting here: vs lists seats 1 onward")
        super().__init__(**values)

    @field_validator("vs", mode="before")
    @classmethod
    def _one_entry_for_each_seat(cls, vs: Any) -> Any:
        if isinstance(vs, str):
            vs = tuple(name.strip() for name in vs.split(",")) if vs.strip() else ()
        if isinstance(vs, tuple):
            seat_count(len(vs) + 1)
        return vs

    def game_options(self) -> Options:
        return Options(**self.game_keywords())

    def game(self) -> Game:
        return Game(self.game_options(), len(self.vs) + 1)

    def opponents(self) -> list[Pool]:
        opponents = self.opponents_in_training()
        if stand_ins.among(opponents):
            raise InputError("self and past fill seats only in training: name opponents with --vs")
        return opponents

    def opponents_in_training(self) -> list[Pool]:
        """An entry that fills several seats is loaded once, and so asked once a batch."""
        pools = {repr(entry): entry for entry in self.vs}
        loaded = {key: as_pool(_members(entry)) for key, entry in pools.items()}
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
    DealCode.for_game(str(code), config.game())
    return config


def _members(entry: object) -> list[Agent]:
    if isinstance(entry, str):
        return load_pool(entry, stand_ins.BY_NAME)
    if isinstance(entry, tuple):
        return [agent for member in entry for agent in _members(member)]
    if not isinstance(entry, Mapping):
        raise InputError(f"vs holds agents' names, habits and pools, not {brief(entry)}")
    chances, keys = tidy_keys(entry), [field.name for field in dataclasses.fields(Habit)]
    for key in chances.keys() - keys:
        raise unknown("habit key", key, keys)
    return [Habit(**chances)]
