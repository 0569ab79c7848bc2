"""How fast the planner plays the default table, once that has been solved."""

import statistics
from time import perf_counter

import oldmaid
from oldmaid.agents import BOTS
from oldmaid_agents import load
from oldmaid_training.evaluation import benchmark

ROUNDS = 2000  # for each of `--seconds`
TIMED_SHARE = 0.2  # so many more are played at a lone table, with each decision timed


def measure_planner(seconds: float) -> dict[str, float]:
    planner, rounds = load("-".join(["planner-vs", *BOTS])), max(20, round(ROUNDS * seconds))
    benchmark(planner, list(BOTS), rounds=1)  # which solves the table, and compiles
    start = perf_counter()
    benchmark(planner, list(BOTS), rounds=rounds)
    rate = rounds / (perf_counter() - start)

    env, decisions = oldmaid.env(), []
    players = dict(zip(env.possible_agents, [planner, *BOTS.values()], strict=True))
    for seed in range(round(rounds * TIMED_SHARE)):
        env.reset(seed=seed)
        for seat in env.agent_iter():
            start = perf_counter()
            env.step(action := env.act(players[seat]))
            if players[seat] is planner and action is not None:
                decisions.append(perf_counter() - start)
    return {
        "rounds_per_second": rate,
        "median_decision_seconds": statistics.median(decisions),
        "slowest_decision_seconds": max(decisions[1:]),  # with the first it sits down
    }
