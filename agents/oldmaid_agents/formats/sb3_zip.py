"""A Stable-Baselines3 model's zip file as an agent.

SB3's own `load` unpickles, which runs the file's code. This reads only data and the
weights, and so has to recognise the architecture by name.
"""

import ast
import base64
import io
import itertools
import json
import re
import zipfile
from pathlib import Path
from typing import Any, NamedTuple, cast

import torch
from torch import nn

from oldmaid import Agent, InputError
from oldmaid.agents.origin import Origin
from oldmaid.errors import short_repr
from oldmaid.limits import MAX_AGENT_BYTES
from oldmaid_agents.formats import inert_pickle
from oldmaid_agents.formats.sb3_agents import RecurrentSB3Agent, SB3Agent
from oldmaid_agents.formats.sb3_normalizer import statistics_of


class _Family(NamedTuple):
    """Where a kind of policy keeps the layers that choose, and where those that only train."""

    layers: str
    head: str | None = None
    training: tuple[str, ...] = ()
    activation: type[nn.Module] = nn.ReLU
    greedy: bool = True
    quantiles: int = 1


_ACTOR_CRITIC = _Family(
    "mlp_extractor.policy_net.",
    "action_net.",
    ("mlp_extractor.value_net.", "value_net."),
    nn.Tanh,
    greedy=False,
)
_FAMILIES = {
    "stable_baselines3.common.policies": _ACTOR_CRITIC,
    "sb3_contrib.common.maskable.policies": _ACTOR_CRITIC,
    "sb3_contrib.common.recurrent.policies": _ACTOR_CRITIC._replace(
        training=(*_ACTOR_CRITIC.training, "lstm_critic.", "critic.")
    ),
    "stable_baselines3.dqn.policies": _Family("q_net.q_net.", training=("q_net_target.",)),
    "sb3_contrib.qrdqn.policies": _Family(
        "quantile_net.quantile_net.", training=("quantile_net_target.",), quantiles=200
    ),
    "sb3_contrib.ars.policies": _Family("action_net."),
}
# These need arguments, or change a layer's shape.
_NOT_ACTIVATIONS = {"Threshold", "MultiheadAttention", "GLU", "Softmax2d"}
_ACTIVATIONS: dict[str, type[nn.Module]] = {
    str(getattr(nn, name)): getattr(nn, name)
    for name in {"Identity", *nn.modules.activation.__all__} - _NOT_ACTIVATIONS
}
_FLATTENING = re.compile(r"<class 'stable_baselines3\.[\w.]+\.(Flatten|Combined)Extractor'>")
_READ = {"net_arch", "activation_fn", "n_quantiles", "features_extractor_class"}
# What changes nothing in a trained policy that flattens its input and has discrete actions.
_PASSED_OVER = {
    *(":type:", ":serialized:", "ortho_init", "optimizer_class", "optimizer_kwargs"),
    *("normalize_images", "share_features_extractor", "features_extractor_kwargs", "with_bias"),
    *("use_sde", "log_std_init", "full_std", "use_expln", "squash_output"),
    *("lstm_hidden_size", "n_lstm_layers", "shared_lstm", "enable_critic_lstm", "lstm_kwargs"),
}


def read(path: Path, statistics: str | None = None) -> Agent:
    """The agent in a zip. `statistics` is the `VecNormalize` file that was named, or "none"."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(archive, path.stat().st_size)
            data = json.loads(_member(archive, "data"))
            family = _family(data)  # first, as other algorithms store their weights in other ways
            stored = _member(archive, "policy.pth")
        return _agent(family, data, _weights(stored), path, statistics)
    except InputError as error:
        raise InputError(f"cannot load the agent {path}: {error}") from None
    except Exception as error:  # zip, JSON and torch each have errors of their own
        cause = "its weights hold code" if "weights_only" in str(error) else short_repr(error)
        raise InputError(f"{path} is damaged, or is not an SB3 model: {cause}") from None


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if name not in archive.namelist():
        raise InputError(f"it has no {name!r}, so it is not from an SB3 model's `save`")
    return archive.read(name)


def _weights(stored: bytes) -> Any:
    if not zipfile.is_zipfile(io.BytesIO(stored)):
        raise InputError("its weights are not in the format that torch has written since 1.6")
    with zipfile.ZipFile(io.BytesIO(stored)) as archive:
        _check_size(archive, len(stored))
    return torch.load(io.BytesIO(stored), "cpu", weights_only=True)


def _check_size(archive: zipfile.ZipFile, packed: int) -> None:
    if max(packed, *(member.file_size for member in archive.infolist())) > MAX_AGENT_BYTES or (
        sum(member.file_size for member in archive.infolist()) > 4 * MAX_AGENT_BYTES
    ):
        raise InputError(f"it is over the limit of {MAX_AGENT_BYTES >> 20} MB")


def _family(data: dict[str, Any]) -> _Family:
    module = data["policy_class"].get("__module__")
    if (family := _FAMILIES.get(module)) is None:
        raise InputError(
            f"its policy is from {short_repr(module)}, and not a stock one of PPO, MaskablePPO, "
            "RecurrentPPO, A2C, TRPO, DQN, QRDQN or ARS"
        )
    if "discrete.Discrete'" not in data["action_space"][":type:"]:
        raise InputError("its action space is not Discrete")
    return family


def _agent(
    family: _Family,
    data: dict[str, Any],
    weights: dict[str, torch.Tensor],
    path: Path,
    statistics: str | None,
) -> Agent:
    keywords, actions = data["policy_kwargs"], int(data["action_space"]["n"])
    _check_keywords(keywords)
    outputs = actions * int(keywords.get("n_quantiles", family.quantiles))
    lstm = _lstm(weights)
    actor = _actor(family, keywords, weights, outputs)
    inputs = _inputs(data["observation_space"])
    width = lstm.input_size if lstm else actor.get_parameter("0.weight").shape[1]
    size = width - actions * ("action_mask" in inputs)
    found, contents = statistics_of(path, data, statistics)
    widths = {"observation": size, "action_mask": actions}
    for key, normalizer in found.items():
        if key not in inputs or len(normalizer.mean) != widths[key]:
            raise InputError("its VecNormalize statistics are for other observations")
    bounds = _upper_bounds(data["observation_space"])
    name = str(path) if statistics is None else f"{path}@{statistics}"
    origin = Origin(statistics=contents)
    agent = SB3Agent(actor, inputs, found, size, bounds, actions, family.greedy, name, origin)
    return cast(Agent, RecurrentSB3Agent(lstm, agent)) if lstm else agent


def _lstm(weights: dict[str, torch.Tensor]) -> nn.LSTM | None:
    """RecurrentPPO's LSTM, if there is one. Its tensors are taken out of `weights`."""
    keys = [key for key in weights if key.startswith("lstm_actor.")]
    if not (stored := {key.removeprefix("lstm_actor."): weights.pop(key) for key in keys}):
        return None
    sizes = stored["weight_ih_l0"].shape[1], stored["weight_hh_l0"].shape[1]
    layers = sum(key.startswith("weight_ih") for key in stored)
    lstm = nn.LSTM(*sizes, layers, bias="bias_ih_l0" in stored, device="meta")
    lstm.load_state_dict(stored, assign=True)
    return lstm.eval()


