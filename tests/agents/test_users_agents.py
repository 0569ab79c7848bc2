"""Functions of the view, and SB3 zips."""

import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, PPO
from stable_baselines3.common.vec_env import VecExtractDictObs

import oldmaid
import oldmaid_agents
from helpers import single, vector, within_sampling_error
from oldmaid import InputError
from oldmaid.agents import BOTS
from oldmaid.agents.lots import as_pool
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid.sb3 import SimpleVecEnv, VecEnv
from oldmaid_agents.solver import solve

FUNCTIONS = """
def bruno(view):
    print("chatter")
    if view.phase == "raise":
        return {view.raise_action(view.old_maid): 0.75, 0: 0.25} if view.old_maid else 0
    slots = view.legal_actions
    if view.raised_slot is None or len(slots) == 1:
        return {action: 1 / len(slots) for action in slots}
    return {action: 0.5 / (len(slots) - 1) for action in slots} | {slots[view.raised_slot]: 0.5}

def remembers(view):
    return view.legal_actions[0] + 0 * view.memory[1].raises.hits
remembers.memory = True

def throws(view): return 1 // 0
def quits(view): raise SystemExit
def illegal(view): return 28
def nothing(view): pass
def nan(view): return {0: float("nan")}

def naive(view): return view.draw_action(view.raised_slot + 0) if view.phase == "draw" else 0

class Small:
    def at_table(self, layout): return {2: self}[layout.seats]
    def probabilities(self, observations, masks): return masks / masks.sum(1, keepdims=True)

class Flat:
    def probabilities(self, observations, masks): return masks[0]
"""


@pytest.fixture
def results(command):
    Path("theirs.py").write_text(FUNCTIONS)
    return lambda *flags: json.loads(command("bench", *flags, "--json").out)["results"]


def test_a_function_of_the_view_plays_as_the_habit_that_it_spells_out(results):
    function, habit = results("theirs:bruno", "bruno", "--vs", "rusty", "--rounds", 2000)
    assert function | {"agent": "bruno"} == habit
    assert within_sampling_error(function["last_rate"], 0.745736, 2000)


def test_a_function_can_ask_for_memory_and_be_an_opponent(results):
    assert results("theirs:remembers", "--vs", "mochi", "--rounds", 50)[0]["rounds"] == 50
    env = single(opponents=[lambda view: view.legal_actions[-1]], first=0)
    env.reset(seed=0)
    assert env.view().raised_slot is not None


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("throws", "raised ZeroDivisionError"),
        ("throws", " of theirs.py) in seat"),
        ("quits", "raised SystemExit"),
        ("illegal", "gave probability to an illegal move"),
        ("nothing", "None is not an action"),
        ("nan", "returned NaN"),
        ("Flat", "returned the shape (29,)"),
    ],
)
@pytest.mark.parametrize("seat", [0, 1])
def test_a_fault_is_reported_by_name_with_the_deal_code(results, command, name, cause, seat):
    players = [f"theirs:{name}", "--vs", "mochi"][:: 1 - 2 * seat]
    (line,) = command("bench", *players, "--rounds", 9, status=2).err.splitlines()
    assert cause in line
    code = re.fullmatch(rf"oldmaid: agent theirs:{name} .* in seat {seat} of deal (J2\d+)", line)[1]
    assert cause in command("replay", code, *players, status=2).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("exploit theirs:naive --rules black-peter-32", "agent theirs:naive raised TypeError"),
        ("bench theirs:Small --suite --rounds 9", "agent theirs:Small raised KeyError"),
        ("bench theirs:Small+bruno --rounds 9", "agent theirs:Small raised KeyError"),
    ],
)
def test_a_broken_agent_is_never_passed_over(results, command, arguments, cause):
    assert cause in command(*arguments.split(), status=2).err


@pytest.mark.filterwarnings("ignore:As shared layers")
def test_sb3s_older_form_of_net_arch(tmp_path):
    model = PPO("MultiInputPolicy", VecEnv(1), policy_kwargs={"net_arch": [{"pi": [8], "vf": [4]}]})
    assert oldmaid_agents.load(saved(model, tmp_path / "old.zip")).actor[0].out_features == 8


def saved(model, path):
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    model.save(path)
    return path


