"""Training a reply to an agent, for a lower bound on its exploitability."""

from pathlib import Path
from typing import Any

from oldmaid import Agent, InputError
from oldmaid_agents.formats import agent_file
from oldmaid_agents.solver import solve
from oldmaid_training.config.sources import layered
from oldmaid_training.evaluation.core import Sampling, ShowProgress, evaluate
from oldmaid_training.evaluation.entrants import Entrant
from oldmaid_training.evaluation.figures import (
    MEAN_REWARD,
)
from oldmaid_training.evaluation.results import Result
from oldmaid_training.trainer import plan
from oldmaid_training.trainer.ranks import Ranks

REPLY = {"seconds": 30, "memory": True, "validations": 0}


def train_reply(
    agent: Agent, settings: dict[str, Any], out: Path | None, show: ShowProgress
) -> tuple[Result, dict[str, Any]]:
    """The reply has seat 0, and the agent every other."""
    start = plan.new_run(layered(REPLY, settings))
    config, game = start.config, start.config.table.game()
    if not config.run.eval_rounds:
        raise InputError("a trained reply has to be measured, so eval_rounds cannot be 0")
    opponents = [(agent,)] * (game.seats - 1)
    from oldmaid_training.trainer.run import Run

    training = Run(config, opponents, Ranks(), start)
    for _ in training.updates():
        show(training.progress.spent, f"{training.progress.steps:,} steps")
    reply = training.agent("reply")
    if out:
        agent_file.write(training.network, out, training.training_record)
    sampling = Sampling(config.run.eval_rounds, config.table.seed, training.threads, show)
    measured = evaluate([Entrant.of(reply)], game, opponents, sampling, solved=False)
    (result,), (cases,) = measured.results, measured.cases
    if result.last_rate_ci95 is None:
        raise InputError(f"all {result.truncated:,} rounds were truncated: raise max_draws")
    # The interval's far end, so that luck does not lift the bound over the true value.
    bound = max(0.0, 1 / game.seats - cases.as_paid[1])
    reward = bound * game.seats / (game.seats - 1)
    if measured.figure == MEAN_REWARD:
        reward = max(0.0, (result.mean_reward_ci95 or (0, 0))[0])
    return result, {
        "exploitability": solve.exploitability_from(reward) if game.options.stake else bound,
        "best_reply_reward": reward,
        "reply_mean_reward": result.mean_reward,
        "reply_mean_reward_ci95": result.mean_reward_ci95,
        "exact": False,
        "players": game.seats,
        "reply_last_rate": result.last_rate,
        "reply_last_rate_ci95": result.last_rate_ci95,
        "rounds": result.rounds,
        "truncated": result.truncated,
        "undecided": result.undecided,
        "best_case": result.best_case,
        "worst_case": result.worst_case,
        "steps": training.progress.steps,
    }
