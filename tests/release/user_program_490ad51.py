"""A user's program, written against release 490ad51. It prints all that it finds as JSON.

`tests/fixtures/release-490ad51.json` is what it printed there. Neither may ever change.
"""

import contextlib
import dataclasses
import importlib
import io
import json
import pickle
import runpy
import sys
import tempfile
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import torch

import oldmaid
import oldmaid_agents
import oldmaid_training
from oldmaid_training.cli import main
from oldmaid_training.evaluation import benchmark

EARLIER = runpy.run_path(str(Path(__file__).with_name("user_program.py")))
digest, printed = EARLIER["digest"], EARLIER["printed"]
AGENT_FILE = Path(__file__).resolve().parents[1] / "fixtures" / "agent-format-2.safetensors"
HABIT = oldmaid.Habit(0.3, 0.3, 0.1)
STYLE = oldmaid.Style("late", HABIT, oldmaid.Habit(0.7, 0.1, 0.9), at=2)
MODULES = {
    "oldmaid": "TextAgent",
    "oldmaid_agents": "guard",
    "oldmaid_training": "exploit",
    "oldmaid_training.trainer.reply": "Exploit",
}
POOLS = [
    "bruno*3/rusty",
    "bruno/rusty/bruno/mochi/bruno/bruno/bruno",
    "bruno*0.25/rusty*0.75",
    "bruno*0.1/rusty*0.35/mochi*1.5",
    "train-pool*6/reader",
    "test-pool.copying*2/train-pool.counting*0.5/Habit(0.3,0.3,0.1)",
    "test-pool/test-pool.steady/rusty*2",
]
COMMANDS = [
    *(f"bench rusty --vs {pool} --set match_rounds=2 --rounds 200" for pool in POOLS),
    "bench sharp bayes guard(reader,0.05) --vs test-pool --set match_rounds=5 --rounds 100",
    "bench sharp equilibrium optimal --vs bruno --set stake=0.1 --set max_draws=300 --rounds 100",
    "bench rusty-beater+champion --vs bruno*2/rusty,mine:play,mine:Patient --rounds 40",
    "bench mine:model mine:Simple --vs rusty --rounds 10",
    "solve --vs bruno*2/rusty --agent mochi",
    "exploit guard(bruno,0.05) --set match_rounds=4 --rounds 100",
    "suite rusty --version 3 --rounds 20",
    "suite mine:Simple Habit(0.3,0.3,0.1) champion file.safetensors guard(rusty,0.1)"
    " --version 1 --rounds 20",
    "profile mochi --vs bruno --set stake=0.1 --rounds 100",
    "tournament bayes guard(rusty,0.1) --rounds 40",
]
MINE = '''
import numpy as np

import oldmaid


def play(view):
    return dict.fromkeys(view.legal_actions[:2], 1 / len(view.legal_actions[:2]))


def slow(view):
    return max(view.legal_actions)


slow.concurrency, slow.memory = 2, True


def ask(prompt):
    return "Answer: take slot 0" if "take slot" in prompt else "Answer: raise nothing"


model = oldmaid.TextAgent(ask, name="first-slot")


class Simple:
    simple = True

    def probabilities(self, observations, masks):
        weights = masks * np.arange(1, 6)
        return weights / weights.sum(axis=1, keepdims=True)


class Patient:
    """It leans to other actions as it counts its decisions."""

    name, history = "patient", 2

    def initial_state(self, count):
        return np.zeros((count, 1))

    def step(self, observations, masks, state):
        weights = masks * (1 + (np.arange(masks.shape[1]) + state) % 3)
        return weights / weights.sum(axis=1, keepdims=True), state + 1


class SimplePatient(Patient):
    name, simple = "simple-patient", True


class Fussy:
    """It plays only at three seats, and learns there how long an observation is."""

    dossiers = True

    def __init__(self, size=None):
        self.size = size

    def at_table(self, layout):
        if layout.seats != 3:
            raise oldmaid.InputError("Fussy plays at three seats")
        return Fussy(layout.size)

    def probabilities(self, observations, masks):
        assert observations.shape[1] == self.size
        weights = masks * (1 + np.arange(masks.shape[1]))
        return weights / weights.sum(axis=1, keepdims=True)
'''


