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
from oldmaid.agents.text_agent import PROMPT, Reply
from oldmaid.errors import check_integer, printable
from oldmaid.files import read_text
from oldmaid.limits import MAX_CONFIG_BYTES, MAX_THREADS
from oldmaid_agents.chat import ONLY_REASONING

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

    def prepare(self, pools: Iterable[Iterable[Agent]], writes_prompts: bool = False) -> None:
        """Give the flags to the agents, before any sits down."""
        agents = {id(agent): agent for pool in pools for agent in pool if concurrency_of(agent)}
        slow: list[Any] = [[*layers_of(agent)][-1] for agent in agents.values()]
        self._agents = [agent for agent in slow if isinstance(agent, TextAgent)]
        if self.concurrency is not None and not slow:
            raise InputError("--concurrency is for chat:MODEL, or an agent that sets concurrency")
        if not self._agents and (self.transcript or (self.prompt and not writes_prompts)):
            raise InputError("--transcript and --prompt are for chat:MODEL, or another TextAgent")
        if self.concurrency is not None:
            for agent in slow:
                agent.concurrency = check_integer("--concurrency", self.concurrency, 1, MAX_THREADS)
        writers: dict[Path, TextAgent] = {}
        for agent in self._agents:
            agent.on_answer = self._count
            if self.transcript or self.prompt:
                prompt = self.prompt_text() if self.prompt else agent.prompt
                agent.use(prompt, self.transcript or agent.transcript.path)
            if path := agent.transcript.path:
                first = writers.setdefault(path.resolve(), agent)
                if first is not agent and not (
                    first.author.is_named and first.author == agent.author
                ):
                    raise InputError(
                        f"the transcript {path} is of one model: give each its own in a model "
                        "file, or run each with the same --seed"
                    )
            agent.transcript.read()

    def prompt_text(self) -> str:
        if not self.prompt:
            return PROMPT
        return "\n".join(read_text(self.prompt, "prompt", MAX_CONFIG_BYTES).splitlines())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        transcripts = [agent.transcript for agent in self._agents]
        for transcript in transcripts:
            transcript.close()
        is_refused = any(transcript.was_refused for transcript in transcripts)
        if is_refused or not (self._used or any(transcript.attempts for transcript in transcripts)):
            return
        said = self._usage()
        paths = dict.fromkeys(str(transcript.path) for transcript in transcripts if transcript.path)
        if error and paths:
            said += f" The same command goes on from {' and '.join(paths)}."
        elif error:
            said += " With --transcript, the same command would go on from here."
        if error and not all(agent.author.is_named for agent in self._agents):
            said += " That needs a TextAgent with a name."
        if isinstance(error, AgentError):
            raise AgentError(f"{error}. {said}") from None
        if not isinstance(error, InputError):  # which is one line
            print(printable(said), file=sys.stderr)

    def _count(self, reply: Reply) -> None:
        with self._counting:
            self._used.update(calls=1, tokens=reply.tokens)
            self._used["only reasoning"] += reply.fault == ONLY_REASONING
            if time.monotonic() > self._told + TELL_EVERY:
                self._told = time.monotonic()
                print(self._usage(), file=sys.stderr, flush=True)

    def _usage(self) -> str:
        # Two agents of one model read each other's answers.
        attempts = {
            (agent.transcript.path or id(agent), key): attempt
            for agent in self._agents
            for key, attempt in agent.transcript.attempts.copy().items()
        }
        moves = [attempt for attempt in attempts.values() if attempt.action is not None]
        tokens = f" and {self._used['tokens']:,} tokens" if self._used["tokens"] else ""
        usage = (
            f"{self._used['calls']:,} calls{tokens} in this run. {len(moves):,} moves so far, "
            f"{sum(bool(move.unreadable) for move in moves):,} of them at random."
        )
        if count := self._used["only reasoning"]:
            usage += (
                f" The server put all of {count:,} answers under its reasoning, which is never "
                "played: check how it parses this model's thinking."
            )
        return usage
