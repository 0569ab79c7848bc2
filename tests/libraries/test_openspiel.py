import pickle
from collections import Counter

import numpy as np
import pyspiel
import pytest
from hypothesis import given, settings
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import best_response, cfr, expected_game_score, exploitability
from open_spiel.python.algorithms.get_all_states import get_all_states

import oldmaid
import simulator
from helpers import games, generator, random_legal, same
from oldmaid import InputError
from oldmaid.agents.lots import as_pool
from oldmaid.agents.players import as_agent
from oldmaid.game import Game
from oldmaid.openspiel import AgentPolicy, load_game
from oldmaid.openspiel.tree import Node
from oldmaid.rules.options import Options
from oldmaid_agents import load
from oldmaid_agents.solver import solve

CHANCE = pyspiel.PlayerId.CHANCE


class Pruned(AgentPolicy):
    """Leaves out the moves that are never made, so that a deeper tree can be walked."""

    def action_probabilities(self, state, player_id=None):
        return {a: p for a, p in super().action_probabilities(state).items() if p}


def uncapped(game, **options):
    return Game(Options(rules=game.rules, **options), game.num_players())


def ends(state, policies):
    """The chance of each reward for seat 0. It is 0 only at the cap."""
    if state.is_terminal():
        return Counter({state.player_return(0): 1.0})
    seat, chances = state.current_player(), Counter()
    moves = state.chance_outcomes() if seat == CHANCE else policies[seat](state).items()
    for move, chance in moves:
        chances += {end: chance * p for end, p in ends(state.child(move), policies).items()}
    return chances


@pytest.mark.parametrize("bot", ["bruno", "rusty"])
def test_openspiels_best_response_confirms_the_solver(bot):
    game = load_game(pairs=2, max_draws=4)
    root, policy, agent = game.new_initial_state(), Pruned(game, bot), as_agent(bot)
    reply = best_response.BestResponsePolicy(game, 0, policy)
    theirs = (1 - reply.value(root)) / 2
    capped = ends(root, [reply, policy])[0]  # such a round is worth a half, not 0 or 1
    best = solve.best(uncapped(game), [as_pool(agent)]).last_rate
    exploited = solve.exploitability(uncapped(game), agent)
    print(f"{bot}: OpenSpiel {theirs:.6f}, solver {best:.6f}, capped {capped:.6f}")
    assert capped < 0.05 < exploited
    assert theirs == pytest.approx(best, abs=capped / 2 + 1e-9)
    assert 0.5 - theirs == pytest.approx(exploited, abs=capped / 2 + 1e-9)


def chance_of_the_cap(state, policies):
    if state.is_terminal():
        return float(state.node._table["truncated"])
    seat = state.current_player()
    moves = state.chance_outcomes() if seat == CHANCE else policies[seat](state).items()
    return sum(p * chance_of_the_cap(state.child(move), policies) for move, p in moves if p)


def test_openspiels_best_response_confirms_the_solver_with_a_stake():
    """Not against Rusty: a best reply to him draws the round out, which a cap forbids."""
    game, bot = load_game(pairs=1, opens="offer", stake=0.1, max_draws=4), "bruno"
    root, policy, opponent = game.new_initial_state(), Pruned(game, bot), [as_pool(as_agent(bot))]
    reply = best_response.BestResponsePolicy(game, 0, policy)
    theirs, capped = reply.value(root), chance_of_the_cap(root, [reply, policy])
    ours, plain = (solve.best(uncapped(game, stake=s), opponent).mean_reward for s in (0.1, 0))
    print(f"{bot}: OpenSpiel {theirs:.6f}, solver {ours:.6f}, capped {capped:.6f}")
    missed = 1.1 * capped  # the rest of a capped round is worth at most a win and a stake
    assert abs(theirs - ours) <= missed < (ours - plain) / 5


