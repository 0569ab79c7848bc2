"""The local reply and `bayes`, beside the exact best reply."""

import numpy as np
import pytest

import oldmaid
from helpers import even_habits, slow_but
from oldmaid import Habit, Style
from oldmaid.agents import BOTS
from oldmaid.agents.lots import as_pool
from oldmaid.agents.players import as_agent
from oldmaid.engine.codes import DRAW
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid.tables.lone_batch import LoneBatch
from oldmaid_agents import load
from oldmaid_agents.duel.bayes import CHANCES
from oldmaid_agents.duel.local_reply import LocalReply
from oldmaid_agents.duel.lookahead import Lookahead
from oldmaid_agents.solver import solve
from oldmaid_agents.tabular import DuelPosition
from oldmaid_training.evaluation import benchmark
from oldmaid_training.evaluation.core import Sampling, local_reply_to, result_of

SMALL = {"pictures": [[name] * 2 for name in "ABCD"] + [["Peter"]]}


def played(agent, rounds, seed=0, **options):
    game, sampling = Game(Options(**options), 2), Sampling(rounds, seed)
    reply = local_reply_to(agent, game, sampling)
    return result_of(reply, game, [as_pool(reply.opponent)], sampling)


def reply_to(agent, rounds=4000, seed=0, **options):
    """Its mean reward, and that figure's standard error."""
    result = played(agent, rounds, seed, **options)
    return result.mean_reward, np.ptp(result.mean_reward_ci95) / 3.92


@pytest.mark.parametrize("stake", slow_but([0.1], [0, 0.1]))
@pytest.mark.parametrize(
    ("others", "rounds"), [(0, 6000), pytest.param(20, 20_000, marks=pytest.mark.slow)]
)
def test_it_agrees_with_the_exact_best_reply_to_habits(stake, others, rounds):
    game, errors = Game(Options(stake=stake), 2), []
    for seed, habit in enumerate([*BOTS.values(), *even_habits(others, 1)]):
        reward, error = reply_to(habit, rounds, seed, stake=stake)
        errors.append((reward - solve.best_reply(game, habit).mean_reward) / error)
    # Of many 95% intervals some must miss, so each is widened, and they are also taken together.
    assert np.abs(errors).max() < 3.2
    assert abs(np.sum(errors)) < 3 * np.sqrt(len(errors))


class Peeking(LocalReply):
    """The control. As drawer it tries the first two slots, and avoids the Old Maid."""

    def answer(self, question):
        (batch, rows), layout, probs = question.where, self.layout, super().answer(question)[0]
        holds = question.observations[:, layout.parts["old_maid"]].any(axis=1)
        at_risk = (batch.tables["phase"][rows] == DRAW) & ~holds
        tried, first = LoneBatch.clone(batch), np.full(at_risk.sum(), layout.draw_action(0))
        tried.advance(rows[at_risk], first, np.empty_like(first))
        drawn = tried.tables["drawn_card"][rows[at_risk]]
        probs[at_risk] = np.eye(layout.actions)[first + (drawn == len(batch.game.pack.faces) - 1)]
        return probs, None


@pytest.mark.parametrize(
    ("name", "stake"), [("equilibrium", 0.1), ("equilibrium", 0), ("mochi", 0)]
)
def test_it_gains_nothing_where_only_peeking_would(name, stake, monkeypatch):
    reward, error = reply_to(load(name), stake=stake)
    assert abs(reward) < 3 * error
    monkeypatch.setattr("oldmaid_training.evaluation.core.LocalReply", Peeking)
    assert reply_to(load(name), 500, stake=stake)[0] > 0.5


class Alternating:
    """Takes every second raised card. A question that moved its state on would mislead."""

    def initial_state(self, count):
        return np.zeros(count, np.int64)

    def step(self, seen, masks, state):
        takes, passes = (Habit(0, 0, take).probabilities(seen, masks) for take in (1, 0))
        return np.where(state[:, None] % 2, takes, passes), state + (seen[:, DRAW] == 1)


