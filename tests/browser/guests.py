"""Agents that the browser tests name on the command line."""

import os
import random
import time
from pathlib import Path

from oldmaid import TextAgent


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


def _sleep():
    while Path(os.environ["LULLABY"]).exists():
        time.sleep(0.02)


def sleepy(view):
    _sleep()
    return view.legal_actions[0]


def unreadable(prompt):
    """A model whose answers are never a move. It notes each call, and sleeps as sleepy does."""
    with Path(os.environ["LULLABY"]).with_name("calls").open("a") as calls:
        calls.write(".")
    _sleep()
    return "I would rather not say."


mumbler = TextAgent(unreadable)


def fickle(view):
    """It draws random numbers of its own."""
    return random.choice(view.legal_actions)


def a_long_name_that_is_the_same_for_well_over_forty_letters_fast(view):
    return view.legal_actions[0]


def a_long_name_that_is_the_same_for_well_over_forty_letters_slow(view):
    return view.legal_actions[-1]


def an_experiment_whose_name_differs_only_in_its_last_variantx(view):
    return view.legal_actions[0]


def an_experiment_whose_name_differs_only_in_its_last_varianty(view):
    return view.legal_actions[-1]
