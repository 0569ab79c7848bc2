"""A network in the form that the engine plays, with no return to Python and no torch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oldmaid.engine.machine.simd import BLOCK
from oldmaid.engine.networks import sums
from oldmaid.engine.records import NETWORK, Array

_CACHE_LINE = 16  # in weights


class CompiledNetwork(NamedTuple):
    records: Array  # NETWORK: one, or one for each agent of a batch
    weights: Array
    width: int  # of its widest layer or observation

    @classmethod
    def of(cls, record: Array, scale: Array, layers: Sequence[Array]) -> "CompiledNetwork":
        """A network from its layers, each a row of biases and a row of weights for each input."""
        record = record.copy()
        record["layers"], widths = len(layers), [layer.shape[1] for layer in layers]
        record["widths"][0, : len(layers)] = widths
        parts = [scale[None], *layers]
        wide = [np.zeros((len(p), -(-p.shape[1] // BLOCK) * BLOCK), np.float32) for p in parts]
        for part, padded in zip(parts, wide, strict=True):
            padded[:, : part.shape[1]] = part
        features = int((record["features"] + record["classes"] * record["traits"])[0])
        return cls(record, _joined(wide), max(len(scale), features, *widths))

    @classmethod
    def joined(cls, networks: Sequence["CompiledNetwork | None"]) -> "CompiledNetwork | None":
        """These networks as one, with a blank record for each None. It is None if they all are."""
        records, parts = np.zeros(len(networks), NETWORK), list[CompiledNetwork]()
        for number, network in enumerate(networks):
            if network is not None:
                records[number] = network.records[0]
                records["weights_at"][number] = sum(len(part.weights) for part in parts)
                parts.append(network)
        if not parts:
            return None
        return cls(records, _joined([part.weights for part in parts]), max(p.width for p in parts))

    def scratch(self) -> tuple[Array, ...]:
        return sums.Scratch.blank(self.width)

    def probabilities(self, observations: Array, masks: Array) -> Array:
        out = np.empty(masks.shape, np.float32)
        seen, legal = (np.require(rows, requirements=["C", "W"]) for rows in (observations, masks))
        sums.probabilities(self.records, self.weights, self.scratch(), seen, legal, out)
        return out

    def evaluate(
        self, observations: Array, features: Array, choices: Array, outputs: Array
    ) -> None:
        """Fills the last three. `outputs` are each choice's logit and the value, or are empty."""
        filled = features, choices, outputs
        sums.evaluate(self.records, self.weights, self.scratch(), observations, *filled)


class Compilable(ABC):
    """An agent that the engine may play by itself."""

    @abstractmethod
    def compiled(self) -> CompiledNetwork | None:
        """The network with its weights as they are now, or None if only Python can play it."""


def _joined(parts: Sequence[Array]) -> Array:
    """One aligned array, for a vector that straddles two cache lines takes twice as long."""
    size = sum(part.size for part in parts)
    room = np.empty(size + _CACHE_LINE, np.float32)
    start = -(room.ctypes.data // room.itemsize) % _CACHE_LINE
    return np.concatenate([part.ravel() for part in parts], out=room[start : start + size])
