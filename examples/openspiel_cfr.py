"""OpenSpiel's CFR+ on a pack of five cards. Needs `pip install open-spiel`.

A CFR policy reads the whole history, so OpenSpiel benchmarks it, exactly, by walking the tree.
"""

from open_spiel.python.algorithms import cfr, expected_game_score, exploitability

from oldmaid.openspiel import AgentPolicy, load_game

# A sorted fan gives away where the Old Maid lies, so there is something to learn.
game = load_game(pairs=2, max_draws=3, fan="sorted")
solver = cfr.CFRPlusSolver(game)
for _ in range(15):
    solver.evaluate_and_update_policy()

rusty = AgentPolicy(game, "rusty")
for name, policy in [("mochi", AgentPolicy(game, "mochi")), ("cfr", solver.average_policy())]:
    reward, _ = expected_game_score.policy_value(game.new_initial_state(), [policy, rusty])
    gap = exploitability.exploitability(game, policy)
    print(f"{name}: exploitability {gap:.4f}, reward against Rusty {reward:+.4f}")
