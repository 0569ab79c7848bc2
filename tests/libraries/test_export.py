import importlib.util
import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

import oldmaid_agents
from helpers import FIXTURES, generator, random_legal, vector
from oldmaid_agents import shipped
from oldmaid_agents.formats import onnx_file
from oldmaid_training import train

PLAIN = Path(__file__).parents[1] / "fixtures" / "agent-format-1.safetensors"


@pytest.mark.parametrize(
    ("source", "flags", "table"),
    [
        (PLAIN, [], {}),
        (
            "champion",
            ["--rules", "hidden", "--vs", "mochi,mochi"],
            {"rules": "hidden", "players": 3},
        ),
        ("poker-face", [], {"players": 2}),
        (
            "generalist",
            ["--vs", "mochi,mochi"],
            {"players": 3, "dossiers": True, "match_rounds": 5},
        ),
        (FIXTURES / "agent-format-3-tracking.safetensors", [], {"players": 4, "tracking": True}),
        (
            "veteran",
            ["--vs", "mochi,mochi,mochi,mochi"],
            {"players": 5, "dossiers": True, "tracking": True, "match_rounds": 5},
        ),
        (
            str(shipped.FOLDER / "sharp.safetensors"),
            ["--vs", "mochi", "--set", "stake=0.1"],
            {"players": 2, "dossiers": True, "stake": 0.1},
        ),
    ],
)
def test_onnxruntime_agrees_with_torch_in_real_play(source, flags, table, command):
    assert "differ by at most" in command("export", source, "My Agent.ONNX", *flags).out
    agent = oldmaid_agents.load(source)
    envs = vector(64, **table or {"players": agent.layout.seats}, memory=agent.memory)
    agent, rng = agent.at_table(envs.layout), generator()

    model = onnx.load("My Agent.ONNX", format="protobuf")
    onnx.checker.check_model(model, full_check=True)
    assert b".py" not in model.SerializeToString()
    header = json.loads({p.key: p.value for p in model.metadata_props}["oldmaid"])
    assert (header["format"], header["seats"]) == (1, envs.layout.seats)
    assert {name: slice(*span) for name, span in header["parts"].items()} == envs.layout.parts

    session, (seen, _) = onnxruntime.InferenceSession("My Agent.ONNX"), envs.reset(seed=0)
    for _ in range(40):
        probs, values = session.run(["probabilities", "value"], seen)
        inputs = seen["observation"], seen["action_mask"]
        with torch.no_grad():
            np.testing.assert_allclose(
                values, agent.network(*map(torch.tensor, inputs))[1], atol=1e-5
            )
        np.testing.assert_allclose(probs, agent.probabilities(*inputs), atol=1e-5)
        assert not probs[seen["action_mask"] == 0].any()
        seen, *_ = envs.step(random_legal(seen["action_mask"], rng))


@pytest.mark.parametrize(
    ("cause", "arguments"),
    [
        ("not one of this project's networks", ["bruno", "a.onnx"]),
        ("unknown agent", ["nobody", "a.onnx"]),
        ("ends in .onnx", [PLAIN, "a.safetensors"]),
        ("there is no folder", [PLAIN, "missing/a.onnx"]),
        ("was made for", [PLAIN, "a.onnx", "--rules", "black-peter"]),
        ("was made for", ["champion", "a.onnx", "--rules", "black-peter"]),
        ("unknown key", [PLAIN, "a.onnx", "--set", "colour=red"]),
    ],
)
def test_mistakes(cause, arguments, refused):
    refused(cause, "export", *arguments)


def test_a_missing_package_is_named(refused, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda n, *a: n != "onnxscript" and find(n, *a)
    )
    refused("pip install onnxscript", "export", PLAIN, "a.onnx")


def test_a_model_that_disagrees_is_not_written(refused, monkeypatch):
    convert = onnx_file._converted

    def then_changed(module, *arguments):
        model = convert(module, *arguments)
        module.network.head.bias.data[0] += 0.01
        return model

    monkeypatch.setattr(onnx_file, "_converted", then_changed)
    Path("a.onnx").write_text("the old one")
    refused("differs from torch's", "export", PLAIN, "a.onnx")


def test_a_staked_network_is_exported_for_the_stake_that_it_was_trained_at(command, refused):
    options = {"tables": 16, "steps": 256, "eval_rounds": 0, "validations": 0}
    trained = train(architecture="staked", stake=0.3, vs="rusty", out="run", **options).agent
    assert "a stake of 0.3." in command("export", "run", "a.onnx").out
    assert json.loads(onnx.load("a.onnx").metadata_props[-1].value)["stake"] == 0.3
    seen, _ = vector(8, players=2, memory=True, dossiers=True).reset(seed=0)
    (probs,) = onnxruntime.InferenceSession("a.onnx").run(["probabilities"], seen)
    np.testing.assert_allclose(probs, trained.probabilities(*seen.values()), atol=1e-6)
    refused("does not say which stake", "export", shipped.FOLDER / "sharp.safetensors", "b.onnx")


def test_the_metadata_holds_what_its_first_format_held(command):
    command("export", PLAIN, "a.onnx")
    (written,) = onnx.load("a.onnx").metadata_props
    stored = json.loads(PLAIN.with_name("onnx-metadata-format-1.json").read_text())
    assert json.loads(written.value).items() >= stored.items()
