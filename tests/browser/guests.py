"""Agents that the browser tests name on the command line."""


def grudge(view):
    """Every move depends on how many offers it has seen over the sitting."""
    if view.phase == "raise":
        offers = max(seat.raises.chances for seat in view.memory.values())
        return view.raise_action(view.hand[offers % len(view.hand)])
    return view.legal_actions[view.memory[view.giver].raises.chances % len(view.legal_actions)]


grudge.memory = True


def touchy(view):
    """Fails whenever a card is raised for it."""
    if view.phase == "draw" and view.raised_slot is not None:
        raise RuntimeError("<b>no bluffing</b>")
    return view.legal_actions[0]
