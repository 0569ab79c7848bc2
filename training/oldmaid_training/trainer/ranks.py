"""The processes of one run under `torchrun`. Alone, a process is the only rank, and rank 0."""

import contextlib
import datetime
import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from oldmaid import InputError
from oldmaid.threads import thread_count

if TYPE_CHECKING:
    import torch

Value = TypeVar("Value")

# How long a silent rank is waited for. One that has exited is noticed at once.
PATIENCE = datetime.timedelta(minutes=10)
_FIRST_PROCESS = os.getpid()


class Ranks:
    rank, count, local_rank, on_this_machine = 0, 1, 0, 1

    @property
    def writes(self) -> bool:
        return self.rank == 0

    @property
    def forked(self) -> bool:
        return os.getpid() != _FIRST_PROCESS

    def threads(self, asked: int | None) -> int:
        return asked or max(1, thread_count(None) // self.on_this_machine)

    def device(self, name: str) -> "torch.device":
        import torch

        try:
            device = torch.device(name)
            if device.type == "cuda" and device.index is None and torch.cuda.is_available():
                device = torch.device("cuda", self.local_rank % torch.cuda.device_count())
            torch.ones(1, device=device).item()
        except (RuntimeError, AssertionError, ImportError) as error:
            cause = str(error).splitlines()[0].split(". ")[0]
            raise InputError(f"cannot train on the device {name}: {cause}") from None
        return device

    def all_gather(self, value: Value) -> list[Value]:
        """Each rank's value, in order."""
        return [value]

    def check_alike(self, value: object, or_else: str) -> None:
        if any(theirs != value for theirs in self.all_gather(value)):
            raise InputError(f"the processes of this run {or_else}")

    def broadcast(self, make: Callable[[], Value]) -> Value:
        """What rank 0 makes. If that is refused, every rank says why."""
        value, refusal = None, None
        try:
            value = make() if self.writes else None
        except InputError as error:
            refusal = str(error)
        value, refusal = self.all_gather((value, refusal))[0]
        if refusal is not None:
            raise InputError(refusal)
        return cast(Value, value)

    def average_gradients(self, parameters: Sequence["torch.Tensor"]) -> None:
        pass


@contextlib.contextmanager
def join_ranks() -> Iterator[Ranks]:
    if os.environ.get("WORLD_SIZE", "1") == "1":
        yield Ranks()
        return
    from torch import distributed

    with _naming("cannot join the other processes"):
        # Gloo for every device: the gradients are a few kilobytes, and ranks may share a GPU.
        distributed.init_process_group("gloo", timeout=PATIENCE)
    try:
        yield _Several(distributed)
    finally:
        distributed.destroy_process_group()


class _Several(Ranks):
    def __init__(self, distributed: Any) -> None:
        self._group = distributed
        self.rank, self.count = distributed.get_rank(), distributed.get_world_size()
        self.local_rank = int(os.environ.get("LOCAL_RANK", 0))
        self.on_this_machine = int(os.environ.get("LOCAL_WORLD_SIZE", self.count))

    def all_gather(self, value: Value) -> list[Value]:
        values = [value] * self.count
        with _naming(_LOST):
            self._group.all_gather_object(values, value)
        return values

    def average_gradients(self, parameters: Sequence["torch.Tensor"]) -> None:
        """A user's parameter may go unused on some ranks, or on all."""
        import torch

        grads = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
        used = torch.tensor([parameter.grad is not None for parameter in parameters])
        joint = torch.cat([torch.cat([grad.flatten() for grad in grads]).cpu(), used])
        with _naming(_LOST):
            self._group.all_reduce(joint)
        *pieces, used = (joint / self.count).split([*map(torch.numel, grads), len(grads)])
        for parameter, grad, piece, by_any in zip(parameters, grads, pieces, used, strict=True):
            parameter.grad = grad.copy_(piece.view(grad.shape)) if by_any else None


_LOST = "lost another process of this run; --resume goes on from the last checkpoint"


@contextlib.contextmanager
def _naming(trouble: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError) as error:
        # Torch puts its source file before the cause, and advice after it.
        cause = re.sub(r"^\[.*?\] ", "", str(error)).split(". ")[0]
        raise InputError(f"{trouble} ({cause})") from None
