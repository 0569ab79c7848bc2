"""Opponents who know how many draws are left, against the equilibrium and against the guard."""

import numpy as np
import pytest

import oldmaid
from oldmaid import Habit
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid_agents import guard, load
from oldmaid_agents.duel.endgame import safe_mixes
from oldmaid_agents.duel.equilibrium import mixes
from oldmaid_agents.duel.lookahead import Lookahead
from oldmaid_agents.solver import positions
from oldmaid_agents.solver.shape import shape_of
from oldmaid_agents.tabular import DuelPosition, as_probabilities
from oldmaid_training import exploit
from oldmaid_training.evaluation import benchmark

LARGE_HANDS = {"rules": "scabby-queen", "stake": 0.1}


def stalling(game, rows, afterwards=0.0):
    """By backward induction, the best reply to mixes such as `safe_mixes` gives: its lookahead
    and the other seat's chances for each number of draws left, and its values at the deal."""
    most = len(game.layout.classes) - 1
    at = DuelPosition(*np.indices((2, 2, most + 1)).reshape(3, -1))
    values, plans, at_risk = np.zeros((2, 2, most + 1)), [None], at.gives == at.holds
    for left in range(1, game.options.max_draws + 1):
        values[:, 0, 0], values[:, 1, 0] = afterwards + 1, afterwards - 1
        honesty, take, _ = rows[left if left < len(rows) else 0].T
        ahead, honest = Lookahead(values, game.options.stake), honesty[at.plain] * at_risk
        giving = ahead.of_raises(at, np.where(at_risk, take[at.plain], 1))
        drawing = ahead.of_draws(at, np.column_stack([1 - honest, honest, 0 * honest]))
        best = np.where(at.gives, giving.max(axis=1), drawing.max(axis=1))
        values = best.reshape(values.shape)
        plans.append((ahead, honesty, take))
    values[:, 0, 0], values[:, 1, 0] = afterwards + 1, afterwards - 1
    graph = positions.graph_of(shape_of(game))
    dealt = values[graph.starts & 1, 1 - (graph.starts >> 1 & 1), graph.starts >> 2]
    return plans, (dealt * graph.chances).sum(axis=1)


class Staller:
    """It plays that reply in a match of one round. Its state is the number of draws so far."""

    def __init__(self, game, rows):
        self.layout, self.plans = game.layout, stalling(game, rows)[0]

    def initial_state(self, count):
        return np.zeros(count, np.int64)

    def step(self, seen, masks, draws):
        raises, takes = np.zeros((len(seen), 2)), np.zeros(len(seen))
        for count in np.unique(draws):
            ahead, honesty, take = self.plans[-1 - count]
            at = DuelPosition.of(self.layout, seen[rows := draws == count])
            honest = honesty[at.plain] * (1 - at.holds)
            raises[rows] = ahead.best_raises(at, np.where(at.holds, take[at.plain], 1))
            takes[rows] = ahead.best_takes(at, np.column_stack([1 - honest, honest, 0 * honest]))
        return as_probabilities(self.layout, seen, masks, raises, takes), draws + 1


def test_a_staller_beats_the_equilibrium_but_not_the_guard():
    table = LARGE_HANDS | {"max_draws": 200}
    game, uncapped = Game(Options(**table), 2), np.array([mixes(25, 0.1)])
    assert stalling(game, uncapped)[1].mean() == pytest.approx(0.10, abs=0.005)
    staller = Staller(game, uncapped)
    low, high = benchmark(staller, [load("equilibrium")], rounds=3000, **table).mean_reward_ci95
    assert 0.07 < low < 0.1 < high
    for reply in staller, Staller(game, safe_mixes(game.options)):
        low, high = benchmark(reply, [guard("mochi", 0)], rounds=3000, **table).mean_reward_ci95
        assert low < 0.001
        assert high < 0.06


@pytest.mark.parametrize(
    "options",
    [
        {"max_draws": 150},
        {"stake": 0.1, "max_draws": 200},
        {"stake": 0.3, "max_draws": 251, "rules": "classic"},
        LARGE_HANDS | {"max_draws": 200},
        pytest.param({"stake": 1}, marks=pytest.mark.slow),
        pytest.param(LARGE_HANDS | {"stake": 1}, marks=pytest.mark.slow),
    ],
)
def test_the_best_stalling_of_a_match_adds_at_most_a_thousandth(options):
    """The reply may also use a truncated round to end the match before its worse seat."""
    game = Game(Options(match_rounds=2, **options), 2)
    rows = safe_mixes(game.options)
    for first, second_round in enumerate(stalling(game, rows)[1][::-1]):
        assert -1e-9 < stalling(game, rows, second_round)[1][first] / 2 <= 0.001


def test_the_guard_advances_no_allowance_where_a_match_can_be_cut_short():
    """Or the opponent could take it all in the first rounds, and then stall."""

    def leeway(rules, old_maid):
        """How far it leaves the equilibrium's chance, in the first draw of a match."""
        env = oldmaid.env(
            players=2, rules=rules, opens="draw", stake=0.1, match_rounds=20, history=1
        )
        never_takes = guard(Habit(0, 0, 0), 0.001).at_table(env.layout)
        env.reset(options={"hands": [["2C"], ["2S", old_maid]]})
        env.step(env.act(Habit(1, 0, 1)))
        seen, state = env.observe("player_0"), never_takes.initial_state(1)
        probs, _ = never_takes.step(seen["observation"][None], seen["action_mask"][None], state)
        raised = env.layout.draw_action(env.view("player_0").raised_slot)
        return mixes(1, 0.1)[1].take - probs[0, raised]

    assert 0 < leeway("joker", "Joker") == pytest.approx(20 * leeway("scabby-queen", "QS"))


def test_the_exact_reply_to_the_equilibrium_counts_the_draws(command):
    table = LARGE_HANDS | {"max_draws": 1000}
    game = Game(Options(**table), 2)
    expected = stalling(game, np.array([mixes(25, 0.1)]))[1].mean()
    found = exploit(load("equilibrium"), match_rounds=5, **table)
    assert (found.exact, found.rests_on_cap, found.match_rounds) == (True, True, 1)
    assert found.best_reply_reward == pytest.approx(expected, abs=1e-6) != 0

    flags = "--rules", "scabby-queen", "--set", "stake=0.1", "--set", "max_draws=1000"
    assert "The cap of 1,000 draws decides" in command("exploit", "equilibrium", *flags).out
    assert not exploit("equilibrium", stake=0.1).rests_on_cap
    assert not exploit("Habit(1,0,1)").rests_on_cap  # a reply can stall it, and has no need to
