"""Shares each pass among threads, without a barrier.

The leader posts a job for every part, does its own, and then takes back any that no helper has begun.
So a helper without a core delays nothing, and the result does not depend on who did which part.
"""

from typing import NamedTuple

from .atomics import exchange, observe, publish, yield_core
from .jit import kernel
from .lanes import Pointer, shift
from .passes import Job, System, add_shares, run_part

# The words that each part has in either array: two cache lines, which processors fetch as a pair.
SLOT = 16

IDLE, POSTED, TAKEN, DISMISSED = range(4)

# Spins before yielding. A leader that yields stalls the solve, so it waits far longer than a helper.
_HELPER_PATIENCE = 1 << 14
_LEADER_PATIENCE = 1 << 19


class Board(NamedTuple):
    """Shared arrays of jobs and their sums. The leader's own slot holds the direction of the last pass."""

    states: Pointer
    notes: Pointer


@kernel
def run(s: System, board: Board, step: int, alpha: float, beta: float) -> tuple[float, float]:
    """Does one pass over every part, and returns its two sums."""
    board.states[0] ^= 1
    job = Job(step, alpha, beta, board.states[0] == 1)
    for part in range(1, s.parts):
        note = shift(board.notes, part * SLOT)
        note[0], note[1], note[2], note[3] = job
        publish(shift(board.states, part * SLOT), POSTED)

    for part in range(s.parts):
        state, note = shift(board.states, part * SLOT), shift(board.notes, part * SLOT)
        if part == 0 or exchange(state, POSTED, IDLE):
            note[0], note[1] = run_part(s, job, part)

    first, second = board.notes[0], board.notes[1]
    for part in range(1, s.parts):
        spins = 0
        while observe(shift(board.states, part * SLOT)) != IDLE:
            spins += 1
            if spins > _LEADER_PATIENCE:
                yield_core()
        first += board.notes[part * SLOT]
        second += board.notes[part * SLOT + 1]
    if s.parts > 1:
        add_shares(s, job)
    return first, second


@kernel
def assist(s: System, board: Board, part: int) -> None:
    """Does the jobs that are posted for one part, until it is dismissed."""
    state, note = shift(board.states, part * SLOT), shift(board.notes, part * SLOT)
    spins = 0
    while True:
        seen = observe(state)
        if seen == DISMISSED:
            return
        spins += 1
        if seen == POSTED and exchange(state, POSTED, TAKEN):
            note[0], note[1] = run_part(s, Job(int(note[0]), note[1], note[2], note[3] != 0), part)
            publish(state, IDLE)
            spins = 0
        elif spins > _HELPER_PATIENCE:
            yield_core()
