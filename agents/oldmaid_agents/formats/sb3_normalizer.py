"""The `VecNormalize` statistics of a Stable-Baselines3 model, which SB3 pickles apart from it."""

import base64
import re
from pathlib import Path
from typing import Any, NamedTuple

import torch

from oldmaid import InputError
from oldmaid.errors import short_repr
from oldmaid.limits import MAX_AGENT_BYTES
from oldmaid_agents.formats.inert_pickle import Inert, numbers, parse


class Normalizer(NamedTuple):
    mean: torch.Tensor
    deviation: torch.Tensor
    clip: float

    def __call__(self, values: torch.Tensor) -> torch.Tensor:
        return ((values - self.mean) / self.deviation).clamp(-self.clip, self.clip).float()


def normalizers(model: Path, data: dict[str, Any]) -> dict[str, Normalizer]:
    """One for each part of the observation that the model saw normalised."""
    if data.get("_vec_normalize_env"):  # `save` was asked to include it
        return _normalizers_in(_pickled(data["_vec_normalize_env"]))
    normalised = _saw_negative_numbers(data["_last_obs"]) if data.get("_last_obs") else None
    if normalised is False:
        return {}
    places = _places(model)
    for path in filter(Path.is_file, places):
        if path.stat().st_size > MAX_AGENT_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_AGENT_BYTES >> 20} MB")
        try:
            found = _normalizers_in(parse(path.read_bytes()))
        except Exception as error:  # a pickle can be wrong in any way
            cause = short_repr(error)
            raise InputError(f"{path} is damaged, or is not a VecNormalize: {cause}") from None
        if found or not normalised:
            return found
    if normalised:
        raise InputError(
            f"it was trained on normalised observations: save its VecNormalize as {places[0]}"
        )
    return {}


def _places(model: Path) -> list[Path]:
    """Ours, then those of SB3's `CheckpointCallback`, of RL Zoo and of SB3's manual."""
    stem = model.stem if model.suffix.lower() == ".zip" else model.name
    checkpoint = re.sub(r"_(\d+_steps)$|$", r"_vecnormalize_\1", stem, count=1)
    names = f"{stem}_vecnormalize", checkpoint, f"{stem}/vecnormalize"
    return [model.parent / f"{name}.pkl" for name in (*names, "vecnormalize", "vec_normalize")]


def _pickled(entry: dict[str, Any]) -> Any:
    return parse(base64.b64decode(entry[":serialized:"]))


def _saw_negative_numbers(last_observations: dict[str, Any]) -> bool:
    """A zip does not say that it needs statistics. But only normalising goes below zero."""
    stored = _pickled(last_observations)
    return any((numbers(part) < 0).any() for part in _by_part(stored).values())


def _by_part(stored: Any) -> dict[str, Inert]:
    return stored if len(stored) else {"observation": stored}


def _normalizers_in(vec_normalize: Inert) -> dict[str, Normalizer]:
    settings = vec_normalize.state
    if not settings["norm_obs"]:
        return {}
    return {
        key: Normalizer(
            torch.tensor(numbers(moments.state["mean"])),
            torch.tensor(numbers(moments.state["var"]) + numbers(settings["epsilon"])).sqrt(),
            numbers(settings["clip_obs"]).item(),
        )
        for key, moments in _by_part(settings["obs_rms"]).items()
    }
