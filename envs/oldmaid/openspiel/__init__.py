"""The game for OpenSpiel. Importing this package registers it, as `python_oldmaid`."""

from oldmaid.openspiel.game import AgentPolicy, OldMaidGame, OldMaidState, load_game

__all__ = ["AgentPolicy", "OldMaidGame", "OldMaidState", "load_game"]
