import re
import shutil
import sys
from pathlib import Path

import pytest

from helpers import FIXTURES
from oldmaid import InputError
from oldmaid.agents import BOTS
from oldmaid.agents.protocol import name_of
from oldmaid_agents import load
from oldmaid_agents.loading import load_pool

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
        return [name_of(agent) for agent in load_pool(text)]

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
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_found_is_named(text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        load_pool(text)
