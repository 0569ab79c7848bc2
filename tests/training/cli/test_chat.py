"""`chat:MODEL` in the commands, against a server on the loopback address."""

import io
import json
import signal
import subprocess
import sys
import threading
from collections import Counter
from functools import partial
from pathlib import Path

import openai
import pytest
from pyarrow import parquet

from chat_server import KEY, MODEL, choice
from oldmaid_agents.chat import ONLY_REASONING
from oldmaid_training.evaluation.suites import SuiteTable

CHAT = f"chat:{MODEL}"
TABLE = "--vs", "bruno", "--set", "stake=0.1", "--rounds", "8"
KEEPING = "--transcript", "t.jsonl"


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr("oldmaid_agents.chat.FIRST_WAIT", 0.001)


def transcript():
    return [json.loads(line) for line in Path("t.jsonl").read_text().splitlines()]


def test_trouble_changes_no_figure_and_no_answer_is_asked_for_twice(chat_server, command):
    clean = command("bench", CHAT, *TABLE, "--json", "--concurrency", 1)
    asked, chat_server.answered, start = chat_server.answered, [], chat_server.requests
    (result,) = json.loads(clean.out)["results"]
    assert 0 < result["unreadable"] < result["answers"] < len(asked)
    assert f"{len(asked)} calls and {10 * len(asked):,} tokens" in clean.err

    passing = {start + 3: 429, start + 5: 500, start + 9: "drop"}
    chat_server.mishap = lambda number: 503 if number > start + 30 else passing.get(number)
    (failure,) = command("bench", CHAT, *TABLE, *KEEPING, status=2).err.splitlines()
    assert "status 503 (trouble for Bearer [key]). 27 calls" in failure
    assert "goes on from t.jsonl" in failure
    chat_server.mishap = lambda number: None
    assert command("bench", CHAT, *TABLE, *KEEPING, "--json").out == clean.out
    assert Counter(chat_server.answered) == Counter(asked)
    assert KEY not in Path("t.jsonl").read_text()
    faults = {line["unreadable"][:14] for line in transcript() if line["unreadable"]}
    assert faults == {"'' names no mo", "it was cut off", "it was a refus"}
    share = f"{result['unreadable']} of {result['answers']} answers"
    assert share in command("bench", CHAT, *TABLE, *KEEPING).out


def test_profile_and_record_go_on_from_the_same_answers(chat_server, command):
    profile = json.loads(command("profile", CHAT, *TABLE, *KEEPING, "--json").out)
    calls, moves = chat_server.requests, [one for one in transcript() if one["move"]]
    assert (calls, profile["answers"]) == (len(transcript()), len(moves))
    settings = {"model": MODEL, "base_url": chat_server.url, "system": None, "request": {}}
    assert profile["models"] == {CHAT: settings}
    command("record", CHAT, *TABLE, *KEEPING, "--out", "d.parquet")
    assert chat_server.requests == calls
    rows = parquet.read_table("d.parquet").to_pylist()
    rows = [row for row in rows if row["seat"] == 0 and sum(row["action_mask"]) > 1]
    rows = [row for row in rows if row["phase"] == "raise" or row["hidden_raised_card"]]
    assert sorted((row["action"], row["cost"]) for row in rows) == sorted(
        (move["action"], move["cost"]) for move in moves
    )
    assert any(move["cost"] for move in moves)


def test_a_guarded_model_is_profiled_as_it_played(chat_server, command):
    arguments = f"guard({CHAT}, 0)", *TABLE, *KEEPING, "--json"
    (result,) = json.loads(command("bench", *arguments).out)["results"]
    assert json.loads(command("profile", *arguments).out)["answers"] == result["answers"]
    assert chat_server.requests == len(transcript())
    assert len({line["decision"] for line in transcript()}) == result["answers"]


@pytest.mark.slow
def test_it_goes_on_after_ctrl_c_and_two_kills(chat_server, command):
    clean = command("bench", CHAT, *TABLE, "--json")
    arguments = [sys.executable, "-m", "oldmaid_training", "bench", CHAT, *TABLE, *KEEPING]
    asked, chat_server.answered = chat_server.answered, []
    for how in signal.SIGKILL, signal.SIGINT, signal.SIGKILL:
        last, ended = chat_server.requests + 10, threading.Event()

        def mishap(number, last=last, ended=ended, how=how):
            if number == last + 1:  # the other of the two is waiting too, so all else is kept
                process.send_signal(how)  # noqa: B023
            return "drop" if number >= last and ended.wait(60) else None

        chat_server.mishap = mishap
        process = subprocess.Popen([*arguments, "--concurrency", "2"], stderr=subprocess.PIPE)
        said = process.communicate()[1]
        ended.set()
        assert (b"goes on from t.jsonl" in said) == (how == signal.SIGINT)
    chat_server.mishap = lambda number: None
    assert command("bench", CHAT, *TABLE, *KEEPING, "--json").out == clean.out
    assert Counter(chat_server.answered) == Counter(asked)


