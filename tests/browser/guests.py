"""Agents that the browser tests name on the command line."""

import os
import random
import time
from pathlib import Path


def grudge(view):
    """Every move depends on how many offers it has seen over the sitting."""
    if view.phase == "raise":
        offers = max(seat.raises.chances for seat in view.memory.values())
        return view.raise_action(view.hand[offers % len(view.hand)])
    return view.legal_actions[view.memory[view.giver].raises.chances % len(view.legal_actions)]


grudge.memory = True


def touchy(view):
    """Fails whenever a card is raised for it."""
    if view.phase == "draw" and view.raised_slot is not None:
        raise RuntimeError("<b>no bluffing</b>")
    return view.legal_actions[0]


def sleepy(view):
    while Path(os.environ["LULLABY"]).exists():
        time.sleep(0.02)
    return view.legal_actions[0]


def fickle(view):
    """It draws random numbers of its own."""
    return random.choice(view.legal_actions)


def a_long_name_that_is_the_same_for_well_over_forty_letters_fast(view):
    return view.legal_actions[0]


def a_long_name_that_is_the_same_for_well_over_forty_letters_slow(view):
    return view.legal_actions[-1]
