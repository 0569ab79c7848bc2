"""A search that is an ordinary function of the view, and so cannot see a hidden card."""

import sys

import oldmaid_agents
from oldmaid_training.evaluation import benchmark

GUESSES = 12
HORIZON = 4  # with more cards, the Old Maid will change hands too often for a plan to tell
OPPONENTS = ["bruno"]


def lasts_after(guess, action):
    env = guess.clone()
    env.step(action)
    while (move := env.act("bruno")) is not None:  # it expects every seat to play on as Bruno does
        env.step(move)
    return env.infos["player_0"]["lasts"]


def rollouts(view):
    """Plays each kind of move out on the same guesses, and makes the one that lost least."""
    moves = view.legal_actions
    if view.phase == "raise" and view.old_maid is not None:
        moves = [view.raise_action(name) for name in (view.old_maid, None, view.hand[0])]
    elif view.phase == "draw" and view.raised_slot is not None and len(moves) > 1:
        moves = [moves[view.raised_slot - 1], moves[view.raised_slot]]
    else:
        return dict.fromkeys(moves, 1 / len(moves))
    if len(view.hand) > HORIZON:
        return {move: moves.count(move) / len(moves) for move in moves}
    belief = oldmaid_agents.belief(view, OPPONENTS)
    guesses = [belief.sample(seed) for seed in range(GUESSES)]
    return min(moves, key=lambda move: sum(lasts_after(guess, move) for guess in guesses))


rollouts.history = 256  # a belief needs every draw of the round

if __name__ == "__main__":
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    for agent in (rollouts, "mochi"):
        print(benchmark(agent, OPPONENTS, rounds=rounds))
