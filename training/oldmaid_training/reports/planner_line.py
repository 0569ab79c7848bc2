"""The planner's last rate, which a learning curve shows beside the floor."""

from collections.abc import Sequence
from dataclasses import astuple
from importlib.metadata import version
from typing import cast

from oldmaid import Agent, InputError
from oldmaid.agents.lots import Pool
from oldmaid.game import Game
from oldmaid.layout import Extras
from oldmaid_agents.belief.inference import habits_in
from oldmaid_agents.belief.planner import Planner
from oldmaid_agents.solver import cache
from oldmaid_agents.solver.costs import MoveCosts
from oldmaid_training.evaluation.core import Sampling, result_of
from oldmaid_training.reports import terminal

# A luck-free round of the planner's is worth about so many plain ones, and takes far longer.
_WORTH, _LEAST_MATCHES, _MOST_ROUNDS = 100, 100, 2000


def planners_line(
    game: Game, opponents: Sequence[Pool], plain_rounds: int = _WORTH * _MOST_ROUNDS
) -> dict[str, float]:
    """The line by its label, about as sharp as so many plain rounds. It may be left out."""
    game = game.changed(**Extras()._asdict())
    if game.options.first is None:  # then among habits, a match is only so many rounds
        game = game.changed(match_rounds=1)
    rounds = min(plain_rounds // _WORTH, _MOST_ROUNDS)
    if rounds < _LEAST_MATCHES * game.options.match_rounds:
        return {}
    try:
        habits = habits_in(opponents, "the planner")
    except InputError:
        return {}

    def play() -> list[list[float]]:
        planner, costs = cast(Agent, Planner(habits)), MoveCosts(game, opponents)
        with terminal.busy("Planner") as show:
            result = result_of(planner, game, opponents, Sampling(rounds, show=show), costs)
        rate, interval = result.expected_last_rate, result.expected_last_rate_ci95
        return [] if rate is None or interval is None else [[rate, *interval]]

    # Every run at this table draws the same line, so it is kept beside the solver's answers.
    question = version("oldmaid"), game.options.as_keywords(), [*map(astuple, habits)], rounds
    found = cache.load_or_solve(question, play)
    return {f"planner ({low:.3f} to {high:.3f})": float(rate) for rate, low, high in found}
