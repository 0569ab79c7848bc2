"""The game options that every environment and command takes."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, InstanceOf, model_validator

from oldmaid.errors import InputError
from oldmaid.limits import MAX_DRAWS, MAX_HISTORY, MAX_MATCH_ROUNDS
from oldmaid.rules import rule_sets
from oldmaid.rules.definition import SWITCHES, Rules, Switches
from oldmaid.settings import Normalised, Settings, normalise_keys


class GameOptions(Switches, total=False):
    """The keywords that every constructor takes. `Options` has their defaults and checks."""

    rules: str | Rules | Mapping[str, Any]
    reward: str | None
    stake: float
    raising: bool
    first: int | None
    match_rounds: int
    memory: bool
    dossiers: bool
    tracking: bool
    history: int
    max_draws: int
    illegal: str


class Options(Settings):
    """A game's checked options. Switches given by keyword are folded into `rules`."""

    rules: InstanceOf[Rules]
    reward: Annotated[Literal["last", "places", "counters"], Normalised]
    stake: Annotated[float, Field(ge=0, le=1)] = 0.0
    raising: bool = True
    first: Annotated[int, Field(ge=0)] | None = None
    match_rounds: Annotated[int, Field(ge=1, le=MAX_MATCH_ROUNDS)] = 1
    memory: bool = False
    dossiers: bool = False
    tracking: bool = False
    history: Annotated[int, Field(ge=0, le=MAX_HISTORY)] = 0
    max_draws: Annotated[int, Field(ge=1, le=MAX_DRAWS)] = 5000
    illegal: Annotated[Literal["forfeit", "error"], Normalised] = "forfeit"

    def __init__(self, /, **values: Any) -> None:
        values = normalise_keys(values)
        rules = rule_sets.resolve(values.get("rules", "joker"))
        switches = {switch: values.pop(switch) for switch in SWITCHES if switch in values}
        values["rules"] = rules.switched(**switches) if switches else rules
        if values.get("reward") is None:
            values["reward"] = "counters" if rules.sweep else "last"
        super().__init__(**values)

    @classmethod
    def known_keys(cls) -> list[str]:
        return [*cls.model_fields, *SWITCHES]

    def as_keywords(self) -> dict[str, Any]:
        """Plain values that give these options again."""
        rest = self.model_dump(mode="json", exclude={"rules"}, exclude_none=True)
        return rule_sets.as_keywords(self.rules) | rest

    @property
    def leads_with_reward(self) -> bool:
        """Whether the reward depends on more than who comes last."""
        return self.reward != "last" or self.stake > 0

    @property
    def bluffing(self) -> list[str]:
        """How bluffing differs from the usual game, in words for a title."""
        stake = [f"stake {self.stake:g}"] if self.stake else []
        return stake if self.raising else [*stake, "no raising"]

    @model_validator(mode="after")
    def _a_stake_needs_a_known_old_maid(self) -> Self:
        if self.stake and self.rules.removed == "random":
            raise InputError(
                f"a stake needs an Old Maid that everyone knows, and {self.rules.name} sets a card "
                "aside unseen"
            )
        return self

    @model_validator(mode="after")
    def _counters_need_a_pot(self) -> Self:
        if self.reward == "counters" and self.rules.sweep is None:
            raise InputError(
                f"{self.rules.name} is not played for counters; choose reward last or places"
            )
        return self
