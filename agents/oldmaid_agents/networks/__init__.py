"""The built-in networks, and a network as an agent. `spec` and `agent` do without torch."""
