"""A user's own torch module, as a network."""

import contextlib
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from oldmaid import InputError
from oldmaid.engine.records import NamedArrays
from oldmaid.errors import described
from oldmaid.limits import MAX_AGENT_BYTES
from oldmaid_agents.networks.base import Network
from oldmaid_agents.networks.shared_state import seeded
from oldmaid_agents.networks.spec import NetworkError, NetworkSpec


class CustomNetwork(Network):
    """The module is always in evaluation mode, so that PPO learns from the policy that played."""

    def __init__(self, spec: NetworkSpec, seed: int = 0) -> None:
        super().__init__(spec)
        assert spec.module is not None
        self._name = spec.module.name
        with self._blaming(), seeded(seed):
            self.module = spec.module.make(spec.layout)
            if isinstance(self.module, nn.Module) and any(map(is_lazy, self.parameters())):
                masks = torch.ones(2, spec.layout.actions, dtype=torch.int8)
                self.eval().module(torch.zeros(2, spec.layout.size), masks)  # which sizes them
        if not isinstance(self.module, nn.Module) or not any(
            p.requires_grad for p in self.parameters()
        ):
            raise self.fault("must be a torch module with parameters to train")
        self.eval()
        if sum(tensor.nbytes for tensor in self.state_dict().values()) > MAX_AGENT_BYTES - 2**16:
            raise self.fault(f"is over the limit of {MAX_AGENT_BYTES >> 20} MB")

    def randomise(self, generator: torch.Generator | None = None) -> "Network":
        seed = int(torch.randint(2**62, (), generator=generator))
        return self.load_weights(CustomNetwork(self.spec, seed).weights())

    def weights(self) -> NamedArrays:
        return {_plain(name): array for name, array in super().weights().items()}

    def load_weights(self, weights: NamedArrays) -> "Network":
        own = {_plain(name): name for name in self.state_dict()}
        return super().load_weights({own.get(_plain(k), k): v for k, v in weights.items()})

    def frozen_copy(self) -> "Network":
        """Made anew, since a module that keeps a tensor of its forward pass cannot be copied."""
        return CustomNetwork(self.spec).load_weights(self.weights())

    def encode(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        actions = torch.arange(self.layout.actions, device=observations.device)
        return torch.cat([observations, masks], dim=1), actions.expand(observations.shape[0], -1)

    def logits_and_value(self, features: Tensor) -> tuple[Tensor, Tensor]:
        observations, masks = features.split([self.layout.size, self.layout.actions], dim=1)
        legal, rows = masks != 0, len(features)
        with self._blaming():
            answer = self.module(
                observations.clone(memory_format=torch.contiguous_format), legal.to(torch.int8)
            )
        if not (isinstance(answer, tuple | list) and [type(one) for one in answer] == [Tensor] * 2):
            raise self.fault("must return two tensors: logits and values")
        logits, values = answer
        if logits.shape != masks.shape or values.squeeze().shape != masks[:, 0].squeeze().shape:
            raise self.fault(
                f"returned the shapes {tuple(logits.shape)} and {tuple(values.shape)}, "
                f"not {tuple(masks.shape)} and {(rows,)}"
            )
        logits = logits.masked_fill(~legal, 0)  # it may have masked them with minus infinity
        # On another device the test would make every step wait, so the run finds it afterwards.
        tested = logits.is_cpu and not torch.compiler.is_exporting()
        if tested and not (logits.sum() + values.sum()).isfinite():
            raise self.fault("returned NaN or infinity")
        return logits.T.float(), values.reshape(rows).float()

    def fault(self, what: str) -> NetworkError:
        return NetworkError(f"the network {self._name} {what}")

    @contextlib.contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise self.fault(f"raised {described(error)}") from error


def _plain(name: str) -> str:
    """A weight's name, without what `torch.compile` adds to it."""
    return name.replace("._orig_mod.", ".")
