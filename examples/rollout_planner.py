"""A planner that is an ordinary function of the view, and so cannot see a hidden card."""

import sys

import oldmaid
from oldmaid_training.evaluation import benchmark

GUESSES = 12
HORIZON = 4  # with more cards, the Old Maid will change hands too often for a plan to tell
MODEL = oldmaid.Habit(raise_old_maid=0.75, take_raised=0.5)  # how it expects every seat to play


def likelihood(guess, view):
    """A guess is blind to why a card was raised, so it is weighed by whether the model would."""
    if view.phase == "raise":
        return 1
    classes = len(view.layout.classes)
    if guess.state()[-2 * classes + view.layout.odd_class]:  # the raised card is the Old Maid
        return MODEL.raise_old_maid
    return MODEL.raise_plain / (len(view.legal_actions) - 1)


def lasts_after(guess, action):
    env = guess.clone()
    env.step(action)
    while (move := env.act(MODEL)) is not None:
        env.step(move)
    return env.infos["player_0"]["lasts"]


def planner(view):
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
    guess, losses = oldmaid.env_from(view), dict.fromkeys(moves, 0)
    for seed in range(GUESSES):
        guess.redeal("player_0", seed)
        if weight := likelihood(guess, view):
            for move in losses:
                losses[move] += weight * lasts_after(guess, move)
    return min(losses, key=losses.get)


if __name__ == "__main__":
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    for agent in (planner, "mochi"):
        print(benchmark(agent, ["bruno"], rounds=rounds))
