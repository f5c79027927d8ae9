"""The passes over the vectors that a solve is made of, each fusing what can share one read."""

from typing import NamedTuple

from .jit import kernel
from .lanes import LANES, Pointer, add, fma, load, multiply, shift, splat, store, total
from .products import (
    Operator,
    Rows,
    csr_product,
    diagonal_product,
    sliced_product,
    square_product,
    sweep,
    triangle_product,
)
from .storage import BLOCK, CSR, DIAGONALS, SLICES, SQUARES

(
    MULTIPLY_P,  # q = Ap; gives p·q
    MULTIPLY_X,  # r = Ax
    RESIDUAL,  # r = b − r; gives r·r and r·z
    DESCEND,  # r −= αq; gives r·r and r·z
    TURN,  # x += αp, then p = z + βp
    MOVE,  # x += αp
    OVERLAPS,  # gives r·p and r·q
) = range(7)


class Job(NamedTuple):
    """A pass and its scalars."""

    step: int
    alpha: float
    beta: float
    backward: bool


class System(NamedTuple):
    """The matrix and the vectors of a solve, split by rows into parts."""

    operator: Operator
    x: Pointer
    r: Pointer
    p: Pointer
    q: Pointer
    b: Pointer
    inverse_diagonal: Pointer  # z is never stored: it is cheaper to compute again
    jacobi: bool
    shares: Pointer  # of a triangle's product, one vector for each part but the last
    spacing: int  # between those
    bounds: Pointer
    parts: int


@kernel
def run_part(s: System, job: Job, part: int) -> tuple[float, float]:
    """Does a job on one part's rows, and returns that part's share of the job's sums."""
    a, rows = s.operator, Rows(s.bounds[part], s.bounds[part + 1], job.backward)
    if job.step <= MULTIPLY_X:
        v, y = (s.p, s.q) if job.step == MULTIPLY_P else (s.x, s.r)
        if a.kind == DIAGONALS:
            return diagonal_product(a, rows, v, y), 0.0
        if a.kind == CSR:
            return csr_product(a, rows, v, y), 0.0
        if a.kind == SLICES:
            return sliced_product(a, rows, v, y), 0.0
        if part < s.parts - 1:
            y = shift(s.shares, part * s.spacing)
        if a.kind == SQUARES:
            return square_product(a, rows, v, y), 0.0
        return triangle_product(a, rows, v, y), 0.0
    if job.step == RESIDUAL:
        return _subtract(s, rows, s.b, 1.0, s.r)
    if job.step == DESCEND:
        return _subtract(s, rows, s.r, job.alpha, s.q)

    alpha, beta = splat(job.alpha), splat(job.beta)
    rp = rq = splat(0.0)
    if job.step == TURN:
        for block in sweep(rows.start, rows.stop, BLOCK, rows.backward):
            for lane in range(0, BLOCK, LANES):
                i = block + lane
                p, z = load(s.p, i), load(s.r, i)
                if s.jacobi:
                    z = multiply(load(s.inverse_diagonal, i), z)
                store(s.x, i, fma(alpha, p, load(s.x, i)))
                store(s.p, i, fma(beta, p, z))
    elif job.step == MOVE:
        for i in range(rows.start, rows.stop, LANES):
            store(s.x, i, fma(alpha, load(s.p, i), load(s.x, i)))
    else:
        for i in range(rows.start, rows.stop, LANES):
            rp, rq = fma(load(s.r, i), load(s.p, i), rp), fma(load(s.r, i), load(s.q, i), rq)
    return total(rp), total(rq)


@kernel
def _subtract(s: System, rows: Rows, u: Pointer, alpha: float, v: Pointer) -> tuple[float, float]:
    """r = u − αv. Returns r·r and r·z."""
    minus_alpha = splat(-alpha)
    rr = rz = zero = splat(0.0)
    for block in sweep(rows.start, rows.stop, BLOCK, rows.backward):
        block_rr = block_rz = zero  # summed apart, so that blocks do not wait for each other
        for lane in range(0, BLOCK, LANES):
            i = block + lane
            r = fma(minus_alpha, load(v, i), load(u, i))
            store(s.r, i, r)
            block_rr = fma(r, r, block_rr)
            if s.jacobi:
                block_rz = fma(r, multiply(load(s.inverse_diagonal, i), r), block_rz)
        rr, rz = add(rr, block_rr), add(rz, block_rz)
    return total(rr), total(rz if s.jacobi else rr)


@kernel
def add_shares(s: System, job: Job) -> None:
    """Completes a triangle's product, whose parts also wrote to the rows above their own."""
    if job.step <= MULTIPLY_X and s.operator.kind < DIAGONALS:
        y = s.q if job.step == MULTIPLY_P else s.r
        for part in range(s.parts - 1):
            share = shift(s.shares, part * s.spacing)
            for i in range(0, s.bounds[part + 1], LANES):
                store(y, i, add(load(y, i), load(share, i)))
