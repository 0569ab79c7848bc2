"""Where an agent came from. The loader records it, and results and runs cite it."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from oldmaid.agents.protocol import MEMBERS, Agent
from oldmaid.agents.style import is_scripted
from oldmaid.layout import Layout


class TrainingRecord(NamedTuple):
    """What went into an agent, counting the agents that it was started from."""

    steps: int | None = None  # None if that is not known
    met_test_pool: bool = False


class Origin(NamedTuple):
    """What is known of an agent's source. Of an object that a user made, nothing is."""

    contents: bytes | None = None  # of its file or module, as they were when it was loaded
    file: Path | None = None  # the user's, which no output may replace
    is_code: bool = False
    training: TrainingRecord = TrainingRecord()
    # What else fixes its play: an SB3 model's VecNormalize, and the code that its weights run in.
    statistics: bytes = b""
    code: bytes = b""


def origin_of(agent: object) -> Origin:
    if is_scripted(agent):
        return Origin(repr(agent).encode())
    recorded = getattr(agent, "origin", None)
    return recorded if isinstance(recorded, Origin) else Origin()


def digest_of(agents: Iterable[Agent]) -> str | None:
    """The SHA-256 of all that fixes these agents' play, if that is known."""
    digest = hashlib.sha256()
    for agent in agents:
        if (origin := origin_of(agent)).contents is None:
            return None
        digest.update(origin.contents + origin.statistics + origin.code)
    return digest.hexdigest()


def files_of(pools: Iterable[Iterable[Agent]]) -> list[Path]:
    """The files that these agents were loaded from."""
    origins = (origin_of(agent) for pool in pools for agent in pool)
    return sorted({origin.file for origin in origins if origin.file})


class Renamed:
    """Stands for another agent, with a name and an origin of its own."""

    def __init__(self, agent: Agent, name: str, origin: Origin) -> None:
        self.agent, self.name, self.origin = agent, name, origin

    def at_table(self, layout: Layout) -> Agent:
        at_table = getattr(self.agent, "at_table", None)
        return Renamed(at_table(layout), self.name, self.origin) if at_table else self

    def probabilities(self, observations: Any, masks: Any) -> Any:
        return self.agent.probabilities(observations, masks)

    def __getattr__(self, name: str) -> Any:
        if name not in MEMBERS:
            raise AttributeError(name)
        return getattr(self.agent, name)


def layers_of(agent: Agent) -> Iterator[Agent]:
    """The agent, and then each one that it stands for."""
    yield agent
    if isinstance(agent, Renamed):
        yield from layers_of(agent.agent)
