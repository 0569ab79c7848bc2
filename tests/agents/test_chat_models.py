"""What a model's server may send, and what it is sent. Every server is on the loopback address."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

import oldmaid_agents
from chat_server import KEY, MODEL, ChatServer, answer_to, choice
from oldmaid import AgentError, InputError
from oldmaid.agents.players import seat_agent
from oldmaid.game import Game
from oldmaid.replay.playthrough import Playthrough
from oldmaid.rules.options import Options
from oldmaid.tables.openings import Opening, parse_hands
from oldmaid_agents.loading import importing_nothing
from oldmaid_training.evaluation import benchmark

CHAT = f"chat:{MODEL}"
SMALL = {"rules": {"ranks": ["A", "2", "3"], "joker": True}, "stake": 0.1}
MOVE = {"content": "Answer: raise nothing"}
FAILURES = [
    *(
        (200, {"choices": [choice(MOVE, ending)]})
        for ending in ("error", "abort", "insufficient_system_resource", "new_kind", None)
    ),
    (200, {"error": {"message": "upstream timed out", "code": 502}}),
    (200, {"choices": [choice(MOVE) | {"error": {"message": "provider went away"}}]}),
    (200, {"choices": [{"index": 0, "finish_reason": "stop"}]}),
    (200, {"choices": []}),
    (200, "<html>Gateway</html>"),
    (429, [{"error": {"message": "slow down"}}], {"Retry-After": "3"}),
    500,
    "drop",
]


@pytest.fixture(autouse=True)
def waits(monkeypatch, tmp_path):
    """The seconds that would have been slept."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("oldmaid_agents.chat.time", SimpleNamespace(sleep=(w := []).append))
    return w


@pytest.fixture
def other_server(chat_server):
    server = ChatServer(key=None)
    yield server
    server.shutdown()
    server.server_close()


def model_file(name="m.toml", request="", **keys):
    lines = [f"{key} = {json.dumps(value)}" for key, value in ({"model": MODEL} | keys).items()]
    Path(name).write_text("\n".join([*lines, "[request]", request]))
    return f"chat:{name}"


def played(agent, rounds=12):
    result = benchmark(agent, ["bruno"], rounds=rounds, **SMALL)
    return (
        result.last_rate,
        result.mean_reward,
        result.mean_draws,
        result.answers,
        result.unreadable,
    )


def reply_to(prompt="Hello", agent=CHAT):
    return oldmaid_agents.load(agent).ask(prompt)


