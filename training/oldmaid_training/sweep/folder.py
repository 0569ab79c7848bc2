"""A sweep's folder: the plan that is fixed in it, and the runs, which must agree with that."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import oldmaid_agents
from oldmaid import InputError
from oldmaid.agents.lots import Pool
from oldmaid.files import read_text, write_atomic
from oldmaid.limits import MAX_PLAN_BYTES
from oldmaid.settings import Settings, check_format
from oldmaid_agents import shipped
from oldmaid_agents.formats import agent_file
from oldmaid_agents.formats.tensor_file import checksum
from oldmaid_agents.loading import AGENT_FILE
from oldmaid_training.config.sources import gather
from oldmaid_training.config.training import UNTRACKED, TrainConfig
from oldmaid_training.trainer import checkpoint, fingerprints
from oldmaid_training.trainer.plan import FREE_ON_RESUME, changes
from oldmaid_training.trainer.run_folder import CHECKPOINT_FILE, CONFIG_FILE

FORMAT, PLAN_FILE = 2, "plan.json"
_RUN_OR_LOG = re.compile(r"seed-(\d+)(?:\.log)?")


class Setting(NamedTuple):
    """One combination of values. Each of its runs has the config, but for the seed."""

    values: dict[str, Any]
    folder: Path
    config: TrainConfig
    seeds: set[int]
    flags: Sequence[str] = ()  # of `oldmaid train`, which a stored setting does not need

    @property
    def label(self) -> str:
        return label_of(self.values)

    @property
    def runs(self) -> dict[int, Path]:
        return {seed: self.folder / f"seed-{seed}" for seed in sorted(self.seeds)}

    def config_of(self, seed: int) -> TrainConfig:
        return TrainConfig(**self.config.as_keywords() | {"seed": seed})


class _StoredPlan(Settings):
    format: int
    configs: dict[str, dict[str, Any]]  # these two are by the setting's folder
    seeds: dict[str, list[int]]
    agents: dict[str, str]


class Plan:
    """What a folder's runs are to be. One that holds no plan is taken to follow its first runs."""

    def __init__(self, out: Path) -> None:
        self.out, self._settings = out, dict[str, Setting]()
        self.agents: dict[str, str] = {}  # the fingerprints of those that runs meet or start from
        if (path := out / PLAN_FILE).exists():
            self._read(path)
        planned, begun = set(self._settings), set()
        for path in sorted(out.glob("*/seed-*")):
            if named := _RUN_OR_LOG.fullmatch(path.name):
                begun.add(seed := int(named[1]))
                self._add_run(path, seed)
        for name in self._settings.keys() - planned:
            self._settings[name].seeds.update(begun)

    def add(self, settings: Sequence[Setting]) -> list[Setting]:
        """Add settings and seeds to the sweep, in which what is there cannot change.

        Returns them, each with the folder that it already has under any other name.
        """
        folders = {kept.config_of(0).as_toml(): kept.folder for kept in self._settings.values()}
        added = []
        for setting in settings:
            folder = folders.get(setting.config_of(0).as_toml(), setting.folder)
            added.append(setting._replace(folder=folder))
            self._agree(added[-1], folder)
            self.check_agents(setting.config)
        return added

    def check_agents(self, config: TrainConfig) -> None:
        """Refuse if an agent that a run would load now is not the one in the plan."""
        seated = [(table, table.opponents_in_training()) for table, _ in config.tables()]
        if source := config.network.start_from:
            seated.append((config.table, [Pool.of(oldmaid_agents.load(source))]))
        for table, pools in seated:
            check_same_agents(self.agents, fingerprints.of_opponents(pools, table.game()))

    def write(self) -> None:
        stored = _StoredPlan(
            format=FORMAT,
            configs={
                name: setting.config.as_keywords() for name, setting in self._settings.items()
            },
            seeds={name: sorted(setting.seeds) for name, setting in self._settings.items()},
            agents=self.agents,
        )
        write_atomic(self.out / PLAN_FILE, stored.model_dump_json(indent=2).encode())

    def settings(self) -> list[Setting]:
        """The settings, each with the values in which its config differs from another's."""
        settings = [self._settings[name] for name in sorted(self._settings)]
        configs = [setting.config.as_keywords() for setting in settings]
        keys = dict.fromkeys(key for config in configs for key in config if key != "seed")
        varied = [key for key in keys if any(c.get(key) != configs[0].get(key) for c in configs)]
        # Runs can differ in such keys as `threads` by chance, so those count only if they must.
        meant = [key for key in varied if key not in FREE_ON_RESUME]
        if len({str([*map(config.get, meant)]) for config in configs}) == len(configs):
            varied = meant
        return [
            setting._replace(values={key: config.get(key, "default") for key in varied})
            for setting, config in zip(settings, configs, strict=True)
        ]

    def _read(self, path: Path) -> None:
        text = read_text(path, "plan", MAX_PLAN_BYTES)
        try:
            stored = _StoredPlan(**check_format(json.loads(text), FORMAT))
            for name, keywords in stored.configs.items():
                seeds = set(stored.seeds.get(name, ()))
                config = TrainConfig(**UNTRACKED | keywords)
                self._settings[name] = Setting({}, self.out / name, config, seeds)
        except (ValueError, RecursionError) as error:
            raise InputError(f"cannot use the plan {path}: {error}") from None
        self.agents = stored.agents

    def _add_run(self, run: Path, seed: int) -> None:
        if (run / CONFIG_FILE).exists():
            listed = TrainConfig(**gather(run / CONFIG_FILE, None))
            self._agree(Setting({}, run.parent, listed, {seed}), run)
        if saved := saved_in(run):
            self._agree(Setting({}, run.parent, saved.config, {seed}), run)
            check_same_agents(self.agents, saved.opponents, f" that {run} met")

    def _agree(self, setting: Setting, source: Path) -> None:
        known = self._settings.setdefault(setting.folder.name, setting._replace(seeds=set()))
        if changed := changes(known.config_of(min(setting.seeds)), setting.config):
            raise InputError(
                f"{source} would not fit the sweep in {self.out}: {'; '.join(changed)}. "
                "Runs of other settings need another --out"
            )
        known.seeds.update(setting.seeds)


def check_same_agents(known: dict[str, str], found: Mapping[str, str], where: str = "") -> None:
    """Adds to `known`. A shipped agent never changes, and has a network for each kind of table."""
    for name, fingerprint in found.items():
        if name in shipped.NAMES:
            continue
        if fingerprints.changed_part(known.setdefault(name, fingerprint), fingerprint):
            raise InputError(f"the agent {name}{where} has changed since the first run began")


def saved_in(run: Path) -> checkpoint.Checkpoint | None:
    """A run's checkpoint, or None if it cannot be read. Training that run would say why."""
    try:
        return checkpoint.read(run / CHECKPOINT_FILE)
    except InputError:
        return None


def is_finished(run: Path) -> bool:
    """The agent is written after the checkpoint, so a kill can leave an earlier one."""
    saved = saved_in(run)
    if not (saved and saved.progress.finished and (run / AGENT_FILE).exists()):
        return False
    weights = agent_file.weights_in(run / AGENT_FILE)
    return checksum("", weights) == checksum("", saved.groups["network"])


def label_of(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={_in_words(value)}" for key, value in values.items()) or "default"


def _in_words(value: object) -> object:
    """A list of names, such as the opponents, as a flag would take it."""
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return ",".join(value)
    return value