def first_slot(view):
    return view.legal_actions[0]


def test_it_questions_agents_of_every_kind():
    small = {"rules": SMALL, "match_rounds": 4, "rounds": 1000}
    takes, passes = (reply_to(Habit(0, 0, take), **small)[0] for take in (1, 0))
    assert min(takes, passes) > 0.2
    for agent in Alternating(), Style("read", Habit(0, 0, 1), Habit(0, 0, 0), span="latest"):
        assert min(takes, passes) - 0.1 < reply_to(agent, **small)[0] < max(takes, passes) + 0.1
    # Knowing where its raised card will lie would beat this one, and a giver does not know.
    reward, error = reply_to(as_agent(first_slot), 1000, rules=SMALL)
    assert abs(reward) < 3 * error


def test_it_ends_a_round_that_it_is_sure_to_win_and_heeds_the_rules():
    result = played(load("bayes"), 200)
    assert (result.last_rate, result.truncated) == (0, 0)
    assert result.mean_draws < 15
    reward, error = reply_to(BOTS["rusty"], 1000, raising=False, stake=0.1)
    assert abs(reward) < 3 * error


@pytest.mark.slow
@pytest.mark.parametrize(("stake", "least"), [(0, 0.95), (0.1, 1.13)])
def test_it_beats_the_generalist(stake, least):
    assert reply_to(load("generalist"), 20_000, stake=stake, match_rounds=20)[0] > least


@pytest.mark.parametrize("stake", [0, 0.1, 1])
def test_the_equilibrium_is_a_saddle_of_each_draws_payoffs(stake):
    ahead, game = Lookahead.of_equilibrium(13, stake), Game(Options(stake=stake), 2)
    mix, plain = load("equilibrium").at_table(game.layout), np.arange(1, 14)
    giving, drawing = (DuelPosition(np.full(13, role), np.full(13, role), plain) for role in (1, 0))
    raises = np.column_stack([mix.raises[2 * plain, ::-1], np.zeros(13)])
    best = ahead.of_raises(giving, mix.takes[2 * plain + 1]).max(axis=1)
    assert best == pytest.approx(ahead.values[giving])
    assert ahead.of_draws(drawing, raises).max(axis=1) == pytest.approx(-best)


@pytest.mark.parametrize("stake", [0, 0.1])
def test_bayes_learns_a_habits_chances(stake):
    env = oldmaid.env(players=2, stake=stake, history=1, match_rounds=150)
    bayes, habit = load("bayes").at_table(env.layout), Habit(0.2, 0.6, 0.3, raise_otherwise=0.9)
    state = bayes.initial_state(1)
    env.reset(seed=0)
    for seat in env.agent_iter():
        seen, _, over, *_ = env.last()
        if seat == "player_0" and not over:
            state = bayes.step(seen["observation"][None], seen["action_mask"][None], state)[1]
        env.step(None if over else env.act(Habit(0.4, 0.4, 0.2) if seat == "player_0" else habit))
    assert state[0] @ CHANCES == pytest.approx([0.3, 0.25], abs=0.08)


@pytest.mark.slow
@pytest.mark.parametrize(("stake", "least", "knowing"), [(0, 0.635, 0.679), (0.1, 0.755, 0.814)])
def test_bayes_against_habits_drawn_evenly(stake, least, knowing):
    """The solver gives no ceiling here, since a best reply would stall a few of so many habits."""
    result = benchmark("bayes", [even_habits(4000, 2)], match_rounds=20, stake=stake)
    assert least < result.mean_reward < knowing


@pytest.mark.parametrize("name", ["equilibrium", "bayes", "optimal"])
def test_solved_agents_play_under_any_cap_on_draws_but_only_at_two_seats(name):
    assert benchmark(name, ["bruno"], rounds=50, max_draws=400, stake=0.1).rounds == 50
    with pytest.raises(oldmaid.InputError, match=f"{name} plays two seats"):
        benchmark(name, rounds=50)
