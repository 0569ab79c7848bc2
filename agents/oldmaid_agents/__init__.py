"""Who plays Old Maid: the bots, trained networks, and users' own agents."""

from oldmaid_agents.belief.posterior import belief
from oldmaid_agents.duel.guard import guard
from oldmaid_agents.loading import load

__all__ = ["belief", "guard", "load"]
