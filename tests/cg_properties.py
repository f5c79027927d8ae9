"""Random systems, and what every same-policy CG candidate must do on them, on any device."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from scipy import sparse

from kernelhouse.kernels.cg import numpy_loop, ordering
from kernelhouse.kernels.cg.cases import CASES
from kernelhouse.kernels.cg.method import Matrix, Options, Outcome, Scope, Task
from kernelhouse.kernels.cg.problems import Problem, build

# Derandomised, so a failure repeats; no deadline, because the first example compiles the solver.
SEEDED = settings(
    max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)

JACOBI = Options(preconditioner="jacobi")
EXPLICIT = Options(algorithm="explicit")

_POISSON = {
    "poisson-8": (26, 28, 0, 0.579621),
    "poisson-32": (118, 122, 2, 0.840189),
    "poisson-64": (201, 207, 4, 0.907427),
    "poisson-128": (627, 641, 12, 0.989568),
    "poisson-2d-16-neutral": (51, 54, 1, 0.602546),
}
# The published iterations, products, restarts and ‖b − Ax‖/τ that no order of summation changes.
EXACT: dict[tuple[str, str], tuple[int, int, int, float]] = {
    **{
        (case, preconditioner): work
        for case, work in _POISSON.items()
        for preconditioner in ("none", "jacobi")
    },
    ("dense-1024", "none"): (70, 73, 1, 0.928014),
    ("dense-2048", "none"): (70, 73, 1, 0.871762),
    ("dense-64", "jacobi"): (5, 7, 0, 0.0796191),
    ("dense-256", "jacobi"): (4, 6, 0, 0.209854),
    ("dense-1024", "jacobi"): (4, 6, 0, 0.013684),
    ("dense-2048", "jacobi"): (3, 5, 0, 0.836412),
    ("scaled-poisson-2d-16", "jacobi"): (48, 50, 0, 0.91593),
    ("scaled-poisson-2d-32", "jacobi"): (118, 122, 2, 0.909328),
    ("scaled-poisson-3d-6", "jacobi"): (24, 26, 0, 0.71185),
    ("scaled-poisson-3d-10", "jacobi"): (37, 39, 0, 0.956242),
}
UNRESTARTED = 92  # the updates that SciPy's `cg` takes on poisson-32

SHAPES = ("dense", "banded", "unstructured", "arrow", "filled", "paired", "shuffled")


@cache
def fixture(case: str) -> Problem:
    """A fixture's system, built once. Do not change it."""
    return build(CASES[case])


def random_spd(shape: str, n: int, seed: int) -> Matrix:
    """A diagonally dominant matrix of one of `SHAPES`. All but "dense" are CSR."""
    random = np.random.default_rng(seed)
    if shape in ("dense", "filled"):
        rows, columns = np.tril_indices(n, -1)
    elif shape == "banded":
        offsets = random.integers(1, max(n, 2), size=random.integers(0, 5))
        rows = np.concatenate([np.arange(0), *(np.arange(offset, n) for offset in offsets)])
        columns = np.concatenate([np.arange(0), *(np.arange(n - offset) for offset in offsets)])
    elif shape == "arrow":
        rows, columns = np.arange(1, n), np.zeros(n - 1, int)
    elif shape == "paired":  # two unknowns at each point
        points = 2 * random.integers(0, (n + 1) // 2, size=(2, n, 1))
        rows, columns = np.minimum(points + np.array([[[0, 0, 1, 1]], [[0, 1, 0, 1]]]), n - 1).reshape(2, -1)
    elif shape == "shuffled":  # an uneven band, numbered at random
        near = random.integers(0, n, size=3 * n)
        rows, columns = random.permutation(n)[[near, np.maximum(near - random.integers(1, 20, 3 * n), 0)]]
    else:
        rows, columns = random.integers(0, n, size=(2, 3 * n))
    half = sparse.csr_array((random.standard_normal(rows.size), (rows, columns)), shape=(n, n))
    matrix = half + half.T
    matrix = matrix + sparse.diags_array(abs(matrix).sum(axis=1) + random.uniform(0.5, 5.0, n))
    if shape == "dense":
        return np.ascontiguousarray(matrix.toarray())
    matrix.sort_indices()
    parts = (matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32))
    return sparse.csr_array(parts, shape=(n, n))


@st.composite
def tasks(
    draw: st.DrawFn,
    max_size: int = 300,
    scopes: tuple[Scope, ...] = ("prepared", "api"),
    threads: tuple[int, ...] = (1,),
) -> Task:
    """Systems of awkward sizes in every storage shape, under every policy."""
    n = draw(st.integers(1, 18) | st.integers(1, max_size))
    seed = draw(st.integers(0, 2**32))
    matrix = random_spd(draw(st.sampled_from(SHAPES)), n, seed)
    options = replace(
        draw(st.sampled_from([Options(), JACOBI, EXPLICIT])),
        residual_refresh=draw(st.sampled_from([50, 7, 0])),
    )
    b = np.random.default_rng(seed).standard_normal(n)
    return Task(matrix, b, options, draw(st.sampled_from(scopes)), draw(st.sampled_from(threads)))


