"""The numbers that stand for things in the engine's records and answers."""

NONE = -1  # no card, seat, slot or class
PASS = 0  # the action that raises nothing, or waits

# Phases. SCORING lasts from a round's last card until it is paid; no caller sees it.
RAISE, DRAW, WAIT, OVER, SCORING = range(5)

REWARDS = ("last", "places", "counters")
PAY_LAST, PAY_PLACES, PAY_COUNTERS = range(3)

# With a stake, what a raised card is shown to be when it is passed over. Zero is no such card.
SHOWINGS = (None, "plain", "old-maid")
SHOWN_PLAIN, SHOWN_OLD_MAID = 1, 2

# Who makes a player's moves. Zero and above number the agents that Python calls.
CALLER = -1
HABIT = -2
PAUSED = -3  # in place of a mover: the table has stopped for a moment, and will play on

# Parts of the arrays that `collect` fills.
INFO_KEYS = ("illegal", "place", "rounds", "lasts")
ILLEGAL, PLACE, ROUNDS, LASTS = range(4)

# What `sample` can find wrong with an agent's probabilities.
NOT_A_NUMBER, NEGATIVE, ILLEGAL_MOVE, BAD_TOTAL = range(1, 5)
STRAY_TOLERANCE = 1e-6
TOTAL_TOLERANCE = 1e-3

# The simple view's actions.
CHOICES = 5
RAISE_NOTHING, RAISE_OLD_MAID, RAISE_PLAIN, TAKE_RAISED, TAKE_OTHER = range(CHOICES)

# The phase flags open every observation. The Old Maid's class and the raised slot follow, lined up
# with actions 1 onward, and then the hand. So a bot can read any table without knowing its rules.
PHASE_FLAGS = 3


# The numbers of one event of the history. The cards are not known to every seat.
EVENT_FIELDS = (
    *("giver", "drawer", "fan_size", "raised", "taken", "paired", "round_began"),
    *("card", "old_maid", "raised_card", "this_round", "shown"),
)
GIVER, DRAWER, FAN_SIZE, RAISED, TAKEN, PAIRED, ROUND_BEGAN = range(7)
CARD, OLD_MAID, RAISED_CARD, THIS_ROUND, SHOWN = range(7, 12)
EVENT_SIZE, EVENT_BYTES = len(EVENT_FIELDS), 16

# A dossier has these sums for each of these selections of tricks, in each direction.
DOSSIER_SUMS = (
    *("tricks", "taken", "taken_by_chance", "taken_at_risk", "old_maid_taken"),
    *("passed_at_risk", "old_maid_passed", "old_maid_by_chance"),
)
SPANS = ("latest", "few", "many", "match")
DOSSIER_SELECTIONS = (*SPANS, "like_fan", "like_hand", "like_previous")
DOSSIER_DIRECTIONS = ("giving", "drawing")  # what the other seat was doing
DOSSIER_SIZE = len(DOSSIER_DIRECTIONS) * len(DOSSIER_SELECTIONS) * len(DOSSIER_SUMS)
DOSSIER_PRIOR = 4  # an observation divides each sum by the tricks and this, to keep it under 1

# The networks that the engine can play. Zero is an agent that only Python can ask.
ARCHITECTURES = (None, "symmetric", "mlp", "general", "staked")
SYMMETRIC, MLP, GENERAL, STAKED = 1, 2, 3, 4
# Actions that a network cannot tell apart make one choice. But for the plain network, those are to
# pass, an unraised slot, the raised slot, and then the raises.
UNRAISED, FIRST_RAISE = 1, 3
SMALL_HANDS = 4  # a network has a flag for a seat's having at least 1, 2, 3 and 4 cards
GENERAL_KINDS = 5  # the Old Maid's class with one card left or more; others with two, four or more
EVEN_CHANCE = 0.5
PRIOR_TRICKS = 1.5  # by which the general network's estimates lean towards chance

# What makes a style change its habit. Zero is a plain habit.
TRIGGERS = (
    *("small-hand", "small-fan", "late", "cycle", "loss"),
    *("read", "second-guess", "copy"),
)
SMALL_HAND, SMALL_FAN, LATE, CYCLE, LOSS, READ, SECOND_GUESS, COPY = range(1, 9)
