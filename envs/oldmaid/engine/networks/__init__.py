"""The built-in networks: what they read, for play and training alike, and their sums."""
