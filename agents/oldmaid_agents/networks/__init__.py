"""The built-in networks, and a network as an agent. Only `spec` does without torch."""
