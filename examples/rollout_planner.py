"""A planner that is an ordinary function of the view, and so cannot see a hidden card."""

import sys

import oldmaid
from oldmaid_training.evaluation import benchmark

GUESSES = 12
MODEL = "bruno"  # how it expects every seat to play on


def lasts_after(table, action, seed):
    env = table.clone()
    env.redeal("player_0", seed)
    env.step(action)
    while (move := env.act(MODEL)) is not None:
        env.step(move)
    return env.infos["player_0"]["lasts"]


def planner(view):
    """Plays each kind of move out on the same guesses, and makes the one that lost least."""
    if view.phase == "draw":
        # A guess is blind to why a card was raised, so there is nothing to learn about a draw.
        return {action: 1 / len(view.legal_actions) for action in view.legal_actions}
    if view.old_maid is None:
        return view.raise_action(None)
    moves = {view.raise_action(name) for name in (None, view.hand[0], view.old_maid)}
    table = oldmaid.env_from(view)
    return min(sorted(moves), key=lambda m: sum(lasts_after(table, m, s) for s in range(GUESSES)))


if __name__ == "__main__":
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    for agent in (planner, "mochi"):
        print(benchmark(agent, ["bruno"], rounds=rounds))
