"""A text agent's answers, remembered so that no decision is asked about twice."""

import contextlib
import json
import threading
import weakref
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from oldmaid.errors import AgentError, InputError, short_repr
from oldmaid.files import check_output
from oldmaid.settings import check_format

FORMAT = 2
_OPENING = b'{"format": '
_FILES = threading.RLock()  # several agents of one process may share a file
_VOUCH = 'if it is the same model, add same_as = ["{}"] to a model file'


class Author(NamedTuple):
    """The model whose answers a transcript holds.

    Attributes:
        name: The model's name.
        is_named: Whether the user gave that name. Many functions are called `ask`.
        settings: For a model on a server, its address and all that a request sets.
        same_as: Other addresses and served names, which the user vouches are this model's.
    """

    name: str
    is_named: bool
    settings: dict[str, Any] | None = None
    same_as: Collection[str] = ()


class Attempt(NamedTuple):
    """What is remembered of one answer."""

    prompt_digest: str
    action: int | None  # None while the model is to be asked again
    unreadable: str | None  # why


class Transcript:
    """One model's answers to one kind of prompt. With a path, each is a line of JSON there.

    Attributes:
        attempts: The answers, by decision and attempt.
        is_format_1: Whether the file has prompts in older words, so that it can only be read.
        was_refused: Whether the file has been found not to fit.
    """

    def __init__(self, path: Path | None, author: Author, prompting: str) -> None:
        self.path, self.author, self.prompting = path, author, prompting
        self.attempts: dict[tuple[str, int], Attempt] = {}
        self.is_format_1 = self.was_refused = False
        self._served: set[str] = set()
        self._bytes_read = self._lines_read = 0
        self._unlock: Callable[[], None] | None = None
        if path:
            check_output("transcript", path, path.suffix.lower())  # no other file is replaced

    def read(self) -> None:
        """Take in the lines that have been added to the file since it was last read."""
        if not (self.path and self.path.is_file()):
            self._bytes_read = self._lines_read = 0
            return
        with _FILES, self.path.open("rb") as file:
            if self.path.stat().st_size < self._bytes_read:  # its user has emptied it
                self._bytes_read = self._lines_read = 0
            file.seek(self._bytes_read)
            for text in (text for part in file for text in part.splitlines(keepends=True)):
                if _is_unfinished(text):
                    return
                try:
                    if text.removeprefix(b"\xef\xbb\xbf").strip():
                        self._remember(self._checked(json.loads(text)))
                except InputError as error:
                    self.refuse(str(error))
                except (ValueError, LookupError, TypeError, RecursionError):
                    self.refuse(f"line {self._lines_read + 1} is not a transcript's")
                self._bytes_read += len(text)
                self._lines_read += 1

    def claim(self) -> None:
        """Keep other processes from writing, until `close`. It comes before a call is paid for."""
        with _FILES:
            if self.is_format_1:
                self.refuse(
                    "it lacks an answer that this run needs, and cannot be extended, because the "
                    "prompt has changed since 0.3.0. Repeat the run that made it, or begin another"
                )
            if self.path and not self._unlock:
                self._lock(self.path)
            self.read()

    def close(self) -> None:
        if self._unlock:
            self._unlock()
        self._unlock = None

    def keep(self, fields: dict[str, Any]) -> None:
        author = self.author
        source = {"model": author.name, "settings": author.settings, "prompting": self.prompting}
        line = {"format": FORMAT} | source | fields
        with _FILES:
            if self.path:
                self.claim()
                self._check_served(fields["served"])
                self._append(self.path, json.dumps(line).encode())
            self._remember(line)

    def _append(self, path: Path, text: bytes) -> None:
        with path.open("a+b") as file:
            file.truncate(self._bytes_read)  # all that is unread is a line that a kill cut short
            file.seek(max(self._bytes_read - 1, 0))
            lead = b"" if file.read(1) in b"\r\n" else b"\n"
            self._bytes_read += file.write(lead + text + b"\n")
        self._lines_read += 1

    def _lock(self, path: Path) -> None:
        import filelock

        lock = filelock.FileLock(f"{path.resolve()}.lock", thread_local=False, is_singleton=True)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            self.refuse("another process is writing it")

        def unlock() -> None:
            if lock.lock_counter == 1:
                with contextlib.suppress(OSError):  # Windows removes it on release
                    Path(lock.lock_file).unlink()
            lock.release()

        self._unlock = weakref.finalize(self, unlock)

    def _remember(self, line: dict[str, Any]) -> None:
        attempt = Attempt(*(line[field] for field in Attempt._fields))
        self.attempts.setdefault((line["decision"], line["attempt"]), attempt)
        self.is_format_1 |= line["format"] == 1
        if served := line.get("served"):
            self._served.add(served)

    def _checked(self, stored: object) -> dict[str, Any]:
        line, settings = check_format(stored, FORMAT), self.author.settings
        if not self.author.is_named:
            raise InputError(
                "that needs a TextAgent with a name. If the answers are this model's, give it "
                f"name={short_repr(line['model'])}"
            )
        if line["format"] == 1:  # which kept no address, and whose requests set nothing
            line["prompting"] = line["prompting"].partition(" with {")[0]
            line["settings"] = settings and settings | {"system": None, "request": {}}
        theirs = (line["settings"] or {}) | {"model": line["model"], "prompting": line["prompting"]}
        ours = (settings or {}) | {"model": self.author.name, "prompting": self.prompting}
        for key in ours | theirs:
            was, now = theirs.get(key), ours.get(key)
            if was != now and not (key == "base_url" and was in self.author.same_as):
                advice = f"; {_VOUCH.format(was)}" if key == "base_url" else ""
                raise InputError(
                    f"its {key} is {short_repr(was)}, and not {short_repr(now)}{advice}"
                )
        return line

    def _check_served(self, served: str | None) -> None:
        """An alias can come to stand for another model, which only a new answer shows."""
        unvouched = self._served - {served, *self.author.same_as}
        if unvouched and served and served not in self.author.same_as:
            was = min(unvouched)
            self.refuse(
                f"its answers are from {was}, and the server now has {served}; {_VOUCH.format(was)}"
            )

    def refuse(self, why: str) -> NoReturn:
        self.was_refused = True
        if not self.path:
            raise AgentError(f"an earlier answer cannot be used: {why}")
        raise AgentError(f"cannot go on from the transcript {self.path}: {why}") from None


def _is_unfinished(text: bytes) -> bool:
    """Whether this is the start of a line, as a kill leaves it, and holds no whole one."""
    if text.endswith((b"\n", b"\r")) or not _OPENING.startswith(text[: len(_OPENING)]):
        return False
    try:
        json.JSONDecoder().raw_decode(text.decode(errors="replace"))
    except (ValueError, RecursionError):
        return True
    return False
