"""The agent file: a network's weights, under a header that says how to build it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from oldmaid import InputError, Layout
from oldmaid.agents.origin import TrainingRecord
from oldmaid.engine.records import NamedArrays
from oldmaid.errors import short_repr
from oldmaid.layout import STORED_FIELDS
from oldmaid.limits import (
    MAX_AGENT_BYTES,
    MAX_CARDS,
    MAX_CLASSES,
    MAX_HISTORY,
    MAX_SEATS,
    MIN_SEATS,
)
from oldmaid.rules.definition import Name
from oldmaid.settings import Settings
from oldmaid_agents.formats import tensor_file
from oldmaid_agents.networks.agent import NeuralAgent, StoredNetwork, agent_of
from oldmaid_agents.networks.spec import Architecture, HiddenSizes, NetworkSpec, UsersModule
from oldmaid_agents.tabular import TabularAgent

if TYPE_CHECKING:
    from oldmaid_agents.networks.base import Network

FORMAT = 3
_HEADER = "oldmaid"

Count = Annotated[int, Field(ge=1, le=MAX_CARDS)]


class Header(Settings):
    format: int
    architecture: Literal[Architecture, "tabular"]
    hidden_sizes: HiddenSizes | None  # None if it is tabular
    rules: Name
    seats: Annotated[int, Field(ge=MIN_SEATS, le=MAX_SEATS)]
    classes: Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_CLASSES)]
    class_sizes: Annotated[tuple[Count, ...], Field(min_length=1, max_length=MAX_CLASSES)]
    slots: Count
    memory: bool
    sweep_class: Annotated[int, Field(ge=0)] | None = None
    # Since format 2.
    dossiers: bool = False
    history: Annotated[int, Field(ge=0, le=MAX_HISTORY)] = 0
    network: Annotated[str, Field(max_length=1000)] | None = None  # only ever shown or compared
    steps: Annotated[int, Field(ge=0)] | None = None
    met_test_pool: bool = False
    # Since format 3, which also has a user's network's probes beside its weights.
    stake: Annotated[float, Field(ge=0, le=1)] | None = None  # that a staked network was made for
    tracking: bool = False


def write(network: "Network", path: Path, training: TrainingRecord | None = None) -> None:
    from oldmaid_agents.networks.probes import recorded  # loads torch

    spec = network.spec
    header = Header(
        format=FORMAT,
        architecture=spec.architecture,
        hidden_sizes=spec.hidden_sizes,
        sweep_class=spec.sweep_class,
        network=spec.module.name if spec.module else None,
        stake=spec.stake,
        **(training or TrainingRecord())._asdict(),
        **spec.layout.as_fields(),
    )
    arrays = network.weights() | recorded(network)
    tensor_file.write(path, _HEADER, header.model_dump_json(), arrays)


def write_tabular(agent: TabularAgent, path: Path) -> None:
    header = Header(
        format=FORMAT, architecture="tabular", hidden_sizes=None, **agent.layout.as_fields()
    )
    tables = {"raises": agent.raises, "takes": agent.takes}
    arrays = {name: table.astype(np.float32) for name, table in tables.items()}
    tensor_file.write(path, _HEADER, header.model_dump_json(), arrays)


def read(path: Path, modules: Sequence[UsersModule] = ()) -> NeuralAgent | TabularAgent:
    """A user's own network is made by one of `modules`, never by what the file names."""
    with tensor_file.naming_faults("agent", path):
        return _agent_in(path, modules)


def weights_in(path: Path) -> NamedArrays:
    with tensor_file.naming_faults("agent", path):
        return _weights_and_probes(tensor_file.read(path, _HEADER, FORMAT)[1])[0]


def _weights_and_probes(arrays: NamedArrays) -> tuple[NamedArrays, NamedArrays]:
    probes = {name: array for name, array in arrays.items() if name.startswith("probes.")}
    return {name: array for name, array in arrays.items() if name not in probes}, probes


def _agent_in(path: Path, modules: Sequence[UsersModule]) -> NeuralAgent | TabularAgent:
    if path.stat().st_size > MAX_AGENT_BYTES:
        raise InputError(f"the file is over the limit of {MAX_AGENT_BYTES >> 20} MB")
    fields, arrays = tensor_file.read(path, _HEADER, FORMAT)
    header, (weights, probes) = Header(**fields), _weights_and_probes(arrays)
    if len(header.classes) != len(header.class_sizes):
        raise InputError("its header does not give one size for each class")
    layout = Layout(**header.model_dump(include=set(STORED_FIELDS)))
    module = _module_for(header.network, modules) if header.network else None
    if not module and any(array.dtype != np.float32 for array in weights.values()):
        raise InputError("it is damaged: its weights are not float32")
    # A user's module may keep minus infinity in a buffer, and is checked as it plays.
    if not module and not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError("its weights are not all finite")
    if header.architecture == "tabular" and weights.keys() == {"raises", "takes"}:
        return TabularAgent(layout, weights["raises"], weights["takes"], str(path))
    if header.architecture == "tabular" or header.hidden_sizes is None:
        raise InputError("its weights do not fit its header")
    spec = NetworkSpec(
        layout, header.architecture, header.hidden_sizes, header.sweep_class, module, header.stake
    )
    training = TrainingRecord(header.steps, header.met_test_pool)
    if spec.is_compiled:
        return NeuralAgent(StoredNetwork(spec, weights), str(path), training)
    from oldmaid_agents.networks.factory import build_network  # loads torch
    from oldmaid_agents.networks.probes import check_same_play

    network = build_network(spec).load_weights(weights)
    if probes:
        check_same_play(network, probes, short_repr(header.network))
    agent = agent_of(network, str(path), training)
    agent.origin = agent.origin._replace(code=network.code())
    return agent


def class_name(network: str) -> str:
    """The class's name, which is all that must match: a script's own class is in `__main__`."""
    return network.rpartition(":")[2].partition("(")[0]


def _module_for(name: str, modules: Sequence[UsersModule]) -> UsersModule:
    """The module with the same class name, or the only module."""
    modules = list({module.name: module for module in modules}.values())
    alike = [module for module in modules if class_name(module.name) == class_name(name)]
    if len(found := alike or modules) != 1:
        raise InputError(
            f"it holds only the weights of the network {short_repr(name)}: give that class, as "
            "network= in Python or with --network MODULE:CLASS"
        )
    return found[0]
