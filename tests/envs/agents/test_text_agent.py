"""A function from a prompt to an answer, as an agent."""

import asyncio
import gc
import json
import re
import threading
import zlib

import gymnasium
import numpy as np
import pytest

import oldmaid
from chat_server import MODEL, answer_to
from oldmaid import AgentError, InputError, TextAgent
from oldmaid.agents.at_once import called
from oldmaid.agents.lots import as_pool
from oldmaid.agents.players import as_agent, seat_agent
from oldmaid.agents.seating import opponent_seats
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid.tables.asking import ask_probs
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
    played(TextAgent(once), [7], raising=False, fan="sorted")
    played(TextAgent(twice), [7, 7], raising=False, fan="sorted")
    assert sorted(twice.prompts) == sorted(once.prompts * 2)
    assert all("take slot 1" in prompt for prompt in once.prompts)


def test_an_answer_is_asked_for_again_with_the_reason_and_then_made_at_random(tmp_path):
    moves = []
    env = oldmaid.env(players=2)
    env.reset(seed=3)
    agent = TextAgent(lambda prompt: None, transcript=tmp_path / "t.jsonl")
    while not env.terminations[env.agent_selection]:
        action = env.act(agent)
        assert action == env.act(uniform) == env.act(agent)
        view = env.view(env.agent_selection)
        if len(view.legal_actions) > 1 and (view.phase == "raise" or view.raised_slot is not None):
            moves.append(action)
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
        played(TextAgent(broken, 4, path, name="m"), match_rounds=2)
    assert len(lines_of(path)) == len(broken.prompts) < len(clean.prompts)
    path.write_bytes(path.read_bytes() + b'{"format": 2, "model": "m')
    again, recounted = played(TextAgent(rest, 2, path, name="m"), match_rounds=2)
    assert (again, recounted.unreadable) == (result, counted.unreadable)
    assert sorted(broken.prompts + rest.prompts) == sorted(clean.prompts)
    assert 0 < counted.unreadable < counted.answers / 4

    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().strip().replace(b"\n", b"\r\n"))
    assert played(TextAgent(Model(fails_at=0), 1, path, name="m"), match_rounds=2)[0] == result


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

    played(TextAgent(Model(), 1, path := tmp_path / "t.jsonl", worded("Hello. "), "m"), [0])
    kept = path.read_bytes()
    with pytest.raises(InputError, match="its model is 'm', and not 'other'"):
        TextAgent(Model(), 1, path, worded("Hello. "), name="other")
    with pytest.raises(InputError, match="its prompting is '<lambda>'"):
        TextAgent(Model(), 1, path, name="m")
    with pytest.raises(InputError, match="made with another prompt"):
        played(TextAgent(Model(), 1, path, worded("Goodbye. "), "m"), [0])
    assert path.read_bytes() == kept
    path.write_text("my notes")
    with pytest.raises(InputError, match=r"t.jsonl: line 1 is not a transcript's"):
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
    for words in (*payments, "`Answer: MOVE`", "Nobody has drawn from it yet", "round 1 of 1."):
        assert words in model.prompts[0]


def uniform(view):
    return dict.fromkeys(view.legal_actions, 1 / len(view.legal_actions))


def test_a_draw_that_cannot_matter_is_played_from_the_seats_stream():
    model = Model()
    result, seated = played(TextAgent(model), raising=False)
    assert (result, model.prompts, seated.answers) == (played(uniform, raising=False)[0], [], 0)
    played(TextAgent(model), range(6))
    assert not any("who raised nothing" in prompt for prompt in model.prompts)
    assert any("who raised the card" in prompt for prompt in model.prompts)
    played(TextAgent(model), range(6), fan="sorted")
    assert any("who raised nothing" in prompt for prompt in model.prompts)


