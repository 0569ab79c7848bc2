"""Every example, against the real library. RLlib's is run by test_rllib.py."""

import re

import pytest

from libraries.alone import EXAMPLES, assert_beats_rusty, output_of

AGAINST_RUSTY = [
    "by_hand.py",
    "sb3_with_masks.py",
    "sb3_without_masks.py",
    "sb3_without_masks.py a2c",
    "sb3_without_masks.py dqn",
    "single_file_a2c.py",
    "tianshou_ppo.py",
    "torchrl_ppo.py",
]
OWN_AGENTS = ["recurrent_counter.py", "recurrent_reader.py", "rollout_planner.py"]


@pytest.mark.parametrize("example", AGAINST_RUSTY)
def test_it_beats_rusty(example, tmp_path):
    assert_beats_rusty(*example.split(), folder=tmp_path)


def test_cfr_learns_to_read_a_sorted_fan(tmp_path):
    output = output_of("openspiel_cfr.py", folder=tmp_path)
    mochi, learnt = re.findall(r"exploitability (\S+), reward against Rusty (\S+)", output)
    assert float(learnt[0]) < 0.01 < 0.2 < float(mochi[0])
    assert float(learnt[1]) > float(mochi[1]) + 0.2


def intervals(output):
    return [
        (float(low), float(high)) for low, high in re.findall(r"interval (\S+) to ([\d.]+)", output)
    ]


def test_a_counter_reads_an_unknown_bot_from_the_history(tmp_path):
    assert intervals(output_of("recurrent_counter.py", folder=tmp_path))[0][1] < 0.25


def test_the_planner_beats_mochi_against_bruno(tmp_path):
    planner, mochi = intervals(output_of("rollout_planner.py", "300", folder=tmp_path))
    assert planner[1] < mochi[0]


def test_a_gru_trains_and_says_how_well_it_reads_in_each_round(tmp_path):
    output = output_of("recurrent_reader.py", "2", folder=tmp_path)
    assert len(re.findall(r"round \d+: its guess is off by 0\.\d+", output)) == 20
    assert len(intervals(output)) == 1


def test_self_play_leaves_a_reply_less_than_random_play_does(tmp_path):
    output = output_of("self_play_ppo.py", "2", "500", folder=tmp_path)
    assert float(re.search(r"A best reply gets (\S+)", output)[1]) < 0.2 < 0.279784


def test_self_play_runs_at_four_seats(tmp_path):
    assert "of 20,000 rounds" in output_of("self_play_ppo.py", "4", "5", folder=tmp_path)


def test_a_jax_policy_beats_mochis_rate(tmp_path):
    learnt, _ = intervals(output_of("jax_scan.py", folder=tmp_path))
    assert learnt[1] < 0.15 < 0.208801


def test_no_example_is_left_out():
    tested = {
        "clone_bruno.py",  # in test_record.py
        "jax_scan.py",
        "openspiel_cfr.py",
        "rllib_ppo.py",
        "self_play_ppo.py",
        *OWN_AGENTS,
        *(line.split()[0] for line in AGAINST_RUSTY),
    }
    assert {path.name for path in EXAMPLES.glob("*.py")} == tested
