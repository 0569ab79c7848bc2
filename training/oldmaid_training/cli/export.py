"""`oldmaid export`."""

from pathlib import Path
from typing import Any

import numpy as np

import oldmaid_agents
from oldmaid import Agent, InputError, Layout
from oldmaid.agents.origin import files_of
from oldmaid.agents.players import seat_agent
from oldmaid.agents.protocol import name_of
from oldmaid.files import check_output
from oldmaid.tables.outputs import Observation
from oldmaid_agents.duel.guard import unguarded
from oldmaid_agents.formats import onnx_file
from oldmaid_agents.networks.agent import NeuralAgent
from oldmaid_training.config.table import TableConfig
from oldmaid_training.reports import terminal

SAMPLES = 4096


def run(source: str, out: Path, settings: dict[str, Any]) -> None:
    loaded = oldmaid_agents.load(source)
    check_output("export", out, ".onnx", files_of([(loaded,)]))
    agent = _network_for(loaded, settings)
    gap = onnx_file.write(agent, out, _samples(agent.layout))
    layout = agent.layout
    terminal.say(f"Wrote {out}: {agent.name}, for {layout}, with {layout.extras.in_words()}.")
    if (stake := agent.network.spec.stake) is not None:
        terminal.say(f"It plays for a stake of {stake:g}. For another, add --set stake=STAKE.")
    terminal.say(f"On {SAMPLES:,} observations, onnxruntime and torch differ by at most {gap:.1g}.")


def _network_for(agent: Agent, settings: dict[str, Any]) -> NeuralAgent:
    """The agent's network for the chosen table, or else for the one that it was made for."""
    if unguarded(agent) is not agent:
        raise InputError(f"{name_of(agent)} has a guard, whose accounts an ONNX file cannot keep")
    layout, chosen = getattr(agent, "layout", None), agent
    if isinstance(layout, Layout) and hasattr(agent, "at_table"):
        game = TableConfig(**settings).game() if settings else None
        chosen = seat_agent(agent, game).agent if game else agent.at_table(layout)
    if not isinstance(chosen, NeuralAgent):
        raise InputError(
            f"{name_of(agent)} is not one of this project's networks: "
            "export takes a shipped agent or an agent file"
        )
    return chosen


def _samples(layout: Layout) -> Observation:
    """An agent file does not hold its rules, so these come from the spaces and not from play."""
    generator = np.random.default_rng(0)
    shares = generator.random((SAMPLES, layout.size)) * (generator.random((SAMPLES, 1)) ** 2)
    seen = shares * layout.high
    counted = slice(layout.parts["discards"].stop)
    seen[:, counted] = np.floor(seen + generator.random(seen.shape))[:, counted]
    # A hand holds no more of a class than the discards have left.
    left = np.array(layout.class_sizes) - 2 * seen[:, layout.parts["discards"]]
    seen[:, layout.parts["discards"]] *= left >= 0
    seen[:, layout.parts["hand"]] = np.clip(seen[:, layout.parts["hand"]], 0, np.maximum(left, 0))
    for role, seat in ("giver", 0), ("drawer", generator.integers(1, layout.seats, SAMPLES)):
        seen[:, layout.parts[role]] = np.eye(layout.seats)[seat]
    masks = generator.random((SAMPLES, layout.actions)) < 0.3
    masks[:, 0] |= ~masks.any(axis=1)
    return {"observation": seen.astype(np.float32), "action_mask": masks.astype(np.int8)}
