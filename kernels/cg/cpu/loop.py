"""The whole solve as one compiled call. It decides exactly as `policy` does."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..method import TINY, Status, Vector
from .jit import entry_point, kernel
from .lanes import pointer, shift
from .passes import DESCEND, MOVE, MULTIPLY_P, MULTIPLY_X, OVERLAPS, RESIDUAL, TURN, System
from .products import Operator
from .storage import Storage
from .team import Board, assist, run

STATUSES: tuple[Status, ...] = ("converged", "max_iterations", "non_positive_curvature", "non_finite")
CONVERGED, MAX_ITERATIONS, NON_POSITIVE_CURVATURE, NON_FINITE, RUNNING = range(5)

# The order of the vectors in a workspace. A triangle's parts have one more each, from SHARES on.
X, R, P, Q, B, INVERSE_DIAGONAL, SHARES = range(7)

Tally: TypeAlias = tuple[int, int, int, int, float]  # status, iterations, matvecs, restarts, r·r


class Workspace(NamedTuple):
    """Everything that a solve writes. Vector k starts at halo + k · spacing."""

    vectors: Vector
    spacing: int
    bounds: NDArray[np.int64]
    states: NDArray[np.int64]
    notes: Vector


class Rules(NamedTuple):
    """`Options` in numbers."""

    explicit: bool
    jacobi: bool
    rtol: float
    atol: float
    maxiter: int
    refresh: int


@entry_point
def solve(a: Storage, work: Workspace, rules: Rules, part: int) -> Tally:
    """Leads a solve from x = 0 if `part` is 0, and otherwise helps with that part until dismissed."""
    operator = Operator(
        a.kind,
        a.size,
        shift(pointer(a.values), a.halo),
        a.pitch,
        pointer(a.last_rows),
        pointer(a.offsets),
        pointer(a.columns),
        pointer(a.order),
        a.offsets.size,
    )
    first, spacing = shift(pointer(work.vectors), a.halo), work.spacing
    s = System(
        operator,
        shift(first, X * spacing),
        shift(first, R * spacing),
        shift(first, P * spacing),
        shift(first, Q * spacing),
        shift(first, B * spacing),
        shift(first, INVERSE_DIAGONAL * spacing),
        rules.jacobi,
        shift(first, SHARES * spacing),
        spacing,
        pointer(work.bounds),
        work.bounds.size - 1,
    )
    board = Board(pointer(work.states), pointer(work.notes))
    if part:
        assist(s, board, part)
        return RUNNING, 0, 0, 0, 0.0

    # All four, because an earlier breakdown may have left NaN in their padding.
    for i in range(B * spacing):
        first[i] = 0.0
    board.states[0] = 0
    bb, _ = run(s, board, RESIDUAL, 0.0, 0.0)
    threshold = max(rules.atol, rules.rtol * math.sqrt(bb))
    return _explicit(s, board, rules, threshold) if rules.explicit else _standard(s, board, rules, threshold)


@kernel
def _verdict(rr: float, threshold: float, exhausted: bool) -> int:
    if not rr < math.inf:
        return NON_FINITE
    if math.sqrt(rr) <= threshold:
        return CONVERGED
    if rr < TINY:
        return NON_FINITE
    return MAX_ITERATIONS if exhausted else RUNNING


@kernel
def _breakdown(numerator: float, pq: float) -> int:
    if TINY <= pq < math.inf and abs(numerator / pq) < math.inf:
        return RUNNING
    return NON_POSITIVE_CURVATURE if -math.inf < pq < 0 else NON_FINITE


@kernel
def _standard(s: System, board: Board, rules: Rules, threshold: float) -> Tally:
    iterations = matvecs = restarts = 0
    status = RUNNING
    while True:
        run(s, board, MULTIPLY_X, 0.0, 0.0)
        rr, rho = run(s, board, RESIDUAL, 0.0, 0.0)
        matvecs += 1
        if status == RUNNING:
            status = _verdict(rr, threshold, iterations == rules.maxiter)
        if status == RUNNING and not TINY <= rho < math.inf:
            status = NON_FINITE
        if status != RUNNING:
            return status, iterations, matvecs, restarts, rr
        restarts += iterations > 0
        checkpoint = min(iterations - iterations % rules.refresh + rules.refresh, rules.maxiter)
        alpha = beta = 0.0
        while True:
            # x follows one update behind, in the pass that reads p anyway.
            run(s, board, TURN, alpha, beta)
            pq, _ = run(s, board, MULTIPLY_P, 0.0, 0.0)
            matvecs += 1
            status = _breakdown(rho, pq)
            if status != RUNNING:
                break
            alpha = rho / pq
            rr, next_rho = run(s, board, DESCEND, alpha, 0.0)
            iterations += 1
            check = math.sqrt(rr) <= threshold or iterations == checkpoint
            if not (check or (TINY <= rr < math.inf and TINY <= next_rho < math.inf)):
                status = NON_FINITE
            if check or status != RUNNING:
                run(s, board, MOVE, alpha, 0.0)
                break
            beta, rho = next_rho / rho, next_rho


@kernel
def _explicit(s: System, board: Board, rules: Rules, threshold: float) -> Tally:
    iterations = matvecs = 0
    status, pq = RUNNING, 1.0
    while True:
        run(s, board, MULTIPLY_X, 0.0, 0.0)
        rr, _ = run(s, board, RESIDUAL, 0.0, 0.0)
        matvecs += 1
        if status == RUNNING:
            status = _verdict(rr, threshold, iterations == rules.maxiter)
        if status != RUNNING:
            return status, iterations, matvecs, 0, rr
        _, rq = run(s, board, OVERLAPS, 0.0, 0.0)
        run(s, board, TURN, 0.0, -rq / pq)
        pq, _ = run(s, board, MULTIPLY_P, 0.0, 0.0)
        rp, _ = run(s, board, OVERLAPS, 0.0, 0.0)
        matvecs += 1
        status = _breakdown(rp, pq)
        if status == RUNNING:
            run(s, board, MOVE, rp / pq, 0.0)
            iterations += 1
