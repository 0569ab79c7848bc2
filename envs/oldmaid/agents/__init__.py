"""Who can play: the protocols, habits and styles, functions as agents, pools and seating."""

from oldmaid.agents.habit import BOTS, Habit
from oldmaid.agents.protocol import Agent, StatefulAgent
from oldmaid.agents.style import Style

__all__ = ["BOTS", "Agent", "Habit", "StatefulAgent", "Style"]
