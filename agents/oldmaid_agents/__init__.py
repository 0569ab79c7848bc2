"""Who plays Old Maid: the bots, trained networks, and users' own agents."""

from oldmaid_agents.loading import load
from oldmaid_agents.solver.guard import guard

__all__ = ["guard", "load"]
