import functools
import os
import signal
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from chat_server import KEY, ChatServer

# Two test workers with two torch threads each would spend their time waiting for each other.
os.environ["OMP_NUM_THREADS"] = "1"
# Or onnxruntime would report to its makers, and Ray would start a cluster when first asked for one.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"

# No test may reach the chat client's default host, or use a key of the user's.
os.environ |= {"OPENAI_BASE_URL": "http://127.0.0.1:9/v1", "OPENAI_API_KEY": "none"}

# A shell's background job ignores Ctrl-C, and so would the tests of it and what they start.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_solver_cache(tmp_path_factory):
    """Solved tables are kept apart from the user's, in this process and in those it starts."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OLDMAID_CACHE", str(folder))
        yield


@pytest.fixture
def chat_server(monkeypatch):
    server = ChatServer()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def _one_parser():
    """Typer would build every command's parser again for each call."""
    import typer.main

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.main, "get_command", functools.cache(typer.main.get_command))
        yield


@pytest.fixture
def command(capsys, tmp_path, monkeypatch, _one_parser):
    """Runs `oldmaid` in this process, in an empty folder."""
    from oldmaid_training.cli import main

    monkeypatch.chdir(tmp_path)
    # Uvicorn closes every log handler as it starts, and TensorBoard's would close pytest's stream.
    monkeypatch.setattr("logging.shutdown", lambda *_: None)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        ran = Ran(stopped.value.code or 0, *capsys.readouterr())
        assert ran.status == status, ran
        return ran

    return run


@pytest.fixture
def refused(command, tmp_path):
    """Checks that a command stops with one line that names the cause, and harms no file."""

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def check(cause, *arguments):
        before = files()
        ran = command(*arguments, status=2)
        assert (ran.out, len(ran.err.splitlines())) == ("", 1), ran
        assert cause in ran.err
        assert files() == before

    return check


@pytest.fixture
def with_tables(monkeypatch):
    """Gives the suite of some version other tables."""
    from oldmaid_training.evaluation.suites import SUITES

    def change(version, tables):
        monkeypatch.setitem(SUITES, version, SUITES[version]._replace(tables=tables))

    return change
