"""CuPy's own solver as a peer. It follows its own policy, so its restarts are unknown."""

import math

import cupy
from cupyx.scipy.sparse import linalg

from ..method import IneligibleError, Outcome, Solver, Status, Task
from .device import Array, cupy_matrix, fence

# CuPy 14 renamed the relative tolerance, as SciPy had.
RTOL = "rtol" if int(cupy.__version__.split(".")[0]) >= 14 else "tol"


def prepare(task: Task) -> Solver:
    """`cupyx.scipy.sparse.linalg.cg`, followed by the one true residual that every candidate pays for."""
    options = task.options
    if options.algorithm == "explicit":
        raise IneligibleError("cupyx.scipy.sparse.linalg.cg has no explicit-residual algorithm")
    matrix, b = cupy_matrix(task), cupy.asarray(task.b)
    limits = {RTOL: options.rtol, "atol": options.atol, "maxiter": options.maxiter}
    x: Array = None
    unconverged = iterations = 0
    norm = math.nan

    def preconditioner() -> object:
        if options.preconditioner == "none":
            return None
        return linalg.LinearOperator(matrix.shape, (1 / matrix.diagonal()).__mul__, dtype=b.dtype)

    prepared = preconditioner() if task.scope == "prepared" else None

    def count_iteration(_: Array) -> None:
        nonlocal iterations
        iterations += 1

    def solve() -> None:
        nonlocal x, unconverged, iterations, norm
        iterations = 0
        inverse = preconditioner() if prepared is None else prepared
        x, unconverged = linalg.cg(matrix, b, M=inverse, callback=count_iteration, **limits)
        norm = float(cupy.linalg.norm(b - matrix @ x))

    def outcome() -> Outcome:
        status: Status = "max_iterations" if unconverged else "converged"
        # Counting products through a wrapper would cost CuPy its fast CSR path. It does one an
        # iteration and one before them, unless b = 0; the true residual is one more.
        matvecs = iterations + 2 if iterations else 1
        return Outcome(
            x.get(), status if math.isfinite(norm) else "non_finite", iterations, matvecs, None, norm
        )

    return Solver(solve, outcome, fence)
