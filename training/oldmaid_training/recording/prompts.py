"""Seat 0's decisions as prompts for training a language model, with the cost of every move."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from oldmaid import wording
from oldmaid.agents.seated import Answer, Question, Relay, Seated
from oldmaid.agents.text_agent import SeatedText, moves_matter, prompt_for
from oldmaid.engine.codes import NONE
from oldmaid.game import Game
from oldmaid.layout import Extras
from oldmaid.view import decode
from oldmaid_agents.solver.costs import MoveCosts
from oldmaid_training.evaluation.core import Sampling, play
from oldmaid_training.evaluation.entrants import LineUp
from oldmaid_training.recording.dataset import write_tables

FORMAT = 1
ROUNDS_AT_ONCE = 1000
_SCHEMA = pa.schema(
    {
        "prompt": pa.list_(pa.struct({"role": pa.string(), "content": pa.string()})),
        "moves": pa.list_(pa.string()),
        "costs": pa.list_(pa.float64()),
        "observation": pa.list_(pa.float32()),
        "action_mask": pa.list_(pa.int8()),
        "game": pa.string(),
    },
    {"oldmaid": json.dumps({"kind": "prompts", "format": FORMAT})},
)


class _Prompted(Relay):
    """Plays as another agent does, and notes what `model` would have been asked in its place."""

    def __init__(self, inner: Seated, model: SeatedText, costs: MoveCosts) -> None:
        super().__init__(inner)
        self.model, self.costs = model, costs
        self.layout = costs.game.layout_with(
            Extras.covering([inner.layout.extras, model.layout.extras])
        )
        self.rows: list[dict[str, Any]] = []

    def answer(self, question: Question) -> Answer:
        tables: Any = question.where
        game, model = self.costs.game, self.model
        seen, masks = tables.batch.observe(NONE, tables.rows, model.layout).values()
        decisions, costs = tables.decisions(masks), np.asarray(self.costs.at(tables))
        system = (model.player.author.settings or {}).get("system")
        opening = [{"role": "system", "content": system}] if system else []
        table = json.dumps({"seats": game.seats} | game.options.as_keywords())
        for row in np.flatnonzero(moves_matter(model.layout, seen, masks)):
            view = decode(model.layout, seen[row], masks[row], decisions[row].standing)
            asked = {"role": "user", "content": prompt_for(view, model.player.prompt)}
            self.rows.append(
                {
                    "prompt": [*opening, asked],
                    "moves": [wording.move_text(game.layout, move) for move in view.legal_actions],
                    "costs": costs[row, list(view.legal_actions)],
                    "observation": seen[row, : game.plain_layout.size].copy(),
                    "action_mask": masks[row].copy(),
                    "game": table,
                }
            )
        seen = tables.batch.observe(NONE, tables.rows, self.inner.layout)["observation"]
        return self.inner.answer(question._replace(observations=seen))


def write(path: Path, game: Game, line_up: LineUp, model: SeatedText, sampling: Sampling) -> int:
    """Play with the line-up's agent, and write `model`'s prompts. Returns the number of rows."""
    costs = MoveCosts(game, line_up.opponents, lambda share: sampling.show(share, "solving"))
    costs.require("--prompts")
    agent = _Prompted(line_up.agent, model, costs)

    def tables() -> Iterator[Any]:
        batches = 1 + sampling.rounds // ROUNDS_AT_ONCE
        for _ in play(game, line_up._replace(agent=agent).seats, sampling, batches):
            yield pa.Table.from_pylist(agent.rows, _SCHEMA)
            agent.rows = []

    return write_tables(path, _SCHEMA, tables())
