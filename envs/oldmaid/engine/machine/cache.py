"""Keeping kernels on disk.

Numba's cache does not notice damage, or an edit to a function that a kernel calls, and two
processes can mix up its files. So a kernel's files are written in turn, and sealed with a checksum.
"""

import contextlib
import functools
import hashlib
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core import event

_NO_FILES = contextlib.nullcontext()
_PATIENCE = 120  # seconds, for another process to compile one kernel
_ENGINE = Path(__file__).parents[1]
_SOURCES = [*sorted(_ENGINE.rglob("*.py")), _ENGINE.parent / "limits.py"]
_SOURCE_DIGEST = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES))).digest()


class _NotKeptError(Exception):
    """Stops a compilation that has begun out of turn."""


class Kernel(event.Listener):
    """A function that is loaded, or else compiled, when it is first given arguments of a type."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        name = f"{Path(function.__code__.co_filename).stem}.{function.__name__}"
        code = _compiled_code(function.__module__.partition(".")[0])
        self._in_turn: set[int] = set()  # threads
        try:
            self.dispatcher = numba.njit(cache=True, **options)(function)
            self._files: _Files | None = _Files(Path(self.dispatcher.stats.cache_path), name, code)
            self._files.drop_unless_sealed()
        except (RuntimeError, OSError):  # no folder can be written
            self.dispatcher, self._files = numba.njit(**options)(function), None
        event.register("numba:compile", self)

    def __call__(self, *arguments: object) -> Any:
        try:
            return self.dispatcher(*arguments)
        except _NotKeptError:
            pass
        return self.version_for(*arguments)(*arguments)

    def version_for(self, *arguments: object) -> Any:
        """The compiled function for arguments of these types, which it does not check."""
        signature = tuple(map(numba.typeof, arguments))
        with contextlib.suppress(_NotKeptError):
            return self.dispatcher.compile(signature)
        _announce()
        self._in_turn.add(threading.get_ident())
        try:
            # A full disk costs time, not the result.
            with contextlib.suppress(OSError), self._files.open() if self._files else _NO_FILES:
                self.dispatcher.compile(signature)
            return self.dispatcher.compile(signature)
        finally:
            self._in_turn.remove(threading.get_ident())

    def on_start(self, compilation: Any) -> None:
        ours = compilation.data["dispatcher"] is self.dispatcher
        if ours and threading.get_ident() not in self._in_turn:
            raise _NotKeptError

    def on_end(self, compilation: Any) -> None:
        pass


class _Files:
    """What numba keeps of one kernel."""

    def __init__(self, folder: Path, name: str, code: bytes) -> None:
        self._folder, self._pattern, self._code = folder, f"{name}-*.nb[ic]", code
        self._seal, self._lock = folder / f"{name}.seal", folder / f"{name}.lock"

    def _checksum(self) -> bytes:
        contents = map(Path.read_bytes, sorted(self._folder.glob(self._pattern)))
        return hashlib.sha256(b"".join([_SOURCE_DIGEST, self._code, *contents])).digest()

    def drop_unless_sealed(self) -> None:
        if not self._seal.exists() or self._seal.read_bytes() != self._checksum():
            for file in self._folder.glob(self._pattern):
                file.unlink(missing_ok=True)

    @contextlib.contextmanager
    def open(self) -> Iterator[None]:
        """Take the turn to write. A process that has waited finds what the other compiled."""
        import filelock

        with contextlib.ExitStack() as turn:
            try:
                turn.enter_context(filelock.FileLock(self._lock, timeout=_PATIENCE))
            except filelock.Timeout:
                advice = f"If no other process is compiling, remove {self._lock}"
                print(f"oldmaid: no longer waiting for a lock. {advice}", file=sys.stderr)
            except OSError:
                pass  # the file system has no locks, and the kernel is still worth keeping
            self.drop_unless_sealed()
            yield
            self._seal.write_bytes(self._checksum())


@functools.cache
def _compiled_code(package: str) -> bytes:
    """A digest of a package's compiled functions, which its kernels can call across files."""
    folders = getattr(sys.modules[package], "__path__", ())
    files = sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
    sources = (source for source in map(Path.read_bytes, files) if b"\n@compiled" in source)
    return hashlib.sha256(b"".join(sources)).digest()


@functools.cache
def _announce() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("oldmaid: compiling the engine. Later runs start at once.", file=sys.stderr)
