"""A language model's settings, as `chat:FILE.toml` gives them."""

import json
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import StringConstraints, model_validator

from oldmaid import InputError
from oldmaid.files import read_text
from oldmaid.limits import MAX_CONFIG_BYTES
from oldmaid.settings import Settings, check_format, normalise_keys

FORMAT = 1
_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class ModelSettings(Settings):
    """The keys of a model file. `chat:MODEL` sets only the first."""

    model: _Name
    base_url: _Name | None = None
    api_key_env: _Name | None = None
    system: str | None = None
    transcript: _Name | None = None
    same_as: tuple[_Name, ...] = ()
    request: dict[str, Any] = {}  # noqa: RUF012

    @model_validator(mode="after")
    def _the_key_goes_only_to_its_server(self) -> Self:
        if self.api_key_env and not self.base_url:
            raise InputError("api_key_env needs a base_url, which says whose key it is")
        return self

    @model_validator(mode="after")
    def _the_request_can_be_sent(self) -> Self:
        # A line that is added at the end of the file falls under [request].
        for key in normalise_keys(self.request):
            if key in self.known_keys():
                raise InputError(f"{key} is no field of a request: put it above [request]")
            if key in ("messages", "api_key") or (key == "stream" and self.request.get(key)):
                raise InputError(f"[request] cannot set {key}")
        try:
            json.dumps(self.request, allow_nan=False)
        except (TypeError, ValueError):
            raise InputError("[request] is sent as JSON, which has no dates, inf or nan") from None
        return self


def read(path: Path) -> ModelSettings:
    text = read_text(path, "model file", MAX_CONFIG_BYTES)
    try:
        given = check_format({"format": FORMAT} | normalise_keys(tomllib.loads(text)), FORMAT)
        del given["format"]
        return ModelSettings(**given)
    except (ValueError, RecursionError) as error:
        raise InputError(f"cannot use the model file {path}: {error}") from None
