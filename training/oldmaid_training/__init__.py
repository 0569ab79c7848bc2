"""Training, benchmarks and the `oldmaid` command."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from oldmaid_training.trainer.api import train

__all__ = ["train"]


def __getattr__(name: str) -> Any:
    """It is loaded when first asked for, so that `oldmaid --help` is quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("oldmaid_training.trainer.api"), name)
