"""SciPy's own solvers as peers. They follow their own policies, so their restarts are unknown."""

import math
from collections.abc import Callable

import numpy as np
from scipy.sparse import linalg

from .method import IneligibleError, Matrix, Outcome, Solver, Status, Task, Vector


def cg(task: Task) -> Solver:
    """`scipy.sparse.linalg.cg`, which never restarts, followed by one true residual."""
    matrix, options = task.matrix, task.options
    if options.algorithm == "explicit":
        raise IneligibleError("scipy.sparse.linalg.cg has no explicit-residual algorithm")
    iterations = matvecs = 0
    last: Outcome

    def product(v: Vector) -> Matrix:
        nonlocal matvecs
        matvecs += 1
        return matrix @ v

    def count_iteration(_: Vector) -> None:
        nonlocal iterations
        iterations += 1

    def operators() -> dict[str, object]:
        products: dict[str, Callable[[Vector], Vector]] = {"A": product}
        if options.preconditioner == "jacobi":
            products["M"] = (1.0 / matrix.diagonal()).__mul__
        return {key: linalg.LinearOperator(matrix.shape, f, dtype=np.float64) for key, f in products.items()}

    prepared = operators() if task.scope == "prepared" else None

    def solve() -> None:
        nonlocal iterations, matvecs, last
        iterations = matvecs = 0
        x, unconverged = linalg.cg(
            **(prepared or operators()),
            b=task.b,
            rtol=options.rtol,
            atol=options.atol,
            maxiter=options.maxiter,
            callback=count_iteration,
        )
        last = _finish(task, x, "max_iterations" if unconverged else "converged", iterations, matvecs)

    return Solver(solve, lambda: last)


def lu_total(task: Task) -> Solver:
    """SuperLU, factorising in every solve."""
    columns = task.matrix.tocsc()
    return _direct(task, lambda b: linalg.splu(columns).solve(b), "timed")


def lu_reuse(task: Task) -> Solver:
    """SuperLU, with the factors made beforehand."""
    return _direct(task, linalg.splu(task.matrix.tocsc()).solve, "untimed")


def _direct(task: Task, invert: Callable[[Vector], Vector], factorisation: str) -> Solver:
    last: Outcome

    def solve() -> None:
        nonlocal last
        last = _finish(task, invert(task.b), "converged", 0, 0)

    return Solver(solve, lambda: last, setup={"factorisation": factorisation})


def _finish(task: Task, x: Vector, status: Status, iterations: int, matvecs: int) -> Outcome:
    """Adds the true residual that every other candidate also pays for inside the timing."""
    norm = float(np.linalg.norm(task.b - task.matrix @ x))
    return Outcome(x, status if math.isfinite(norm) else "non_finite", iterations, matvecs + 1, None, norm)