def test_openspiels_exploitability_is_twice_ours_for_an_agent_that_is_no_habit():
    def first_slot(view):
        if view.phase == "raise":
            return {view.raise_action(view.hand[0]): 0.75, view.raise_action(None): 0.25}
        return view.draw_action(view.raised_slot or 0)

    game, agent = (
        load_game(pairs=1, opens="offer", max_draws=3),
        as_agent(first_slot),
    )
    root, policy = game.new_initial_state(), Pruned(game, agent)
    capped = ends(root, [best_response.BestResponsePolicy(game, 0, policy), policy])[0]
    ours = solve.exploitability(uncapped(game), agent)
    theirs = exploitability.exploitability(game, AgentPolicy(game, agent))
    print(f"OpenSpiel {theirs:.6f}, ours {ours:.6f}, capped {capped:.6f}")
    assert capped < 0.1 < ours
    assert theirs == pytest.approx(2 * ours, abs=capped + 1e-9)


def test_an_agents_value_is_the_solvers():
    game = load_game(pairs=2, max_draws=4, first=1)
    policies = [Pruned(game, "rusty"), Pruned(game, "bruno")]
    chances = ends(game.new_initial_state(), policies)
    rate = solve.solve(uncapped(game, first=1), load("rusty"), [as_pool(load("bruno"))]).last_rate
    assert chances[-1] <= rate <= chances[-1] + chances[0] < chances[-1] + 0.1
    value, _ = expected_game_score.policy_value(game.new_initial_state(), policies)
    assert value == pytest.approx(chances[1] - chances[-1])


def test_both_of_its_cfrs_run_and_random_play_is_already_an_equilibrium():
    game = load_game(pairs=1, opens="offer", max_draws=2)
    ours, native = cfr.CFRSolver(game), pyspiel.CFRSolver(game)
    for _ in range(5):
        ours.evaluate_and_update_policy()
        native.evaluate_and_update_policy()
    assert exploitability.exploitability(game, ours.average_policy()) == pytest.approx(0, abs=1e-9)
    assert pyspiel.exploitability(game, native.average_policy()) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    "parameters",
    [
        "",
        "players=3,pairs=2,memory=true",
        "players=3,rules=hidden,late_discard=true,fan=sorted,max_draws=20",
        "players=4,rules=merry-matches,max_draws=30",
        "players=3,pairs=4,stake=0.1,memory=true,max_draws=30",
        "players=12,joker=0,removed=QH,reward=places,order=give-first,first=3,max_draws=9",
    ],
)
def test_openspiels_own_checks(parameters):
    game = pyspiel.load_game(f"python_oldmaid({parameters})")
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)


@settings(max_examples=40)
@given(games())
def test_the_tree_plays_as_the_environment_when_chance_falls_the_same_way(game):
    options = game[0] | {"max_draws": 25, "first": 1, "memory": True}
    env, rng = oldmaid.env(**options), generator()
    ours, seats = env._table.game, env.layout.seats
    dealt = [[] for _ in range(seats + 1)]
    node = Node(ours)
    while node._tables is None:
        node = node.after(int(rng.choice(list(node.outcomes))))
    for card, holder in zip(ours.pack.cards, node._holders, strict=True):
        dealt[holder].append(card)
    literal_shares = [
        len(range((s - 1) % seats, sum(map(len, dealt[:-1])), seats)) for s in range(seats)
    ]
    assert list(map(len, dealt[:-1])) == literal_shares
    env.reset(seed=0, options={"hands": dealt[:-1]})
    table, paid = env._table.batch.tables[0], np.zeros(seats)
    while node.actor is not None:
        assert env.agent_selection == f"player_{node.actor}"
        for seat, name in enumerate(env.possible_agents):
            assert same(node.observation(seat), env.observe(name)["observation"])
        action = int(random_legal(env.last()[0]["action_mask"], rng))
        env.step(action)
        paid += list(env.rewards.values())
        node = node.after(action)
        if node.outcomes:
            node = node.after(int(table["raised_slot" if table["phase"] == 1 else "drawn_card"]))
    while env.view("player_0").phase == "wait":
        env.step(0)
        paid += list(env.rewards.values())
    assert list(node.rewards) == pytest.approx(paid, abs=1e-12)  # it pays its stakes at the end


def test_the_deal_is_uniform():
    def deals(state, chance):
        if not state.is_chance_node():
            return [chance]
        return [
            p
            for move, probs in state.chance_outcomes()
            for p in deals(state.child(move), chance * probs)
        ]

    assert deals(load_game(pairs=2, players=3).new_initial_state(), 1) == pytest.approx(
        [1 / 90] * 90
    )


