"""The arguments and flags that several commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from oldmaid_training.cli.models import Models

AGENTS = "A name such as bruno or veteran, a run, a file, chat:MODEL or module:attr."
PICTURE = "Draw it here, as PNG, SVG or PDF."

Agents = Annotated[list[str], Argument(metavar="AGENT...", help=AGENTS)]
AnyAgents = Annotated[list[str] | None, Argument(metavar="[AGENT]...", help=AGENTS)]
AnyAgent = Annotated[str | None, Argument(metavar="[AGENT]", help=AGENTS)]
RunConfig = Annotated[Path | None, Argument(metavar="[CONFIG]", help="A TOML file.")]
Vs = Annotated[
    str | None,
    Option(
        metavar="AGENTS",
        help="Seats 1 onward, where a/b is a pool. [default: bruno,rusty,mochi]",
    ),
]
RuleSet = Annotated[str | None, Option(metavar="NAME", help="The rule set. [default: joker]")]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Any config key or game option. Can be repeated."),
]
Seed = Annotated[int | None, Option(metavar="N", help="Fixes the deals. [default: 0]")]
First = Annotated[
    int | None, Option(metavar="SEAT", help="The seat that starts. [default: spread evenly]")
]
Config = Annotated[Path | None, Option(metavar="FILE", help="Take the table from a config.")]
Steps = Annotated[int | None, Option(metavar="N", help="Train for this many steps.")]
Csv = Annotated[Path | None, Option(metavar="FILE.csv", help="Write the results as CSV.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Replays = Annotated[
    Path | None, Option(metavar="DIR", help="Read the replays here, and play no agent.")
]


def _use_networks(context: typer.Context, names: list[str] | None) -> list[str] | None:
    if names:
        from oldmaid_agents.loading import using_networks

        context.with_resource(using_networks(*names))
    return names


Networks = Annotated[
    list[str] | None,
    Option(
        metavar="MODULE:CLASS",
        help="A torch module of your own. Can be repeated.",
        callback=_use_networks,
    ),
]


@dataclasses.dataclass
class GameFlags:
    """The flags that choose the game."""

    rules: RuleSet = None
    assignments: Assignments = None
    config: Config = None

    @property
    def files(self) -> list[Path]:
        """The files that these flags read, which no output may replace."""
        return [self.config] if self.config else []

    def settings(self, **flags: Any) -> dict[str, Any]:
        """The table's settings, from these flags and the command's others."""
        from oldmaid_training.config.sources import table_settings

        return table_settings(self.config, self.assignments, rules=self.rules, **flags)

    def typed(self, **flags: Any) -> dict[str, Any]:
        """The settings without the config's, which may be there for other commands."""
        return dataclasses.replace(self, config=None).settings(**flags)


@dataclasses.dataclass
class ModelFlags:
    """The flags for agents that are slow or paid for."""

    concurrency: Annotated[
        int | None,
        Option(metavar="N", help="Questions put to a model at once. [default: 8 for chat]"),
    ] = None
    transcript: Annotated[
        Path | None,
        Option(metavar="FILE.jsonl", help="Keep a model's answers, and go on from them."),
    ] = None
    prompt: Annotated[
        Path | None, Option(metavar="FILE", help="A model's prompt, with {rules} and {view} in it.")
    ] = None

    def in_use(self) -> "Models":
        from oldmaid_training.cli.models import Models

        return Models(**vars(self))


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a group of flags as one parameter, whose type is a dataclass.

    Typer makes a flag of each parameter in a signature, so it is shown the group's fields instead.
    """
    parameters, groups = list[inspect.Parameter](), dict[str, Any]()
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def grouped(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(*(given.pop(field.name) for field in dataclasses.fields(group)))
        command(**given)

    by_keyword = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    grouped.__signature__ = inspect.Signature(by_keyword)  # type: ignore[attr-defined]
    return grouped
