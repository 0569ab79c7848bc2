"""The engine's data: NumPy records with named fields, and the constants stored in them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oldmaid.limits import MAX_CARDS, MAX_CLASSES, MAX_SEATS

# Records, as compiled code sees them.
Game = Any
Player = Any
Table = Any
Memory = Any
Array = NDArray[Any]

NONE = -1  # no card, seat, slot or class
PASS = 0  # the action that raises nothing, or waits

# Phases. SCORING lasts from a round's last card until it is paid; no caller sees it.
RAISE, DRAW, WAIT, OVER, SCORING = range(5)

REWARDS = ("last", "places", "counters")
PAY_LAST, PAY_PLACES, PAY_COUNTERS = range(3)

# Who makes a player's moves. Zero and above number the agents that Python calls.
CALLER = -1
HABIT = -2

_CARD_SET = (np.int64, 2)
_PER_SEAT = (MAX_SEATS,)

# Where each part of an observation starts.
OFFSETS = np.dtype(
    [
        (part, np.uint16)
        for part in (
            *("phase", "old_maid", "raised_slot", "hand"),
            *("hand_sizes", "giver", "drawer", "places", "discards"),
            *("passed", "latest_offer", "tallies"),
        )
    ]
)

# What every table of a batch shares: the rule set as data, and the options.
GAME = np.dtype(
    [
        ("seats", np.int64),
        ("cards", np.int64),
        ("classes", np.int64),
        ("max_draws", np.int64),
        ("match_rounds", np.int64),
        ("first", np.int8),  # NONE spreads the first seat evenly
        ("odd_class", np.int8),  # NONE when a card is set aside, so that it is secret
        ("sweep_class", np.int8),
        ("reward", np.int8),
        ("give_first", np.bool_),
        ("opens_with_offer", np.bool_),
        ("late_discard", np.bool_),
        ("sorted_fan", np.bool_),
        ("callers", np.int16),  # one bit for each seat that the caller plays
        ("pool_start", np.uint16, _PER_SEAT),  # each seat's candidates among the players
        ("pool_size", np.uint16, _PER_SEAT),
        ("memory_of", np.int8, _PER_SEAT),  # which of a table's memories is this seat's, or NONE
        ("offsets", OFFSETS),
        ("class_of", np.int8, (MAX_CARDS,)),
        ("face_of", np.int8, (MAX_CARDS,)),  # the first card that looks the same
        ("class_cards", np.int64, (MAX_CLASSES, 2)),
        ("old_maids", *_CARD_SET),  # the cards of the odd class, if that is public
        ("deck", np.int8, (MAX_CARDS,)),  # room to shuffle in
    ],
    align=True,
)

PLAYER = np.dtype(
    [
        ("moved_by", np.int64),
        ("raise_old_maid", np.float64),
        ("raise_plain", np.float64),
        ("take_raised", np.float64),  # NONE ignores the raise
    ],
    align=True,
)

# One table. The fields that every move touches come first, to share cache lines.
TABLE = np.dtype(
    [
        ("key", np.uint64),  # of this round's random streams
        ("draws", np.int32),
        ("holding", np.int16),  # one bit for each seat that is still in
        ("acted", np.int16),  # one bit for each of the caller's seats that has moved
        ("illegal", np.int16),  # one bit for each seat whose latest action was masked out
        ("round", np.int16),  # rounds of this match that have been paid
        ("phase", np.int8),
        ("actor", np.int8),
        ("giver", np.int8),
        ("drawer", np.int8),
        ("raised_card", np.int8),
        ("raised_slot", np.int8),
        ("discarding", np.bool_),  # false until a late discard
        ("truncated", np.bool_),
        ("sizes", np.int8, _PER_SEAT),
        ("places", np.int8, _PER_SEAT),  # from 1; 0 while still in
        ("discards", *_CARD_SET),
        ("players", np.uint16, _PER_SEAT),
        ("pairs", np.int8, _PER_SEAT),
        ("placed", np.int8),
        ("first", np.int8),
        ("aside", np.int8),
        ("sweeper", np.int8),
        ("hands", np.int64, (MAX_SEATS, 2)),
        ("owed", np.int32, _PER_SEAT),  # rewards not yet collected, times seats - 1
        ("latest_places", np.int8, _PER_SEAT),
        ("lasts", np.int16, _PER_SEAT),
        ("finished", np.int16),  # rounds of this match that were not truncated
        ("opening_pairs", np.int8),
        ("chosen_hands", np.bool_),
        ("deal_seed", np.int64),
        ("seed", np.uint64),  # deals this table's matches
        ("matches", np.int64),
    ],
    align=True,
)

# What one seat has seen. A tally is a pair: how often it happened, out of how many chances.
MEMORY = np.dtype(
    [
        ("passed", *_CARD_SET),  # faces that it gave away and has not seen since
        ("raised", np.int8, _PER_SEAT),  # in each seat's latest offer of this round
        ("taken", np.int8, _PER_SEAT),
        ("raises", np.int64, (MAX_SEATS, 2)),
        ("takes", np.int64, (MAX_SEATS, 2)),
        ("honest", np.int64, (MAX_SEATS, 2)),
    ],
    align=True,
)

# How a round ended.
RESULT = np.dtype(
    [
        ("deal_seed", np.int64),
        ("draws", np.int32),
        ("first", np.int8),
        ("opening_pairs", np.int8),
        ("played", np.bool_),
        ("truncated", np.bool_),
        ("places", np.int8, _PER_SEAT),
    ],
    align=True,
)


class Batch(NamedTuple):
    """Every array behind a batch of tables."""

    games: Array  # one GAME
    players: Array  # PLAYER, each seat's candidates in turn
    tables: Array  # TABLE, by row
    memories: Array  # MEMORY, by row and remembering seat
    whereabouts: Array  # chances by row, remembering seat, face and holder
    results: Array  # RESULT, by row and round; no rounds wide unless results are kept
