"""Where an agent came from, so that a result can be cited."""

from typing import NamedTuple

from oldmaid import Agent
from oldmaid.agents.protocol import unwrapped


class TrainingRecord(NamedTuple):
    """What went into an agent, counting the agents that it was started from."""

    steps: int | None = None  # None if that is not known
    met_test_pool: bool = False


def training_of(agent: Agent) -> TrainingRecord:
    record = getattr(unwrapped(agent), "training", None)  # a torch module has a flag of that name
    return record if isinstance(record, TrainingRecord) else TrainingRecord()