@pytest.mark.parametrize("readable", [True, False])
def test_only_an_unreadable_answer_spreads_the_probability(readable):
    game = Game(Options(), 2)
    tables = Tables(game, [None, *opponent_seats(["bruno"])], 16, remember_all=True)
    tables.reset(0)
    prompts = []

    def ask(prompt):
        prompts.append(prompt)
        return readable * ("slot 0" if "take slot" in prompt else "nothing")

    probs = ask_probs(tables.batch, seated := seat_agent(TextAgent(ask), game), tables.rows)
    assert 0 < seated.answers < 16
    assert (probs.max(axis=1) < 1).sum() == (0 if readable else seated.answers)


def test_the_prompt_explains_the_match_from_the_seats_own_side():
    env, told = (
        oldmaid.env(players=3, match_rounds=3, rules={"ranks": ["A", "2", "3"], "joker": True}),
        [],
    )
    agent, lasts = TextAgent(lambda prompt: told.append(prompt) or Model()(prompt)), [0, 0, 0]
    env.reset(seed=1)
    while not env.terminations[env.agent_selection]:
        seat, asked = int(env.agent_selection[-1]), len(told)
        action = env.act(agent)
        mine, after, last = lasts[seat:] + lasts[:seat]
        for prompt in told[asked:]:
            assert f"This is round {sum(lasts) + 1} of 3. The opponents stay the same" in prompt
            assert f"last: {mine} for you, {after} for seat 1, {last} for seat 2." in prompt
        env.step(action)
        lasts = [
            count + (env.rewards[name] < 0) for count, name in zip(lasts, env.agents, strict=True)
        ]
    assert "round 3 of 3" in told[-1]


def test_the_prompt_tells_what_an_opponent_has_raised_and_taken():
    env = oldmaid.env(players=2, fan="sorted", stake=0.1, memory=True)
    env.reset(options={"hands": [["2C", "7C", "9C"], ["2D", "7D", "9D", "Joker"]]})
    for answer in "raise 7", "take slot 0", "raise 9", "take the raised card":
        env.step(env.view(env.agent_selection).parse(answer))
    assert env.view("player_0").text().splitlines()[1] == (
        "Seat 1 has 2 cards. In this match it has offered its cards for a draw 1 time, and raised "
        "one of them 1 time. When you found out what it had raised, that was the Old Maid 0 times, "
        "and another card 1 time. When a card was raised to it, it took that card 1 time, and "
        "another card 0 times."
    )


def test_a_match_that_is_played_again_asks_nothing_new():
    model = Model()
    env = gymnasium.make("oldmaid:OldMaid-v0", opponents=[TextAgent(model)], match_rounds=2)
    seen, over = env.reset(seed=0)[0], False
    while not over:
        seen, _, over, _, _ = env.step(int(seen["action_mask"].argmax()))
    asked = len(model.prompts)
    assert (len(env.unwrapped.replays()), len(model.prompts)) == (2, asked)


@pytest.mark.parametrize(
    ("options", "draws", "remembers"),
    [({}, 8, True), ({"history": 12}, 12, True), ({"history": 0, "memory": False}, 0, False)],
)
def test_a_tables_history_and_memory_reach_the_prompt(options, draws, remembers):
    played(TextAgent(model := Model()), [0], match_rounds=2, **options)
    assert max(len(re.findall("(?m)^- ", prompt)) for prompt in model.prompts) == draws
    assert ("has offered its cards" in model.prompts[-1]) == remembers


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # of the connection that is dropped
def test_an_async_client_that_was_tried_in_a_notebook_plays(chat_server):
    openai = pytest.importorskip("openai")

    async def notebook():
        client = openai.AsyncOpenAI(max_retries=0)

        async def ask(prompt):
            messages = [{"role": "user", "content": prompt}]
            sent = await client.chat.completions.create(model=MODEL, messages=messages)
            return sent.choices[0].message.content

        await ask("Hello")
        result = played(TextAgent(ask, 2), [0, 1])[0]
        called(lambda client: client.close(), client)
        return result

    clean = played(TextAgent(lambda prompt: answer_to(prompt)["message"]["content"]), [0, 1])[0]
    assert asyncio.run(notebook()) == clean
    gc.collect()
