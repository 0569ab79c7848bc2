"""An agent in a dozen lines, which knows Rusty: he raises plain cards, and shuns a raised one."""

from oldmaid_training.evaluation import benchmark


def by_hand(view):
    if view.phase == "raise":
        plain = [card for card in view.hand if card != view.old_maid]
        return view.raise_action(plain[0] if plain else None)
    if view.raised_slot is not None:
        return view.draw_action(view.raised_slot)
    return {action: 1 / len(view.legal_actions) for action in view.legal_actions}


if __name__ == "__main__":
    print(benchmark(by_hand, ["rusty"], rounds=20_000))
