import dataclasses
import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from helpers import FIXTURES
from oldmaid import Habit, InputError
from oldmaid.agents import BOTS
from oldmaid.agents.protocol import name_of
from oldmaid_agents import load
from oldmaid_agents.loading import load_pool, split_pool
from oldmaid_training.config.table import TableConfig

STORED = FIXTURES / "agent-format-1.safetensors"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(
        "import oldmaid\nshy = oldmaid.Habit(0.1)\nnumber = 3\n"
        "class Plain:\n    def probabilities(self, observations, masks): ...\n"
    )
    (tmp_path / "broken.py").write_text("1 / 0")
    yield
    sys.modules.pop("mine", None)


def test_bots_by_name():
    assert [load(name) for name in (" Bruno", "RUSTY\n", "mochi")] == list(BOTS.values())


def test_a_users_own_object_or_class_from_the_current_folder():
    path = list(sys.path)
    assert load("mine:shy").raise_old_maid == 0.1
    assert load("mine:Plain").name == "mine:Plain"
    assert sys.path == path


def test_slashes_part_a_pool_but_not_a_path():
    Path("runs/bruno").mkdir(parents=True)
    shutil.copy(STORED, file := "runs/bruno/agent.safetensors")

    def names(text):
        return [name_of(agent) for agent, _ in load_pool(split_pool(text))]

    assert names("Bruno / rusty/mine:Plain") == ["bruno", "rusty", "mine:Plain"]
    assert names("runs/bruno") == names(file) == [file]
    assert names(f"mochi/{file}/rusty") == ["mochi", file, "rusty"]
    assert names("runs/bruno/bruno/runs/bruno/rusty") == [file, "bruno", file, "rusty"]
    assert names(f"mochi/{STORED}") == ["mochi", str(STORED)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bruni", "unknown agent 'bruni' (did you mean bruno?)"),
        ("bruno/rusti/mochi", "unknown agent 'rusti'"),
        ("", "unknown agent ''"),
        ("x" * 5000, "unknown agent 'xxx"),
        ("runs/x/agent.safetensors", "no agent file at 'runs/x/agent.safetensors'"),
        ("absent:agent", "No module named 'absent'"),
        ("mine:nothing", "has no attribute 'nothing'"),
        ("mine:number", "mine:number is not an agent"),
        ("broken:agent", "ZeroDivisionError"),
        ("Habit(0.3", "cannot read the habit 'Habit(0.3'"),
        ("bruno/Habit(1/3)", "cannot read the habit 'Habit(1/3)'"),
        ("Habit(print(1))", "cannot read the habit"),
        ("Habit(0)(1)", "cannot read the habit"),
        ("Habit(*[0])", "cannot read the habit"),
        ("Habit(take_raised=0, take_raised=1)", "cannot read the habit"),
        ("Habit(" + "-" * 9000 + "1)", "cannot read the habit"),
        ("Habit(0, 0, 0, 0, 0, 0, 0, 0, 0)", "numbers, not 9: raise_old_maid, raise_plain"),
        ("Habit(take=1)", "unknown habit key 'take'"),
        ("Habit(0, raise_old_maid=1)", "raise_old_maid is given twice"),
        ("Habit(2)", "raise_old_maid must be from 0 to 1"),
        ("rusti/Habit(1)", "unknown agent 'rusti'"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_found_is_named(text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        load_pool(split_pool(text))


@pytest.mark.parametrize(
    "habit",
    [
        Habit(0.3, 0.3, 0.1),
        Habit(1e-7, 0.5),
        Habit(*[0.125 * (n % 4) for n, _ in enumerate(dataclasses.fields(Habit))]),
    ],
)
def test_a_habit_is_read_back_however_it_is_printed(habit):
    for text in (habit.name, repr(habit), habit.name.replace(" ", ""), f" h{habit.name[1:]} "):
        assert load(text) == habit
        seats = TableConfig(vs=f"{text},bruno/{text}/{STORED}, {text}/mochi").opponents()
        assert [seats[0].members, seats[1].members[:2], seats[2].members] == [
            (habit,),
            (BOTS["bruno"], habit),
            (habit, BOTS["mochi"]),
        ]


def test_the_names_that_bench_prints_are_taken_by_bench(command):
    def bench(agent, vs):
        return json.loads(command("bench", agent, "--vs", vs, "--rounds", 50, "--json").out)

    first = bench("Habit(take_raised=1)", "Habit(0.3,0.3,0.1)/rusty,Habit(1)")
    assert len(first["vs"]) == 2
    assert bench(first["results"][0]["agent"], ",".join(first["vs"]))["results"] == first["results"]


@pytest.mark.parametrize(
    "pool",
    ["broken:agent" + "/bruno" * 170_000, ["broken:agent", *["bruno/" * 99 + "rusty"] * 41]],
    ids=["text", "list"],
)
def test_a_pool_is_counted_before_any_of_it_is_loaded(pool):
    with pytest.raises(InputError, match="a pool holds 1 to 4,096 players"):
        TableConfig(vs=[pool]).opponents()


def test_a_file_takes_a_weight_unless_the_star_is_in_its_name(tmp_path):
    (starred := tmp_path / "run*2").write_bytes(STORED.read_bytes())
    (pool,) = TableConfig(vs=f"{STORED}*3/{starred}/Habit(0.5)*2/test-pool.steady").opponents()
    assert [7 * chance for chance in pool.chances[:3]] == [3, 1, 2]


def test_a_file_that_fills_a_pool_is_loaded_once():
    (pool,) = TableConfig(vs=[[str(STORED)] * 4096]).opponents()
    assert pool.weights == [4096]


def test_a_python_file_is_not_taken_for_an_agent_file(refused, tmp_path):
    (tmp_path / "mine.py").write_text("def play(view): ...")
    refused("as mine:", "bench", "mine.py")