class Reader(torch.nn.Module):
    """A recurrent network for the simple view, with a loss of its own."""

    history, simple = 1, True

    def __init__(self, layout):
        super().__init__()
        self.cell, self.head = torch.nn.GRUCell(layout.size, 4), torch.nn.Linear(4, 5 + 1 + 4)

    def initial_state(self, count):
        return torch.zeros(count, 4)

    def forward(self, observations, masks, state):
        state = self.cell(observations, state)
        outputs = self.head(state)
        return outputs[:, :5], outputs[:, 5], state, {"guess": outputs[:, 6:]}

    def losses(self, batch):
        habit = batch.labels["habit"][:, 0]
        return {"read": torch.nn.functional.mse_loss(batch.extras["guess"], habit)}


@contextlib.contextmanager
def users_folder():
    """Work in a new folder that has the module `mine` and an agent file, and give that module."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("mine.py").write_text(MINE, newline="\n")
        Path("file.safetensors").write_bytes(AGENT_FILE.read_bytes())
        sys.modules.pop("mine", None)
        sys.path.insert(0, folder)
        try:
            yield importlib.import_module("mine")
        finally:
            sys.path.remove(folder)
            sys.modules.pop("mine", None)


def play_on(envs, steps):
    found = []
    for step in range(steps):
        masks = envs.action_masks()
        actions = (masks * (1 + (np.arange(masks.shape[1]) + step) % 5)).argmax(axis=1)
        seen, *outcome, info = envs.step(actions)
        found += [*seen.values(), *outcome, *info["labels"].values()]
    return digest(*found)


def batch(**options):
    """Who is drawn at each table, and how a batch and its pickled copy play on."""
    envs = gymnasium.make_vec("oldmaid:OldMaid-v0", num_envs=24, labels=True, **options)
    labels = envs.reset(seed=3)[1]["labels"]
    drawn = {name: labels[name].tolist() for name in ("member", "family")}
    start, copy = play_on(envs, 15), pickle.loads(pickle.dumps(envs))
    return drawn | {"start": start, "on": play_on(envs, 15), "copy": play_on(copy, 15)}


def batches(mine):
    sharp, bayes, generalist = map(oldmaid_agents.load, ("sharp", "bayes", "generalist"))
    repeats = [HABIT, "bruno", HABIT, oldmaid.Habit(0.3, 0.3, 0.1), STYLE, "bruno", generalist]
    return {
        "repeats": batch(opponents=[repeats, "test-pool.copying"], match_rounds=3),
        "named": batch(pool=["train-pool", "test-pool.counting", "rusty", "train-pool"]),
        "duel": batch(opponents=[[sharp, bayes, sharp, "mochi"]], match_rounds=3, stake=0.1),
        "mine": batch(opponents=[[mine.Patient(), mine.Simple(), mine.play], mine.Fussy()]),
    }


def acted(agent, **options):
    """An agent's moves at every seat, from a clone and a pickled copy part of the way through."""
    env, moves = oldmaid.env(match_rounds=2, **options), []
    env.reset(seed=11)
    for step, _ in enumerate(env.agent_iter()):
        moves.append(None if any(env.last()[2:4]) else env.act(agent))
        env.step(moves[-1])
        if step == 5:
            copies = env.clone(), pickle.loads(pickle.dumps(env))
    return {"moves": moves, "copies": [copy.act(agent) for copy in copies]}


def stepped(agent):
    """What an agent with a state answers when a program seats it and carries the state itself."""
    parts = {part: getattr(agent, part, 0) for part in ("memory", "dossiers", "history")}
    asked = {part: wish for part, wish in parts.items() if wish}
    env, answers = oldmaid.env(players=2, stake=0.1, match_rounds=5, **asked), []
    env.reset(seed=2)
    seated = agent.at_table(env.layout)
    state = seated.initial_state(1)
    for _ in range(8):
        if env.agent_selection == "player_0":
            chances, state = seated.step(*(part[None] for part in env.last()[0].values()), state)
            answers += chances[0].tolist()
        env.step(env.act("rusty"))
    return answers


def measured(agent, opponents, **options):
    result = benchmark(agent, opponents, **options)
    return [str(result), result.agent, result.mean_reward, result.mean_reward_ci95]


