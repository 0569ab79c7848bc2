"""The agent file: a network's weights, under a header that says how to build it."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from oldmaid import InputError, Layout
from oldmaid.limits import MAX_AGENT_BYTES, MAX_CARDS, MAX_CLASSES, MAX_SEATS, MIN_SEATS
from oldmaid.rules.definition import Name
from oldmaid.settings import Settings
from oldmaid_agents.formats import tensor_file
from oldmaid_agents.networks.agent import NeuralAgent
from oldmaid_agents.networks.base import Network
from oldmaid_agents.networks.factory import build_network
from oldmaid_agents.networks.spec import Architecture, HiddenSizes, NetworkSpec

FORMAT = 1
_HEADER = "oldmaid"

Count = Annotated[int, Field(ge=1, le=MAX_CARDS)]


class Header(Settings):
    format: int
    architecture: Architecture
    hidden_sizes: HiddenSizes
    rules: Name
    seats: Annotated[int, Field(ge=MIN_SEATS, le=MAX_SEATS)]
    classes: Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_CLASSES)]
    class_sizes: Annotated[tuple[Count, ...], Field(min_length=1, max_length=MAX_CLASSES)]
    slots: Count
    memory: bool
    sweep_class: Annotated[int, Field(ge=0)] | None = None


def write(network: Network, path: Path) -> None:
    spec = network.spec
    header = Header(
        format=FORMAT,
        architecture=spec.architecture,
        hidden_sizes=spec.hidden_sizes,
        sweep_class=spec.sweep_class,
        **{key: getattr(spec.layout, key) for key in Layout.__dataclass_fields__},
    )
    tensor_file.write(path, _HEADER, header.model_dump_json(), network.weights())


def read(path: Path) -> NeuralAgent:
    with tensor_file.naming_faults("agent", path):
        return NeuralAgent(_network_in(path), str(path))


def _network_in(path: Path) -> Network:
    if path.stat().st_size > MAX_AGENT_BYTES:
        raise InputError(f"the file is over the limit of {MAX_AGENT_BYTES >> 20} MB")
    fields, weights = tensor_file.read(path, _HEADER, FORMAT)
    header = Header(**fields)
    if len(header.classes) != len(header.class_sizes):
        raise InputError("its header does not give one size for each class")
    layout = Layout(**header.model_dump(include=set(Layout.__dataclass_fields__)))
    spec = NetworkSpec(layout, header.architecture, header.hidden_sizes, header.sweep_class)
    if any(array.dtype != np.float32 for array in weights.values()):
        raise InputError("it is damaged: its weights are not float32")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError("its weights are not all finite")
    return build_network(spec).load_weights(weights)
