"""The engine's data: NumPy records with named fields.

A card is the position of its face in pack order, and a set of cards is a word with a bit for each.
Two copies of a face are the same card, because nobody can tell them apart.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oldmaid.limits import MAX_CLASSES, MAX_FACES, MAX_SEATS

# Records, as compiled code sees them.
GameData = Any
PlayerData = Any
HabitData = Any
Table = Any
Seat = Any
Seats = Any
Notes = Any
NetworkData = Any
Array = NDArray[Any]
NamedArrays = dict[str, Array]

_PER_SEAT = (MAX_SEATS,)

# Where each part of an observation starts.
_PARTS = (
    *("phase", "old_maid", "raised_slot", "hand"),
    *("hand_sizes", "giver", "drawer", "places", "discards"),
    *("passed", "latest_offer", "tallies"),
)
OFFSETS = np.dtype([(part, np.int64) for part in _PARTS], align=True)
MAX_LAYERS = 17

# A network, and the observation that it reads. Its weights lie in an array beside it: a scale for
# each number of the observation, and then each layer's biases and weights, input by input.
NETWORK = np.dtype(
    [
        *((name, np.int64) for name in ("architecture", "seats", "classes", "slots", "size")),
        *((name, np.int64) for name in ("memory", "dossiers", "history", "tracking")),
        *((name, np.int64) for name in ("unsummed", "kinds", "traits")),
        *((name, np.int64) for name in ("features", "choices", "layers", "weights_at")),
        ("stake", np.float32),  # as a feature
        ("widths", np.int64, (MAX_LAYERS,)),  # of each layer's outputs
        ("offsets", [(part, np.int64) for part in (*_PARTS, "dossiers", "tracking", "history")]),
        *((name, np.int64, (MAX_CLASSES,)) for name in ("class_sizes", "first_kind", "last_kind")),
    ],
    align=True,
)

# What every table of a batch shares: the rule set as data, and the options.
GAME = np.dtype(
    [
        ("seats", np.int64),
        ("cards", np.int64),
        ("classes", np.int64),
        ("slots", np.int64),
        ("max_draws", np.int64),
        ("match_rounds", np.int64),
        ("stake", np.float64),
        ("raisable", np.int64),  # every bit, or none in a game without raising
        ("first", np.int8),  # NONE spreads the first seat evenly
        ("odd_class", np.int8),  # NONE when a card is set aside, so that it is secret
        ("sweep_class", np.int8),
        ("reward", np.int8),
        ("give_first", np.bool_),
        ("opens_with_offer", np.bool_),
        ("late_discard", np.bool_),
        ("sorted_fan", np.bool_),
        ("has_agents", np.bool_),
        ("callers", np.uint16),  # one bit for each seat that the caller plays
        ("pool_start", np.uint32, _PER_SEAT),  # each seat's candidates among the players
        ("pool_size", np.uint32, _PER_SEAT),
        ("memory_of", np.int8, _PER_SEAT),  # which of a table's memories is this seat's, or NONE
        ("remembering", np.uint8, _PER_SEAT),  # and whose each memory is
        ("dossiers_of", np.int8, _PER_SEAT),  # likewise
        ("count_of", np.int8, _PER_SEAT),  # likewise, for a count of the cards
        ("tracking", np.int64, _PER_SEAT),
        ("keeps_records", np.bool_),  # a history, dossiers or a stake
        ("offsets", OFFSETS),
        ("odd_class_bit", np.int64),  # these two are 0 when the odd class is secret
        ("old_maids", np.int64),
        ("class_of", np.uint8, (MAX_FACES,)),
        ("class_bit", np.int64, (MAX_FACES,)),  # these two are by card, to save look-ups
        ("mates", np.int64, (MAX_FACES,)),
        ("class_cards", np.int64, (MAX_CLASSES,)),
        ("class_sizes", np.int64, (MAX_CLASSES,)),
        ("first_copies", np.int64),  # the pack
        ("second_copies", np.int64),
    ],
    align=True,
)

HABIT_DATA = np.dtype(
    [
        ("raise_old_maid", np.float64),
        ("raise_plain", np.float64),
        ("take_raised", np.float64),  # NONE ignores the raise
        ("raise_otherwise", np.float64),
    ]
)

PLAYER = np.dtype(
    [
        ("moved_by", np.int32),
        ("trigger", np.int32),  # 0 keeps to the usual habit
        ("at", np.int32),
        ("span", np.int32),
        ("usual", HABIT_DATA),
        ("triggered", HABIT_DATA),
        ("lot_end", np.int64),  # it is drawn by the numbers from the previous player's to this
    ],
    align=True,
)

TABLE = np.dtype(
    [
        ("key", np.uint64),  # of this round's random streams
        ("draws", np.int32),
        ("holding", np.uint16),  # one bit for each seat that is still in
        ("habits", np.uint16),  # one bit for each seat that the engine plays
        ("acted", np.uint16),  # one bit for each of the caller's seats that has moved
        ("illegal", np.uint16),  # one bit for each seat whose latest action was masked out
        ("round", np.int16),  # rounds of this match that have ended
        ("finished", np.int16),  # those of them that were not truncated
        ("phase", np.int8),
        ("actor", np.int8),
        ("giver", np.uint8),
        ("drawer", np.uint8),
        ("raised_card", np.int8),
        ("raised_slot", np.int8),
        ("drawn_card", np.int8),  # in the latest draw
        ("discarding", np.bool_),  # false until a late discard
        ("truncated", np.bool_),
        ("placed", np.int8),
        ("first", np.int8),
        ("aside", np.int8),
        ("opening_pairs", np.int8),
        ("chosen_hands", np.bool_),
        ("sizes", np.int8, _PER_SEAT),
        ("places", np.int8, _PER_SEAT),  # from 1; 0 while still in
        ("pairs_out", np.uint8, (MAX_CLASSES,)),
        ("latest_event", np.uint8),  # where it lies in the ring
        ("asked", np.uint16),  # one bit for each seat whose agent has a state for this match
        ("shown", np.int8),  # in the latest draw
        ("stakes", np.uint32),  # how many have been paid in this match
        ("deal_seed", np.int64),
        ("seed", np.uint64),  # deals this table's matches
        ("matches", np.int64),
    ],
    align=True,
)

SEAT = np.dtype(
    [
        ("hand", np.int64),
        ("twice", np.int64),  # the cards of which it holds both copies, until pairs are discarded
        ("classes", np.int64),  # one bit for each class in the hand, once pairs are discarded
        ("passed", np.int64),  # if it remembers: cards that it gave away and has not seen since
        ("raises_on", np.int64),  # if the engine plays it: the cards with which it may raise
        ("weddings", np.int8),  # pairs made; kept up only in a game for counters
        ("swept", np.bool_),  # it made the pair that sweeps the pool
        ("latest_place", np.int8),  # in the match's latest round to end
        ("player", np.uint32),
        ("lasts", np.int16),
        ("owed", np.int32),  # rewards not yet collected, times seats - 1
        ("stakes", np.int32),  # not yet collected: those won, less those paid
    ],
    align=True,
)

# What one seat has seen of another. The floats are kept ready to be copied into an observation.
TALLIES = 3
NOTES = np.dtype(
    [
        ("latest_offer", np.float32, (2,)),  # whether it raised, and whether that card was taken
        ("tallies", np.float32, (2 * TALLIES,)),  # each as a share and a weight
        ("hits", np.int64, (TALLIES,)),
        ("chances", np.int64, (TALLIES,)),
    ],
    align=True,
)

# How a round ended.
RESULT = np.dtype(
    [
        ("deal_seed", np.int64),
        ("draws", np.int32),
        ("owed", np.int32),  # these two are seat 0's, for the match so far
        ("stakes", np.int32),
        ("first", np.int8),
        ("opening_pairs", np.int8),
        ("played", np.bool_),
        ("truncated", np.bool_),
        ("places", np.int8, _PER_SEAT),
    ],
    align=True,
)

# What a seat cannot know. The last two have an entry for each other seat, counted on from it.
LABELS = np.dtype(
    [
        ("old_maid_seat", np.int8),
        ("raised_is_old_maid", np.bool_),
        ("player", np.uint32, (MAX_SEATS - 1,)),
        ("habit", np.float32, (MAX_SEATS - 1, len(HABIT_DATA.names or ()))),
    ],
    align=True,
)

# A note of a seat's decision, or of the end of its match.
DECISION = np.dtype(
    [
        *((name, np.int64) for name in ("table", "step", "round", "seat", "player")),
        *((name, np.int64) for name in ("phase", "raised_card", "raised_slot", "action")),
        ("classes", np.int64, _PER_SEAT),  # each seat's, as in SEAT
        ("probability", np.float64),  # of the action, which Python fills in
        ("paid", np.float64),  # to the seat, since its decision before
        ("triggered", np.bool_),  # a style followed its second habit
        ("truncated", np.bool_),
        ("labels", LABELS),
    ],
    align=True,
)


class BatchData(NamedTuple):
    """Every array behind a batch of tables.

    Where there are no styles, stakes or anything to remember, `notes` and the four after it are
    None. Functions take `notes` as an argument and test it, so the code for those is not compiled.
    """

    games: Array  # one GAME
    players: Array  # PLAYER, each seat's candidates in turn
    tables: Array  # TABLE, by row
    seats: Array  # SEAT, by row and seat
    notes: Array  # NOTES, by row, remembering seat and watched seat
    whereabouts: Array  # chances by row, remembering seat, card and holder
    events: Array  # by row: a ring of the match's latest draws, with every face
    dossiers: Array  # sums, by row, keeping seat and other seat, and direction and cell
    counts: Array  # chances by row, tracking seat, holder and class
    results: Array  # RESULT, by row and round; no rounds wide unless results are kept
