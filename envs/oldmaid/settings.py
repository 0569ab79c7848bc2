"""The base of everything that users set by keyword or in a file."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from oldmaid.errors import InputError, short_repr, unknown


def normalise(name: Any) -> Any:
    """A name as the code spells it, whatever its letter case and spacing."""
    return re.sub(r"[\s_-]+", "-", name.strip().lower()) if isinstance(name, str) else name


def one_of(kind: str, name: object, choices: Collection[str]) -> str:
    """The choice that this names, however it is spelt."""
    for choice in choices:
        if normalise(choice) == normalise(name):
            return choice
    raise unknown(kind, name, choices)


def single_spaced(name: str) -> str:
    """A name with single spaces, and accents composed, as a Mac may not save them."""
    return " ".join(unicodedata.normalize("NFC", name).split())


Normalised = BeforeValidator(normalise)


def normalise_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in values.items():
        name = normalise(str(key)).replace("-", "_")
        if name in result:
            raise InputError(f"{name} is given twice")
        result[name] = value
    return result


def check_format(stored: object, newest: int) -> dict[str, Any]:
    """The fields of a stored file, if this release can read its format version."""
    if not isinstance(stored, dict):
        raise InputError(f"it should hold named fields, not {short_repr(stored)}")
    fields = normalise_keys(stored)
    if "format" not in fields:
        raise InputError("it has no format version")
    if type(version := fields["format"]) is not int or version < 1:
        raise InputError(f"format must be a version number such as 1, not {short_repr(version)}")
    if version > newest:
        raise InputError(f"it has format {version}, and this release reads up to {newest}: upgrade")
    return fields


def is_list(value: object) -> TypeGuard[Sequence[Any]]:
    """Whether it stands for a list, as a tuple, an array or one of Hydra's does. Text does not."""
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, str | bytes | bytearray)


def as_plain(value: Any, depth: int = 2) -> Any:
    """A value in the types that strict checking takes: tuples, dicts and Python's scalars."""
    if is_list(value) and depth:
        return tuple(as_plain(item, depth - 1) for item in value)
    if isinstance(value, Mapping):
        return dict(value)
    return value.item() if isinstance(value, np.generic) else value


class Settings(BaseModel):
    """Frozen and strictly typed. Any mistake is one `InputError`."""

    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        values = normalise_keys(values)
        for key in values:
            if key not in self.known_keys():
                raise unknown("key", key, self.known_keys())
        try:
            super().__init__(**{key: as_plain(value) for key, value in values.items()})
        except ValidationError as error:
            raise InputError(describe_error(error)) from None

    @classmethod
    def known_keys(cls) -> list[str]:
        return list(cls.model_fields)


def describe_error(error: ValidationError) -> str:
    problem = error.errors()[0]
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    if problem["type"] == "json_invalid":
        return f"it is not JSON: {problem['ctx']['error']}"
    if not key:
        return f"it should hold named fields, not {short_repr(problem['input'])}"
    if problem["type"] == "missing":
        return f"{key} is missing"
    demand = re.sub(r"^(Input|Tuple|String) ", "", problem["msg"])
    demand = demand.replace("a valid tuple", "a list").replace(" after validation", "")
    if problem["type"] in ("too_short", "too_long"):
        return f"{key} {demand}"
    return f"{key} {demand}, not {short_repr(problem['input'])}"
