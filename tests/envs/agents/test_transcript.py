"""A transcript is of one model, has one writer, and loses nothing."""

import json
import shutil
import subprocess
import sys

import pytest

import oldmaid_agents
from helpers import FIXTURES
from oldmaid import InputError, TextAgent
from oldmaid_training.evaluation import benchmark

SMALL = {"rules": {"ranks": ["A", "2", "3"], "joker": True}, "stake": 0.1, "match_rounds": 2}


def ask(prompt):
    return "slot 0" if "take slot" in prompt else "raise nothing"


def never(prompt):
    pytest.fail("it was asked")


def played(agent, rounds=6, **options):
    result = benchmark(agent, ["bruno"], rounds=rounds, **SMALL | options)
    return result.last_rate, round(result.mean_reward, 4), result.answers, result.unreadable


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.jsonl"


def test_going_on_needs_a_name_that_the_user_gave(path):
    first, second = (TextAgent(lambda prompt: ask(prompt), transcript=path) for _ in range(2))
    result = played(first)
    assert played(first) == result
    with pytest.raises(InputError, match="give it name='<lambda>'"):
        played(second)
    with pytest.raises(InputError, match="give it name='<lambda>'"):
        TextAgent(lambda prompt: "slot 1", transcript=path)
    assert played(TextAgent(never, transcript=path, name="<lambda>")) == result


@pytest.mark.parametrize("line_end", [b"\r", b"\r\n", b"\n\n"])
@pytest.mark.parametrize("tail", [b"", b'\r{"format": 2, "mod'])
def test_any_line_ends_are_read_and_only_an_unfinished_line_is_cut(path, line_end, tail):
    whole = played(TextAgent(ask))
    begun = played(TextAgent(ask, transcript=path, name="m"), 2)
    saved = b"\xef\xbb\xbf" + line_end.join(path.read_bytes().splitlines())
    path.write_bytes(saved + tail)
    assert played(TextAgent(never, transcript=path, name="m"), 2) == begun
    assert path.read_bytes() == saved + tail
    for function in ask, never:
        assert played(TextAgent(function, transcript=path, name="m")) == whole
    assert path.read_bytes().startswith(saved)


def test_lines_that_were_joined_are_refused_and_not_cut(path):
    played(TextAgent(ask, transcript=path, name="m"), 2)
    path.write_bytes(joined := b" ".join(path.read_bytes().splitlines()))
    with pytest.raises(InputError, match="line 1 is not a transcript's"):
        TextAgent(ask, transcript=path, name="m")
    assert path.read_bytes() == joined


def test_a_file_that_is_removed_meanwhile_is_begun_again(path):
    played(agent := TextAgent(ask, transcript=path, name="m"), 2)
    path.unlink()
    played(agent)
    assert all(json.loads(line)["model"] == "m" for line in path.read_text().splitlines())


def test_a_second_process_may_read_but_not_write(path):
    begun = played(writer := TextAgent(ask, transcript=path, name="m"), 2)
    attempt = f"import filelock; filelock.FileLock({f'{path}.lock'!r}).acquire(blocking=False)"
    assert b"Timeout" in subprocess.run([sys.executable, "-c", attempt], capture_output=True).stderr
    writer.transcript.close()
    assert list(path.parent.iterdir()) == [path]

    holding = [
        sys.executable,
        "-c",
        f"{attempt.replace('; ', '; lock = ')}; print(flush=True); input()",
    ]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        try:
            assert played(TextAgent(never, transcript=path, name="m"), 2) == begun
            with pytest.raises(InputError, match="another process is writing it"):
                played(TextAgent(never, transcript=path, name="m"))
        finally:
            other.communicate(b"\n")


def test_format_1_gives_its_result_with_no_call_and_cannot_be_extended(path, chat_server):
    shutil.copy(stored := FIXTURES / "transcript-format-1.jsonl", path)
    (file := path.with_name("m.toml")).write_text("model = 'smollm2'\ntranscript = 't.jsonl'")
    assert played(f"chat:{file}") == played(f"chat:{file}", history=2) == (0.5, 0.0667, 24, 1)
    with pytest.raises(InputError, match="cannot be extended, because the prompt has changed"):
        played(f"chat:{file}", 8)
    with pytest.raises(InputError, match="its prompting is"):
        TextAgent(never, transcript=path, name="chat:smollm2", prompt="Win! {view}")
    file.write_text(file.read_text() + "\n[request]\ntemperature = 0")
    with pytest.raises(InputError, match=r"its request is \{\}"):
        played(oldmaid_agents.load(f"chat:{file}"))
    assert (chat_server.requests, path.read_bytes()) == (0, stored.read_bytes())


def test_format_2_gives_its_result_with_no_call(path):
    shutil.copy(FIXTURES / "transcript-format-2.jsonl", path)
    assert played(TextAgent(never, transcript=path, name="stored"), 2) == (0.5, 0.0, 3, 0)
