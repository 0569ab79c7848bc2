"""`record --prompts`, and the reward that scores answers to its rows."""

import json
from pathlib import Path

import pytest
from pyarrow import parquet

from chat_server import MODEL
from helpers import FIXTURES
from oldmaid import InputError
from oldmaid_training import answer_reward

SMALL = "--set", 'rules={ranks=["A","2","3"],joker=true}', "--set", "match_rounds=2"
OUT = "--out", "p.parquet"


@pytest.mark.parametrize(
    "table", [("--vs", "bruno/rusty", "--set", "stake=0.1"), ("--vs", "bruno,rusty")]
)
def test_the_rows_are_a_models_prompts_with_the_costs_of_its_moves(chat_server, command, table):
    Path("m.toml").write_text(f"model = '{MODEL}'\nsystem = 'Win.'\ntranscript = 't.jsonl'")
    command("record", "chat:m.toml", *SMALL, *table, "--rounds", 12, "--prompts", *OUT)
    rows = parquet.read_table("p.parquet").to_pylist()
    lines = [json.loads(line) for line in Path("t.jsonl").read_text().splitlines()]
    asked = sorted(line["prompt"] for line in lines if line["attempt"] == 1)
    assert sorted(row["prompt"][1]["content"] for row in rows) == asked
    assert rows[0]["prompt"][0] == {"role": "system", "content": "Win."}
    costs = {
        (row["prompt"][1]["content"], move, cost)
        for row in rows
        for move, cost in zip(row["moves"], row["costs"], strict=True)
    }
    made = {
        (line["prompt"], line["move"], line["cost"])
        for line in lines
        if line["attempt"] == 1 and line["move"]
    }
    assert made <= costs
    assert any(cost for *_, cost in made)


def test_the_best_answer_scores_0_and_an_unreadable_one_under_the_worst(command):
    Path("mine.txt").write_text("Mine. {view}")
    command(
        "record",
        "bayes",
        "--vs",
        "bruno",
        "--rounds",
        20,
        "--prompts",
        "--prompt",
        "mine.txt",
        *OUT,
    )
    columns = parquet.read_table("p.parquet").to_pydict()
    prompts = [messages[0]["content"] for messages in columns["prompt"]]
    assert all(
        prompt.startswith("Mine. ") and "who raised nothing" not in prompt for prompt in prompts
    )
    extra = {"prompts": columns.pop("prompt"), "trainer_state": None}

    def rewards(answers):
        return answer_reward(completions=answers, **columns, **extra)

    by_cost = [
        sorted(zip(*row, strict=True))
        for row in zip(columns["costs"], columns["moves"], strict=True)
    ]
    assert rewards([f"Answer: {moves[0][1]}" for moves in by_cost]) == [0] * len(prompts)
    worst = rewards([[{"role": "assistant", "content": moves[-1][1]}] for moves in by_cost])
    assert worst == [-moves[-1][0] for moves in by_cost]
    assert rewards(["Hmm."] * len(prompts)) == pytest.approx([reward - 0.1 for reward in worst])
    # Bruno raises only the Old Maid.
    taken = rewards(["take the raised card"] * len(prompts))
    faced = [n for n, prompt in enumerate(prompts) if "who raised the card" in prompt]
    assert faced
    assert all(taken[n] == worst[n] < 0 for n in faced)
    with pytest.raises(InputError, match="needs the column costs"):
        answer_reward(completions=["raise nothing"])


def test_recording_prompts_changes_no_move(chat_server, command):
    arguments = (
        f"guard(chat:{MODEL}, 0)",
        *SMALL,
        "--vs",
        "bruno",
        "--rounds",
        6,
        "--transcript",
        "t.jsonl",
    )
    (result,) = json.loads(command("bench", *arguments, "--json").out)["results"]
    calls = chat_server.requests
    command("record", *arguments, "--prompts", *OUT)
    assert (parquet.read_metadata("p.parquet").num_rows, chat_server.requests) == (
        result["answers"],
        calls,
    )


@pytest.mark.parametrize(
    ("cause", "arguments"),
    [
        ("needs the cost of each move", ["mochi", "--vs", "reader", "--rounds", 1]),
        ("costs leave out", ["mochi", "--set", "stake=0.1", "--rounds", 1]),
        ("an agent and --rounds", ["mochi", "--deal", "J400000001"]),
        ("an agent and --rounds", ["--replays", "."]),
        ("are for chat:MODEL", ["mochi", "--rounds", 1, "--transcript", "t.jsonl"]),
    ],
)
def test_what_has_no_prompts_with_costs_is_refused(refused, cause, arguments):
    refused(cause, "record", *arguments, "--prompts", *OUT)


def test_format_1_is_scored():
    columns = parquet.read_table(FIXTURES / "prompts-format-1.parquet").to_pydict()
    answers = [moves[-1] for moves in columns["moves"]]
    rewards = answer_reward(answers, **columns)
    assert rewards == [-costs[-1] for costs in columns["costs"]]
    assert any(rewards)
