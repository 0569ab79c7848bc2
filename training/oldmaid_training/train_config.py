"""The settings of a training run."""

from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BeforeValidator, Field, model_validator

from oldmaid import InputError
from oldmaid.engine.records import NONE
from oldmaid.limits import MAX_TABLES
from oldmaid.settings import Tidy, tidy, tidy_keys
from oldmaid_agents.blueprint import Architecture, Blueprint, HiddenSizes
from oldmaid_training.table_config import TableConfig

FORMAT = 1
BUDGETS = ("seconds", "steps")
DEFAULT_SECONDS = {"native": 15, "sb3": 60}
# Where SB3 does best with other values than the native trainer's.
SB3_DEFAULTS = {"tables": 2048, "minibatch": 4096, "hidden_sizes": (64, 64), "threads": 2}
MAX_ROLLOUT = 2**24

_LARGEST = 1e30  # torch works in float32
Positive = Annotated[float, Field(gt=0, le=_LARGEST)]
Weight = Annotated[float, Field(ge=0, le=_LARGEST)]
Share = Annotated[float, Field(ge=0, le=1)]
Stripped = BeforeValidator(lambda text: text.strip() if isinstance(text, str) else text)


class TrainConfig(TableConfig):
    algorithm: Annotated[Literal["native", "sb3"], Tidy] = "native"
    seconds: Positive | None = None
    steps: Annotated[int, Field(ge=1)] | None = None
    start_from: Annotated[str | None, Stripped] = None
    architecture: Annotated[Architecture | None, Tidy] = None
    hidden_sizes: HiddenSizes = (32, 32)
    device: Annotated[str, Tidy] = "cpu"
    threads: Annotated[int, Field(ge=1, le=256)] = 1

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
    max_grad_norm: Positive = 0.5
    league_size: Annotated[int, Field(ge=1, le=64)] = 4

    checkpoint_seconds: Weight = 10.0
    validations: Annotated[int, Field(ge=0, le=1000)] = 4
    validation_rounds: Annotated[int, Field(ge=1, le=10**9)] = 10_000
    eval_rounds: Annotated[int, Field(ge=0, le=10**12)] = 200_000

    def __init__(self, /, **values: Any) -> None:
        values = tidy_keys(values)
        algorithm = "sb3" if tidy(values.get("algorithm")) == "sb3" else "native"
        if all(values.get(budget) is None for budget in BUDGETS):
            values["seconds"] = DEFAULT_SECONDS[algorithm]
        if algorithm == "sb3":
            values = SB3_DEFAULTS | values
        super().__init__(**values)
        if self.architecture is None:
            # In a sorted fan, a class has its own place and so a slot its own meaning.
            symmetric = self.algorithm == "native" and self.rules.fan == "shuffled"
            super().__init__(**values | {"architecture": "symmetric" if symmetric else "mlp"})

    def as_toml(self) -> str:
        return tomli_w.dumps({"format": FORMAT} | self.as_keywords())

    def blueprint(self) -> Blueprint:
        game, architecture = self.game(), self.architecture or "symmetric"
        sweeps = int(game.record()[0]["sweep_class"])
        apart = sweeps if sweeps != NONE and architecture == "symmetric" else None
        return Blueprint(game.layout, architecture, self.hidden_sizes, apart)

    def share_of_budget(self, steps: int, seconds: float) -> float:
        return min(1.0, seconds / self.seconds if self.seconds else steps / (self.steps or 1))

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.seconds is not None and self.steps is not None:
            raise InputError("give a budget in seconds or in steps, not both")
        rollout = self.tables * self.rollout_steps
        if not 2 <= rollout <= MAX_ROLLOUT:
            raise InputError(
                f"tables times rollout_steps must be from 2 to {MAX_ROLLOUT:,}, not {rollout:,}"
            )
        if self.algorithm == "sb3":
            if rollout % self.minibatch == 1:  # one advantage has no spread to be scaled by
                raise InputError(
                    f"minibatch {self.minibatch} leaves a single step of {rollout:,} over"
                )
            if self.round_gamma != 1:
                raise InputError("round_gamma needs the native algorithm; with sb3, lower gamma")
        return self
