"""The `oldmaid` command: `app` parses, and each command's own file calls and prints."""

from oldmaid_training.cli.app import main

__all__ = ["main"]
