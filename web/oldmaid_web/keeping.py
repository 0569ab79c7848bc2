"""Keeping people's finished rounds in a folder, as replays."""

import contextlib
import hashlib
import math
import re
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from oldmaid import InputError, Replay
from oldmaid.files import check_output
from oldmaid.replay.file import just_ended, label, replay_of
from oldmaid_web.messages import RoundSoFar
from oldmaid_web.roster import MAX_NAME_LENGTH
from oldmaid_web.rounds import Round

MAX_KEPT_BYTES = 2**30
_BLOCK = 4096  # the least room that a file takes
_WARN_EVERY = 60  # seconds
_NOT_KEPT = (
    "your round cannot be recorded just now. Please keep this page open, and tell whoever runs "
    "the table. It carries on as soon as it can"
)
_PLACE = re.compile(r"~.*~([0-9a-f]{16})\.([0-9]{1,9})\Z")


class KeepingError(InputError):
    """The folder cannot be used just now. The page holds the round, and sends it again."""


class Keeper:
    """A round's match and number go on the end of the `memory` that the page hands to the next.

    So a match outlasts a restart, and a round that is sent again comes to the same file.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        check_output("--record", folder / "a round.json", ".json")
        self.folder, self._lock = folder, threading.Lock()
        self._bytes = sum(map(_room_of, folder.rglob("*.json")))
        self._warned = -math.inf
        if not self.has_room:
            raise InputError(self._is_full())

    @property
    def has_room(self) -> bool:
        return self._bytes < MAX_KEPT_BYTES

    def admit(self) -> bool:
        """Whether there is room for another participant's progress, which is then set aside."""
        self._bytes += _BLOCK
        return self.has_room

    def keep(self, round_: Round, asked: RoundSoFar) -> str:
        """Returns what to put on the end of the memory, which is nothing if the folder is full."""
        played = as_played(round_, asked)
        with self._lock, self.using_folder():
            match, number = self._place(played, asked.memory)
            if not (self.has_room or self._path(match, number).exists()):
                return ""
            self.save(played, match, number)
        return f"~{match}.{number}"

    def save(self, played: Replay, match: str, number: int) -> None:
        """Write a round's file, unless it is there already."""
        if not (path := self._path(match, number)).exists():
            just_ended(played, match, number).save(path)
            self._bytes += _room_of(path)
            if not self.has_room:
                print(f"oldmaid: {self._is_full()}", file=sys.stderr)

    @contextlib.contextmanager
    def using_folder(self) -> Iterator[None]:
        """Tells of a failure: its cause on the terminal, and only the fact on the page."""
        try:
            yield
        except OSError as error:
            if time.monotonic() > self._warned + _WARN_EVERY:
                self._warned = time.monotonic()
                print(f"oldmaid: people's rounds wait to be kept: {error}", file=sys.stderr)
            raise KeepingError(_NOT_KEPT) from None

    def _place(self, played: Replay, memory: str) -> tuple[str, int]:
        """A new match, unless this person played the round before, and no other after it."""
        if found := _PLACE.search(memory):
            match, number = found[1], int(found[2])
            with contextlib.suppress(InputError):  # a file of that match has been spoilt
                before, after = self._stored(match, number), self._stored(match, number + 1)
                same_person = before and before.participant == played.participant
                if same_person and _identity(after or played) == _identity(played):
                    return match, number + 1
        return hashlib.sha256(ascii((_identity(played), memory)).encode()).hexdigest()[:16], 1

    def _stored(self, match: str, number: int) -> Replay | None:
        return Replay.load(path) if (path := self._path(match, number)).exists() else None

    def _path(self, match: str, number: int) -> Path:
        return self.folder / f"{match}-{number:04}.json"

    def _is_full(self) -> str:
        limit = f"{MAX_KEPT_BYTES >> 20:,} MB"
        return f"{self.folder} has reached the limit of {limit}, so no more rounds are kept there"


def as_played(round_: Round, asked: RoundSoFar) -> Replay:
    """The round's replay, with what the request says of the person and their moves."""
    played = replay_of(round_.playthrough)

    def for_every_move(for_turns: Iterable[object]) -> tuple[object, ...]:
        by_move = dict(zip(round_.turns, for_turns, strict=False))
        return tuple(map(by_move.get, range(len(played.moves))))

    coaches = for_every_move(name and label(name)[:MAX_NAME_LENGTH] for name in asked.coaches)
    return played.model_copy(
        update={
            "participant": label(asked.participant) or None,
            "seconds": for_every_move(asked.seconds),
            "coaches": coaches if any(coaches) else (),
        }
    )


def _identity(played: Replay) -> object:
    return played.participant, played.options, played.players, played.deal, played.moves


def _room_of(path: Path) -> int:
    return max(_BLOCK, path.stat().st_size)
