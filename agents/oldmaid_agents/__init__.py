"""Who plays Old Maid: the bots, trained networks, and users' own agents."""

from oldmaid_agents.loading import load

__all__ = ["load"]
