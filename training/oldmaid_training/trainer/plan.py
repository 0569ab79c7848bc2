"""What a run is to do, from the command line and what its folder holds. It writes nothing."""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

import oldmaid_agents
from oldmaid import InputError
from oldmaid.agents.lots import Pool
from oldmaid.agents.origin import files_of
from oldmaid.agents.players import seat_agent
from oldmaid.errors import short_repr
from oldmaid.files import is_among
from oldmaid.layout import Extras
from oldmaid_agents.duel.guard import unguarded
from oldmaid_agents.formats.agent_file import class_name
from oldmaid_agents.loading import AGENT_FILE
from oldmaid_agents.networks.agent import NeuralAgent
from oldmaid_training.config.sources import gather, layered
from oldmaid_training.config.table import with_ordered_pools
from oldmaid_training.config.training import TrainConfig
from oldmaid_training.trainer import checkpoint, run_folder
from oldmaid_training.trainer.checkpoint import Checkpoint
from oldmaid_training.trainer.progress import Progress

# These change where and how a run is carried out, not what it is.
FREE_ON_RESUME = {"device", "threads", "checkpoint_seconds", "eval_rounds"}
_FROM_THE_AGENT = ("architecture", "hidden_sizes", *Extras._fields)


class RunRequest(NamedTuple):
    settings: dict[str, Any]
    config_file: Path | None
    out: Path | None
    overwrite: bool
    resume: bool

    @property
    def name(self) -> str:
        return self.config_file.stem if self.config_file else "train"

    def folder(self) -> Path | None:
        """The run's folder, or None if it is to have a new one."""
        return self.out or (run_folder.latest_folder(self.name) if self.resume else None)

    def reads_config_in(self, folder: Path) -> bool:
        """Whether the config is this folder's. It is then never replaced."""
        given = self.config_file
        return given is not None and is_among(given, [folder / run_folder.CONFIG_FILE])


def starting_point(request: RunRequest) -> Checkpoint:
    if (folder := request.folder()) is None:
        return new_run(request.settings)
    keep_config = request.reads_config_in(folder)
    run_folder.check_free(folder, overwrite=True)
    start = _resumed(request, folder) if request.resume else new_run(request.settings)
    # These come before any advice to overwrite.
    if folder.exists() and not start.progress.updates:
        run_folder.check_inputs_safe(folder, _inputs(request, start.config), keep_config)
    if keep_config and not request.resume:
        listed = new_run(gather(request.config_file, None))
        if changed := changes(listed.config, start.config):
            raise InputError(
                f"{request.config_file} is kept as the config of the run in {folder}, but "
                f"{'; '.join(changed)}: put that in the file, or choose another --out"
            )
    run_folder.check_free(folder, request.overwrite or request.resume, keep_config)
    return start


def config_stands(folder: Path, config: TrainConfig) -> bool:
    """Whether the folder's config, which a person may have written, already describes this run."""
    try:
        listed = gather(folder / run_folder.CONFIG_FILE, None)
        return not changes(TrainConfig(**_settled(config) | listed), config)
    except InputError:
        return False


def _inputs(request: RunRequest, config: TrainConfig) -> list[Path]:
    pools = [pool for table, _ in config.tables() for pool in table.opponents_in_training()]
    if config.network.start_from is not None:
        pools.append(Pool.of(oldmaid_agents.load(config.network.start_from)))
    return [*filter(None, [request.config_file]), *files_of(pools)]


def _settled(config: TrainConfig) -> dict[str, Any]:
    """What was settled as the run began, by the defaults then or the agent that it starts from."""
    known = config.as_keywords()
    keys = _FROM_THE_AGENT if config.network.start_from else ["tracking"]
    return {key: known[key] for key in keys}


def _resumed(request: RunRequest, folder: Path) -> Checkpoint:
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
    # A config file stands for the whole config. Flags alone are laid over the folder's.
    base = {} if request.config_file else known if earlier is None else earlier
    settings = layered(_settled(before), base, request.settings)
    config = TrainConfig(**settings)
    if changed := changes(before, config):
        raise InputError(
            f"cannot resume {folder} under a different config: {'; '.join(changed)}. "
            "To go on from its agent under new settings, use start_from"
        )
    return stored._replace(config=config) if stored else new_run(settings)


def new_run(settings: dict[str, Any]) -> Checkpoint:
    """A run at step 0, with the weights of the agent that it starts from, if there is one."""
    config = TrainConfig(**settings)
    if (source := config.network.start_from) is None:
        config.network_spec()  # refuses a network over the limit
        return Checkpoint(config, Progress(), {})

    agent = seat_agent(unguarded(oldmaid_agents.load(source)), config.table.game()).agent
    if not isinstance(agent, NeuralAgent):
        raise InputError(f"start_from takes a trained agent, and {source} is not one")
    made = agent.network.spec
    shape = made.architecture, made.hidden_sizes, *made.layout.extras
    settled = dict(zip(_FROM_THE_AGENT, shape, strict=True))
    config = TrainConfig(**settled | settings)
    asked = dict(config.network) | dict(config.table.options)
    for key, value in settled.items():
        if asked[key] != value:
            raise InputError(f"start_from {source} has {key} {value}, not {asked[key]}")
    if dataclasses.replace(config.network_spec(), module=made.module) != made:
        raise InputError(f"start_from {source} was made for another sweep")
    progress = Progress(
        earlier_steps=agent.training.steps, met_test_pool=agent.training.met_test_pool
    )
    return Checkpoint(config, progress, {"network": agent.network.weights()})


def changes(before: TrainConfig, now: TrainConfig) -> list[str]:
    old, new = before.as_keywords(), now.as_keywords()
    for table in old, new, *old.get("mix", ()), *new.get("mix", ()):
        if "vs" in table:
            table["vs"] = with_ordered_pools(table["vs"])
    if class_name(old.get("network", "")) == class_name(new.get("network", "")):
        old["network"] = new["network"] = None
    return [
        f"{key} was {_shown(old.get(key))} and is now {_shown(new.get(key))}"
        for key in old | new
        if old.get(key) != new.get(key) and key not in FREE_ON_RESUME
    ]


def _shown(value: object) -> str:
    return "not set" if value is None else short_repr(value)
