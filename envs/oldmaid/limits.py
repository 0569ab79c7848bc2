"""Sizes past which input is refused before anything is allocated."""

MIN_SEATS = 2
MAX_SEATS = 12
MAX_THREADS = 256
MAX_TABLES = 2**22
MAX_MATCH_ROUNDS = 10_000
MAX_HISTORY = 256
MAX_DRAWS = 10**9
MAX_SEED = 2**63 - 1
MAX_SWEEP_RUNS = 10_000
MAX_POOL = 4096  # entries, of which a named pool is one
MAX_ANSWER_LENGTH = 100_000
MAX_CARDS = 128
MAX_FACES = 64
MAX_CLASSES = MAX_FACES
MAX_CONFIG_BYTES = 2**20
MAX_PLAN_BYTES = 64 * 2**20  # of a sweep
MAX_AGENT_BYTES = 256 * 2**20
MAX_REPLAY_MOVES = 100_000
MAX_REPLAY_BYTES = 4 * 2**20  # room for those moves, however they are indented