def lines_of(path="t.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_a_run_with_every_failure_ends_with_the_figures_of_a_clean_run(chat_server):
    clean, calls = played(CHAT), chat_server.requests
    assert calls > len(FAILURES)
    agent, failures = oldmaid_agents.load(model_file(transcript="t.jsonl")), list(FAILURES)
    agent.concurrency = 1
    chat_server.mishap = lambda number: number % 2 and failures and failures.pop()
    assert played(agent) == clean
    assert (failures, len(lines_of())) == ([], calls)


@pytest.mark.parametrize(
    "limit",
    [
        429,
        (429, "busy", {"Retry-After": "1"}),
        (429, "busy", {"Retry-After": "61"}),
        (200, {"error": {"code": 429}}),
        (200, {"choices": [choice(MOVE, "error") | {"error": {"code": 429}}]}),
    ],
)
def test_a_rate_limit_of_a_minute_is_waited_out(chat_server, waits, limit):
    chat_server.mishap = lambda number: sum(waits) < 61 and limit
    chat_server.answer = lambda prompt: choice(MOVE)
    assert reply_to().text == MOVE["content"]
    assert 61 <= sum(waits) < 70


@pytest.mark.parametrize(
    ("failure", "tries", "cause"),
    [
        ((400, {"error": {"message": "bad top_k"}}), 1, "status 400 (bad top_k)"),
        ((400, [{"error": {"message": "bad top_k"}}]), 1, "status 400 (bad top_k)"),
        ((400, {"error": "bad top_k"}), 1, "status 400 (bad top_k)"),
        ((422, {"detail": [{"msg": "bad top_k"}]}), 1, "bad top_k"),
        ((400, {"error": {"message": "No", "metadata": {"raw": "bad top_k"}}}), 1, "bad top_k"),
        ((402, "Pay\n up"), 1, "status 402 (Pay up)"),
        ((403, "Account blocked under our content policy"), 1, "status 403 (Account blocked"),
        ((429, "Tomorrow", {"Retry-After": "86400"}), 1, "status 429 (Tomorrow)"),
        ((200, {"error": {"message": f"no credit on {KEY}"}}), 8, "(no credit on [key])"),
        ((200, {"choices": [choice(MOVE, "abort")]}), 8, "(its finish_reason was abort)"),
    ],
)
def test_a_failure_that_lasts_gives_its_cause(chat_server, failure, tries, cause):
    chat_server.mishap = lambda number: failure
    with pytest.raises(AgentError) as stopped:
        reply_to()
    assert cause in str(stopped.value)
    assert chat_server.requests == tries


@pytest.mark.parametrize(
    "error",
    [
        {"message": "The response was filtered", "code": "content_filter"},
        {"message": "Invalid prompt: flagged as potentially violating our usage policy"},
        {"message": "Input data may be inappropriate", "code": "data_inspection_failed"},
    ],
)
def test_a_filtered_prompt_is_a_refusal(chat_server, error):
    chat_server.mishap = lambda number: (400, {"error": error})
    assert (reply_to().fault, chat_server.requests) == ("it was a refusal", 1)


def test_an_answer_is_read_in_any_form_and_its_reasoning_is_kept(chat_server):
    clean, draft = played(CHAT, 4), "Answer: take slot 0"
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": draft}]}

    def in_parts(text):
        return {
            "content": [
                {"type": "text", "text": text[:3]},
                thinking,
                {"type": "text", "text": text[3:]},
            ]
        }

    forms = [
        in_parts,
        lambda text: {"content": text, "reasoning_content": draft},
        lambda text: {"content": text, "reasoning": draft},
    ]
    for number, form in enumerate(forms):

        def answer(prompt, form=form):
            plain = answer_to(prompt)
            if text := plain["message"]["content"]:
                plain["message"] |= form(text)
            return plain

        chat_server.answer = answer
        assert played(model_file(transcript=f"{number}.jsonl"), 4) == clean
        assert {
            line["reasoning"]
            for line in lines_of(f"{number}.jsonl")
            if line["answer"].startswith("Answer")
        } == {draft}


def test_a_short_key_garbles_nothing_and_a_long_one_is_never_kept(chat_server, monkeypatch):
    chat_server.answer = lambda prompt: choice({"content": f"none {KEY}", "reasoning": KEY})
    played(model_file(transcript="t.jsonl", system=KEY), 1)
    assert KEY not in Path("t.jsonl").read_text()
    chat_server.key = None
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    assert reply_to().text.startswith("none")
    monkeypatch.setenv("OPENAI_API_KEY", "o")
    with pytest.raises(AgentError, match=r"\(model other not found\)"):
        reply_to(agent="chat:other")


def test_a_model_file_sets_the_request_and_results_record_it(
    chat_server, other_server, monkeypatch
):
    monkeypatch.setenv("MY_KEY", "sk-for-the-other")
    other_server.key = "sk-for-the-other"
    request = "temperature = 0.7\nchat_template_kwargs = {enable_thinking = false}"
    mine = model_file(
        request=request, base_url=f"{other_server.url}/", api_key_env="MY_KEY", system="Be brief."
    )
    result = benchmark(mine, [oldmaid_agents.load(CHAT)], rounds=2, **SMALL)
    fields = {"temperature": 0.7, "chat_template_kwargs": {"enable_thinking": False}}
    sent = other_server.latest[1]
    assert sent == {"model": MODEL, "messages": sent["messages"]} | fields
    assert sent["messages"][0] == {"role": "system", "content": "Be brief."}
    assert chat_server.latest[1].keys() == {"model", "messages"}
    assert result.models == {
        mine: {
            "model": MODEL,
            "base_url": other_server.url,
            "system": "Be brief.",
            "request": fields,
        },
        CHAT: {"model": MODEL, "base_url": chat_server.url, "system": None, "request": {}},
    }


def test_a_server_gets_nothing_that_is_meant_for_another(chat_server, other_server, monkeypatch):
    for variable in "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID":
        monkeypatch.setenv(variable, "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer secret\nX-Api-Key: secret")
    reply_to(agent=model_file(base_url=other_server.url))
    assert "secret" not in str(other_server.latest[0])

    monkeypatch.setenv("MY_KEY", KEY)
    chat_server.mishap = lambda number: (
        307,
        "",
        {"Location": f"{other_server.url}/chat/completions"},
    )
    reply_to(agent=model_file(base_url=chat_server.url, api_key_env="MY_KEY"))
    assert (other_server.requests, other_server.latest[0]["Authorization"]) == (2, None)


def test_a_model_that_only_a_stored_file_names_is_not_loaded():
    with importing_nothing(), pytest.raises(InputError, match="only a stored file names it"):
        oldmaid_agents.load(model_file())


def test_a_password_in_an_address_is_not_recorded(other_server):
    address = other_server.url.replace("//", "//me:secret@")
    agent = model_file(base_url=address, transcript="t.jsonl")
    result = benchmark(agent, ["bruno"], rounds=2, **SMALL)
    assert "secret" not in repr(result) + Path("t.jsonl").read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("system = 'x'", "model is missing"),
        ("model = m", "Invalid value"),
        ("model = 'm'\ntemperature = 1", "unknown key 'temperature'"),
        ("model = 'm'\napi_key = 'sk-secret'", "did you mean api_key_env"),
        ("model = 'm'\napi_key_env = 'MY_KEY'", "needs a base_url"),
        ("model = 'm'\nbase_url = 'http://127.0.0.1:9'\napi_key_env = 'sk-secret'", "is not set"),
        ("model = 'm'\nbase_url = 'me:secret@127.0.0.1:9'", "base_url must be an address"),
        ("model = 'm'\n[request]\napi_key = 'sk-secret'", "cannot set api_key"),
        ("model = 'm'\n[request]\nstream = true", "cannot set stream"),
        ("model = 'm'\n[request]\ntranscript = 't.jsonl'", "put it above"),
        ("model = 'm'\n[request]\ntop_p = nan", "is sent as JSON"),
        ("model = 'm'\nformat = 2", "upgrade"),
    ],
)
def test_a_mistake_in_a_model_file_is_named(text, cause):
    Path("m.toml").write_text(text)
    with pytest.raises(InputError, match=cause) as refusal:
        oldmaid_agents.load("chat:m.toml")
    assert "secret" not in str(refusal.value)


