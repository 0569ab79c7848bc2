"""OpenSpiel's learners, searches and generic tools, as its own examples drive them."""

from collections import Counter

import numpy as np
import pyspiel
import pytest
from hypothesis import given, settings
from open_spiel.python import policy, rl_environment
from open_spiel.python.algorithms import (
    evaluate_bots,
    exploitability,
    external_sampling_mccfr,
    fictitious_play,
    generate_playthrough,
    ismcts,
    mcts,
    outcome_sampling_mccfr,
)
from open_spiel.python.bots.uniform_random import UniformRandomBot
from open_spiel.python.pytorch import deep_cfr, nfsp
from scipy.stats import chisquare

from helpers import games, generator
from oldmaid import InputError
from oldmaid.game import Game
from oldmaid.openspiel import AgentPolicy, load_game
from oldmaid.openspiel.tree import Node
from oldmaid.rules.options import Options

# In a sorted fan the Old Maid is the last card, so there is something to learn.
READABLE = {"pairs": 1, "opens": "offer", "fan": "sorted", "max_draws": 2}
ONE_DRAW = READABLE | {"max_draws": 1}  # for the learners that need many rounds


def moves_of(state):
    if state.is_chance_node():
        return state.chance_outcomes()
    return [(action, 1 / len(state.legal_actions())) for action in state.legal_actions()]


def every_state(state, chance=1.0):
    """Those at which a seat acts, each with its chance under random play."""
    if state.current_player() >= 0:
        yield state, chance
    for move, likelihood in moves_of(state):
        yield from every_state(state.child(move), chance * likelihood)


def random_round(game, rng):
    state = game.new_initial_state()
    while not state.is_terminal():
        moves, chances = zip(*moves_of(state), strict=True)
        state = state.child(int(rng.choice(moves, p=chances)))
        if not state.is_chance_node():
            yield state


def histories_like(state, true, seat, chance=1.0):
    """All that this seat cannot tell from the true one, with their chances under random play."""
    known, so_far = (one.information_state_string(seat) for one in (true, state))
    if so_far == known and state.current_player() == true.current_player():
        yield state.history_str(), chance
    elif known.startswith(so_far):
        for move, likelihood in moves_of(state):
            yield from histories_like(state.child(move), true, seat, chance * likelihood)


def chance_level(game):
    return exploitability.exploitability(game, policy.UniformRandomPolicy(game))


@pytest.mark.parametrize(
    "parameters",
    [{"pairs": 2, "players": 3}, {"pairs": 2, "players": 3, "late_discard": True, "fan": "sorted"}],
)
def test_the_tensor_tells_apart_just_what_the_string_does(parameters):
    game = load_game(first=0, max_draws=2, **parameters)
    both = {
        (state.information_state_string(seat), tuple(state.information_state_tensor(seat)))
        for state, _ in every_state(game.new_initial_state())
        for seat in range(3)
    }
    strings, tensors = map(set, zip(*both, strict=True))
    assert len(strings) == len(tensors) == len(both) > 100


def test_recall_declares_the_tensor_and_sets_how_far_back_it_goes():
    assert len(load_game().new_initial_state().information_state_tensor(0)) > 0
    game = pyspiel.load_game("python_oldmaid(recall=3,max_draws=9)")
    size = game.information_state_tensor_size()
    assert size < load_game(max_draws=9).information_state_tensor_size()
    assert rl_environment.Environment(game).observation_spec()["info_state"] == (size,)
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)
    with pytest.raises(InputError, match="recall must be from 1"):
        load_game(recall=-1)


def test_a_round_that_the_deal_ends_still_has_a_step():
    env, waits = rl_environment.Environment(game := load_game(pairs=1)), 0
    env.seed(0)
    for _ in range(30):
        step = env.reset()
        assert step.current_player() >= 0
        if env.get_state.action_to_string(0) == "wait":
            assert AgentPolicy(game, "bruno")(env.get_state) == {0: 1}
            assert sorted(env.step([0]).rewards) == [-1, 1]
            waits += 1
    assert waits > 3


@pytest.mark.parametrize("recall", [None, 1])
def test_nfsp_learns_to_read_a_sorted_fan(recall):
    game = load_game(recall=recall, **ONE_DRAW)
    env = rl_environment.Environment(game)
    env.seed(0)
    np.random.seed(0)
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    quick = {"batch_size": 32, "min_buffer_size_to_learn": 32, "learn_every": 8}
    quick |= {"optimizer_str": "adam", "epsilon_decay_duration": 100, "epsilon_end": 0.02}
    agents = [nfsp.NFSP(seat, *sizes, [32], 2000, 0.9, **quick) for seat in range(2)]
    for _ in range(1400):
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.current_player()].step(step).action])
        for agent in agents:
            agent.step(step)

    def average(state):
        env.set_state(state)
        agent = agents[state.current_player()]
        with agent.temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
            probs = agent.step(env.get_time_step(), is_evaluation=True).probs
        return {action: probs[action] for action in state.legal_actions()}

    learnt = exploitability.exploitability(game, policy.tabular_policy_from_callable(game, average))
    print(f"NFSP {learnt:.4f}, at random {chance_level(game):.4f}")
    assert learnt < chance_level(game) / 2


def test_deep_cfr_learns_to_read_a_sorted_fan():
    game = load_game(**READABLE)
    np.random.seed(0)
    steps = {"policy_network_train_steps": 150, "advantage_network_train_steps": 30}
    solver = deep_cfr.DeepCFRSolver(game, (32,), (32,), 6, 20, 1e-2, 16, 32, 10_000, **steps)
    solver.solve()

    def average(state):
        probs = solver.action_probabilities(state)  # which leaves some on illegal actions
        return {action: chance / sum(probs.values()) for action, chance in probs.items()}

    learnt = exploitability.exploitability(game, policy.tabular_policy_from_callable(game, average))
    print(f"Deep CFR {learnt:.4f}, at random {chance_level(game):.4f}")
    assert learnt < chance_level(game) / 2