@pytest.mark.parametrize(
    ("algorithm", "bare", "memory", "keywords"),
    [
        (MaskablePPO, False, False, None),
        (
            MaskablePPO,
            False,
            True,
            {"net_arch": {"pi": [9], "vf": [4]}, "activation_fn": torch.nn.ReLU},
        ),
        (PPO, True, False, {"net_arch": [5, 6, 7]}),
        (A2C, False, False, {"net_arch": []}),
    ],
)
def test_an_sb3_zip_plays_as_sb3_would(tmp_path, algorithm, bare, memory, keywords):
    envs = VecEnv(1, memory=memory)
    envs, policy = (
        (VecExtractDictObs(envs, "observation"), "MlpPolicy")
        if bare
        else (envs, "MultiInputPolicy")
    )
    model = algorithm(policy, envs, policy_kwargs=keywords, seed=0)
    agent = oldmaid_agents.load(saved(model, tmp_path / "model.ZIP"))
    seen, _ = vector(20, memory=memory).reset(seed=0)
    inputs = model.policy.obs_to_tensor(seen["observation"] if bare else dict(seen))[0]
    with torch.no_grad():
        theirs = (
            model.policy.get_distribution(inputs).distribution.probs.numpy() * seen["action_mask"]
        )
    ours = agent.probabilities(seen["observation"], seen["action_mask"])
    assert np.allclose(ours, theirs / theirs.sum(axis=1, keepdims=True), atol=1e-5)
    assert agent.at_table(oldmaid.env().layout).memory == memory
    single(opponents=[agent] * 3).reset(seed=0)
    with pytest.raises(InputError, match="not for joker at 2 seats"):
        single(opponents=[agent])


def test_a_zip_trained_on_the_simple_view_plays_its_choices(results):
    model = PPO("MlpPolicy", SimpleVecEnv(1, ["rusty"]), seed=0)
    with torch.no_grad():
        model.policy.action_net.bias[oldmaid.SimpleAction.TAKE_RAISED] = 30
    model.save("simple.zip")
    taker = oldmaid.Habit(take_raised=1)
    exact = solve.solve(Game(Options(), 2), taker, [as_pool(BOTS["rusty"])]).last_rate
    rate = results("simple.zip", "--vs", "rusty", "--rounds", 4000)[0]["last_rate"]
    assert within_sampling_error(rate, exact, 4000)
    assert exact < 0.3


@pytest.fixture
def model_zip(command):
    return saved(MaskablePPO("MultiInputPolicy", VecEnv(1, ["mochi"]), seed=0), Path("model.zip"))


def rezipped(path, member, data):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in (members | {member: data(members[member])}).items():
            archive.writestr(name, content)


def test_a_zip_is_benchmarked_and_exploited(model_zip, results, command):
    assert results(model_zip, "--vs", "bruno", "--rounds", 100)[0]["rounds"] == 100
    assert json.loads(command("exploit", model_zip, "--json").out)["exploitability"] > 0.01


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"policy_class": {"__module__": "__main__"}}, "its policy is from '__main__'"),
        ({"policy_kwargs": {"features_extractor_class": "X"}}, "'features_extractor_class'"),
        ({"policy_kwargs": {"activation_fn": "<class 'mine.Swirl'>"}}, "activation"),
        ({"policy_kwargs": {"net_arch": [64]}}, "do not fit its net_arch"),
        ({"policy_kwargs": {"net_arch": [10**6] * 2}}, "over the limit of 256 MB"),
        ({"policy_kwargs": {"net_arch": "__import__('os')"}}, "is damaged"),
        ({"observation_space": {":type:": "Tuple"}}, "its observation space"),
    ],
)
def test_an_architecture_that_is_not_recognised_is_refused(model_zip, refused, changes, cause):
    rezipped(model_zip, "data", lambda data: json.dumps(json.loads(data) | changes))
    refused(cause, "bench", model_zip, "--vs", "mochi")


def test_other_zips_are_refused(model_zip, refused):
    rezipped(model_zip, "policy.pth", lambda _: bytes(256 * 2**20 + 1))
    refused("over the limit of 256 MB", "bench", model_zip)
    model_zip.write_bytes(model_zip.read_bytes()[:500])
    refused("model.zip is damaged", "bench", model_zip)


def test_a_zips_code_is_never_run(model_zip, refused, tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"action_net.weight": Touches()}, weights := io.BytesIO())
    rezipped(model_zip, "policy.pth", lambda _: weights.getvalue())
    refused("its weights hold code", "bench", model_zip, "--vs", "mochi")


def test_an_error_is_placed_in_the_users_file_and_not_in_a_decorators():
    class Decorated:
        @torch.no_grad()
        @np.errstate(all="ignore")
        def probabilities(self, observations, masks):
            return torch.ones(2) @ torch.ones(3)

    with pytest.raises(oldmaid.AgentError, match=r"\(line \d+ of test_users_agents.py\) in seat"):
        vector(4, opponents=[Decorated()]).reset(seed=0)
