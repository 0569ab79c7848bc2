"""The `VecNormalize` statistics of a Stable-Baselines3 model, which SB3 pickles apart from it."""

import base64
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

import torch

from oldmaid import InputError
from oldmaid.errors import printable, short_repr
from oldmaid.limits import MAX_AGENT_BYTES
from oldmaid_agents.formats.inert_pickle import Inert, numbers, parse


class Normalizer(NamedTuple):
    mean: torch.Tensor
    deviation: torch.Tensor
    clip: float

    def __call__(self, values: torch.Tensor) -> torch.Tensor:
        return ((values - self.mean) / self.deviation).clamp(-self.clip, self.clip).float()


class Statistics(NamedTuple):
    normalizers: dict[str, Normalizer]  # for each part of the observation that was normalised
    contents: bytes = b""  # of whatever settled them, beyond the model's own zip


def statistics_of(model: Path, data: dict[str, Any], named: str | None) -> Statistics:
    """The statistics that a model plays with. `named` is the user's file, or "none"."""
    normalised, included = _saw_normalised(data), data.get("_vec_normalize_env")
    if named is not None and named.lower() == "none":
        found = Statistics({}, b"none" if included else b"")
    elif named is not None:
        found = _read(Path(named).expanduser())
    elif included:  # `save` was asked to include it
        return Statistics(_normalizers_in(_pickled(included)))
    elif normalised is False or not (path := _beside(model, data, normalised)):
        return Statistics({})
    else:
        found, named = _read(path), str(path)
        print(printable(f"oldmaid: {model} uses the VecNormalize in {path}"), file=sys.stderr)
    if normalised not in (None, bool(found.normalizers)):
        kind = "normalised" if normalised else "plain"
        raise InputError(f"it was trained on {kind} observations, so {named} does not fit it")
    return found


def _saw_normalised(data: dict[str, Any]) -> bool | None:
    """Whether the model saw normalised observations, or None where the zip does not say.

    Loading a model with an environment drops `_last_obs`. `_last_original_obs` stays. It is set by
    training in a `VecNormalize`, even one of rewards alone, and by any off-policy training.
    """
    unwrapped = data.get("_last_original_obs", "left out") is None
    if not data.get("_last_obs"):
        return False if unwrapped and data.get("num_timesteps") else None
    parts = map(numbers, _by_part(_pickled(data["_last_obs"])).values())
    plain = all(part.min() == 0 and (part == 1).any() for part in parts)  # each has a flag set
    if unwrapped and not plain:
        raise InputError("it saw another game's observations, or ones that a wrapper had changed")
    return not plain


def _beside(model: Path, data: dict[str, Any], normalised: bool | None) -> Path | None:
    """The model's own file, or else the folder's if the model is known to have had one."""
    stem = model.stem if model.suffix.lower() == ".zip" else model.name
    checkpoint = re.sub(r"_(\d+_steps)$|$", r"_vecnormalize_\1", stem, count=1)

    def present(*names: str) -> list[Path]:
        return [path for name in names if (path := model.parent / f"{name}.pkl").is_file()]

    # Our name, those of SB3's `CheckpointCallback` and of RL Zoo, and those of SB3's manual.
    paired = present(f"{stem}_vecnormalize", checkpoint, f"{stem}/vecnormalize")
    folders = present("vecnormalize", "vec_normalize")
    wrapped = normalised or (data.get("_last_original_obs") and "buffer_size" not in data)
    if len(files := paired or folders) == 1 and (paired or wrapped):
        return files[0]
    if not files and not normalised and not data.get("num_timesteps"):
        return None  # it was never trained
    doubt = "it was" if normalised else "its zip does not say whether it was"
    choice = f", such as {' or '.join(map(str, files))}" if files else ""
    other = "" if normalised else f", or write {model}@none"
    raise InputError(
        f"{doubt} trained on normalised observations: save its VecNormalize as "
        f"{model.parent / stem}_vecnormalize.pkl alone, or name one{choice}, as {model}@FILE{other}"
    )


def _read(path: Path) -> Statistics:
    if not path.is_file():
        raise InputError(f"there is no VecNormalize file at {path}")
    if path.stat().st_size > MAX_AGENT_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_AGENT_BYTES >> 20} MB")
    try:
        contents = path.read_bytes()
        return Statistics(_normalizers_in(parse(contents)), contents)
    except Exception as error:  # a pickle can be wrong in any way
        cause = short_repr(error)
        raise InputError(f"{path} is damaged, or is not a VecNormalize: {cause}") from None


def _pickled(entry: dict[str, Any]) -> Any:
    return parse(base64.b64decode(entry[":serialized:"]))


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
