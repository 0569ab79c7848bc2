"""The strongest reply to an agent that we can find: exact, local, the planner, or trained."""

import contextlib
import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from oldmaid import Agent, Habit, InputError, Layout
from oldmaid.agents import BOTS
from oldmaid.agents.lots import Pool, as_pool
from oldmaid.agents.origin import files_of
from oldmaid.agents.players import as_agent
from oldmaid.agents.protocol import refuse_slow
from oldmaid.agents.seated import Seated
from oldmaid.agents.steadiness import OwnRandomnessError
from oldmaid.files import check_output
from oldmaid.game import Game, check_seat_count
from oldmaid.settings import normalise_keys
from oldmaid_agents.belief.planner import Planner
from oldmaid_agents.formats import agent_file
from oldmaid_agents.solver import solve
from oldmaid_agents.solver.shape import BeyondSolverError
from oldmaid_agents.tabular import duel_obstacle
from oldmaid_training.config.sources import layered
from oldmaid_training.config.training import TRAINING_KEYS, TrainConfig, TrainOptions
from oldmaid_training.evaluation.core import Sampling, ShowProgress, evaluate, local_reply_to
from oldmaid_training.evaluation.entrants import Entrant, Seat, as_entrant
from oldmaid_training.evaluation.figures import MEAN_REWARD
from oldmaid_training.evaluation.intervals import Interval
from oldmaid_training.evaluation.results import Benchmark, Result
from oldmaid_training.evaluation.suites import MATCH_ROUNDS
from oldmaid_training.trainer import api, plan
from oldmaid_training.trainer.ranks import Ranks

LOCAL_ROUNDS, PLANNER_ROUNDS = 20_000, 5000
TRAINING = {"seconds": 30, "memory": True, "validations": 0}
# What trains the strongest reply, with the native trainer and a network of our choosing.
TUNED = {"round_gamma": 0.0, "gae_lambda": 0.3, "tables": 512, "minibatch": 1024}
TRAINING_MAX_DRAWS = 400  # so that a round that stalls does not hold its table for long
_ASK_FOR_TRAINING = {*TRAINING_KEYS} - {"eval_rounds", "threads"}
Curve = list[tuple[int, float | None]]


@dataclass(frozen=True)
class Exploit:
    """How badly an agent can be beaten, by the strongest reply that was found.

    Attributes:
        method: How that reply was found: `"exact"`, `"local"`, `"planner"` or `"trained"`.
        exact: Whether no reply does better. Otherwise the next two figures are lower bounds.
        best_reply_reward: Its mean reward, or the lower end of that figure's 95% interval. It is
            None if that has no limit, and for an exact reply in a game for counters.
        exploitability: That reward times (players - 1) / players, which is half at two seats.
        players: The number of seats. The reply has one, and the agent has all the others.
        match_rounds: The number of rounds in a match.
        upper_bound: The most that any reply can expect a round, by the agent's guard, or for a
            habit by the solver.
        unbounded: Whether a reply can win stakes without end.
        reply_mean_reward: The mean reward that the reply got in play, if it is not exact.
        reply_mean_reward_ci95: The two ends of that figure's 95% interval.
        beyond_solver: Why there is no exact reply.
        replies: The results of each reply that was played, by its method.
        steps: The number of steps for which a reply was trained.
        learning_curve: Its steps and its mean reward, at points through that training.
        rests_on_cap: Whether a cap on draws decides the figures, which another cap would change.
    """

    method: str
    exact: bool
    best_reply_reward: float | None
    exploitability: float | None
    players: int
    match_rounds: int
    upper_bound: float | None = None
    unbounded: bool = False
    reply_mean_reward: float | None = None
    reply_mean_reward_ci95: Interval | None = None
    beyond_solver: str | None = None
    replies: dict[str, Result] = field(default_factory=dict)
    steps: int = 0
    learning_curve: Curve = field(default_factory=list, repr=False)
    rests_on_cap: bool = False


