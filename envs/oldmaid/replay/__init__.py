"""Rounds played a move at a time, to be shown, told and stored."""

from oldmaid.replay.file import Replay

__all__ = ["Replay"]
