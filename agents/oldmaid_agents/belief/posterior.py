"""`oldmaid_agents.belief`: what one seat should believe of the hidden hands."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from oldmaid import InputError, View
from oldmaid.aec import OldMaidAEC, env_with_cards
from oldmaid.agents.players import Player
from oldmaid.agents.seating import opponent_seats
from oldmaid.errors import short_repr
from oldmaid.game import Game
from oldmaid.limits import MAX_HISTORY
from oldmaid.tables.openings import check_seed
from oldmaid.tables.positions import Guess
from oldmaid_agents.belief.evidence import Evidence
from oldmaid_agents.belief.inference import Inference, Posterior, habits_in


class Belief:
    """The exact posterior over the hands. Seats are counted on from the viewer, who is 0.

    Attributes:
        old_maid: Each seat's chance of holding a card of the Old Maid's class.
        holds: By seat and pairing class, the chance that the seat holds a card of that class.
    """

    def __init__(self, view: View, inference: Inference, posterior: Posterior) -> None:
        self._view, self._inference, self._posterior = view, inference, posterior
        worlds, alike = posterior
        hands, chances = worlds["hands"][:, : view.layout.seats], worlds["chance"]
        odd_classes = np.bitwise_xor.reduce(hands, axis=1, keepdims=True)
        self.old_maid: NDArray[np.float64] = chances @ (hands & odd_classes != 0)
        self.holds: NDArray[np.float64] = np.column_stack(
            [chances @ (_count(hands & classes) / _count(classes)) for classes in alike]
        )

    def sample(self, seed: int | None = 0) -> OldMaidAEC:
        """An environment such as `oldmaid.env_from` gives, with hands drawn from the posterior.

        The face of a card that another seat has raised is drawn from it too.

        Args:
            seed: Fixes the hands, and all else that the viewer cannot know.
        """
        view, (worlds, alike) = self._view, self._posterior
        generator = np.random.default_rng([seed := check_seed(seed), 1])  # apart from env_from's
        words = worlds["hands"][generator.choice(len(worlds), p=worlds["chance"])]
        held = words[: view.layout.seats, None] & self._inference.bits != 0
        for classes in np.unique(alike):
            held[:, alike == classes] = generator.permutation(held[:, alike == classes], axis=1)
        hands, raised = [np.flatnonzero(hand).tolist() for hand in held], None
        if view.giver and view.raised_slot is not None:
            fan, old_maid = hands[view.giver], view.layout.odd_class
            _, of_old_maid, each_plain = self._inference.raises(
                view.giver, len(fan), old_maid in fan
            )
            odds = np.array([of_old_maid if card == old_maid else each_plain for card in fan])
            raised = int(generator.choice(fan, p=odds / odds.sum()))
        return env_with_cards(view, seed, Guess(hands, raised))


def _count(classes: NDArray[np.int64]) -> NDArray[np.uint8]:
    return np.bitwise_count(classes.view(np.uint64))


def belief(view: View, opponents: Sequence[Player]) -> Belief:
    """Work out where the hidden cards are, from all that a seat has seen of its round.

    Args:
        view: What one seat sees. Its `history` must hold the whole round.
        opponents: A bot's name or a `Habit` for each other seat, from the viewer's next on.

    Raises:
        InputError: The table is beyond the solver, the history is too short, or these opponents
            could not have played the round.

    Examples:
        >>> table = oldmaid.env(players=3, history=256)
        >>> table.reset(seed=1)
        >>> belief = oldmaid_agents.belief(table.view("player_0"), ["bruno", "rusty"])
        >>> round(float(belief.old_maid.sum()), 9), belief.holds.shape
        (1.0, (3, 14))
    """
    if not isinstance(view, View) or view.layout.options is None:
        raise InputError(f"belief takes a view that an environment made, not {short_repr(view)}")
    if len(seats := opponent_seats(opponents)) != (others := view.layout.seats - 1):
        raise InputError(
            f"this view has {others} other seats, and {len(seats)} opponents are named"
        )
    inference = Inference(Game.of(view.layout), habits_in(seats, "belief"))
    evidence = Evidence.in_view(view)
    if not (view.layout.history and evidence.has_whole_round):
        raise InputError(
            f"a belief needs every draw of the round, and this view has history="
            f"{view.layout.history}; the most is history={MAX_HISTORY}"
        )
    posterior = inference.at_the_deal(evidence.facts.before(evidence.draws))
    for draw in evidence.draws:
        posterior = inference.after(posterior, draw)
    if view.phase == "draw" and view.giver:
        size, raised = view.hand_sizes[view.giver], view.raised_slot is not None
        posterior = inference.given_offer(posterior, view.giver, size, raised)
    return Belief(view, inference, posterior)
