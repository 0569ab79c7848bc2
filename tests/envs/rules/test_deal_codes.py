import json
import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chisquare

import oldmaid
import simulator
from helpers import FIXTURES, play_out, vector
from oldmaid.rendering.scene import scene_of

PLAYTHROUGHS = FIXTURES / "playthroughs.json"
BOTS = ["bruno", "rusty", "mochi"]


def playthrough(code, options):
    env, moves = oldmaid.env(players=int(code[1], 36), **options), []
    env.reset(seed=random.getrandbits(32), options={"deal": code})
    scene = scene_of(env._table, 0, None, env.agents)
    opening = [", ".join(seat.cards) for seat in scene.seats]

    def choose(agent, _):
        moves.append(env.act(BOTS[env.possible_agents.index(agent) % 3]))
        return moves[-1]

    _, infos = play_out(env, choose)
    places = " ".join(str(info["place"]) for info in infos)
    return {"opening": opening, "moves": " ".join(map(str, moves)), "places": places}


def test_recorded_playthroughs_pin_a_code_of_every_rule_set():
    """If this fails, stored deal codes have changed their meaning. Do not record it again."""
    recorded = json.loads(PLAYTHROUGHS.read_text(encoding="utf-8"))
    assert {one["options"]["rules"] for one in recorded} == set(simulator.RULE_SETS)
    for one in recorded:
        assert playthrough(one["code"], one["options"]) == one["round"]


@pytest.mark.parametrize(
    ("typed", "code"),
    [(" j401739204\r\n", "J401739204"), ("JCB0000000", "JCB0000000"), (f"J21{2**63 - 1}",) * 2],
)
def test_a_code_comes_back_tidy_even_from_a_seeded_reset(typed, code):
    env = oldmaid.env(players=int(code[1], 36), first=0)
    env.reset(seed=9, options={"deal": typed})
    assert env.deal_code() == code


def test_only_a_named_rule_set_has_its_letter():
    def letter(**options):
        env = oldmaid.env(**options)
        env.reset()
        return env.deal_code()[0]

    assert "".join(letter(rules=name) for name in simulator.RULE_SETS) == "JHQSPRBMTK"
    assert letter(fan="sorted") == letter(rules=oldmaid.Rules(name="Joker", joker=True)) == "J"
    assert letter(rules=oldmaid.Rules(joker=True)) == "X"
    assert letter(rules=oldmaid.Rules(name="joker", joker=True, ranks=["A", "K"])) == "X"


def test_chosen_hands_have_no_code_but_the_matchs_later_rounds_do():
    env = oldmaid.env(players=2, match_rounds=2, fan="sorted")
    env.reset(options={"hands": {"Player 1": ["2D", "Joker"], 0: ["2C"]}})
    with pytest.raises(oldmaid.InputError, match="no deal code"):
        env.deal_code()
    env.step(0)
    env.step(env.layout.draw_action(0))
    assert env.deal_code().startswith("J21")


def test_global_generators_are_neither_read_nor_moved():
    def after_seeding(seed):
        random.seed(seed)
        np.random.seed(seed)
        envs = vector(3)
        envs.reset(seed=1)
        envs.reset()
        return envs.deal_codes(), np.random.random()

    np.random.seed(1)
    untouched = np.random.random()
    assert after_seeding(1) == (after_seeding(2)[0], untouched)


def test_unseeded_environments_differ():
    one, other = oldmaid.env(), oldmaid.env()
    one.reset()
    other.reset()
    assert one.deal_code() != other.deal_code()


@pytest.mark.slow
def test_every_card_is_dealt_evenly_to_every_seat():
    envs = vector(6000, rules="hidden", late_discard=True, first=0)
    envs.reset(seed=0)
    batch = envs._tables.batch
    assert chisquare(np.bincount(batch.tables["aside"], minlength=52)).pvalue > 1e-3
    for seat in range(4):
        held = Counter(card for row in batch.rows for card in batch.hands(row)[seat])
        assert chisquare([held[card] for card in range(52)]).pvalue > 1e-3


def test_a_slot_of_a_shuffled_fan_says_nothing_of_its_face():
    hands = [["2C", "3C", "4C"], ["2D", "3D", "4D", "Joker"]]
    envs = vector(24_000, opponents=[oldmaid.Habit(raise_old_maid=1)], late_discard=True, first=0)
    seen, _ = envs.reset(seed=0, options={"hands": hands})
    parts, slots = envs.layout.parts, np.arange(24_000) % 4
    raised = seen["observation"][:, parts["raised_slot"]].argmax(axis=1)
    after, *_ = envs.step(envs.layout.draw_action(0) + slots)
    drawn = (after["observation"] - seen["observation"])[:, parts["hand"]].argmax(axis=1)
    assert ((drawn == 13) == (slots == raised)).all()
    cases = Counter(zip(raised, slots, drawn, strict=True))
    assert len(cases) == 4 * (1 + 3 * 3)
    assert chisquare([n for (_, _, card), n in cases.items() if card != 13]).pvalue > 1e-3


SCRIPT = """
import sys, oldmaid
env = oldmaid.env(rules="jackass")
env.reset(seed=4)
for _ in env.agent_iter(30):
    env.step(env.act("bruno"))
print(env.deal_code(), env.state().tolist(), "torch" in sys.modules)
"""


def run_script(**variables):
    command, environment = [sys.executable, "-W", "error", "-c", SCRIPT], os.environ | variables
    return subprocess.run(command, env=environment, check=True, capture_output=True).stdout


@pytest.mark.slow
def test_a_round_does_not_depend_on_the_hash_seed_and_loads_no_torch():
    first = run_script(PYTHONHASHSEED="1")
    assert first == run_script(PYTHONHASHSEED="2")
    assert first.split()[-1] == b"False"


@pytest.mark.slow
def test_a_round_is_the_same_on_a_plain_processor_with_no_cache_to_write(tmp_path):
    source, uncached = Path(oldmaid.__file__).parent, shutil.ignore_patterns("__pycache__")
    copied = shutil.copytree(source, tmp_path / "oldmaid", ignore=uncached)
    # A file in the way stops even root from making a cache folder.
    for package in [*(copied / "engine").rglob("__init__.py")]:
        (blocker := package.with_name("__pycache__")).touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocker / "cache"))
    bare = run_script(PYTHONPATH=str(tmp_path), NUMBA_CPU_NAME="generic", **nowhere)
    assert bare == run_script()
    assert not list(tmp_path.rglob("*.nbi"))
