"""What a run is to do, from the command line and what its folder holds. It writes nothing."""

from pathlib import Path
from typing import Any, NamedTuple

import oldmaid_agents
from oldmaid import InputError
from oldmaid.agents.seating import seat_agent
from oldmaid.errors import short_repr
from oldmaid_agents.loading import AGENT_FILE
from oldmaid_training.config.sources import gather, layered
from oldmaid_training.config.training import TrainConfig
from oldmaid_training.trainer import checkpoint, run_folder
from oldmaid_training.trainer.checkpoint import Checkpoint
from oldmaid_training.trainer.progress import Progress

# These change where and how a run is carried out, not what it is.
FREE_ON_RESUME = {"device", "threads", "checkpoint_seconds", "eval_rounds"}
_FROM_THE_AGENT = ("architecture", "hidden_sizes", "memory")


class Request(NamedTuple):
    settings: dict[str, Any]
    config_file: Path | None
    out: Path | None
    overwrite: bool
    resume: bool

    @property
    def name(self) -> str:
        return self.config_file.stem if self.config_file else "train"

    def folder(self) -> Path | None:
        """None is a new one."""
        return self.out or (run_folder.latest_folder(self.name) if self.resume else None)


def starting_point(request: Request) -> Checkpoint:
    folder = request.folder()
    if folder is not None:
        run_folder.check_free(folder, request.overwrite or request.resume)
    if folder is None or not request.resume:
        return new_run(request.settings)
    return _resumed(request, folder)


def _resumed(request: Request, folder: Path) -> Checkpoint:
    working = run_folder.unfinished_part(folder)
    saved, listed = working / run_folder.CHECKPOINT_FILE, working / run_folder.CONFIG_FILE
    stored = checkpoint.read(saved) if saved.exists() else None
    earlier = gather(listed, None) if listed.exists() else None
    if stored is None and (working / AGENT_FILE).exists():
        raise InputError(f"{working} holds an agent but no checkpoint: go on with start_from")
    if stored is None and earlier is None:
        if not request.settings:
            raise InputError(f"there is no run to resume in {folder}")
        return new_run(request.settings)  # it was killed before it wrote anything

    before = stored.config if stored else new_run(earlier or {}).config
    known = before.as_keywords()
    settled = {key: known[key] for key in _FROM_THE_AGENT if before.network.start_from}
    # A config file stands for the whole config. Flags alone are laid over the folder's.
    base = {} if request.config_file else known if earlier is None else earlier
    settings = layered(settled, base, request.settings)
    config = TrainConfig(**settings)
    _check_same(before, config, folder)
    return stored._replace(config=config) if stored else new_run(settings)


def new_run(settings: dict[str, Any]) -> Checkpoint:
    """A run at step 0, with the weights of the agent that it starts from, if there is one."""
    config = TrainConfig(**settings)
    if config.network.start_from is None:
        config.network_spec()  # refuses a network over the limit
        return Checkpoint(config, Progress(), {})

    from oldmaid_agents.networks.agent import NeuralAgent  # loads torch

    agent = seat_agent(oldmaid_agents.load(config.network.start_from), config.table.game())
    if not isinstance(agent, NeuralAgent):
        raise InputError(
            f"start_from takes a trained agent, and {config.network.start_from} is not one"
        )
    made = agent.network.spec
    own = dict(
        zip(_FROM_THE_AGENT, (made.architecture, made.hidden_sizes, agent.memory), strict=True)
    )
    config, source = TrainConfig(**own | settings), config.network.start_from
    asked = dict(config.network) | dict(config.table.options)
    for key, value in own.items():
        if asked[key] != value:
            raise InputError(f"start_from {source} has {key} {value}, not {asked[key]}")
    if config.network_spec() != made:
        raise InputError(f"start_from {source} was made for another sweep")
    return Checkpoint(config, Progress(), {"network": agent.network.weights()})


def _check_same(before: TrainConfig, now: TrainConfig, folder: Path) -> None:
    old, new = before.as_keywords(), now.as_keywords()
    changes = [
        f"{key} was {_shown(old.get(key))} and is now {_shown(new.get(key))}"
        for key in old | new
        if old.get(key) != new.get(key) and key not in FREE_ON_RESUME
    ]
    if changes:
        raise InputError(
            f"cannot resume {folder} under a different config: {'; '.join(changes)}. "
            "To go on from its agent under new settings, use start_from"
        )


def _shown(value: object) -> str:
    return "not set" if value is None else short_repr(value)
