"""Runs a script as `python` does, and ends it at once if it reaches for a network or starts Ray."""

import importlib.util
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
NETWORK = {"socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"}


def run(script, *arguments, folder):
    command = [sys.executable, __file__, script, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)


def output_of(example, *arguments, folder):
    ran = run(EXAMPLES / example, *arguments, folder=folder)
    assert ran.returncode == 0, ran.stderr
    print(ran.stdout)
    return ran.stdout


def assert_beats_rusty(example, *arguments, folder):
    """Chance is one half."""
    assert '["rusty"], rounds=20_000))' in (EXAMPLES / example).read_text()
    pattern = r"last in \S+ of 20,000 rounds \(95% interval \S+ to (\S+)\)$"
    assert float(re.search(pattern, output_of(example, *arguments, folder=folder))[1]) < 0.1


def _stop(cause):
    print(f"stopped: {cause}", file=sys.stderr, flush=True)
    os._exit(1)  # an exception could be caught


if __name__ == "__main__":
    sys.addaudithook(lambda event, _: event in NETWORK and _stop(event))
    if importlib.util.find_spec("ray"):
        import ray

        ray.init = ray._private.worker.init = lambda *_, **__: _stop("ray.init")
        ray._private.auto_init_hook.enable_auto_connect = True  # so that it comes to the line above
    del sys.argv[0]
    sys.path[0] = str(Path(sys.argv[0]).parent)
    runpy.run_path(sys.argv[0], run_name="__main__")
