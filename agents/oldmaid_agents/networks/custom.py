"""A user's own torch module, as a network."""

import contextlib
import numbers
import re
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy
from torch.nn.utils.parametrize import ParametrizationList

from oldmaid import InputError
from oldmaid.agents.protocol import is_simple
from oldmaid.engine.records import NamedArrays
from oldmaid.errors import described
from oldmaid.limits import MAX_AGENT_BYTES
from oldmaid_agents.networks.base import Network, NetworkOutputs
from oldmaid_agents.networks.shared_state import seeded
from oldmaid_agents.networks.spec import NetworkError, NetworkSpec

_LOSS_NAME = re.compile(r"[A-Za-z][\w/]*", re.ASCII)  # it heads a column of a spreadsheet
_ADDRESS = re.compile(r" at 0x\w+")  # in the repr of a function or an object
_LIBRARIES = {"torch", *sys.stdlib_module_names}
_POWER_ITERATIONS = 15  # as torch makes at the start; with one, a norm of 1 was seen to reach 1.2


class Minibatch(NamedTuple):
    """What a module's `losses` is given, with a row for each decision."""

    observations: Tensor
    masks: Tensor
    logits: Tensor
    values: Tensor
    actions: Tensor
    log_probs: Tensor
    old_log_probs: Tensor
    advantages: Tensor
    returns: Tensor
    extras: dict[str, Tensor]
    labels: dict[str, Tensor]


