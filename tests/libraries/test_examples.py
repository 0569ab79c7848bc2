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


@pytest.mark.parametrize("example", AGAINST_RUSTY)
def test_it_beats_rusty(example, tmp_path):
    assert_beats_rusty(*example.split(), folder=tmp_path)


def test_cfr_learns_to_read_a_sorted_fan(tmp_path):
    output = output_of("openspiel_cfr.py", folder=tmp_path)
    mochi, learnt = re.findall(r"exploitability (\S+), reward against Rusty (\S+)", output)
    assert float(learnt[0]) < 0.01 < 0.2 < float(mochi[0])
    assert float(learnt[1]) > float(mochi[1]) + 0.2


def test_no_example_is_left_out():
    tested = {"openspiel_cfr.py", "rllib_ppo.py", *(line.split()[0] for line in AGAINST_RUSTY)}
    assert {path.name for path in EXAMPLES.glob("*.py")} == tested
