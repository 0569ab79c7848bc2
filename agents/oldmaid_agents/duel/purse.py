"""The guard's accounts, for one seat's decisions. docs/safety.md has the proof that rests on them.

In a draw each seat answers yes or no: the giver to whether its raised card is the Old Maid, and the
drawer to whether it takes that card. A *gain* is what a draw is worth beyond the game's value.
"""

from typing import Any, NamedTuple

import numpy as np

from oldmaid.engine import codes
from oldmaid.engine.codes import PASS
from oldmaid.engine.machine.compiler import compiled, kernel
from oldmaid.engine.records import Array

Books = Any

_ROUNDING = 1e-12

# What a draw can show of the other seat's answer.
NO, YES, UNCLEAR, UNRAISED = range(4)
BOOKS = np.dtype(
    [
        ("purse", np.float64),
        ("due", np.float64, (4,)),  # what the purse gets for the draw in play, by what that shows
        ("rounds", np.int64),  # in which it has played
        ("draws", np.int64),  # in this round
    ]
)


class Terms(NamedTuple):
    """What the accounts need to know of a table.

    The arrays are by position: whether the guard gives, whether it holds the Old Maid, and the
    number of its plain cards.
    """

    gains: Array  # by position, the guard's answer, and the other seat's
    unraised_gains: Array
    safe_chances: Array  # of yes, by position and then as the rows of `endgame.safe_mixes` are
    risk: float
    share: float  # of the purse, that may be lost on one draw
    has_stake: bool
    advanced_rounds: int  # whose allowance is in the purse from the start
    max_draws: int
    patience: int  # the draws of a round after which it keeps to the equilibrium
    old_maid: int  # the action that raises it
    first_draw: int  # the action that draws from the first slot
    hand_at: int  # where these three parts start in an observation
    hand_size_at: int
    history_at: int


@kernel
def revise(given: tuple[Any, ...], books: Array, seen: Array, legal: Array, probs: Array) -> bool:
    """Turn each row of `probs` from the agent's wish to the move. False if a wish is faulty."""
    terms = Terms(*given)
    for row in range(len(books)):
        if not _normalise(probs[row], legal[row]):
            return False
        if seen[row, codes.RAISE] or seen[row, codes.DRAW]:
            _settle(terms, books[row], seen[row, terms.history_at :])
            _move(terms, books[row], seen[row], legal[row], probs[row])
    return True


@compiled
def _normalise(probs: Array, legal: Array) -> bool:
    total = stray = 0.0
    for action in range(len(probs)):
        if not probs[action] >= 0:
            return False
        total += probs[action] * legal[action]
        stray += probs[action] * (1 - legal[action])
    for action in range(len(probs)):
        probs[action] *= legal[action] / total
    return abs(total - 1) <= codes.TOTAL_TOLERANCE and stray <= codes.STRAY_TOLERANCE


@compiled
def _settle(terms: Terms, books: Books, draw: Array) -> None:
    """Credit the latest draw. At two seats, just one comes between a seat's decisions."""
    books.purse += books.due[_shown_by(draw)]
    books.draws = books.draws + 1 if draw[codes.THIS_ROUND] else 0
    if books.draws == 0:
        books.rounds += 1
        if books.rounds > terms.advanced_rounds:  # as in a sitting at the browser table
            books.purse += terms.risk


@compiled
def _shown_by(draw: Array) -> int:
    if not draw[codes.RAISED]:
        return UNRAISED
    if draw[codes.GIVER] == 0:
        return YES if draw[codes.TAKEN] else NO
    if draw[codes.TAKEN]:
        return YES if draw[codes.OLD_MAID] else NO
    if draw[codes.SHOWN] or draw[codes.OLD_MAID]:
        return YES if draw[codes.SHOWN] == codes.SHOWN_OLD_MAID else NO
    return UNCLEAR


