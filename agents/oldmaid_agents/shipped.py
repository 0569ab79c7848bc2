"""The trained agents that come with the package. Each has a network for every table it plays."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oldmaid import Agent, InputError, Layout
from oldmaid.game import Game
from oldmaid.layout import Extras
from oldmaid.rules.options import Options

FOLDER = Path(__file__).parent / "trained"

# Each file is made by the config of the same name. An agent's first table is its own.
FILES = {
    "champion": {
        ("joker", 4): "champion",
        ("joker", 3): "champion-joker-3",
        ("joker", 2): "reader",
        ("hidden", 4): "champion-hidden-4",
        ("hidden", 3): "champion-hidden-3",
        ("hidden", 2): "champion-hidden-2",
    },
    "reader": {("joker", 2): "reader"},
    "poker-face": {("joker", 2): "poker-face"},
    "rusty-beater": {("joker", 2): "rusty"},
}
NAMES = tuple(FILES)
_WITH_MEMORY = {"champion", "reader"}


class Shipped:
    def __init__(self, name: str) -> None:
        self.name, self.memory = name, name in _WITH_MEMORY
        self._files = {_layout(*table, self.memory): file for table, file in FILES[name].items()}
        self.layout = next(iter(self._files))

    def at_table(self, layout: Layout) -> Agent:
        if layout not in self._files:
            tables = ", ".join(f"{rules} at {seats} seats" for rules, seats in FILES[self.name])
            raise InputError(f"agent {self.name} was made for {tables}, not for {layout}")
        return _read(self.name, self._files[layout])

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.floating]:
        """Without a table, it goes by the observations' width, in which its tables differ."""
        shape = np.shape(observations)[1:]
        layout = next((one for one in self._files if shape == (one.size,)), self.layout)
        return self.at_table(layout).probabilities(observations, masks)


@cache
def _layout(rules: str, seats: int, memory: bool) -> Layout:
    return Game(Options(rules=rules), seats).layout_with(Extras(memory))


@cache
def _read(name: str, file: str) -> Agent:
    from oldmaid_agents.formats import agent_file  # loads torch

    agent = agent_file.read(FOLDER / f"{file}.safetensors")
    agent.name = name
    return agent
