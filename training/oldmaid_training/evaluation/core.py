"""The one evaluation: agents in seat 0, over the same deals, beside the best possible."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oldmaid import Agent, InputError
from oldmaid.agents import BOTS
from oldmaid.agents.lots import Pool
from oldmaid.agents.seating import Seating, seat_pools, seated_in
from oldmaid.agents.text_agent import seated_text
from oldmaid.engine.records import Array
from oldmaid.errors import reraise_agent_error
from oldmaid.game import Game
from oldmaid.rules.deal_codes import DealCode
from oldmaid.tables.batch import Batch
from oldmaid.tables.play import Tables
from oldmaid.tables.states import AgentStates
from oldmaid_agents.aiming import Aimed
from oldmaid_agents.duel.local_reply import LocalReply
from oldmaid_agents.solver import solve
from oldmaid_agents.solver.costs import MoveCosts
from oldmaid_agents.solver.scoring import play_scored
from oldmaid_agents.solver.shape import reason_for
from oldmaid_training.evaluation import luck_free
from oldmaid_training.evaluation.caps import CappedRounds
from oldmaid_training.evaluation.counts import RoundCounts
from oldmaid_training.evaluation.entrants import Entrant, LineUp, Seat
from oldmaid_training.evaluation.figures import LAST_RATE, MEAN_REWARD, leading
from oldmaid_training.evaluation.intervals import Rate, RateEstimator
from oldmaid_training.evaluation.luck_free import LuckFree, Outcomes
from oldmaid_training.evaluation.matches import deals, matches_for
from oldmaid_training.evaluation.results import (
    Benchmark,
    Cases,
    Difference,
    LostRound,
    Result,
    SolvedReference,
)
from oldmaid_training.seeds import for_practice

SAMPLE_LOSSES = 3
PRACTICE_ROUNDS, PRACTICE_MATCH_ROUNDS = 4000, 40  # at most, for a local reply
ROUNDS_AT_ONCE, STATE_BYTES_AT_ONCE = 16_384, 2**26
MIN_TABLES = 64  # in a batch of long matches, so that agents are still asked in bulk
_FINISHED, _LASTS, _TRUNCATED, _UNDECIDED = np.eye(len(RoundCounts._fields))  # as weights


ShowProgress = Callable[[float, str], None]


@dataclass(frozen=True)
class Sampling:
    """Which deals are played, and how."""

    rounds: int
    seed: int = 0
    threads: int | None = 1  # None is every core
    show: ShowProgress = lambda share, note: None

    def part(self, number: int, count: int, name: str) -> "Sampling":
        """The sampling for one of so many equal parts of the work."""
        return replace(self, show=lambda share, _: self.show((number + share) / count, name))


def play(
    game: Game,
    seats: Sequence[Pool],
    sampling: Sampling,
    batches: int = 1,
    costs: MoveCosts | None = None,
) -> Iterator[tuple[Batch, Array | None]]:
    """Play the matches, in about `batches` parts or more. Yields each part's finished tables
    in order, with its rounds' scores if there are `costs`."""
    matches = matches_for(game, sampling.rounds)
    size = max(ROUNDS_AT_ONCE // game.options.match_rounds, MIN_TABLES)
    size, threads = min(size, math.ceil(matches / batches)), sampling.threads
    for done, dealt in enumerate(deals(game, sampling.rounds, sampling.seed, size)):
        sampling.show(done * size / matches, "playing")
        if costs:
            yield play_scored(game, seats, dealt, costs, threads)
        else:
            tables = Tables(game, seats, len(dealt[0]), keep_results=True, threads=threads)
            tables.start(*dealt)
            yield tables.batch, None


def local_reply_to(agent: Agent, game: Game, sampling: Sampling) -> LocalReply:
    """A local reply that has practised against the agent, on other deals than the sampling's."""
    sampling.show(0, "a local reply is practising")
    reply, rounds = LocalReply(game, agent), min(sampling.rounds, PRACTICE_ROUNDS)
    short = game.changed(match_rounds=min(game.options.match_rounds, PRACTICE_MATCH_ROUNDS))
    reply.practise(short, *next(deals(short, rounds, for_practice(sampling.seed), rounds)))
    return reply


class _Totals:
    """One agent's counts. The estimators hold every agent's, so that they can be paired."""

    def __init__(
        self, game: Game, agent: int, line_up: LineUp, estimators: Sequence[RateEstimator]
    ) -> None:
        self.rates, self.rewards, expected = estimators
        self.game, self.counts = game, RoundCounts(0, 0, 0, 0)
        self.best_case, self.worst_case, self.as_paid = (
            Rate(agent, _LASTS + more, _FINISHED + _TRUNCATED, _kinds_of_match(game, line_up.seats))
            for more in (0, _UNDECIDED, _TRUNCATED / game.seats)
        )
        # Of what `_paid` counts.
        amounts, others = np.array([0, 1 / (game.seats - 1), game.options.stake]), game.seats - 1
        usual = (-2 * others, 2 * others) if game.options.reward == "counters" else (-1, 1)
        self.reward = Rate(agent, amounts, np.eye(3)[0], self.best_case.kinds, usual)
        self.luck_free = LuckFree(game, expected, agent, self.reward.kinds)
        self.places = np.zeros((game.seats, game.seats + 1), np.int64)
        self.by_round = np.zeros((2, game.options.match_rounds), np.int64)
        self.met_test_pool = line_up.agent.origin.training.met_test_pool
        self.text = seated_text(line_up.agent)
        self.models = line_up.model_settings(game)
        self.capped = CappedRounds(game, line_up)
        self.seats_paid = np.zeros((2, game.seats), np.int64)  # in the units of `_paid`
        self.draws = self.opening_pairs = 0
        self.losses: list[LostRound] = []

    def add(self, batch: Batch) -> Array:
        """Returns each match's `RoundCounts`, as columns."""
        results = batch.results
        self.seats_paid += [batch.seats[name].sum(axis=0) for name in ("owed", "stakes")]
        seats, played = self.game.seats, results["played"]
        finished, truncated = played & ~results["truncated"], played & results["truncated"]
        for seat in range(seats):
            self.places[seat] += np.bincount(
                results["places"][..., seat][played], minlength=seats + 1
            )
        self.draws += int(results["draws"].sum(where=finished))
        self.capped.add(results)
        self.opening_pairs += int(results["opening_pairs"].sum(where=played))
        lost = finished & (results["places"][..., 0] == seats)
        for match, number in np.argwhere(lost)[: SAMPLE_LOSSES - len(self.losses)].tolist():
            first, seed = (int(results[match, 0][key]) for key in ("first", "deal_seed"))
            self.losses.append(
                LostRound(str(DealCode(self.game.letter, seats, first, seed)), number + 1)
            )
        undecided = truncated & (results["places"][..., 0] == 0)
        self.by_round += np.sum([lost, played & ~undecided], axis=1)
        by_match: Array = np.sum([finished, lost, truncated, undecided], axis=2)
        self.counts = RoundCounts(*(by_match.sum(axis=1) + self.counts).tolist())
        return by_match

    def add_scores(self, part: tuple[Batch, Any], by_round: bool) -> Array:
        """Returns the luck-free estimator's columns."""
        results, scores = part[0].results, part[1]
        paid, place = _paid(results, by_round), results["places"][..., 0]
        truncated = results["played"] & results["truncated"]
        lost = results["played"] & (place == self.game.seats)
        counts = np.dstack([truncated & (place == 0), lost, scores])
        counts = counts.reshape(-1, counts.shape[-1]) if by_round else counts.sum(axis=1)
        undecided, lasts, rewards = counts[:, 0], counts[:, 1], self.reward.events @ paid
        return self.luck_free.columns(Outcomes(paid[0], undecided, lasts, rewards, counts[:, 2:]))

    def result(self, name: str, reference: SolvedReference | None) -> Result:
        counts, rounds = self.counts, self.counts.rounds
        reward, reward_ci95 = self.rewards.mean((1, self.reward))
        result = Result(
            agent=name,
            rounds=rounds,
            truncated=counts.truncated,
            undecided=counts.undecided,
            best_case=counts.best_case,
            worst_case=counts.worst_case,
            rests_on_cap=self.capped.decide_the_reward,
            trained_on_test_pool=self.met_test_pool,
            mean_reward=reward,
            seat_rewards=(self.reward.events[1:] @ self.seats_paid / counts.played).tolist(),
            mean_reward_ci95=reward_ci95,
            leads_with_reward=leading(self.game.options) == MEAN_REWARD,
            answers=self.text.answers if self.text else None,
            unreadable=self.text.unreadable if self.text else None,
            models=self.models,
            **self.luck_free.figures()._asdict(),
        )
        if not counts.decided:
            return result
        placed, cases = self.places[:, 1:], self.cases()  # place 0 is a seat still in
        figure = MEAN_REWARD if self.game.options.stake else LAST_RATE  # as the solver's is
        result = replace(
            result,
            last_rate=counts.last_rate,
            last_rate_ci95=(cases.best[0], cases.worst[1]),
            mean_draws=self.draws / rounds if rounds else None,
            mean_opening_pairs=self.opening_pairs / counts.played,
            places=(placed / placed.sum(axis=1, keepdims=True).clip(min=1)).tolist(),
            sample_losses=tuple(self.losses),
        )
        return replace(result, **reference.gains(figure, result)) if reference else result

    def cases(self) -> Cases:
        return Cases(*map(self.rates.interval, (self.best_case, self.worst_case, self.as_paid)))

    def less(self, other: "_Totals", names: tuple[str, str]) -> Difference:
        low = self.rates.difference(self.best_case, other.worst_case)[0]
        high = self.rates.difference(self.worst_case, other.best_case)[1]
        rewards = self.rewards.mean((1, self.reward), (-1, other.reward))
        gap = self.counts.last_rate - other.counts.last_rate
        return Difference(
            *names, gap, (low, high), *rewards, *self.luck_free.figures(other.luck_free)
        )


def evaluate(
    entrants: Sequence[Entrant],
    game: Game,
    opponents: Sequence[Pool],
    sampling: Sampling,
    solved: bool = True,
    seat: Seat = Entrant.seats,
    costs: MoveCosts | None = None,
) -> Benchmark:
    """With `solved`, the results are set beside the solver's. With that or with the `costs` of
    this table, they have luck-free figures."""
    line_ups = [seat(entrant, game, opponents) for entrant in entrants]
    # Each opponent sits down once, and one that does not fit is refused before any play.
    others = iter(seat_pools([pool for _, pools in line_ups for pool in pools], game))
    line_ups = [LineUp(agent, [next(others) for _ in pools]) for agent, pools in line_ups]
    state_bytes = max(AgentStates(Seating(game, line_up.seats), 1).nbytes for line_up in line_ups)
    parts = 1 + state_bytes * matches_for(game, sampling.rounds) // STATE_BYTES_AT_ONCE
    widths = len(RoundCounts._fields), 3, luck_free.COLUMNS
    rates, rewards, expected = estimators = [RateEstimator(len(entrants), n) for n in widths]
    totals = [_Totals(game, n, line_up, estimators) for n, line_up in enumerate(line_ups)]
    by_round = not any(total.reward.kinds for total in totals)
    # An aimed opponent is another agent for each entrant, so no one reference stands for it.
    aimed = any(isinstance(agent, Aimed) for pool in opponents for agent in pool)
    met = line_ups[0].opponents
    shared = opponents if aimed else met
    if solved:
        costs = MoveCosts(game, shared, lambda share: sampling.show(share, "solving"))
    scoring = costs if costs and costs.values else None
    plays = [play(game, line_up.seats, sampling, parts, scoring) for line_up in line_ups]
    for batches in zip(*plays, strict=True):
        rates.add(np.array(list(map(_Totals.add, totals, (batch for batch, _ in batches)))))
        rewards.add(np.array([_paid(batch.results, by_round) for batch, _ in batches]))
        if scoring:
            scored = zip(totals, batches, strict=True)
            expected.add(np.array([total.add_scores(part, by_round) for total, part in scored]))

    reference, beyond = _reference(game, shared, sampling.show) if solved else (None, None)
    named = [(entrant.name, total) for entrant, total in zip(entrants, totals, strict=True)]
    return Benchmark(
        entrants=entrants,
        seated=[line_up.agent for line_up in line_ups],
        game=game,
        opponents=met,
        seed=sampling.seed,
        results=[total.result(name, reference) for name, total in named],
        differences=[
            total.less(other, (name, others_name))
            for (name, total), (others_name, other) in itertools.combinations(named, 2)
            if total.counts.decided and other.counts.decided
        ],
        reference=reference,
        beyond_solver=beyond,
        no_luck_free=costs.obstacle if costs else None,
        cases=[total.cases() for total in totals],
        by_round=[total.by_round for total in totals],
    )


def result_of(
    agent: Agent,
    game: Game,
    opponents: Sequence[Pool],
    sampling: Sampling,
    costs: MoveCosts | None = None,
) -> Result:
    """Evaluate one agent, without the solver's reference."""
    entrants = [Entrant.of(agent)]
    return evaluate(entrants, game, opponents, sampling, solved=False, costs=costs).results[0]


def _reference(
    game: Game, opponents: Sequence[Pool], show: ShowProgress
) -> tuple[SolvedReference | None, str | None]:
    try:
        best = solve.best(game, opponents, lambda share: show(share / 2, "solving"))
        mochi = solve.solve(
            game, BOTS["mochi"], opponents, lambda share: show((1 + share) / 2, "solving")
        )
    except InputError as refusal:
        reraise_agent_error(refusal)
        return None, reason_for(refusal)
    rewards = best.mean_reward, mochi.mean_reward
    return SolvedReference(best.last_rate, best.exact, mochi.last_rate, *rewards), None


def _paid(results: Array, by_round: bool) -> Array:
    """Rounds played, and seat 0's pay and stakes, as a column for each round or for each match."""
    played = results["played"]
    amounts = [np.diff(results[name], prepend=0) * played for name in ("owed", "stakes")]
    counts = np.array([played, *amounts])
    return counts.reshape(3, -1) if by_round else np.asarray(counts.sum(axis=2))


def _kinds_of_match(game: Game, seats: Sequence[Pool]) -> int:
    """A match ties its rounds together only through who was drawn, and what they remember."""
    fixed = all(len(pool.lots) == 1 and not seated_in(pool, game)[0].looks_back for pool in seats)
    if fixed or game.options.match_rounds == 1:
        return 0
    return 1 + sum(max(len(pool.lots), int(1 / min(pool.chances))) - 1 for pool in seats)
