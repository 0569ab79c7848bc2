"""What a command is set by: defaults, then a TOML file, then `--set`, then flags."""

import contextlib
import dataclasses
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import Field, field_validator, model_validator

from oldmaid import Agent, Habit, InputError
from oldmaid.agents import BOTS
from oldmaid.deals import RULES_BY_LETTER, DealCode
from oldmaid.errors import brief, unknown
from oldmaid.files import read_text
from oldmaid.game import Game, seat_count
from oldmaid.limits import MAX_CONFIG_BYTES, MAX_SEED, MAX_TABLES
from oldmaid.options import Options
from oldmaid.seating import Pool, as_pool, default_opponents
from oldmaid.settings import Tidy, check_format, tidy_keys
from oldmaid_agents.loading import load_pool
from oldmaid_agents.sizes import HiddenSizes

FORMAT = 1
DEFAULT_SECONDS = 60
MAX_ROLLOUT = 2**24
BUDGETS = ("seconds", "steps")

_LARGEST = 1e30  # torch works in float32
Positive = Annotated[float, Field(gt=0, le=_LARGEST)]
Weight = Annotated[float, Field(ge=0, le=_LARGEST)]
Share = Annotated[float, Field(ge=0, le=1)]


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
        """An entry that fills several seats is loaded once, and so asked once a batch."""
        pools = {repr(entry): entry for entry in self.vs}
        loaded = {key: as_pool(_members(entry)) for key, entry in pools.items()}
        return [loaded[repr(entry)] for entry in self.vs]


class TrainConfig(TableConfig):
    algorithm: Annotated[Literal["sb3"], Tidy] = "sb3"
    seconds: Positive | None = None
    steps: Annotated[int, Field(ge=1)] | None = None
    eval_rounds: Annotated[int, Field(ge=0)] = 200_000
    hidden_sizes: HiddenSizes = (64, 64)
    tables: Annotated[int, Field(ge=1, le=MAX_TABLES)] = 2048
    rollout_steps: Annotated[int, Field(ge=1)] = 16
    minibatch: Annotated[int, Field(ge=2)] = 4096
    epochs: Annotated[int, Field(ge=1)] = 1
    learning_rate: Positive = 0.003
    gamma: Share = 1.0
    gae_lambda: Share = 0.8
    clip_range: Positive = 0.2
    entropy_bonus: Weight = 0.003
    value_weight: Weight = 0.5
    max_grad_norm: Positive = 0.5

    def __init__(self, /, **values: Any) -> None:
        if all(values.get(budget) is None for budget in BUDGETS):
            values["seconds"] = DEFAULT_SECONDS
        super().__init__(**values)

    def as_toml(self) -> str:
        return tomli_w.dumps({"format": FORMAT} | self.as_keywords())

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.seconds is not None and self.steps is not None:
            raise InputError("give a budget in seconds or in steps, not both")
        rollout = self.tables * self.rollout_steps
        if not 2 <= rollout <= MAX_ROLLOUT:
            raise InputError(
                f"tables times rollout_steps must be from 2 to {MAX_ROLLOUT:,}, not {rollout:,}"
            )
        if rollout % self.minibatch == 1:  # one advantage has no spread to be scaled by
            raise InputError(f"minibatch {self.minibatch} leaves a single step of {rollout:,} over")
        return self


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
        return load_pool(entry)
    if isinstance(entry, tuple):
        return [agent for member in entry for agent in _members(member)]
    if not isinstance(entry, Mapping):
        raise InputError(f"vs holds agents' names, habits and pools, not {brief(entry)}")
    chances, keys = tidy_keys(entry), [field.name for field in dataclasses.fields(Habit)]
    for key in chances.keys() - keys:
        raise unknown("habit key", key, keys)
    return [Habit(**chances)]


def gather(path: Path | None, assignments: Sequence[str] | None, **flags: Any) -> dict[str, Any]:
    """Settings from every source. A budget of either kind replaces an earlier source's."""
    given = {key: value for key, value in flags.items() if value is not None}
    settings: dict[str, Any] = {}
    for source in (_read_file(path) if path else {}, _read_assignments(assignments or ()), given):
        if source.keys() & BUDGETS:
            settings = {key: value for key, value in settings.items() if key not in BUDGETS}
        settings |= source
    return settings


def table_settings(
    path: Path | None, assignments: Sequence[str] | None, **flags: Any
) -> dict[str, Any]:
    """For a command that does not train: a config's training keys are passed over."""
    training = TrainConfig.model_fields.keys() - TableConfig.model_fields.keys()
    stored = {key: value for key, value in gather(path, None).items() if key not in training}
    return stored | gather(None, assignments, **flags)


def _read_file(path: Path) -> dict[str, Any]:
    text = read_text(path, "config", MAX_CONFIG_BYTES)
    try:
        stored = tidy_keys(tomllib.loads(text))
        settings = check_format({"format": FORMAT} | stored, FORMAT)
    except (ValueError, RecursionError) as error:
        raise InputError(f"cannot use the config {path}: {error}") from None
    del settings["format"]
    return settings


def _read_assignments(assignments: Sequence[str]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {brief(assignment)}")
        settings |= tidy_keys({key: _value(text.strip())})
    return settings


def _value(text: str) -> Any:
    """A TOML value, or else the text itself, so that words need no quotes."""
    if text.lower() in ("true", "false", "none"):
        return {"true": True, "false": False}.get(text.lower())
    for read in (lambda: tomllib.loads(f"value = {text}")["value"], lambda: float(text)):
        with contextlib.suppress(ValueError, RecursionError):
            return read()
    return text
