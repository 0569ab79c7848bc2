"""Packs, rule sets, options and deal codes: data only."""

from oldmaid.rules.definition import Rules

__all__ = ["Rules"]
