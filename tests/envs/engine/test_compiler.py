"""What the engine's speed needs of the compiler."""

import runpy

import numpy as np

SOURCE = """
from oldmaid.engine.machine.compiler import compiled, compiled_apart, kernel

@compiled_apart
def seldom(values, index):
    values[index] += 1

@compiled
def often(values, index):
    if values[index]:
        seldom(values, index)

@kernel
def loop(values):
    for index in range(len(values)):
        often(values, index)
"""


def test_a_part_that_is_compiled_apart_stays_out_of_a_caller_that_is_copied_in(tmp_path):
    (source := tmp_path / "parts.py").write_text(SOURCE)
    loop, values = runpy.run_path(str(source))["loop"], np.arange(3)
    loop(values)
    assert values.tolist() == [0, 2, 3]
    (code,) = loop.inspect_llvm().values()
    calls = [line for line in code.splitlines() if " call " in line]
    assert any("seldom" in line for line in calls)
    assert not any("often" in line for line in calls)