@pytest.mark.parametrize("switches", [{}, {"late_discard": True, "fan": "sorted"}])
def test_an_information_state_holds_all_that_a_seat_saw_and_no_secret(switches):
    game = load_game(pairs=2, players=3, first=0, max_draws=2, memory=True, **switches)
    by_string = {}
    for state in get_all_states(
        game, include_terminals=False, to_string=lambda s: s.history_str()
    ).values():
        seat = state.current_player()
        own = [move.action for move in state.full_history() if move.player == seat]
        seen = (tuple(own), tuple(state.observation_tensor()), tuple(state.legal_actions()))
        hands = state.node._hands
        by_string.setdefault(state.information_state_string(), []).append((seen, hands))
    assert all(len({seen for seen, _ in states}) == 1 for states in by_string.values())
    assert any(len({hands for _, hands in states}) > 1 for states in by_string.values())


def test_a_raised_face_and_an_unpaired_draw_are_known_only_to_those_who_saw_them():
    def told(*moves):
        """Seat 0 offers its 1, 2 and 4 to seat 1, which holds only the Old Maid."""
        state = load_game(pairs=4, players=3, first=1).new_initial_state()
        for move in (0, 2, 0, 2, 1, 1, 0, 2, *moves):
            state.apply_action(move)
        return [state.information_state_string(seat) for seat in range(3)]

    def differ(one, other):
        return [a != b for a, b in zip(one, other, strict=True)]

    first_slot = 6
    assert differ(told(1, 0), told(2, 0)) == [True, False, False]
    assert differ(told(1, 0), told(1, 1)) == [True, True, True]
    assert differ(told(0, first_slot, 0), told(0, first_slot, 1)) == [True, True, False]


def test_games_and_states_survive_pickling_and_drive_the_rl_environment():
    game = pickle.loads(pickle.dumps(load_game(pairs=3, Memory=True, joker=None)))
    env = rl_environment.Environment(game)
    env.seed(0)
    step = env.reset()
    while not step.last():
        twin = pickle.loads(pickle.dumps(env.get_state))
        assert twin.information_state_string() == env.get_state.information_state_string()
        assert np.shape(step.observations["info_state"]) == (2, game.layout.size)
        step = env.step(step.observations["legal_actions"][step.current_player()][:1])
    assert sorted(step.rewards) == [-1, 1]


def test_without_raising_a_giver_has_one_action():
    states = get_all_states(load_game(pairs=1, opens="offer", max_draws=1, raising=False)).values()
    moves = {s.action_to_string(a) for s in states for a in s.legal_actions()}
    assert {move for move in moves if move.startswith("raise")} == {"raise nothing"}


def test_every_rule_set_loads():
    for rules in simulator.RULE_SETS:
        assert load_game(rules=rules.upper()).layout == oldmaid.env(2, rules=rules).layout


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"pairs": 64}, "pairs must be from 1 to 63"),
        ({"pairs": 2, "rules": "hidden"}, "takes no rules"),
        ({"players": 1}, "the number of seats"),
        ({"match_rounds": 2}, "unknown key"),
        ({"max_draws": 10**9}, "max_draws must be"),
        ({"pairs": "2"}, "pairs must be"),
        ({"joker": False}, "no odd card"),
    ],
)
def test_bad_parameters(parameters, cause):
    with pytest.raises(InputError, match=cause):
        load_game(**parameters)


def test_a_move_that_is_not_open_changes_nothing():
    state = load_game().new_initial_state()
    with pytest.raises(InputError, match=r"2 is not one of \[0, 1\]"):
        state.apply_action(2)
    assert state.history() == []


def test_an_agent_that_draws_its_own_random_numbers_is_no_policy():
    def at_random(view, generator=np.random.default_rng(0)):  # noqa: B008
        return generator.choice(view.legal_actions)

    game = load_game(pairs=1, opens="offer", max_draws=2)
    with pytest.raises(oldmaid.AgentError, match="its own random numbers"):
        exploitability.exploitability(game, AgentPolicy(game, at_random))
