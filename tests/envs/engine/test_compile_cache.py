"""A damaged compile cache costs time, and nothing else."""

import os
import runpy
import subprocess
import sys

import filelock
import pytest

from oldmaid.engine.machine import cache

SOURCE = """
from oldmaid.engine.machine.compiler import kernel

@kernel
def twice(x):
    return 2 * x
"""
DAMAGE = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "holed": lambda data: data[:200] + bytes(100) + data[300:],
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Gives a kernel as a new process would have it."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    (source := tmp_path / "small.py").write_text(SOURCE)
    return lambda: runpy.run_path(str(source))["twice"]


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_compiled_again_and_mended(load, tmp_path, suffix, damage):
    assert load()(2) == 4
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    for hits in (0, 1):
        twice = load()
        assert (twice(3), sum(twice.dispatcher.stats.cache_hits.values())) == (6, hits)


def test_another_signatures_code_is_not_run(load, tmp_path):
    twice = load()
    assert (twice(2), twice(0.25)) == (4, 0.5)
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert load()(0.25) == 0.5


def test_a_terminal_is_told_once_and_only_when_there_is_compiling_to_do(load, monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    for told in (1, 0):
        cache._announce.cache_clear()
        twice = load()
        assert (twice(2), twice(0.25)) == (4, 0.5)
        assert capsys.readouterr().err.count("compiling the engine") == told


@pytest.mark.slow
def test_processes_that_start_together_share_one_compilation(load, tmp_path):
    program = """
from small import twice
print(flush=True)
input()
print(twice(2), sum(twice.dispatcher.stats.cache_hits.values()))
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": tmp_path}
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    both = [subprocess.Popen([sys.executable, "-c", program], env=env, **pipes) for _ in range(2)]
    for process in both:
        process.stdout.readline()
    for process in both:
        print(file=process.stdin, flush=True)
    assert sorted(process.communicate()[0] for process in both) == ["4 0\n", "4 1\n"]


def test_an_edit_to_the_engine_is_noticed(load, monkeypatch):
    assert load()(2) == 4
    monkeypatch.setattr(cache, "_SOURCE_DIGEST", b"edited")
    twice = load()
    assert (twice(3), sum(twice.dispatcher.stats.cache_hits.values())) == (6, 0)


def test_a_full_disk_costs_no_result(load, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    twice = load()
    monkeypatch.setattr("os.replace", full)
    assert twice(2) == 4


def test_a_kernel_is_kept_where_nothing_can_be_locked(load, monkeypatch):
    def no_locks(*_, **__):
        raise OSError("No locks available")

    monkeypatch.setattr("filelock.FileLock", no_locks)
    for hits in (0, 1):
        twice = load()
        assert (twice(3), sum(twice.dispatcher.stats.cache_hits.values())) == (6, hits)


def test_a_lock_that_was_left_behind_is_named_and_not_waited_for_long(load, monkeypatch, capsys):
    monkeypatch.setattr("filelock.FileLock", filelock.SoftFileLock)  # as where there is no flock
    monkeypatch.setattr(cache, "_PATIENCE", 0.01)
    twice = load()
    with filelock.SoftFileLock(f"{twice.dispatcher.stats.cache_path}/small.twice.lock") as left:
        assert twice(2) == 4
    assert f"remove {left.lock_file}" in capsys.readouterr().err


def test_with_the_compiler_off_the_package_imports_and_play_is_refused_in_a_line():
    program = "import oldmaid\ntry: oldmaid.env().reset()\nexcept oldmaid.InputError as e: print(e)"
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    said = subprocess.check_output([sys.executable, "-c", program], env=env, text=True)
    assert said.endswith("unset NUMBA_DISABLE_JIT to play\n")
