"""RLlib pins Gymnasium, so these run in an environment of their own. None may start Ray."""

from pathlib import Path

from libraries.alone import assert_beats_rusty, run

HERE = Path(__file__).parent


def test_the_example_beats_rusty(tmp_path):
    assert_beats_rusty("rllib_ppo.py", folder=tmp_path)


def test_the_pettingzoo_wrappers(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(HERE.parent))
    ran = run(HERE / "rllib_wrappers.py", folder=tmp_path)
    assert (ran.returncode, ran.stdout) == (0, "4 episodes\n"), ran.stderr


def test_a_script_that_would_start_ray_fails(tmp_path):
    """It first checks that `init` is the stand-in, so that the real one is never called."""
    script = tmp_path / "starts.py"
    script.write_text("import ray\nassert ray.init.__name__ == '<lambda>'\nray.put(0)\n")
    ran = run(script, folder=tmp_path)
    assert (ran.returncode, ran.stderr.splitlines()[-1]) == (1, "stopped: ray.init")
