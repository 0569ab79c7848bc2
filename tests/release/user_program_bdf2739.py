"""A user's program, written against release bdf2739. It prints all that it finds as JSON.

`tests/fixtures/release-bdf2739.json` is what it printed there. Neither may ever change.
"""

import importlib
import json
import pickle
import runpy
import sys
from pathlib import Path

import httpx
import numpy as np

import oldmaid
import oldmaid_agents
from oldmaid_training.evaluation import benchmark

EARLIER = runpy.run_path(str(Path(__file__).with_name("user_program.py")))
STYLE = oldmaid.Style(
    "read", oldmaid.Habit(0.1, 0.7, 0.9), oldmaid.Habit(0.7, 0.1, 0.1), span="few"
)
GAMES = {
    "stake": {"players": 2, "stake": 0.1, "history": 3, "match_rounds": 2},
    "dossiers": {"players": 3, "memory": True, "dossiers": True, "match_rounds": 4},
    "no-raising": {"players": 4, "raising": False},
}
MODULES = {
    "oldmaid": "StatefulAgent Style env_from",
    "oldmaid.agents": "StatefulAgent Style",
    "oldmaid.sb3": "SelfPlayVecEnv",
    "oldmaid.view": "Event",
    "oldmaid_training": "train",
    "oldmaid_training.trainer.api": "TrainedRun",
    "oldmaid_training.evaluation.results": "Result",
}
COMMANDS = [
    "bench generalist champion --vs train-pool/train-pool/bruno --set match_rounds=5 --rounds 200",
    "bench bluffer equilibrium --vs rusty --set stake=0.1 --rounds 200",
    "suite rusty --rounds 20",
    "exploit bluffer --set stake=0.1",
    "solve --vs bruno --set stake=0.1",
    "profile bruno --vs rusty --rounds 200",
]


class Counter:
    """An agent with a state: it plays as Bruno and Rusty by turns."""

    def initial_state(self, count):
        return np.zeros((count, 1))

    def step(self, observations, masks, state):
        bots = (oldmaid.agents.BOTS[name] for name in ("bruno", "rusty"))
        return np.where(
            state % 2, *(bot.probabilities(observations, masks) for bot in bots)
        ), state + 1


def lowest_action(view):
    return min(view.legal_actions)


def shipped(name, **options):
    agent = oldmaid_agents.load(name)
    extras = {key: getattr(agent, key, False) for key in ("memory", "dossiers")}
    env, answers = oldmaid.env(**extras, **options), []
    env.reset(seed=5)
    for _ in range(4):
        seen = [part[None] for part in env.last()[0].values()]
        answers += agent.at_table(env.layout).probabilities(*seen)[0].tolist()
        env.step(env.act(agent))
    return answers


def routes(address):
    """A round in which the person always makes the first move that is offered."""
    with httpx.Client(base_url=address, trust_env=False, timeout=300) as client:
        round_ = {"deal": "J301739204", "players": [None, "generalist", "rusty"], "moves": []}
        news = [client.post("/api/round", json=round_).json()]
        while turn := news[-1].get("turn"):
            move = {"turn": turn["number"], "action": turn["actions"][0]}
            advice = client.post("/api/coach", json=round_ | {"coach": "bruno"}).json()
            news.append(client.post("/api/move", json=round_ | move).json())
            round_["moves"].append(move["action"])
        replay = client.post("/api/record", json=round_)
        lobby = client.get("/api/lobby", params={"rules": "classic", "seats": 3}).json()
        return {
            "first": news[0],
            "last": news[-1]["steps"],
            "advice": advice,
            "replay": replay.json(),
            "opened": client.post("/api/replay", content=replay.content).json()["steps"][-1],
            "lobby": dict.fromkeys(lobby, True),
            "deal": client.post(
                "/api/deal", json={"rules": "classic", "seats": 3, "first": 1}
            ).json()["deal"][:3],
        }


def values():
    """What users pickle."""
    env = oldmaid.env(**GAMES["stake"])
    env.reset(seed=1)
    for _ in range(4):
        env.step(env.act("rusty"))
    return [STYLE, env.layout, env.view("player_0")]


def findings():
    pools = EARLIER["printed"]("pools")["pools"]
    members = " ".join(member["name"] for pool in pools.values() for member in pool)
    results = [
        benchmark(agent, pool=pool, players=3, rounds=100, match_rounds=5, stake=0.2)
        for agent, pool in ((Counter(), "test-pool"), (lowest_action, [STYLE, "train-pool"]))
    ]
    return {
        "modules": {
            module: [n for n in names.split() if hasattr(importlib.import_module(module), n)]
            for module, names in MODULES.items()
        },
        "pools": EARLIER["digest"]([*members.encode()]),
        "every_seat": {name: EARLIER["every_seat"](options) for name, options in GAMES.items()},
        "batch": {name: EARLIER["batch"](own, "oldmaid:OldMaid-v0") for name, own in GAMES.items()},
        "shipped": [
            shipped("generalist", players=2, stake=0.1),
            shipped("generalist", players=5, rules="black-peter"),
            *(shipped(name, players=2, stake=0.1) for name in ("bluffer", "equilibrium")),
        ],
        "benchmark": [[str(one), one.mean_reward, one.mean_reward_ci95] for one in results],
        "commands": {command: EARLIER["printed"](command) for command in COMMANDS},
    }


if __name__ == "__main__":  # with the address of `oldmaid serve`
    stored = {"routes": routes(sys.argv[1]), "pickled": pickle.dumps(values()).hex()}
    json.dump(findings() | stored, sys.stdout, separators=(",", ":"))
