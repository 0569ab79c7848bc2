"""`oldmaid solve`."""

from typing import Any

from oldmaid_agents.solver import solve
from oldmaid_training.cli.own_table import seats_or_advice
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.entrants import load_entrants
from oldmaid_training.evaluation.figures import (
    MEAN_REWARD,
    leading,
)
from oldmaid_training.evaluation.results import table_title
from oldmaid_training.reports import terminal


def run(source: str | None, settings: dict[str, Any], as_json: bool) -> None:
    config = TableConfig(**settings)
    with terminal.busy("Solving") as show:
        game, opponents = config.game(), config.opponents()
        by_reward = leading(game.options) == MEAN_REWARD
        if source is None:
            rate, exact, reward = solve.best(game, opponents, lambda share: show(share, ""))
            figures = {
                "best_last_rate": round(rate, 10),
                "exact": exact,
                "best_mean_reward": _rounded(reward),
            }
            floor = "A floor, for a seat that sees every hand. The last rate cannot be under"
            said = f"{'The best possible last rate is' if exact else floor} {rate:.6f}"
            if by_reward and reward is not None:
                best = (
                    "The best possible mean reward is"
                    if exact
                    else "The mean reward cannot be over"
                )
                said = f"{best} {reward:+.6f}\n{said}"
        else:
            (agent,), *others = seats_or_advice(load_entrants([source])[0], game, opponents)
            rate, draws, reward = solve.solve(game, agent, others, lambda share: show(share, ""))
            figures = {
                "last_rate": round(rate, 10),
                "mean_draws": round(draws, 8),
                "mean_reward": _rounded(reward),
            }
            lead = f"mean reward {reward:+z.6f}, " if by_reward and reward is not None else ""
            said = f"{source.strip()}: {lead}last rate {rate:.6f}, mean draws {draws:.6f}"
    if as_json:
        terminal.print_json(figures)
    else:
        terminal.say(f"{table_title(game, opponents)}\n{said}")


def _rounded(reward: float | None) -> float | None:
    return None if reward is None else round(reward, 10)
