"""Old Maid with one bluff, the raised card, as reinforcement-learning environments."""

import gymnasium

from oldmaid.aec import env
from oldmaid.agents import Agent, Habit
from oldmaid.errors import AgentError, InputError
from oldmaid.layout import Layout
from oldmaid.replay import Replay
from oldmaid.rules import Rules
from oldmaid.view import View

__all__ = ["Agent", "AgentError", "Habit", "InputError", "Layout", "Replay", "Rules", "View", "env"]

gymnasium.register(
    "OldMaid-v0",
    entry_point="oldmaid.single:OldMaidEnv",
    vector_entry_point="oldmaid.vector:OldMaidVectorEnv",
)