def refusal(function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except (oldmaid.InputError, oldmaid.AgentError) as error:
        return type(error).__name__
    return None


def transcribed(mine):
    """A second benchmark gets its answers from the first one's transcript."""
    prompts, results = [], []

    def ask(prompt):
        prompts.append(prompt)
        return mine.ask(prompt)

    for _ in range(2):
        agent = oldmaid.TextAgent(ask, name="kept", concurrency=1, transcript="kept.jsonl")
        result = benchmark(agent, ["bruno"], rounds=4)
        results.append([result.last_rate, result.answers, result.unreadable, len(prompts)])
    lines = [json.loads(line) for line in Path("kept.jsonl").read_text().splitlines()]
    return {"results": results, "lines": sorted(lines, key=lambda line: line["decision"])[:3]}


def recorded(flags):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(SystemExit):
        main(f"record {flags} --set match_rounds=2 --rounds 12 --out rows.parquet".split())
    rows = pd.read_parquet("rows.parquet").sort_values(["match", "step"])
    Path("rows.parquet").unlink()
    columns = ["action", "reward", "hidden_old_maid_seat"]
    return {
        "players": [rows.attrs["oldmaid"]["players"], sorted(set(rows["player"]))],
        "members": [list(map(int, members)) for members in rows["hidden_member"][::20]],
        "rows": digest(*rows["observation"], *(rows[column] for column in columns)),
        "cost": float(rows["cost"].sum()),
    }


def trained():
    small = {"tables": 8, "rollout_steps": 8, "steps": 128, "eval_rounds": 0, "validations": 0}
    with contextlib.redirect_stdout(io.StringIO()):
        run = oldmaid_training.train(
            network=Reader, vs="train-pool*2/rusty", match_rounds=2, threads=1, out="run", **small
        )
    agent = oldmaid_agents.load("run", network=Reader)
    columns = pd.read_csv("run/progress.csv").columns
    rounds = benchmark(agent, ["bruno"], rounds=20).rounds
    return [run.agent.name, agent.name, run.progress.steps, dict.fromkeys(columns, True), rounds]


def values():
    """What users pickle."""
    env = oldmaid.env(players=2, memory=True, dossiers=True, history=2)
    env.reset(seed=1)
    for _ in range(6):
        env.step(env.act("rusty"))
    return [[HABIT, STYLE, HABIT], env.layout, env.view("player_1")]


def findings():
    load, guard = oldmaid_agents.load, oldmaid_agents.guard
    with users_folder() as mine:
        agents = {name: load(name) for name in ("sharp", "bayes", "guard(bruno, 0.2)")}
        agents |= {name: load(f"mine:{name}") for name in ("play", "slow", "model", "Simple")}
        agents |= {"patient": mine.Patient(), "simple-patient": mine.SimplePatient()}
        agents |= {"guarded-patient": guard(mine.Patient(), risk=0.1)}
        reply = oldmaid_training.exploit(mine.Patient(), stake=0.1, match_rounds=2, eval_rounds=40)
        return {
            "modules": {
                module: [n for n in names.split() if hasattr(importlib.import_module(module), n)]
                for module, names in MODULES.items()
            },
            "batches": batches(mine),
            "acted": {name: acted(agent, players=2) for name, agent in agents.items()},
            "fussy": acted(mine.Fussy(), players=3),
            "stepped": stepped(load("bayes")),
            "benchmark": {
                name: measured(agent, [["bruno", "rusty", "bruno"]], rounds=20, match_rounds=2)
                for name, agent in agents.items()
            },
            "refused": [
                refusal(benchmark, mine.Fussy(), ["bruno"], rounds=2),
                refusal(benchmark, agents["sharp"], ["bruno", "rusty"], rounds=2),
                refusal(oldmaid_training.exploit, mine.slow),
                refusal(benchmark, lambda view: -1, ["bruno"], rounds=2),
            ],
            "exploit": dataclasses.asdict(reply),
            "transcript": transcribed(mine),
            "recorded": [
                recorded("rusty --vs bruno"),
                recorded("sharp --vs bruno*2/test-pool.copying"),
            ],
            "trained": trained(),
            "rules": values()[2].text(rules=True),
            "commands": {command: printed(command) for command in COMMANDS},
        }


if __name__ == "__main__":
    stored = {"pickled": pickle.dumps(values()).hex()}
    json.dump(findings() | stored, sys.stdout, separators=(",", ":"))
