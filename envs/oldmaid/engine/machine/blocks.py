"""Sharing a batch's rows among threads that write observations, a block at a time.

Each thread has a share of the rows, which stays in its core's cache from step to step. One that has
finished takes blocks from the others' shares. `claimed` has a row for each share, whose first entry
counts the rows that have been taken.
"""

from oldmaid.engine.machine import simd
from oldmaid.engine.machine.bits import claim
from oldmaid.engine.machine.compiler import compiled
from oldmaid.engine.machine.simd import SLACK
from oldmaid.engine.records import Array

_BLOCK = 32  # tables that fit in the processor's cache together


@compiled
def take(claimed: Array, thread: int, rows: int) -> tuple[int, int]:
    """The start and end of this thread's next block, which are equal when none is left."""
    threads = len(claimed)
    for onward in range(threads):
        share = (thread + onward) % threads
        start = rows * share // threads + claim(claimed[share], _BLOCK)
        stop = rows * (share + 1) // threads
        if start < stop:
            return start, min(start + _BLOCK, stop)
    return rows, rows


@compiled
def edge(claimed: Array, thread: int, masks: Array, end: int) -> tuple[int, int]:
    """The first row that would spill past the block's end, and a spare row in which to write those.
    The arrays end with SLACK spare rows for each thread, unless there is just one."""
    spilling = (SLACK // masks.shape[1] + 1) * (len(claimed) > 1)
    return end - spilling, len(masks) - SLACK * (thread + 1)


@compiled
def put_in_place(out: Array, masks: Array, written: int, row: int) -> None:
    if written != row:
        simd.copy(out[written], out[row])
        simd.copy(masks[written], masks[row])