def exploit(
    agent: object,
    *,
    players: int | None = None,
    out: str | os.PathLike[str] | None = None,
    **settings: Unpack[TrainOptions],
) -> Exploit:
    """Find by how much a reply beats an agent, as `oldmaid exploit` does.

    Args:
        agent: An agent, a function of the view, or a name or path that the commands take.
        players: The number of seats. The default is a network's own number, or else 2.
        out: A `.safetensors` file in which to keep the exact reply, or else a trained one.
        **settings: Game options, such as `stake` and `match_rounds`, and `seed`. `eval_rounds` is
            the number of rounds that a reply plays. A key of training, such as `seconds`, has a
            reply trained beside the local one or the planner. An agent that looks back, by a memory
            or a state, plays matches of 20 rounds unless `match_rounds` is given.

    Raises:
        InputError: A setting is wrong, or the agent cannot play at this table.
        AgentError: The agent failed in play.

    Examples:
        >>> from oldmaid_training import exploit
        >>> reply = exploit("bruno", stake=0.1)
        >>> reply.method, round(reply.best_reply_reward, 3)
        ('exact', 0.857)
    """
    entrant, file = as_entrant(agent), None if out is None else Path(out)
    given = with_seats(entrant, normalise_keys(settings), players)
    return strongest_reply(entrant, given, file, lambda share, note: None)


def with_seats(entrant: Entrant, settings: dict[str, Any], players: int | None) -> dict[str, Any]:
    """These settings with a `vs`, which only counts the seats."""
    if players is None and "vs" in settings:
        return settings
    layout = getattr(entrant.agents[0], "layout", None)
    usual = layout.seats if isinstance(layout, Layout) else 2
    return settings | {
        "vs": ["mochi"] * (check_seat_count(usual if players is None else players) - 1)
    }


def strongest_reply(
    entrant: Entrant,
    settings: dict[str, Any],
    out: Path | None,
    show: ShowProgress,
    seat: Seat = Entrant.seats,
) -> Exploit:
    refuse_slow(entrant.agents, "a reply must ask it about moves that are never played")
    check_output("--out", out, ".safetensors", files_of([entrant.agents]))
    config = TrainConfig(**settings)
    if (game := config.table.game()).options.first is not None:
        raise InputError("exploitability spreads the first seat evenly, so it takes no first")
    # Facing a pool, plain `optimal` asks to be told which bot it is the reply to.
    agent, _ = seat(entrant, game, [as_pool(list(BOTS))] * (game.seats - 1))
    if agent.looks_back and "match_rounds" not in settings:  # one round would hide how it adapts
        return strongest_reply(entrant, settings | {"match_rounds": MATCH_ROUNDS}, out, show, seat)
    try:
        return _exact(agent, game, out, show)
    except BeyondSolverError as refusal:
        beyond = refusal.reason
    if not config.run.eval_rounds:
        raise InputError("a reply that is not exact has to be measured, so eval_rounds cannot be 0")

    sampling = Sampling(config.run.eval_rounds, config.table.seed, config.run.threads, show)
    local = sampling if "eval_rounds" in settings else replace(sampling, rounds=LOCAL_ROUNDS)
    planned = sampling if "eval_rounds" in settings else replace(sampling, rounds=PLANNER_ROUNDS)
    contests: dict[str, Callable[[Game], Benchmark]] = {
        "local": partial(_play_local, agent, local),
        "planner": partial(_play_planner, agent, planned),
    }
    upper_bound = agent.risk
    played, steps, curve = {}, 0, Curve()
    if not duel_obstacle(game.layout):
        with contextlib.suppress(OwnRandomnessError):  # a trained reply does not question it
            played["local"] = contests["local"](game)
    elif type(agent.script) is Habit:
        with contextlib.suppress(BeyondSolverError):
            best = solve.best(game, [Pool.of(agent)] * (game.seats - 1), partial(_solving, show))
            played["planner"], upper_bound = contests["planner"](game), best.mean_reward
    # The planner plays only not to come last, so training may find more where more is paid for.
    is_covered = "local" in played or (played and not game.options.leads_with_reward)
    if not is_covered or out or settings.keys() & _ASK_FOR_TRAINING:
        reply, steps, curve = _train(agent, game, settings, out, show)
        contests["trained"] = partial(_play, reply, agent, sampling)
        played["trained"] = contests["trained"](game)
    replies = {name: benchmark.results[0] for name, benchmark in played.items()}
    method = max(played, key=lambda name: (_least_reward(played[name]), replies[name].mean_reward))
    result, reward = replies[method], _least_reward(played[method])
    for_last_place = reward
    if game.options.reward == "counters":  # as an exact figure is, so that the unit is the same
        for_last_place = _least_reward(contests[method](game.changed(reward="last")))
    return Exploit(
        method=method,
        exact=False,
        best_reply_reward=reward,
        exploitability=solve.exploitability_from(for_last_place, game.seats),
        players=game.seats,
        match_rounds=game.options.match_rounds,
        upper_bound=upper_bound,
        reply_mean_reward=MEAN_REWARD.sharpest(result).of(result),
        reply_mean_reward_ci95=MEAN_REWARD.sharpest(result).interval(result),
        beyond_solver=beyond,
        replies=replies,
        steps=steps,
        learning_curve=curve,
        rests_on_cap=result.rests_on_cap,
    )