def solved(candidate, task: Task) -> Outcome:
    solver = candidate(task)
    solver.solve()
    solver.fence()
    return solver.outcome()


def work(outcome: Outcome) -> tuple[str, int, int, int | None]:
    return outcome.status, outcome.iterations, outcome.matvecs, outcome.restarts


def residual_norm(task: Task, outcome: Outcome) -> float:
    return float(np.linalg.norm(task.b - task.matrix @ outcome.x))


def assert_solves(candidate, task: Task) -> None:
    """It converges, counts as the policy says, repeats itself, and leaves its inputs alone."""
    matrix, b = task.matrix.copy(), task.b.copy()
    solver = candidate(task)
    outcomes = []
    for _ in range(2):
        solver.solve()
        solver.fence()
        outcomes.append(solver.outcome())
    first, outcome = outcomes
    threshold = task.options.threshold(float(np.linalg.norm(b)))

    assert outcome.status == "converged"
    assert residual_norm(task, outcome) <= threshold * (1 + 1e-6)
    assert outcome.residual_norm == pytest.approx(residual_norm(task, outcome), abs=threshold * 1e-5)
    if task.options.algorithm == "explicit":
        assert (outcome.matvecs, outcome.restarts) == (2 * outcome.iterations + 1, 0)
    else:
        refresh = task.options.residual_refresh
        assert outcome.restarts == ((outcome.iterations - 1) // refresh if refresh else 0)
        assert outcome.matvecs == outcome.iterations + outcome.restarts + 2
    assert work(first) == work(outcome)
    assert (task.matrix != matrix).sum() == 0
    assert np.array_equal(task.b, b)


def assert_follows_the_reference(candidate, task: Task) -> None:
    """Stopped after a few updates and a restart, it stands where the reference loop stands."""
    task = replace(task, options=replace(task.options, maxiter=4, residual_refresh=3))
    outcome, reference = solved(candidate, task), solved(numpy_loop.loop, task)
    assert work(outcome) == work(reference)
    np.testing.assert_allclose(outcome.x, reference.x, rtol=0, atol=1e-9 * np.abs(reference.x).max())


def assert_zero_needs_no_update(candidate, task: Task) -> None:
    outcome = solved(candidate, replace(task, b=np.zeros_like(task.b)))
    assert work(outcome) == ("converged", 0, 1, 0)
    assert not outcome.x.any()


def assert_reports_breakdowns(candidate, task: Task) -> None:
    """Negative curvature, no curvature and overflow each end the solve at once, with x untouched."""
    task = replace(task, options=replace(task.options, preconditioner="none"))
    for factor, status in ((-1.0, "non_positive_curvature"), (0.0, "non_finite")):
        outcome = solved(candidate, replace(task, matrix=task.matrix * factor))
        assert work(outcome) == (status, 0, 3, 0)
        assert not outcome.x.any()
    with np.errstate(all="ignore"):
        overflowed = solved(candidate, replace(task, matrix=task.matrix * 1e200, b=task.b * 1e100))
    assert work(overflowed) == ("non_finite", 0, 3, 0)


def assert_restarts_only_when_told(candidate) -> None:
    """With no refresh it does the work of textbook CG, and still checks the last residual."""
    problem = fixture("poisson-32")
    for options, expected in (
        (Options(residual_refresh=0), ("converged", UNRESTARTED, UNRESTARTED + 2, 0)),
        (Options(residual_refresh=0, maxiter=60), ("max_iterations", 60, 62, 0)),
        (Options(residual_refresh=20, maxiter=60), ("max_iterations", 60, 64, 2)),
    ):
        assert work(solved(candidate, Task(problem.matrix, problem.b, options))) == expected


def renumbered(case: str, options: Options) -> Task:
    """A fixture with its points numbered at random."""
    problem = fixture(case)
    order = np.random.default_rng(0).permutation(problem.case.size)
    return Task(ordering.reordered(problem.matrix, order), problem.b[order], options)


def assert_exact(candidate, case: str, preconditioner: str, **overrides: object) -> None:
    """It does the published work on one of the `EXACT` cases. `overrides` are fields of `Task`."""
    problem = fixture(case)
    options = JACOBI if preconditioner == "jacobi" else Options()
    task = replace(Task(problem.matrix, problem.b, options), **overrides)
    outcome = solved(candidate, task)
    *counts, share = EXACT[case, preconditioner]
    assert work(outcome) == ("converged", *counts)
    threshold = options.threshold(float(np.linalg.norm(task.b)))
    assert residual_norm(task, outcome) / threshold == pytest.approx(share, abs=1e-6)
