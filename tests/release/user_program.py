"""A user's program, written against release 8763c70. It prints all that it finds as JSON.

`tests/fixtures/release-8763c70.json` is what it printed there. Neither may ever change.
"""

import contextlib
import hashlib
import importlib
import io
import json
import pickle
import sys

import gymnasium
import numpy as np

import oldmaid
import oldmaid_agents
from oldmaid_training.cli import main
from oldmaid_training.evaluation import benchmark

PETS = {"name": "pets", "pictures": [["Cat", "Cat"], ["Dog", "Bone"], ["Flea"]]}
GAMES = {
    "joker": {"players": 4},
    "hidden": {"players": 3, "rules": "hidden", "memory": True, "match_rounds": 3},
    "classic": {"players": 8, "rules": "classic", "reward": "places", "late_discard": True},
    "merry-matches": {"players": 5, "rules": "merry-matches", "memory": True},
    "sorted": {"players": 2, "fan": "sorted", "order": "give-first", "max_draws": 9},
    "own": {"players": 2, "rules": oldmaid.Rules(**PETS), "first": 1},
}
MODULES = {
    "oldmaid": "Agent AgentError Habit InputError Layout Replay Rules SimpleAction SimpleAgent "
    "View env parallel_env",
    "oldmaid.aec": "OldMaidAEC env",
    "oldmaid.parallel": "OldMaidParallel parallel_env",
    "oldmaid.single": "OldMaidEnv SimpleEnv",
    "oldmaid.vector": "OldMaidVectorEnv SimpleVectorEnv",
    "oldmaid.sb3": "SimpleVecEnv VecEnv",
    "oldmaid.agents": "Agent BOTS Habit",
    "oldmaid.rules": "Rules",
    "oldmaid.layout": "Layout",
    "oldmaid.view": "Remembered Tally View",
    "oldmaid.replay": "Replay",
    "oldmaid.simple": "SimpleAction SimpleAgent",
    "oldmaid.errors": "AgentError InputError",
    "oldmaid_agents": "load",
    "oldmaid_training.evaluation": "benchmark",
    "oldmaid_training.cli": "main",
    "oldmaid_training.serve_speed": "main",
}
COMMANDS = [
    "bench rusty bruno --vs bruno/mochi --rounds 300 --seed 4",
    "bench mochi --suite --rounds 40",
    "tournament --rounds 200",
    "solve --vs bruno",
    "solve --vs rusty --agent bruno",
    "exploit rusty",
    "rules",
]


def digest(*arrays):
    joined = b"".join(np.asarray(array, np.float32).tobytes() for array in arrays)
    return hashlib.sha256(joined).hexdigest()[:16]


def every_seat(options):
    env, seen, moves = oldmaid.env(**options), [], []
    env.reset(seed=7)
    code, paid = env.deal_code(), dict.fromkeys(env.agents, 0.0)
    for seat in env.agent_iter():
        observation, reward, *_ = env.last()
        seen += observation.values()
        paid[seat] += reward
        moves.append(env.act(["bruno", "rusty", oldmaid.Habit(0.3, 0.3, 0.1)][int(seat[-1]) % 3]))
        env.step(moves[-1])
    told = [replay.tell(seat=0) for replay in env.replays()]
    return {"code": code, "seen": digest(*seen), "moves": moves, "paid": paid, "told": told}


def batch(options, env_id):
    envs = gymnasium.make_vec(env_id, num_envs=16, pool=["bruno", "rusty"], **options)
    seen, _ = envs.reset(seed=3)
    steps = []
    for step in range(60):
        masks = envs.action_masks()
        actions = (masks * (1 + (np.arange(masks.shape[1]) + step) % 5)).argmax(axis=1)
        seen, *outcome, info = envs.step(actions)
        steps += [*(seen.values() if isinstance(seen, dict) else [seen]), *outcome]
        steps += [info[key] for key in ("illegal", "place", "rounds", "lasts")]
    return {"steps": digest(*steps), "codes": envs.deal_codes()[:3]}


def shipped(name, **options):
    agent = oldmaid_agents.load(name)
    env = oldmaid.env(memory=agent.memory, **options)
    env.reset(seed=5)
    for _ in range(7):
        env.step(env.act("rusty"))
    seen = env.last()[0]
    seated = agent.at_table(env.layout)
    return seated.probabilities(seen["observation"][None], seen["action_mask"][None])[0].tolist()


def printed(command):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
        main([*command.split(), "--json"])
    return json.loads(out.getvalue())


def values():
    """What users pickle."""
    env = oldmaid.env(players=2, memory=True)
    env.reset(seed=1)
    habit, rules = oldmaid.Habit(0.3, 0.3, 0.1), oldmaid.Rules(**PETS)
    return [habit, rules, env.layout, env.view("player_0"), oldmaid.SimpleAction.TAKE_OTHER]


def findings():
    result = benchmark("bruno", ["rusty"], rounds=500, seed=2, rules="classic")
    return {
        "modules": {
            module: [n for n in names.split() if hasattr(importlib.import_module(module), n)]
            for module, names in MODULES.items()
        },
        "every_seat": {name: every_seat(options) for name, options in GAMES.items()},
        "batch": {name: batch(options, "oldmaid:OldMaid-v0") for name, options in GAMES.items()},
        "simple": batch({}, "oldmaid:OldMaidSimple-v0"),
        "shipped": [
            shipped("champion"),
            shipped("champion", rules="hidden", players=3),
            *(shipped(name, players=2) for name in ("reader", "poker-face", "rusty-beater")),
        ],
        "benchmark": [str(result), result.last_rate, result.last_rate_ci95, result.mean_draws],
        "commands": {command: printed(command) for command in COMMANDS},
    }


if __name__ == "__main__":
    json.dump(findings() | {"pickled": pickle.dumps(values()).hex()}, sys.stdout)
