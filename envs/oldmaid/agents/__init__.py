"""Who can play: the protocol, habits, functions as agents, and seating."""

from oldmaid.agents.habit import BOTS, Habit
from oldmaid.agents.protocol import Agent

__all__ = ["BOTS", "Agent", "Habit"]
