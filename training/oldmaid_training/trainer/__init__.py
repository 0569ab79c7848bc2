"""Training: the algorithms, the run around them, and what a run leaves."""
