"""A function from a prompt to an answer, as an agent."""

import asyncio
import json
import threading
import zlib

import numpy as np
import pytest

import oldmaid
from oldmaid import AgentError, InputError, TextAgent
from oldmaid.agents.lots import as_pool
from oldmaid.agents.players import as_agent, seat_agent
from oldmaid.agents.seating import opponent_seats
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid.tables.play import Tables


class Model:
    """Its answer depends only on the prompt. A third of its answers are no move."""

    def __init__(self, fails_at=None):
        self.prompts, self.fails_at, self.lock = [], fails_at, threading.Lock()

    def __call__(self, prompt):
        with self.lock:
            if len(self.prompts) == self.fails_at:
                self.fails_at = None
                raise TimeoutError("no answer")
            self.prompts.append(prompt)
        moves = prompt.rpartition("Answer with one of: ")[2].removesuffix(".").split("; ")
        luck = zlib.crc32(prompt.encode())
        return f"Answer: {moves[luck % len(moves)]}" if luck // 99 % 3 else "Hard to say."


def played(agent, seeds=range(12), **options):
    game = Game(Options(**options), 2)
    seated = seat_agent(as_agent(agent), game)
    tables = Tables(
        game, [as_pool(seated), *opponent_seats(["bruno"])], len(seeds), keep_results=True
    )
    tables.start(np.array(seeds), np.zeros(len(seeds), np.int64))
    return repr(tables.batch.results.tolist()), seated


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_result_does_not_depend_on_how_answers_come():
    async def slowly(prompt):
        await asyncio.sleep(len(prompt) % 3 / 1000)
        return Model()(prompt)

    async def in_a_notebook():
        return played(TextAgent(slowly, 5))[0]

    assert played(TextAgent(Model()))[0] == played(TextAgent(Model(), 8))[0]
    assert played(TextAgent(Model()))[0] == asyncio.run(in_a_notebook())


@pytest.mark.parametrize("kind", ["text", "view"])
def test_so_many_tables_wait_at_once_and_no_more(kind):
    together, threads = threading.Barrier(4, timeout=30), set()

    def ask(prompt):
        threads.add(threading.get_ident())
        together.wait()
        return "raise nothing" if kind == "text" else 0

    ask.concurrency = 4
    env = oldmaid.env(players=2, memory=True, history=8)
    env.reset(seed=0)
    seen = env.observe(env.agent_selection)
    agent = as_agent(TextAgent(ask, 4) if kind == "text" else ask)
    rows = [np.tile(seen[part], (12, 1)) for part in ("observation", "action_mask")]
    assert (agent.at_table(env.layout).probabilities(*rows)[:, 0] == 1).all()
    assert len(threads) == 4


def test_equal_prompts_are_two_questions_and_a_forced_move_is_none():
    once, twice = Model(), Model()
    played(TextAgent(once), [7], raising=False)
    played(TextAgent(twice), [7, 7], raising=False)
    assert sorted(twice.prompts) == sorted(once.prompts * 2)
    assert all("take slot 1" in prompt for prompt in once.prompts)


def test_an_answer_is_asked_for_again_with_the_reason_and_then_made_at_random(tmp_path):
    def uniform(view):
        return dict.fromkeys(view.legal_actions, 1 / len(view.legal_actions))

    moves = []
    env = oldmaid.env(players=2)
    env.reset(seed=3)
    agent = TextAgent(lambda prompt: None, transcript=tmp_path / "t.jsonl")
    while not env.terminations[env.agent_selection]:
        action = env.act(agent)
        assert action == env.act(uniform) == env.act(agent)
        moves += [action] * (len(env.view(env.agent_selection).legal_actions) > 1)
        env.step(action)
    lines = lines_of(tmp_path / "t.jsonl")
    assert [line["action"] for line in lines[1::2]] == moves
    assert all("could not be read: '' names no move" in line["prompt"] for line in lines[1::2])
    seated = played(TextAgent(lambda prompt: "?"))[1]
    assert seated.unreadable == seated.answers > 0


def test_it_goes_on_from_its_transcript_and_asks_nothing_twice(tmp_path):
    path, clean, broken, rest = tmp_path / "t.jsonl", Model(), Model(fails_at=70), Model()
    result, counted = played(TextAgent(clean), match_rounds=2)
    with pytest.raises(AgentError, match=r"raised TimeoutError.* in seat 0 of deal J2"):
        played(TextAgent(broken, 4, path), match_rounds=2)
    assert len(lines_of(path)) == len(broken.prompts) < len(clean.prompts)
    path.write_bytes(path.read_bytes() + b'{"format": 1, "model": "Mo')
    again, recounted = played(TextAgent(rest, 2, path), match_rounds=2)
    assert (again, recounted.unreadable) == (result, counted.unreadable)
    assert sorted(broken.prompts + rest.prompts) == sorted(clean.prompts)
    assert 0 < counted.unreadable < counted.answers / 4

    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().strip().replace(b"\n", b"\r\n"))
    assert played(TextAgent(Model(fails_at=0), 1, path), match_rounds=2)[0] == result


def test_a_function_that_fails_is_not_asked_again_and_its_deal_is_named():
    asked = []

    def fragile(view):
        asked.append(view)
        return view.legal_actions[0] // (len(asked) != 3)

    with pytest.raises(AgentError, match=r"ZeroDivisionError.* of deal J200000002"):
        played(fragile)
    assert len(asked) == 3


def test_a_transcript_of_another_model_or_prompt_is_refused(tmp_path):
    def worded(words):
        return lambda view: words + view.text()

    played(TextAgent(Model(), 1, path := tmp_path / "t.jsonl", worded("Hello. ")), [0])
    kept = path.read_bytes()
    with pytest.raises(InputError, match="its model is Model, and not other"):
        TextAgent(Model(), 1, path, worded("Hello. "), name="other")
    with pytest.raises(InputError, match="its prompting is <lambda>"):
        TextAgent(Model(), 1, path)
    with pytest.raises(InputError, match="made with another prompt"):
        played(TextAgent(Model(), 1, path, worded("Goodbye. ")), [0])
    assert path.read_bytes() == kept
    path.write_text("my notes")
    with pytest.raises(InputError, match=r"line 1 of .* is not a transcript's"):
        TextAgent(Model(), 1, path)
    assert path.read_text() == "my notes"


@pytest.mark.parametrize(
    ("options", "payments"),
    [
        ({"stake": 0.1}, ["a stake of 0.1", "last costs 1, and every other player wins 0.333"]),
        ({"reward": "places"}, ["pay +1, +0.333, -0.333, -1, from the first"]),
        ({"rules": "merry-matches"}, ["pair wins 1", "puts 1 in a pot", "each other player 2"]),
    ],
)
def test_the_prompt_gives_every_payment_and_what_was_seen(options, payments):
    env, model = oldmaid.env(players=4, **options), Model()
    env.reset(seed=0)
    env.act(TextAgent(model))
    for words in (*payments, "`Answer: MOVE`", "It has raised in 0 of 0 offers"):
        assert words in model.prompts[0]
