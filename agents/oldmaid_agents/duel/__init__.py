"""Two seats: the game of one draw, its equilibrium, and the agents that are built on those."""
