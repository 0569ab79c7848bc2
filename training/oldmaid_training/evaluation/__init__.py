"""Measuring agents: one evaluation, and the suite and tournaments that are made of it."""

from oldmaid_training.evaluation.api import benchmark, compare

__all__ = ["benchmark", "compare"]
