"""`oldmaid solve` and `oldmaid exploit`."""

from oldmaid import InputError
from oldmaid.agents import BOTS
from oldmaid_agents.solver import solve
from oldmaid_training import terminal
from oldmaid_training.bench import table_title
from oldmaid_training.config import TableConfig
from oldmaid_training.entrants import load_entrants


def run_solve(source: str | None, config: TableConfig, as_json: bool) -> None:
    with terminal.working("Solving") as show:
        game, opponents = config.game(), config.opponents()
        if source is None:
            rate, exact = solve.best(game, opponents, lambda share: show(share, ""))
            figures = {"best_last_rate": round(rate, 10), "exact": exact}
            floor = "A floor, for a seat that sees every hand. The last rate cannot be under"
            said = f"{'The best possible last rate is' if exact else floor} {rate:.6f}"
        else:
            (agent,), *others = load_entrants([source])[0].seats(game, opponents)
            rate, draws = solve.solve(game, agent, others, lambda share: show(share, ""))
            figures = {"last_rate": round(rate, 10), "mean_draws": round(draws, 8)}
            said = f"{source.strip()}: last rate {rate:.6f}, mean draws {draws:.6f}"
    if as_json:
        terminal.print_json(figures)
    else:
        terminal.say(f"{table_title(game, opponents)}\n{said}")


def run_exploit(source: str, config: TableConfig, as_json: bool) -> None:
    if len(config.vs) != 1 or config.first is not None:
        raise InputError("exploitability is exact at two seats, with the first seat spread evenly")
    with terminal.working("Solving") as show:
        game = config.game()
        # Facing a pool, plain `optimal` asks to be told which bot it is the reply to.
        (agent,), _ = load_entrants([source])[0].seats(game, [tuple(BOTS.values())])
        value = solve.exploitability(game, agent, lambda share: show(share, ""))
    if as_json:
        terminal.print_json({"exploitability": value, "exact": True})
    else:
        reply = f"a best reply comes last in {0.5 - value:.6f} of rounds"
        terminal.say(f"{source.strip()}: exploitability {value:.6f} at {game.rules.name}; {reply}")