@compiled
def _move(terms: Terms, books: Books, seen: Array, legal: Array, probs: Array) -> None:
    gives, holds = int(seen[codes.RAISE]), int(seen[terms.hand_at + terms.old_maid - 1])
    plain = int(seen[terms.hand_size_at]) - holds
    gains, at_risk = terms.gains[gives, holds, plain], gives == holds
    if gives:
        raising, honest = 1 - probs[PASS], probs[terms.old_maid]
        if terms.has_stake:  # a card at random does all that raising nothing would, and more
            raising, honest = 1.0, honest + holds * probs[PASS] / (plain + 1)
        wish = honest / raising if honest else 0.0
    else:
        raised = _raised_action(terms, seen, legal)
        wish = probs[raised]

    safe, left = terms.safe_chances[gives, holds, plain], terms.max_draws - books.draws
    chance, cover = safe[left if 0 < left < len(safe) else 0], terms.share * max(books.purse, 0)
    in_time = books.draws < terms.patience
    # Where the giver lacks the Old Maid, nothing is at issue but the stake, which is not a gamble.
    if in_time and (at_risk or not terms.has_stake):
        chance = _covered(gains, chance, min(wish, 1), cover)
    due = books.due
    due[NO], due[YES] = _gain(gains, chance, NO), _gain(gains, chance, YES)
    due[UNCLEAR], due[UNRAISED] = due[YES], terms.unraised_gains[gives, holds, plain]
    if at_risk and not gives and not terms.has_stake and plain > 1:
        _allow_for_doubt(due, chance, plain, cover)
    for shown in range(len(due)):
        due[shown] *= in_time

    if gives:
        _spread(probs, legal, raising * (1 - chance) / plain, terms.old_maid, raising * chance)
        probs[PASS] = max(1 - raising, 0)
    elif raised != PASS and plain + at_risk > 1:
        _spread(probs, legal, (1 - chance) / (plain + at_risk - 1), raised, chance)


@compiled
def _gain(gains: Array, chance: float, answer: int) -> float:
    """The mean gain if the guard says yes with this chance, and the other seat answers so."""
    return float((1 - chance) * gains[NO, answer] + chance * gains[YES, answer])


@compiled
def _covered(gains: Array, safe: float, wish: float, cover: float) -> float:
    """The chance nearest to the wish, of those with which neither answer loses over `cover`."""
    chance = wish
    for answer in (NO, YES):
        gain, safe_gain = _gain(gains, chance, answer), max(_gain(gains, safe, answer), 0)
        if gain < -cover - _ROUNDING:
            chance = safe + (chance - safe) * (safe_gain + cover) / (safe_gain - gain)
    return chance


@compiled
def _allow_for_doubt(due: Array, take: float, plain: int, cover: float) -> None:
    """A drawer that passes over a card and draws a plain one is left unsure, with no stake.

    It counts that as an honest raise, as far as the cover allows, and corrects the sums of the
    clear cases so that each answer's mean is its gain.
    """
    exposed = take + (1 - take) / plain  # a bluff's chance of being found out
    if exposed < 1:
        due[UNCLEAR] = min(due[YES], (due[NO] + exposed * cover) / (1 - exposed))
        due[NO] = (due[NO] - (1 - exposed) * due[UNCLEAR]) / exposed
    if take > 0:
        due[YES] += (1 - take) * (due[YES] - due[UNCLEAR]) / take


@compiled
def _raised_action(terms: Terms, seen: Array, legal: Array) -> int:
    """The action that takes the raised card, or PASS. An observation's flags line up with those."""
    for action in range(terms.first_draw, len(legal)):
        if seen[codes.PHASE_FLAGS + action - 1]:
            return action
    return PASS


@compiled
def _spread(probs: Array, legal: Array, each: float, special: int, of_special: float) -> None:
    """Give one action the chance `of_special`, and every other legal one the chance `each`."""
    for action in range(len(probs)):
        probs[action] = legal[action] * (of_special if action == special else each)
