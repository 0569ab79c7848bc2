"""The numbers that stand for things in the engine's records and answers."""

NONE = -1  # no card, seat, slot or class
PASS = 0  # the action that raises nothing, or waits

# Phases. SCORING lasts from a round's last card until it is paid; no caller sees it.
RAISE, DRAW, WAIT, OVER, SCORING = range(5)

REWARDS = ("last", "places", "counters")
PAY_LAST, PAY_PLACES, PAY_COUNTERS = range(3)

# Who makes a player's moves. Zero and above number the agents that Python calls.
CALLER = -1
HABIT = -2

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
