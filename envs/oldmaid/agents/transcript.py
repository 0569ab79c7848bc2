"""A text agent's answers, remembered so that no decision is asked about twice."""

import json
import threading
from pathlib import Path
from typing import Any, NamedTuple

from oldmaid.errors import InputError
from oldmaid.files import check_output
from oldmaid.settings import check_format

FORMAT = 1
_OPENING = b'{"format": '
_WRITING = threading.Lock()


class Attempt(NamedTuple):
    """What is remembered of one answer."""

    prompt_digest: str
    action: int | None  # None while the model is to be asked again
    unreadable: str | None  # why


class Transcript:
    """With a path, each answer is a line of JSON there. `source` names the model and its prompt."""

    def __init__(self, path: Path | None, source: dict[str, str]) -> None:
        self.path, self.source = path, source
        self.attempts: dict[tuple[str, int], Attempt] = {}  # by decision and attempt
        if path:
            check_output("transcript", path, path.suffix.lower())  # no other file is replaced
            if path.is_file():
                self._read(path)

    def keep(self, fields: dict[str, Any]) -> None:
        line = {"format": FORMAT} | self.source | fields
        with _WRITING:
            self._remember(line)
            if self.path:
                with self.path.open("ab") as file:
                    file.write(json.dumps(line).encode() + b"\n")

    def _remember(self, line: dict[str, Any]) -> None:
        attempt = Attempt(*(line[field] for field in Attempt._fields))
        self.attempts.setdefault((line["decision"], line["attempt"]), attempt)

    def _read(self, path: Path) -> None:
        with path.open("r+b") as file:
            for number, text in enumerate(file, 1):
                ended = text.endswith(b"\n")
                try:
                    if text.strip():
                        self._remember(self._checked(json.loads(text)))
                except InputError as error:
                    raise InputError(f"cannot go on from the transcript {path}: {error}") from None
                except (ValueError, KeyError, TypeError):
                    if ended or not _OPENING.startswith(text[: len(_OPENING)]):
                        raise InputError(f"line {number} of {path} is not a transcript's") from None
                    file.truncate(file.tell() - len(text))  # a kill cut it short
                    return
                if not ended:
                    file.write(b"\n")

    def _checked(self, stored: object) -> dict[str, Any]:
        line = check_format(stored, FORMAT)
        for key, ours in self.source.items():
            if line[key] != ours:
                raise InputError(f"its {key} is {line[key]}, and not {ours}")
        return line
