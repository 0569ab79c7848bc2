"""A Stable-Baselines3 model's zip file as an agent.

SB3's own `load` unpickles, which runs the file's code. This reads only the JSON text and the
weights, and so has to recognise the architecture by name.
"""

import ast
import contextlib
import copy
import io
import itertools
import json
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from oldmaid import Agent, InputError, Layout, SimpleAction, SimpleAgent
from oldmaid.agents.protocol import as_batch
from oldmaid.errors import short_repr
from oldmaid.limits import MAX_AGENT_BYTES
from oldmaid_agents.networks.agent import probs_in_chunks

_POLICY_MODULES = ("sb3_contrib.common.maskable.policies", "stable_baselines3.common.policies")
_ACTIVATIONS = {
    str(kind): kind
    for kind in (nn.Tanh, nn.ReLU, nn.LeakyReLU, nn.ELU, nn.GELU, nn.SiLU, nn.Sigmoid)
}
_ONLY_FOR_TRAINING = {"ortho_init", "optimizer_class", "optimizer_kwargs", "normalize_images"}


class SB3Agent:
    """An actor's layers. A model that was trained without masks is masked all the same."""

    def __init__(
        self, actor: nn.Sequential, inputs: list[str], width: int, actions: int, name: str
    ) -> None:
        self.actor, self.inputs, self.actions, self.name = actor, inputs, actions, name
        self.size = width - actions * ("action_mask" in inputs)
        # Memory cannot be told from the file, only from a table. `at_table` drops it if unwanted.
        self.memory = True

    def at_table(self, layout: Layout) -> Agent:
        plain = layout.parts["discards"].stop
        simple = self.inputs == ["observation"] and self.actions == len(SimpleAction)
        fits = simple or self.actions == layout.actions
        if not fits or self.size not in (plain, layout.with_memory().size):
            raise InputError(
                f"agent {self.name} was made for {self.size} numbers and {self.actions} actions, "
                f"not for {layout}"
            )
        seated = copy.copy(self)
        seated.memory = self.size != plain
        if self.actions == layout.actions:
            return seated
        return SimpleAgent(seated._unmasked, self.name, seated.memory).at_table(layout)

    def _unmasked(self, seen: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.probabilities(seen, np.ones((len(seen), self.actions), np.int8))

    def probabilities(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.float32]:
        seen, legal = as_batch(observations, masks)
        if seen.shape[1] < self.size or legal.shape[1] != self.actions:
            raise InputError(
                f"agent {self.name} takes {self.size} numbers and {self.actions} actions"
            )
        return probs_in_chunks(self._logits, seen[:, : self.size], legal)

    def _logits(self, seen: torch.Tensor, legal: torch.Tensor) -> torch.Tensor:
        parts = {"observation": seen, "action_mask": legal.float()}
        logits: torch.Tensor = self.actor(torch.cat([parts[key] for key in self.inputs], dim=1))
        return logits.masked_fill(legal == 0, -torch.inf)


def is_one(path: Path) -> bool:
    """SB3 adds no `.zip` to a name with a dot in it, such as `ppo_lr_0.001`."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        if file.read(4) == b"PK\x03\x04":
            return True
    return path.suffix.lower() == ".zip"


def read(path: Path) -> SB3Agent:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(archive, path.stat().st_size)
            data, stored = json.loads(archive.read("data")), archive.read("policy.pth")
        with zipfile.ZipFile(io.BytesIO(stored)) as archive:
            _check_size(archive, len(stored))
        return _agent(data, torch.load(io.BytesIO(stored), "cpu", weights_only=True), str(path))
    except InputError as error:
        raise InputError(f"cannot load the agent {path}: {error}") from None
    except Exception as error:  # zip, JSON and torch each have errors of their own
        cause = "its weights hold code" if "weights_only" in str(error) else short_repr(error)
        raise InputError(f"{path} is damaged, or is not an SB3 model: {cause}") from None


def _check_size(archive: zipfile.ZipFile, packed: int) -> None:
    if max(packed, *(member.file_size for member in archive.infolist())) > MAX_AGENT_BYTES or (
        sum(member.file_size for member in archive.infolist()) > 4 * MAX_AGENT_BYTES
    ):
        raise InputError(f"it is over the limit of {MAX_AGENT_BYTES >> 20} MB")


def _agent(data: dict[str, Any], weights: dict[str, torch.Tensor], name: str) -> SB3Agent:
    module = data["policy_class"].get("__module__")
    if module not in _POLICY_MODULES:
        raise InputError(
            f"its policy is from {short_repr(module)}, not PPO's, MaskablePPO's or A2C's"
        )
    if (
        "Discrete'" not in data["action_space"][":type:"]
        or "Multi" in data["action_space"][":type:"]
    ):
        raise InputError("its action space is not Discrete")
    hidden_sizes, activation = _architecture(data["policy_kwargs"])
    known = re.compile(
        r"(mlp_extractor\.(policy|value)_net\.\d+|(action|value)_net)\.(weight|bias)"
    )
    for key in itertools.filterfalse(known.fullmatch, weights):
        raise InputError(f"it has weights that are not recognised, such as {short_repr(key)}")

    actions = int(data["action_space"]["n"])
    names = [*(f"mlp_extractor.policy_net.{2 * n}" for n in range(len(hidden_sizes))), "action_net"]
    widths = [weights[f"{names[0]}.weight"].shape[1], *hidden_sizes, actions]
    if 4 * sum((a + 1) * b for a, b in itertools.pairwise(widths)) > MAX_AGENT_BYTES:
        raise InputError(f"its network is over the limit of {MAX_AGENT_BYTES >> 20} MB")
    if sum(".policy_net." in key for key in weights) != 2 * len(hidden_sizes):
        raise InputError("its weights do not fit its net_arch")
    layers: list[nn.Module] = []
    for layer_name, width in zip(names, itertools.pairwise(widths), strict=True):
        layer = nn.utils.skip_init(nn.Linear, *width)
        layer.load_state_dict(
            {part: weights[f"{layer_name}.{part}"] for part in ("weight", "bias")}
        )
        layers += [layer, activation()]
    return SB3Agent(
        nn.Sequential(*layers[:-1]), _inputs(data["observation_space"]), widths[0], actions, name
    )


def _architecture(keywords: dict[str, Any]) -> tuple[list[int], type[nn.Module]]:
    """Where the keywords hold a class, SB3 stores each of them as its `repr`."""
    for key in (
        keywords.keys()
        - _ONLY_FOR_TRAINING
        - {":type:", ":serialized:", "net_arch", "activation_fn"}
    ):
        raise InputError(f"its policy_kwargs have {short_repr(key)}, which is not recognised")
    activation = keywords.get("activation_fn", str(nn.Tanh))
    if activation not in _ACTIVATIONS:
        raise InputError(f"its activation {short_repr(activation)} is not recognised")
    sizes = keywords.get("net_arch")
    sizes = ast.literal_eval(sizes) if isinstance(sizes, str) else sizes
    if isinstance(sizes, list) and sizes and isinstance(sizes[0], dict):
        sizes = sizes[0]  # an older form, which SB3 still takes
    sizes = sizes.get("pi", []) if isinstance(sizes, dict) else sizes
    return [64, 64] if sizes is None else [int(size) for size in sizes], _ACTIVATIONS[activation]


def _inputs(space: dict[str, Any]) -> list[str]:
    """The parts that the network reads, in its order."""
    if "box.Box'" in space[":type:"]:
        return ["observation"]
    inputs = re.findall(r"'(\w+)'[:,] \w+\(", str(space.get("spaces")))
    if "observation" not in inputs or not set(inputs) <= {"observation", "action_mask"}:
        raise InputError("its observation space is not this environment's, nor its bare vector")
    return inputs
