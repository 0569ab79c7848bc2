"""What the commands write and say: nothing is lost, and all of it can be read."""

import csv
import errno
import io
import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import oldmaid
import oldmaid_agents
from helpers import FIXTURES
from oldmaid.files import write_atomic
from oldmaid_agents.formats import agent_file
from oldmaid_agents.networks.factory import build_network
from oldmaid_training.cli import main
from oldmaid_training.config.training import TrainConfig
from oldmaid_training.evaluation.suites import SUITES

AGENT = FIXTURES / "agent-format-1.safetensors"
BENCH = "bench", "mochi", "--vs", "bruno", "--rounds", 50


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def test_the_suites_csv_has_the_seeds_that_repeat_it(command, with_tables):
    with_tables(1, {name: SUITES[1].tables[name] for name in ("bruno", "rusty")})
    command("bench", "mochi", "--suite", "--rounds", 500, "--seed", 3, "--csv", "a.csv")
    for row in rows_of("a.csv"):
        assert row["seed"] == "3"
        alone = "--vs", row["vs"], "--rounds", 500, "--seed", row["table_seed"], "--json"
        (result,) = json.loads(command("bench", "mochi", *alone).out)["results"]
        assert result["mean_draws"] == float(row["mean_draws"])


def test_equal_weights_make_equal_files(tmp_path):
    network, paths = oldmaid_agents.load(AGENT).network, [tmp_path / str(n) for n in range(20)]
    for path in paths:
        agent_file.write(network, path)
    assert len({path.read_bytes() for path in paths}) == 1
    assert oldmaid_agents.load(paths[0]).network.head.weight.equal(network.head.weight)


@pytest.mark.slow
def test_no_command_replaces_a_file_that_it_reads(command, refused):
    command("replay", "J201739204", "--save", "a.json")
    Path("table.toml").write_text('vs = "bruno"')
    shutil.copy(AGENT, "agent.safetensors")
    for suffix in ("csv", "html", "onnx", "gif"):
        Path(f"agent.{suffix}").symlink_to("agent.safetensors")
        Path(f"table.{suffix}").symlink_to("table.toml")
    for line in (
        "replay a.json --save ./a.json",
        "replay J201739204 . --gif agent.gif",
        "replay J201739204 --config table.toml --gif table.gif",
        "bench . --vs bruno --csv agent.csv",
        "bench mochi --vs bruno/agent.safetensors --report agent.html",
        "bench mochi --config table.toml --csv table.csv",
        "tournament . --csv agent.csv",
        "tournament --config table.toml --csv table.csv",
        "export . agent.onnx",
    ):
        refused("would replace a file that this command reads", *line.split())


def test_an_output_that_cannot_be_written_is_refused_before_play(refused):
    Path("folder.csv").mkdir()
    Path("loop.html").symlink_to("loop.html")
    Path("dangling.csv").symlink_to("nowhere/a.csv")
    endless = "--rounds", 10**12
    refused("cannot be written: Is a directory", *BENCH, *endless, "--csv", "folder.csv")
    refused("cannot be written", *BENCH, *endless, "--report", "loop.html")
    refused("cannot be written", "tournament", *endless, "--csv", "dangling.csv")


@pytest.mark.parametrize(("failing", "other"), [("a.csv", "a.html"), ("a.html", "a.csv")])
def test_one_outputs_failure_costs_no_other(command, monkeypatch, failing, other):
    replace = Path.replace

    def filling(path, target):
        if target.name == failing:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", filling)
    ran = command(*BENCH, "--csv", "a.csv", "--report", "a.html", "--json", status=2)
    assert ran.err == f"oldmaid: {failing}: No space left on device\n"
    assert json.loads(ran.out)["results"][0]["rounds"] == 50
    assert [path.name for path in Path().iterdir()] == [other]
    if failing == "a.csv":
        assert "wins" in command("tournament", "--rounds", 9, "--csv", "a.csv", status=2).out


def test_an_output_keeps_its_link_and_its_mode(command):
    (real := Path("real.csv")).write_text("old")
    real.chmod(0o640)
    (link := Path("link.csv")).symlink_to(real)
    command(*BENCH, "--csv", link)
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert rows_of(real)[0]["agent"] == "mochi"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomic(pipe, b"rows")
        assert (reader.read(), pipe.is_fifo()) == (b"rows", True)


def test_a_long_pool_is_short_in_titles_and_whole_in_json(command):
    pool = "/".join(["bruno", "rusty"] * 50)
    flags = "bench", "mochi", "--vs", pool, "--rounds", 9, "--set", "fan=sorted"
    assert "against a pool of 2 (bruno/rusty/...);" in command(*flags).out
    assert json.loads(command(*flags, "--json").out)["vs"] == [pool]


@pytest.mark.parametrize("vs", ["mochi,mochi,mochi,mochi", "self,past,mochi,mochi", None])
def test_an_agent_for_another_table_is_told_how_to_reach_its_own(command, vs):
    config = TrainConfig(vs=vs or "mochi,mochi,mochi,mochi", rules="classic")
    Path("my run").mkdir()
    agent_file.write(
        build_network(config.network_spec()).randomise(), Path("my run/agent.safetensors")
    )
    if vs:
        Path("my run/config.toml").write_text(config.as_toml())
    for name in ("bench", "tournament"):
        arguments = name, "my run", "--rounds", 9
        advice = command(*arguments, status=2).err.partition("For its own table, use ")[2]
        assert ("--config" in advice) == bool(vs)
        command(*arguments, *shlex.split(advice))


def test_suits_are_letters_on_a_console_without_their_signs(command, monkeypatch):
    signs = command("replay", "Q201739204").out
    env = oldmaid.env(render_mode="human")
    console = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", console)
    env.reset(seed=0)
    env.render()
    rendered = console.buffer.getvalue()
    assert b"?" not in rendered
    with pytest.raises(SystemExit):
        main(["replay", "Q201739204"])
    letters = console.buffer.getvalue().removeprefix(rendered).decode("cp1252")
    assert signs != letters == signs.translate(str.maketrans("♣♦♥♠", "CDHS"))


def test_torch_running_out_of_memory_is_one_line(refused, monkeypatch):
    import torch

    monkeypatch.setattr("oldmaid_training.trainer.api.train", lambda *_, **__: torch.empty(2**60))
    refused("out of memory: lower hidden_sizes", "train")
