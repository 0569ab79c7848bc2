"""The agent file: a network's weights in safetensors, under a JSON header. It holds no code."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import safetensors
import safetensors.torch
import torch
from pydantic import Field

from oldmaid import InputError, Layout
from oldmaid.errors import brief
from oldmaid.files import write_whole
from oldmaid.limits import MAX_AGENT_BYTES, MAX_CARDS, MAX_CLASSES, MAX_SEATS, MIN_SEATS
from oldmaid.rules import Name
from oldmaid.settings import Settings, check_format
from oldmaid_agents.network import Network
from oldmaid_agents.neural import NeuralAgent
from oldmaid_agents.sizes import HiddenSizes

FORMAT = 1
_HEADER, _CHECKSUM = "oldmaid", "sha256"

Count = Annotated[int, Field(ge=1, le=MAX_CARDS)]


class Header(Settings):
    format: int
    architecture: Literal["mlp"]
    hidden_sizes: HiddenSizes
    rules: Name
    seats: Annotated[int, Field(ge=MIN_SEATS, le=MAX_SEATS)]
    classes: Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_CLASSES)]
    class_sizes: Annotated[tuple[Count, ...], Field(min_length=1, max_length=MAX_CLASSES)]
    slots: Count
    memory: bool


def write(network: Network, path: Path) -> None:
    layout = network.layout
    header = Header(
        format=FORMAT,
        architecture="mlp",
        hidden_sizes=network.hidden_sizes,
        **{key: getattr(layout, key) for key in Layout.__dataclass_fields__},
    ).model_dump_json()
    weights = {key: value.cpu().contiguous() for key, value in network.state_dict().items()}
    metadata = {_HEADER: header, _CHECKSUM: _checksum(header, weights)}
    write_whole(path, safetensors.torch.save(weights, metadata))


def read(path: Path) -> NeuralAgent:
    try:
        return NeuralAgent(_network_in(path), str(path))
    except (safetensors.SafetensorError, json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not an agent file: {error}") from None
    except (InputError, OSError) as error:
        raise InputError(f"cannot load the agent {path}: {error}") from None


def _network_in(path: Path) -> Network:
    if path.stat().st_size > MAX_AGENT_BYTES:
        raise InputError(f"the file is over the limit of {MAX_AGENT_BYTES >> 20} MB")
    with safetensors.safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
        if _HEADER not in metadata:
            raise InputError("it is a safetensors file, but oldmaid did not write it")
        header = Header(**check_format(json.loads(metadata[_HEADER]), FORMAT))
        layout = Layout(**header.model_dump(include=set(Layout.__dataclass_fields__)))
        network = Network(layout, header.hidden_sizes)
        weights = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (not a dict)
    if any(value.dtype != torch.float32 for value in weights.values()):
        raise InputError("it is damaged: its weights are not float32")
    if metadata.get(_CHECKSUM) != _checksum(metadata[_HEADER], weights):
        raise InputError("it is damaged: its contents do not match their checksum")
    if not all(value.isfinite().all() for value in weights.values()):
        raise InputError("its weights are not all finite")
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(f"its weights do not fit its header: {brief(str(error))}") from None
    return network


def _checksum(header: str, weights: Mapping[str, torch.Tensor]) -> str:
    digest = hashlib.sha256(header.encode())
    for key in sorted(weights):
        digest.update(key.encode() + weights[key].numpy().tobytes())
    return digest.hexdigest()