def _solving(show: ShowProgress, share: float) -> None:
    show(share, "solving")


def _exact(agent: Agent, game: Game, out: Path | None, show: ShowProgress) -> Exploit:
    reply = solve.best_reply(game, agent, on_progress=partial(_solving, show))
    if out:
        agent_file.write_tabular(reply.agent, out)
    capped = reply.rests_on_cap
    rounds = 1 if capped else game.options.match_rounds  # truncation would end a longer match
    if reply.mean_reward == math.inf:
        return Exploit("exact", True, None, None, 2, rounds, unbounded=True)
    reward = None if game.options.reward == "counters" else reply.mean_reward
    return Exploit("exact", True, reward, reply.exploitability, 2, rounds, rests_on_cap=capped)


def _play(reply: Agent, agent: Agent, sampling: Sampling, game: Game) -> Benchmark:
    opponents = [Pool.of(agent)] * (game.seats - 1)
    return evaluate([Entrant.of(reply)], game, opponents, sampling, solved=False)


def _play_local(agent: Agent, sampling: Sampling, game: Game) -> Benchmark:
    reply = local_reply_to(agent, game, sampling)
    return _play(reply, reply.opponent, sampling, game)


def _play_planner(agent: Seated, sampling: Sampling, game: Game) -> Benchmark:
    opponents = [Pool.of(agent.agent)] * (game.seats - 1)
    return evaluate([Entrant.of(as_agent(Planner()))], game, opponents, sampling)


def _train(
    agent: Seated, game: Game, settings: dict[str, Any], out: Path | None, show: ShowProgress
) -> tuple[Agent, int, Curve]:
    """The reply, its steps, and its learning curve."""
    from oldmaid_training.trainer.run import Run  # loads torch

    # A guard plays by the cap, so a reply to one must meet the real cap.
    most = TRAINING_MAX_DRAWS if agent.risk is None else game.options.max_draws
    capped = {"max_draws": min(game.options.max_draws, most)}
    tuned: dict[str, Any] = {}
    if not settings.keys() & {"algorithm", "network", "start_from"}:
        architecture = "general" if game.rules.fan == "shuffled" else "mlp"
        tuned = TUNED | {"architecture": architecture, "hidden_sizes": (64, 32)}
    start = plan.new_run(layered(TRAINING, tuned, api.with_own_network(settings), capped))
    training = Run(start, [Pool.of(agent)] * (game.seats - 1), Ranks())
    progress = training.progress
    for _ in training.updates():
        show(progress.spent, f"training a reply, {progress.steps:,} steps")
    if out:
        agent_file.write(training.network, out, training.training_record)
    curve = [(point.steps, point.mean_reward) for point in progress.points]
    return training.agent("trained reply"), progress.steps, curve


def _least_reward(played: Benchmark) -> float:
    """The lower end of the interval of a reply's mean reward, so that luck does not lift it."""
    (result,), (cases,), seats = played.results, played.cases, played.game.seats
    if result.last_rate_ci95 is None:
        raise InputError(f"all {result.truncated:,} rounds were truncated: raise max_draws")
    if result.expected_mean_reward_ci95:
        return max(0.0, result.expected_mean_reward_ci95[0])
    if played.figure == MEAN_REWARD:
        return max(0.0, (result.mean_reward_ci95 or (0, 0))[0])
    return max(0.0, (1 - seats * cases.as_paid[1]) / (seats - 1))
