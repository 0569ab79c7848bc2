"""Training, benchmarks and the `oldmaid` command."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from oldmaid_training.recording.reward import answer_reward
    from oldmaid_training.trainer.api import train
    from oldmaid_training.trainer.reply import exploit

__all__ = ["answer_reward", "exploit", "train"]
_MODULES = {"answer_reward": "recording.reward", "exploit": "trainer.reply", "train": "trainer.api"}


def __getattr__(name: str) -> Any:
    """Load a public name when it is first asked for, so that `oldmaid --help` is quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