class CustomNetwork(Network):
    """A user's module, always in evaluation mode, so that PPO improves the policy that played."""

    module: Any

    def __init__(self, spec: NetworkSpec, seed: int = 0) -> None:
        super().__init__(spec)
        assert spec.module is not None
        self._name = spec.module.name
        with self.blaming(), seeded(seed):
            self.module = spec.module.make(spec.layout)
            self.has_state = callable(getattr(self.module, "initial_state", None))
            self.has_losses = callable(getattr(self.module, "losses", None))
            self.eval()
            if any(map(is_lazy, self.parameters())):  # a first call sizes them
                blank = torch.zeros(2, spec.layout.size), torch.ones(2, spec.choices())
                self.step(self.encode(*blank)[0], self.initial_state(2) if self.has_state else None)
        if not any(parameter.requires_grad for parameter in self.parameters()):
            raise self.fault("must be a torch module with parameters to train")
        if sum(tensor.nbytes for tensor in self.state_dict().values()) > MAX_AGENT_BYTES - 2**16:
            raise self.fault(f"is over the limit of {MAX_AGENT_BYTES >> 20} MB")
        for layer in self.modules():
            if isinstance(layer, nn.RNNBase):  # cuDNN has no backward pass in evaluation mode
                layer.training, layer.dropout = True, 0.0

    @torch.no_grad()
    def follow_weights(self) -> None:
        """`spectral_norm` refines its estimate, in buffers, only when called in training mode."""
        for layer in self.modules():
            if isinstance(layer, ParametrizationList) and list(layer.buffers()):
                layer.train()
                for _ in range(_POWER_ITERATIONS):
                    layer()
                layer.eval()

    def code(self) -> bytes:
        """The files that define its maker and its layers, and the arguments of a partial."""
        assert self.spec.module is not None
        make, classes = self.spec.module.make, map(type, self.module.modules())
        makers = self.spec.module.declarer, *(base for kind in classes for base in kind.__mro__)
        names = dict.fromkeys(maker.__module__ for maker in makers)
        modules = [sys.modules.get(name) for name in names if name.split(".")[0] not in _LIBRARIES]
        files = [Path(getattr(module, "__file__", None) or "") for module in modules]
        arguments = repr((make.args, make.keywords)) if isinstance(make, partial) else ""
        source = b"".join(file.read_bytes() for file in files if file.is_file())
        return source + _ADDRESS.sub("", arguments).encode()

    def randomise(self, generator: torch.Generator | None = None) -> "Network":
        seed = int(torch.randint(2**62, (), generator=generator))
        return self.load_weights(CustomNetwork(self.spec, seed).weights())

    def weights(self) -> NamedArrays:
        return {_plain(name): array for name, array in super().weights().items()}

    def load_weights(self, weights: NamedArrays) -> "Network":
        names = {_plain(name): name for name in self.state_dict()}
        return super().load_weights({names.get(_plain(k), k): v for k, v in weights.items()})

    def frozen_copy(self) -> "Network":
        """The copy is made anew, as a module that keeps its forward pass cannot be deep-copied."""
        return CustomNetwork(self.spec).load_weights(self.weights())

    def encode(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        actions = torch.arange(self.spec.choices(), device=observations.device)
        return torch.cat([observations, masks], dim=1), actions.expand(observations.shape[0], -1)

    def decode(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The observations and masks, as copies, because a module may write on them."""
        observations, masks = features.split([self.layout.size, self.spec.choices()], dim=1)
        return observations.clone(memory_format=torch.contiguous_format), masks.to(torch.int8)

    def initial_state(self, count: int) -> Tensor:
        with self.blaming():
            state = self.module.initial_state(count)
        if not isinstance(state, Tensor) or state.shape[:1] != (count,) or state.is_complex():
            raise self.fault(f"gave {_form(state)} as its state, not {count} rows of real numbers")
        return state.to(self.device)

    def step(self, features: Tensor, state: Tensor | None = None) -> NetworkOutputs:
        observations, masks = self.decode(features)
        illegal, rows = masks == 0, len(features)
        carried = [] if state is None else [state.clone()]  # it may write on that too
        with self.blaming():
            answer = self.module(observations, masks, *carried)
        parts = [*answer] if isinstance(answer, tuple | list) else []
        extras = dict(parts.pop()) if parts and isinstance(parts[-1], Mapping) else {}
        if len(parts) != 2 + len(carried) or not all(isinstance(part, Tensor) for part in parts):
            due = "logits, values and a state" if carried else "logits and values"
            raise self.fault(f"must return {due}, each as one tensor")
        logits, values, *after = parts
        if logits.shape != masks.shape or values.squeeze().shape != masks[:, 0].squeeze().shape:
            unheeded = is_simple(self.module) and not self.spec.is_simple
            advice = ": set simple = True on the class that is given as the network"
            raise self.fault(
                f"returned the shapes {tuple(logits.shape)} and {tuple(values.shape)}, "
                f"not {tuple(masks.shape)} and {(rows,)}{advice if unheeded else ''}"
            )
        if carried and _form(after[0]) != _form(state):
            raise self.fault(f"returned a state of {_form(after[0])}, not {_form(state)}")
        for name, extra in extras.items():
            if not isinstance(extra, Tensor) or extra.shape[:1] != (rows,):
                raise self.fault(f"returned {_form(extra)} as {name!r}, not {rows} rows")
        logits = logits.masked_fill(illegal, 0)  # it may have masked them with minus infinity
        # On another device the test would make every step wait, so the run finds it afterwards.
        tested = logits.is_cpu and not torch.compiler.is_exporting()
        if tested and not (logits.sum() + values.sum()).isfinite():
            raise self.fault("returned NaN or infinity")
        state = after[0] if carried else None
        return NetworkOutputs(logits.T.float(), values.reshape(rows).float(), state, extras)

    def losses(self, batch: Minibatch) -> dict[str, Tensor]:
        with self.blaming():
            losses = self.module.losses(batch)
        if not isinstance(losses, Mapping):
            raise self.fault(f"must return its losses in a dict, by name, not {_form(losses)}")
        checked = {}
        for name, given in losses.items():
            loss = batch.values.new_tensor(given) if isinstance(given, numbers.Real) else given
            if not (isinstance(name, str) and _LOSS_NAME.fullmatch(name)):
                raise self.fault(f"must name a loss by letters, digits and _, not {name!r}")
            if not isinstance(loss, Tensor) or loss.numel() != 1:
                raise self.fault(f"gave {_form(loss)} as the loss {name}, not a scalar")
            if not loss.isfinite():
                raise self.fault(f"gave NaN or infinity as the loss {name}")
            checked[name] = loss.reshape(()).float()
        return checked

    def fault(self, what: str) -> NetworkError:
        return NetworkError(f"the network {self._name} {what}")

    @contextlib.contextmanager
    def blaming(self, when: str = "") -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise self.fault(f"raised {described(error)}{when}") from error


def _form(value: object) -> str:
    if isinstance(value, Tensor):
        return f"{value.dtype} in the shape {tuple(value.shape)}".removeprefix("torch.")
    return f"a {type(value).__name__}"


def _plain(name: str) -> str:
    """A weight's name, without what `torch.compile` adds to it."""
    return name.replace("._orig_mod.", ".")
