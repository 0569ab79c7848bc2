"""The settings of a training run."""

import dataclasses
import itertools
import os
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BeforeValidator, Field, model_validator

from oldmaid import InputError
from oldmaid.errors import short_repr
from oldmaid.game import check_seat_count
from oldmaid.layout import Extras
from oldmaid.limits import MAX_TABLES, MAX_THREADS
from oldmaid.rules.options import GameOptions, Options
from oldmaid.settings import Normalised, Settings, is_list, normalise, normalise_keys
from oldmaid_agents.loading import users_module
from oldmaid_agents.networks.spec import GENERAL, Architecture, HiddenSizes, NetworkSpec
from oldmaid_training.config.table import Opponents, TableConfig, as_stored, split_keys

FORMAT = 2
# What a stored config from before tracking means by its silence.
UNTRACKED = {"tracking": False}
BUDGETS = ("seconds", "steps")
DEFAULT_SECONDS = {"native": 15, "sb3": 60}
# Where SB3 does best with other values than the native trainer's.
SB3_DEFAULTS = {"tables": 2048, "minibatch": 4096, "hidden_sizes": (64, 64), "threads": 2}
# At the usual rate, a symmetric network is slow to find what tracking is worth.
TRACKING_DEFAULTS: dict[str, Any] = {"learning_rate": 0.008}
MAX_ROLLOUT = 2**24

_LARGEST = 1e30  # torch works in float32
Positive = Annotated[float, Field(gt=0, le=_LARGEST)]
Weight = Annotated[float, Field(ge=0, le=_LARGEST)]
Share = Annotated[float, Field(ge=0, le=1)]
Stripped = BeforeValidator(
    lambda text: os.fspath(text).strip() if isinstance(text, str | os.PathLike) else text
)


class TrainOptions(GameOptions, total=False):
    """A config's keys as keywords, but for `network`. The classes below have their defaults."""

    vs: str | Sequence[Any]
    mix: Sequence[Mapping[str, Any]]
    seed: int
    start_from: str | os.PathLike[str] | None
    architecture: str
    hidden_sizes: Sequence[int]
    algorithm: str
    teacher: str | None
    tables: int
    rollout_steps: int
    minibatch: int
    epochs: int
    learning_rate: float
    gamma: float
    round_gamma: float
    gae_lambda: float
    clip_range: float
    entropy_bonus: float
    value_weight: float
    habit_weight: float
    max_grad_norm: float
    momentum: float
    magnet: float
    magnet_rate: float
    league_size: int
    seconds: float | None
    steps: int | None
    device: str
    threads: int | None
    checkpoint_seconds: float
    validations: int
    validation_rounds: int
    eval_rounds: int
    snapshots: int


class NetworkConfig(Settings):
    start_from: Annotated[str | None, Stripped] = None
    network: Annotated[str | None, Stripped] = None  # a user's own, as module:attr
    architecture: Annotated[Architecture, Normalised]
    hidden_sizes: HiddenSizes = (32, 32)


class PPOConfig(Settings):
    algorithm: Annotated[Literal["native", "sb3"], Normalised] = "native"
    teacher: Annotated[Literal["solver"] | None, Normalised] = None
    tables: Annotated[int, Field(ge=1, le=MAX_TABLES)] = 4096
    rollout_steps: Annotated[int, Field(ge=1)] = 16
    minibatch: Annotated[int, Field(ge=2)] = 8192
    epochs: Annotated[int, Field(ge=1, le=1000)] = 1
    learning_rate: Positive = 0.003
    gamma: Share = 1.0
    round_gamma: Share = 1.0
    gae_lambda: Share = 0.8
    clip_range: Positive = 0.2
    entropy_bonus: Weight = 0.003
    value_weight: Weight = 0.5
    habit_weight: Weight = 0.0
    max_grad_norm: Positive = 0.5
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.9
    magnet: Weight = 0.0
    magnet_rate: Share = 0.003
    league_size: Annotated[int, Field(ge=1, le=64)] = 4

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        rollout = self.tables * self.rollout_steps
        if not 2 <= rollout <= MAX_ROLLOUT:
            raise InputError(
                f"tables times rollout_steps must be from 2 to {MAX_ROLLOUT:,}, not {rollout:,}"
            )
        # One advantage has no spread to be scaled by.
        if self.algorithm == "sb3" and rollout % self.minibatch == 1:
            raise InputError(f"minibatch {self.minibatch} leaves a single step of {rollout:,} over")
        if self.algorithm == "sb3" and self.round_gamma != 1:
            raise InputError("round_gamma needs the native algorithm; with sb3, lower gamma")
        for key in ("magnet", "teacher", "habit_weight"):
            if self.algorithm == "sb3" and getattr(self, key):
                raise InputError(f"{key} needs the native algorithm")
        return self


class RunConfig(Settings):
    """How long a run lasts, where it computes, and how often it is measured and saved."""

    seconds: Positive | None = None
    steps: Annotated[int, Field(ge=1)] | None = None
    device: Annotated[str, Normalised] = "cpu"
    threads: Annotated[int, Field(ge=1, le=MAX_THREADS)] | None = None  # None is every core
    checkpoint_seconds: Weight = 10.0
    validations: Annotated[int, Field(ge=0, le=1000)] = 4
    validation_rounds: Annotated[int, Field(ge=1, le=10**9)] = 10_000
    eval_rounds: Annotated[int, Field(ge=0, le=10**12)] = 200_000
    snapshots: Annotated[int, Field(ge=0, le=1000)] = 0

    def share_of_budget(self, steps: int, seconds: float) -> float:
        return min(1.0, seconds / self.seconds if self.seconds else steps / (self.steps or 1))

    @model_validator(mode="after")
    def _has_one_budget(self) -> Self:
        if self.seconds is not None and self.steps is not None:
            raise InputError("give a budget in seconds or in steps, not both")
        return self


