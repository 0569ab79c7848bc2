"""The trained agents that come with the package. A specialist has a network for each table."""

from functools import cache, cached_property
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray

from oldmaid import Agent, InputError, Layout
from oldmaid.agents.origin import Origin
from oldmaid.agents.protocol import ask_for_parts, extras_of
from oldmaid.game import Game
from oldmaid.layout import Extras
from oldmaid.limits import MAX_SEATS, MIN_SEATS
from oldmaid.rules.options import Options
from oldmaid_agents.duel.guard import Guard
from oldmaid_agents.formats import agent_file
from oldmaid_agents.networks.agent import NeuralAgent

FOLDER = Path(__file__).parent / "trained"

# Each file is made by the config of the same name. An agent's first table is its own.
FILES = {
    "veteran": {("joker", 2): "veteran"},
    "generalist": {("joker", 2): "generalist"},
    "sharp": {("joker", 2): "sharp"},
    "champion": {
        ("joker", 4): "champion",
        ("joker", 3): "champion-joker-3",
        ("joker", 2): "reader",
        ("hidden", 4): "champion-hidden-4",
        ("hidden", 3): "champion-hidden-3",
        ("hidden", 2): "champion-hidden-2",
    },
    "reader": {("joker", 2): "reader"},
    "bluffer": {("joker", 2): "bluffer"},
    "poker-face": {("joker", 2): "poker-face"},
    "rusty-beater": {("joker", 2): "rusty"},
}
NAMES = tuple(FILES)
_ANY_TABLE = "veteran", "generalist", "sharp"  # as far as their networks go
_EXTRAS = dict.fromkeys(("champion", "reader"), Extras(memory=True))
_EXTRAS |= dict.fromkeys(("generalist", "sharp"), Extras(memory=True, dossiers=True))
_EXTRAS["veteran"] = Extras(memory=True, dossiers=True, tracking=True)
_RISKS = {"sharp": 0.1}


def agent(name: str) -> Agent:
    return Guard(Shipped(name), _RISKS[name], name) if name in _RISKS else Shipped(name)


class Shipped:
    def __init__(self, name: str) -> None:
        self.name, extras = name, _EXTRAS.get(name, Extras())
        ask_for_parts(self, extras)
        self._files = {_layout(*table, extras): file for table, file in FILES[name].items()}
        self.layout = next(iter(self._files))

    @cached_property
    def origin(self) -> Origin:
        contents = b"".join(_path(file).read_bytes() for file in self._files.values())
        return Origin(contents, training=_read(self.name, self._files[self.layout]).training)

    def at_table(self, layout: Layout) -> Agent:
        if self.name in _ANY_TABLE:
            return _read(self.name, self._files[self.layout]).at_table(layout)
        if layout not in self._files:
            tables = ", ".join(f"{rules} at {seats} seats" for rules, seats in FILES[self.name])
            raise InputError(f"agent {self.name} was made for {tables}, not for {layout}")
        return _read(self.name, self._files[layout])

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.floating]:
        """Play with no table given, by the observations' width, in which its tables differ."""
        shape = np.shape(observations)[1:]
        tables = (
            _layout("joker", seats, extras_of(self)) for seats in range(MIN_SEATS, MAX_SEATS + 1)
        )
        layouts = tables if self.name in _ANY_TABLE else self._files
        layout = next((table for table in layouts if shape == (table.size,)), self.layout)
        return self.at_table(layout).probabilities(observations, masks)


def _path(file: str) -> Path:
    return FOLDER / f"{file}.safetensors"


@cache
def _layout(rules: str, seats: int, extras: Extras) -> Layout:
    return Game(Options(rules=rules), seats).layout_with(extras)


@cache
def _read(name: str, file: str) -> NeuralAgent:
    network = agent_file.read(_path(file))
    network.name = name
    return cast(NeuralAgent, network)
