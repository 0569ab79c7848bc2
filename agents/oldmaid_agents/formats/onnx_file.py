"""A neural agent as an ONNX model, which is checked against torch before it is written."""

import importlib.util
import json
import logging
import os
import warnings
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from oldmaid import InputError
from oldmaid.files import write_atomic
from oldmaid.tables.outputs import Observation
from oldmaid_agents.formats.onnx_features import features_in_torch
from oldmaid_agents.networks.agent import NeuralAgent
from oldmaid_agents.networks.base import Network

FORMAT = 1
OPSET = 18
INPUTS, OUTPUTS = ("observation", "action_mask"), ("probabilities", "value")
TOLERANCE = 1e-4
_NEEDED = ("onnx", "onnxscript", "onnxruntime")


class _Exported(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.features = None if network.spec.module else features_in_torch(network.spec)

    def forward(self, observation: Tensor, action_mask: Tensor) -> tuple[Tensor, Tensor]:
        traced = torch.compiler.is_exporting()
        encoded = self.features(observation) if self.features and traced else None
        log_probabilities, values = self.network(observation, action_mask, encoded)
        return log_probabilities.softmax(dim=1), values


def write(agent: NeuralAgent, path: Path, samples: Observation) -> float:
    """Write the model, and return the most by which it and torch differ on the samples."""
    if agent.network.has_state or agent.network.spec.is_simple:
        raise InputError(f"{agent.name} cannot be exported: it has a state, or the simple view")
    if missing := [name for name in _NEEDED if not importlib.util.find_spec(name)]:
        raise InputError(f"exporting needs more packages: pip install {' '.join(missing)}")
    module = _Exported(agent.network).eval()
    parts = {name: [where.start, where.stop] for name, where in agent.layout.parts.items()}
    header = {"format": FORMAT, **agent.layout.as_fields(), "parts": parts}
    if agent.network.spec.reads_stake:
        header["stake"] = agent.network.spec.stake
    model = _converted(module, samples, json.dumps(header))
    gap = _largest_gap(model, module, samples)
    if not gap <= TOLERANCE:
        raise InputError(f"the ONNX model of {agent.name} differs from torch's by {gap:.2g}")
    write_atomic(path, model)
    return gap


def _converted(module: nn.Module, samples: Observation, header: str) -> bytes:
    # The exporter talks of its own internals, and of torchvision.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    rows = torch.export.Dim("rows")
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module,
            tuple(torch.tensor(samples[name][:2]) for name in INPUTS),
            input_names=INPUTS,
            output_names=OUTPUTS,
            dynamic_shapes=[{0: rows}] * len(INPUTS),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of this machine
    model.metadata_props.add(key="oldmaid", value=header)
    return bytes(model.SerializeToString())


def _largest_gap(model: bytes, module: nn.Module, samples: Observation) -> float:
    """The most by which the model and the module differ. Gaps in values over 1 are relative."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports to its makers
    import onnxruntime

    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    gaps = []
    for rows in (slice(1), slice(None)):
        inputs = {name: samples[name][rows] for name in INPUTS}
        with torch.inference_mode():
            expected = [out.numpy() for out in module(*map(torch.tensor, inputs.values()))]
        for ours, theirs in zip(expected, session.run(OUTPUTS, inputs), strict=True):
            gaps.append(np.max(abs(ours - theirs) / np.maximum(1, abs(ours))))
    return float(np.max(gaps))
