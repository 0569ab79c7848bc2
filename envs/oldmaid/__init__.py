"""Old Maid with one bluff, the raised card, as reinforcement-learning environments."""

import gymnasium
import pettingzoo

from oldmaid.aec import env, env_from
from oldmaid.agents import Agent, Habit, StatefulAgent, Style
from oldmaid.agents.text_agent import TextAgent
from oldmaid.batch import batch_env
from oldmaid.errors import AgentError, InputError
from oldmaid.layout import Layout
from oldmaid.parallel import parallel_env
from oldmaid.replay import Replay
from oldmaid.rules import Rules
from oldmaid.simple import SimpleAction, SimpleAgent
from oldmaid.view import View

__all__ = [
    "Agent",
    "AgentError",
    "Habit",
    "InputError",
    "Layout",
    "Replay",
    "Rules",
    "SimpleAction",
    "SimpleAgent",
    "StatefulAgent",
    "Style",
    "TextAgent",
    "View",
    "batch_env",
    "env",
    "env_from",
    "parallel_env",
]

gymnasium.register(
    "OldMaid-v0",
    entry_point="oldmaid.single:OldMaidEnv",
    vector_entry_point="oldmaid.vector:OldMaidVectorEnv",
)
gymnasium.register(
    "OldMaidSimple-v0",
    entry_point="oldmaid.single:SimpleEnv",
    vector_entry_point="oldmaid.vector:SimpleVectorEnv",
)
if hasattr(pettingzoo, "register"):  # 1.26 has no registry
    pettingzoo.register("aec", "OldMaid-v0", "oldmaid:env")
    pettingzoo.register("parallel", "OldMaid-v0", "oldmaid:parallel_env")
    pettingzoo.register(
        "parallel", "OldMaidSimple-v0", "oldmaid:parallel_env", kwargs={"simple": True}
    )