_PARTS = [part.known_keys() for part in (NetworkConfig, PPOConfig, RunConfig)]
TRAINING_KEYS = ("mix", *itertools.chain(*_PARTS))
MAX_MIX = 64


@dataclasses.dataclass(init=False)
class TrainConfig:
    """A run's settings, whose parts are made from the flat keys of a config."""

    table: TableConfig
    network: NetworkConfig
    ppo: PPOConfig
    run: RunConfig
    mix: list[dict[str, Any]]  # for each further kind of table, how it differs from the first

    def __init__(self, /, **values: Any) -> None:
        values = normalise_keys(values)
        algorithm = "sb3" if normalise(values.get("algorithm")) == "sb3" else "native"
        if all(values.get(budget) is None for budget in BUDGETS):
            values["seconds"] = DEFAULT_SECONDS[algorithm]
        if algorithm == "sb3":
            values = SB3_DEFAULTS | values
        if values.get("architecture") is None and (values.get("network") or values.get("mix")):
            values["architecture"] = "custom" if values.get("network") else "general"
        if normalise(values.get("architecture")) in GENERAL:
            values = {"memory": True, "dossiers": True} | values
        table, mix, network, ppo, run = split_keys(values, TableConfig.KEYS, ["mix"], *_PARTS)
        self.table, self.ppo, self.run = TableConfig(**table), PPOConfig(**ppo), RunConfig(**run)
        if network.get("architecture") is None:
            # In a sorted fan, a class has its own place and so a slot its own meaning.
            symmetric = algorithm == "native" and self.table.options.rules.fan == "shuffled"
            network["architecture"] = "symmetric" if symmetric else "mlp"
        self.network, self.mix = NetworkConfig(**network), _checked_mix(mix.get("mix") or ())
        if len(self.tables()) > 1 and algorithm == "sb3":
            raise InputError("a mix of tables needs the native algorithm")
        if self.ppo.habit_weight and (self.network.network or self.network.hidden_sizes[-1] < 4):
            raise InputError("habit_weight needs a built-in network whose last layer has 4 or more")
        if self.tracks_by_default:
            self.table = TableConfig(**{"tracking": True} | table)
        if self.table.options.tracking and self.network.architecture == "symmetric":
            self.ppo = PPOConfig(**TRACKING_DEFAULTS | ppo)

    @property
    def tracks_by_default(self) -> bool:
        """At two seats it does not, as the other seat holds every card that this one cannot see."""
        return not self.network.network and any(len(kind.vs) > 1 for kind, _ in self.tables())

    @property
    def uses_torchs_threads(self) -> bool:
        """Whether torch needs threads. They change last bits, so built-in networks do without."""
        return self.ppo.algorithm != "native" or bool(self.network.network)

    def tables(self) -> list[tuple[TableConfig, PPOConfig]]:
        """Each kind of table that it trains at, with its own number of `tables`."""
        tables, first = [(self.table, self.ppo)], self.table.as_keywords()
        if first["reward"] == Options(rules=self.table.options.rules).reward:
            del first["reward"]  # so that each rule set is played for its own
        for changes in self.mix:
            keys = first | {"vs": self.table.vs} | changes
            if "players" in keys:  # its `vs` is cut short or gone through again, to fill the seats
                vs = itertools.cycle(Opponents(vs=keys["vs"]).vs)
                keys["vs"] = tuple(itertools.islice(vs, check_seat_count(keys.pop("players")) - 1))
            count: dict[str, Any] = {"tables": keys.pop("tables", self.ppo.tables)}
            ppo = PPOConfig(**dict(self.ppo) | count)
            tables.append((TableConfig(**keys), ppo))
        return tables

    def as_keywords(self) -> dict[str, Any]:
        keywords = self.table.as_keywords()
        for part in (self.network, self.ppo, self.run):
            keywords |= part.model_dump(mode="json", exclude_none=True)
        return keywords | ({"mix": as_stored(self.mix)} if self.mix else {})

    def as_toml(self) -> str:
        return tomli_w.dumps({"format": FORMAT} | self.as_keywords())

    def network_spec(self) -> NetworkSpec:
        game, architecture = self.table.game(), self.network.architecture
        apart = game.sweep_class if architecture == "symmetric" else None
        module = users_module(self.network.network) if self.network.network else None
        return NetworkSpec(game.layout, architecture, self.network.hidden_sizes, apart, module)


def _checked_mix(mix: object) -> list[dict[str, Any]]:
    if not is_list(mix) or not all(isinstance(entry, Mapping) for entry in mix):
        raise InputError(f"mix is a list of tables of settings, not {short_repr(mix)}")
    if len(mix) > MAX_MIX:
        raise InputError(f"mix holds at most {MAX_MIX} tables, not {len(mix):,}")
    keys = [
        key
        for key in (*TableConfig.KEYS, "players", "tables")
        if key not in ("seed", *Extras._fields)
    ]
    return [split_keys(changes, keys)[0] for changes in mix]
