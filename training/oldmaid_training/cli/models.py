"""What the commands do for agents that are slow or paid for."""

import sys
import threading
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from oldmaid import Agent, AgentError, InputError, TextAgent
from oldmaid.agents.origin import layers_of
from oldmaid.agents.protocol import concurrency_of
from oldmaid.agents.text_agent import Reply
from oldmaid.errors import check_integer, printable
from oldmaid.files import read_text
from oldmaid.limits import MAX_CONFIG_BYTES, MAX_THREADS

TELL_EVERY = 10  # seconds


@dataclass
class Models:
    """The flags for such agents. As a context, it tells what they have used, however that ends."""

    concurrency: int | None = None
    transcript: Path | None = None
    prompt: Path | None = None

    def __post_init__(self) -> None:
        self._agents: list[TextAgent] = []
        self._used, self._told, self._counting = Counter[str](), time.monotonic(), threading.Lock()

    def prepare(self, pools: Iterable[Iterable[Agent]]) -> None:
        """Give the flags to the agents, before any sits down."""
        agents = {id(agent): agent for pool in pools for agent in pool if concurrency_of(agent)}
        slow: list[Any] = [[*layers_of(agent)][-1] for agent in agents.values()]
        self._agents = [one for one in slow if isinstance(one, TextAgent)]
        if self.concurrency is not None and not slow:
            raise InputError("--concurrency is for chat:MODEL, or an agent that sets concurrency")
        if (self.transcript or self.prompt) and not self._agents:
            raise InputError("--transcript and --prompt are for chat:MODEL, or another TextAgent")
        if self.transcript and len({one.name for one in self._agents}) > 1:
            raise InputError("a transcript is of one model: run each with the same --seed")
        for one in slow if self.concurrency is not None else ():
            one.concurrency = check_integer("--concurrency", self.concurrency, 1, MAX_THREADS)
        text = read_text(self.prompt, "prompt", MAX_CONFIG_BYTES) if self.prompt else None
        for one in self._agents:
            one.on_answer = self._count
            if self.transcript or self.prompt:
                prompt = one.prompt if text is None else "\n".join(text.splitlines())
                one.use(prompt, self.transcript or one.transcript.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        kept = {one.transcript.path: len(one.transcript.attempts) for one in self._agents}
        if not (self._used or any(kept.values())):
            return
        said = self._usage()
        if error and (paths := [str(path) for path in kept if path]):
            said += f" The same command goes on from {' and '.join(paths)}."
        elif error:
            said += " With --transcript, the same command would go on from here."
        if isinstance(error, AgentError):
            raise AgentError(f"{error}. {said}") from None
        if not isinstance(error, InputError):  # which is one line
            print(printable(said), file=sys.stderr)

    def _count(self, reply: Reply) -> None:
        with self._counting:
            self._used.update(calls=1, tokens=reply.tokens)
            if time.monotonic() > self._told + TELL_EVERY:
                self._told = time.monotonic()
                print(self._usage(), file=sys.stderr, flush=True)

    def _usage(self) -> str:
        attempts = [one for agent in self._agents for one in [*agent.transcript.attempts.values()]]
        moves = [one for one in attempts if one.action is not None]
        tokens = f" and {self._used['tokens']:,} tokens" * bool(self._used["tokens"])
        return (
            f"{self._used['calls']:,} calls{tokens} in this run. {len(moves):,} moves so far, "
            f"{sum(bool(one.unreadable) for one in moves):,} of them at random."
        )
