"""`oldmaid solve`."""

from typing import Any

from oldmaid_agents.solver import solve
from oldmaid_training.cli.own_table import seats_or_advice
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.entrants import as_entrant
from oldmaid_training.evaluation.figures import MEAN_REWARD, leading
from oldmaid_training.evaluation.results import table_title
from oldmaid_training.reports import terminal


def run(source: str | None, settings: dict[str, Any], as_json: bool) -> None:
    config = TableConfig(**settings)
    with terminal.busy("Solving") as show:
        game, opponents = config.game(), config.opponents()
        if source is None:
            rate, exact, reward = solve.best(game, opponents, lambda share: show(share, ""))
            figures = {"best_last_rate": rate, "exact": exact, "best_mean_reward": reward}
            bound = "A bound, for a seat that knows every hand and habit"
            said = "The best possible" if exact else bound
            rest = f"last rate {rate:.6f}"
        else:
            agent, others = seats_or_advice(as_entrant(source), game, opponents)
            rate, draws, reward = solve.solve(game, agent, others, lambda share: show(share, ""))
            figures = {"last_rate": rate, "mean_draws": round(draws, 8), "mean_reward": reward}
            said, rest = source.strip(), f"last rate {rate:.6f}, mean draws {draws:.6f}"
    if as_json:
        terminal.print_json(
            {k: round(v, 10) if type(v) is float else v for k, v in figures.items()}
        )
        return
    leads = leading(game.options) == MEAN_REWARD and reward is not None
    lead = f"mean reward {reward:+z.6f}, " if leads else ""
    terminal.say(f"{table_title(game, opponents)}\n{said}: {lead}{rest}")