def _upper_bounds(space: dict[str, Any]) -> list[float]:
    """The observation's bounds, from its pickled space."""
    fields = inert_pickle.parse(base64.b64decode(space[":serialized:"])).state
    box = fields["spaces"]["observation"].state if "spaces" in fields else fields
    return [*inert_pickle.numbers(box["high"]).tolist()]


def _check_keywords(keywords: dict[str, Any]) -> None:
    """Where the keywords hold a class, SB3 stores each of them as its `repr`."""
    if strays := sorted(keywords.keys() - _READ - _PASSED_OVER):
        raise InputError(f"its policy_kwargs have {short_repr(strays[0])}, which is not recognised")
    extractor = keywords.get("features_extractor_class")
    if extractor and not _FLATTENING.fullmatch(extractor):
        raise InputError(f"its 'features_extractor_class' {short_repr(extractor)} is not SB3's own")
    if (activation := keywords.get("activation_fn")) and activation not in _ACTIVATIONS:
        raise InputError(f"its activation {short_repr(activation)} is not recognised")


def _actor(
    family: _Family, keywords: dict[str, Any], weights: dict[str, torch.Tensor], outputs: int
) -> nn.Sequential:
    tensors = {}  # by their names in one Sequential, where layers and activations alternate
    for key, tensor in weights.items():
        if key.startswith(family.layers):
            tensors[key.removeprefix(family.layers)] = tensor
        elif not key.startswith((*family.training, family.head or family.layers)):
            raise InputError(f"it has weights that are not recognised, such as {short_repr(key)}")
    if "weight" in tensors:  # ARS's linear policy, as sb3-contrib saved it before 1.7
        tensors = {f"0.{key}": tensor for key, tensor in tensors.items()}
    if family.head:
        last = 2 * sum(tensor.ndim == 2 for tensor in tensors.values())
        tensors |= {f"{last}.{part}": weights[family.head + part] for part in ("weight", "bias")}
    shapes = [tensor.shape for tensor in tensors.values() if tensor.ndim == 2]
    stored, declared = [shape[0] for shape in shapes[:-1]], _hidden_sizes(keywords.get("net_arch"))
    widths = [shapes[0][1], *(stored if declared is None else declared), outputs]
    if 4 * sum((a + 1) * b for a, b in itertools.pairwise(widths)) > MAX_AGENT_BYTES:
        raise InputError(f"its network is over the limit of {MAX_AGENT_BYTES >> 20} MB")
    if declared not in (None, stored):
        raise InputError("its weights do not fit its net_arch")
    activation = _ACTIVATIONS.get(keywords.get("activation_fn", ""), family.activation)
    layers: list[nn.Module] = []
    for width in itertools.pairwise(widths):
        layers += [nn.utils.skip_init(nn.Linear, *width, bias="0.bias" in tensors), activation()]
    actor = nn.Sequential(*layers[:-1])
    actor.load_state_dict(tensors)
    return actor.eval()


def _hidden_sizes(sizes: Any) -> list[int] | None:
    if isinstance(sizes, str):  # a `repr`, in which NumPy names its types and leaves out commas
        plain = re.sub(r"np\.\w+|array|, dtype=\w+", "", sizes)
        sizes = ast.literal_eval(re.sub(r"(?<=\d)\s+(?=\d)", ",", plain))
    if isinstance(sizes, list) and sizes and isinstance(sizes[0], dict):
        sizes = sizes[0]  # an older form, which SB3 still takes
    sizes = sizes.get("pi", []) if isinstance(sizes, dict) else sizes
    return None if sizes is None else [int(size) for size in sizes]


def _inputs(space: dict[str, Any]) -> list[str]:
    """The parts that the network reads, in its order."""
    if "box.Box'" in space[":type:"]:
        return ["observation"]
    inputs = re.findall(r"'(\w+)'[:,] \w+\(", str(space.get("spaces")))
    if "observation" not in inputs or not set(inputs) <= {"observation", "action_mask"}:
        raise InputError("its observation space is not this environment's, nor its bare vector")
    return inputs