def search(game, simulations, rng):
    rollouts = mcts.RandomRolloutEvaluator(1, rng)
    most_visited = ismcts.ISMCTSFinalPolicyType.MAX_VISIT_COUNT
    return ismcts.ISMCTSBot(
        game, rollouts, 2.0, simulations, random_state=rng, final_policy_type=most_visited
    )


def test_is_mcts_reads_a_sorted_fan():
    game, rng = load_game(**ONE_DRAW), np.random.RandomState(0)
    bot, first_slot = search(game, 20, rng), game.layout.draw_action(0)
    states = [state for state, _ in every_state(game.new_initial_state())]
    choices = [bot.step(s) for s in states if s.legal_actions() == [first_slot, first_slot + 1]]
    assert len(choices) > 3
    assert set(choices) == {first_slot}


def test_is_mcts_plays_a_round_with_a_whole_pack():
    game, rng = load_game(players=3, rules="hidden"), np.random.RandomState(0)
    bot = search(game, 2, rng)
    bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, rng.uniform))
    bot.restart_at = lambda state: None  # which OpenSpiel's own bot lacks
    bots = [bot, UniformRandomBot(1, rng), UniformRandomBot(2, rng)]
    rewards = evaluate_bots.evaluate_bots(game.new_initial_state(), bots, rng)
    assert sorted(rewards) == [-1, 0.5, 0.5]


@settings(max_examples=40)
@given(games())
def test_a_resampled_state_is_the_same_to_that_seat(drawn):
    options, rng = drawn[0] | {"max_draws": 14}, generator()
    game = load_game(players=(seats := options.pop("players")))
    game._root = Node(Game(Options(**options), seats))  # rule sets that no game string can name
    states = list(random_round(game, rng))
    for state in [*states[::7], states[-1]]:
        seat = int(rng.integers(seats))
        other = state.resample_from_infostate(seat, rng.random)
        assert other.information_state_string(seat) == state.information_state_string(seat)
        assert other.current_player() == state.current_player()
        assert other.legal_actions(seat) == state.legal_actions(seat)
        assert (other.node.observation(seat) == state.node.observation(seat)).all()


@pytest.mark.parametrize("switches", [{}, {"fan": "sorted"}])
def test_resampling_gives_the_exact_odds_of_random_play(switches):
    game, rng = load_game(pairs=3, players=3, first=0, max_draws=2, **switches), generator()
    sizes = []
    for _ in range(12):
        *_, state = (s for s in random_round(game, rng) if not s.is_terminal())
        chances = dict(histories_like(game.new_initial_state(), state, seat=2))
        if 3 < len(chances) < 30 and len(sizes) < 3:
            drawn = Counter(
                state.resample_from_infostate(2, rng.random).history_str() for _ in range(150)
            )
            assert drawn.keys() <= chances.keys()
            expected = 150 * np.array(list(chances.values())) / sum(chances.values())
            assert chisquare([drawn[history] for history in chances], expected).pvalue > 1e-3
            sizes.append(len(chances))
    assert len(sizes) == 3


def test_resampling_a_whole_pack_keeps_no_trace_of_the_truth():
    game, rng = load_game(players=4, max_draws=16), generator()

    def alike(one, other):
        pairs = zip(one.node._hands[1:], other.node._hands[1:], strict=True)
        return sum(len(set(hand) & set(guess)) for hand, guess in pairs)

    excess = []
    for _ in range(30):
        *_, true = (state for state in random_round(game, rng) if not state.is_terminal())
        one, other = (true.resample_from_infostate(0, rng.random) for _ in range(2))
        excess.append(alike(true, one) - alike(other, one))
    print(f"cards placed as in truth, beyond chance: {np.mean(excess):.2f}")
    assert abs(np.mean(excess)) < 3 * np.std(excess) / 30**0.5


def test_a_chance_node_is_not_resampled():
    with pytest.raises(InputError, match="not at a chance node"):
        load_game().new_initial_state().resample_from_infostate(0, generator().random)


@pytest.mark.parametrize(
    ("make", "iterations"),
    [
        (external_sampling_mccfr.ExternalSamplingSolver, 100),
        (outcome_sampling_mccfr.OutcomeSamplingSolver, 1000),
    ],
)
def test_the_sampling_cfrs_learn(make, iterations):
    np.random.seed(0)
    solver = make(game := load_game(**ONE_DRAW))
    for _ in range(iterations):
        solver.iteration()
    assert exploitability.exploitability(game, solver.average_policy()) < chance_level(game) / 2


def test_fictitious_play_learns():
    solver = fictitious_play.XFPSolver(game := load_game(**READABLE))
    for _ in range(5):
        solver.iteration()
    assert exploitability.exploitability(game, solver.average_policy()) < chance_level(game) / 2


@pytest.mark.parametrize("parameters", ["pairs=2,recall=2", "players=3,rules=hidden,max_draws=3"])
def test_a_playthrough_is_written_alike_twice(parameters):
    def written():
        return generate_playthrough.playthrough(f"python_oldmaid({parameters})", None, seed=1)

    assert "InformationStateString" in written() == written()


def test_it_plays_inside_openspiels_game_transforms():
    for text in ("misere(game={})", "zerosum(game={})"):
        game = pyspiel.load_game(text.format("python_oldmaid(pairs=2,max_draws=6,recall=6)"))
        pyspiel.random_sim_test(game, num_sims=3, serialize=False, verbose=False)