def test_a_model_file_as_windows_saves_it_has_paths_from_its_own_folder(chat_server):
    Path("models").mkdir()
    text = f'\ufeffModel = " {MODEL} "\r\ntranscript = "t.jsonl"\r\n'
    Path("models/M.TOML").write_bytes(text.encode())
    assert played("chat: models/M.TOML", 2) == played(CHAT, 2)
    assert lines_of("models/t.jsonl")[0]["model"] == CHAT


def test_a_transcript_is_of_one_server_one_request_and_one_served_model(chat_server, other_server):
    whole, kept = played(CHAT, 6), {"transcript": "t.jsonl"}
    played(model_file(**kept), 2)
    stored = Path("t.jsonl").read_bytes()
    moved = kept | {"base_url": other_server.url}
    other_server.served = "small-v2"
    for cause, keys in [
        ("its request is {}, and not {'seed': 1}", kept | {"request": "seed = 1"}),
        ("its system is None", kept | {"system": "Win."}),
        (f'add same_as = ["{chat_server.url}"]', moved),
        ('add same_as = ["small-v1"]', moved | {"same_as": [chat_server.url]}),
    ]:
        with pytest.raises(InputError) as refusal:
            played(model_file(**keys), 6)
        assert cause in str(refusal.value)
        assert Path("t.jsonl").read_bytes() == stored
    vouched = model_file("renamed.toml", **moved, same_as=[chat_server.url, "small-v1"])
    assert played(vouched, 6) == whole


@pytest.mark.parametrize("options", [{}, {"history": 0}])
@pytest.mark.parametrize("readable", [True, False])
def test_a_guarded_models_random_move_is_marked_at_no_further_call(chat_server, readable, options):
    chat_server.answer = lambda prompt: choice({"content": "Joker" if readable else "Hard to say."})
    game = Game(Options(**options), 2)
    agent = seat_agent(oldmaid_agents.load(f"guard({CHAT}, 0.01)"), game)
    shown = Playthrough(game, ["first", "second"])
    shown.deal(Opening(0, 0, parse_hands([["2C"], ["2D", "Joker"]], game)))
    assert 0 < max(shown.table.probs(agent)) < 1  # the guard mixes, whatever the model says
    assert bool(shown.table.advise(agent)) == readable
    next(shown.play([agent, agent], lambda seat: None))
    assert (shown.moved_at_random, chat_server.requests) == (not readable, 1 if readable else 2)