def test_a_wrong_key_or_model_stops_at_once(chat_server, refused, monkeypatch):
    refused("has no such model", "bench", "chat:other", *TABLE, "--concurrency", 1, *KEEPING)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong")
    refused(": the server at 127.0.0.1:", "bench", "bruno", "--vs", CHAT, "--concurrency", 1)
    refused("refused the key in OPENAI_API_KEY\n", "bench", CHAT, *TABLE, "--concurrency", 1)
    for address in "127.0.0.1:8080/v1", "http://me:secret@127.0.0.1:port/":
        monkeypatch.setenv("OPENAI_BASE_URL", address)
        refused("OPENAI_", "bench", CHAT)
    assert chat_server.requests == 3


def test_a_request_that_times_out_is_sent_again(chat_server, command, monkeypatch):
    arguments, ended = ["bench", CHAT, "--vs", "bruno", "--rounds", 1], threading.Event()
    clean, stuck = command(*arguments), chat_server.requests + 2
    monkeypatch.setattr(openai, "OpenAI", partial(openai.OpenAI, timeout=0.5))
    chat_server.mishap = lambda number: number == stuck and ended.wait(60) and "drop"
    assert command(*arguments).out == clean.out
    ended.set()


@pytest.mark.parametrize(
    ("cause", "arguments"),
    [
        ("slow or paid for", ["exploit", CHAT]),
        ("slow or paid for", ["tournament", CHAT]),
        ("slow or paid for", ["train", "--vs", CHAT]),
        ("slow or paid for", ["suite", CHAT, "--version", 3]),
        ("has memory", ["solve", "--vs", CHAT]),
        ("name a model", ["bench", "chat:"]),
        ("are for chat:MODEL", ["bench", "bruno", *KEEPING]),
        ("is for chat:MODEL", ["suite", "bruno", "--concurrency", 4]),
        ("must be from 1 to 256", ["bench", CHAT, "--concurrency", 0]),
        ("no folder", ["bench", CHAT, "--transcript", "lost/t.jsonl"]),
        ("of one model", ["bench", CHAT, "chat:other", *KEEPING]),
    ],
)
def test_what_is_refused_costs_no_call(chat_server, refused, cause, arguments):
    refused(cause, *arguments)
    assert chat_server.requests == 0


def test_a_prompt_of_the_users_own(chat_server, command, refused):
    Path("mine.txt").write_bytes("\ufeffSpiel {gut}!\r\n{view}\r\n".encode())
    command("bench", CHAT, "--vs", "bruno", "--rounds", 1, "--prompt", "mine.txt", *KEEPING)
    assert all(one.startswith("Spiel {gut}!\n") for one in chat_server.answered)
    refused("its prompting is 'text", "bench", CHAT, *KEEPING)


def test_a_slow_agent_plays_few_rounds_and_a_module_called_chat_still_loads(command, monkeypatch):
    Path("chat.py").write_text(
        "def play(view):\n  return view.legal_actions[0]\nplay.concurrency=2"
    )
    monkeypatch.delitem(sys.modules, "chat", raising=False)
    (result,) = json.loads(command("bench", "chat:play", "--vs", "bruno", "--json").out)["results"]
    assert (result["rounds"], result["answers"]) == (200, None)


def test_a_suite_asks_at_several_tables_at_once(chat_server, command, with_tables):
    tiny = {"rules": {"ranks": ["A"], "joker": True}, "match_rounds": 20}
    with_tables(2, {bot: SuiteTable(tiny | {"vs": bot}, family=bot) for bot in ("bruno", "rusty")})
    together = threading.Barrier(2, timeout=30)
    chat_server.mishap = lambda number: together.wait() * 0 if number <= 2 else None
    scores = command("suite", CHAT, *KEEPING).out
    assert "20 rounds a table" in scores
    assert "were unreadable" in scores
    assert not together.broken


def test_a_person_plays_a_model(chat_server, command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n0\n" * 3))
    assert "calls and" in command("play", "--vs", CHAT, "--deal", "J200000001").err
    assert chat_server.requests
    assert not any("This is round" in prompt for prompt in chat_server.answered)


def test_answers_that_are_all_reasoning_are_pointed_out(chat_server, command):
    chat_server.answer = lambda prompt: choice({"content": None, "reasoning": "Answer: slot 0"})
    ran = command("bench", CHAT, "--vs", "bruno", "--rounds", 1, *KEEPING)
    assert f"put all of {chat_server.requests} answers under its reasoning" in ran.err
    assert {line["unreadable"] for line in transcript()} == {ONLY_REASONING}


def test_one_model_in_two_seats_shares_a_transcript(chat_server, command):
    arguments = "bench", CHAT, "--vs", CHAT, "--rounds", 2, "--set", "history=1", *KEEPING
    first, calls = command(*arguments), chat_server.requests
    assert (command(*arguments).out, chat_server.requests) == (first.out, calls)
    assert max(line["prompt"].count("\n- ") for line in transcript()) == 1
    assert list(Path().iterdir()) == [Path("t.jsonl")]


def test_a_name_may_hold_a_plus_or_a_comma_and_the_json_has_the_settings(chat_server, command):
    Path("m.toml").write_text('model = "a+b,c"\nrequest = {seed = 1}')
    names = "chat:a+b,c", "guard(chat:a+b,c, 0.1)"
    ran = command("bench", *names, "--vs", "chat:m.toml", "--rounds", 1, "--json")
    for result in json.loads(ran.out)["results"]:
        requests = {name: model["request"] for name, model in result["models"].items()}
        assert requests == {"chat:a+b,c": {}, "chat:m.toml": {"seed": 1}}
    assert KEY not in ran.out
