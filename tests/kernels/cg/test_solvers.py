"""What ours and the same-policy peers have in common, and SciPy's published counts."""

from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import cg_properties as cg
import numpy as np
import pytest
from hypothesis import assume, given

from kernelhouse.kernels.cg import numpy_loop, scipy_solvers, torch_loop
from kernelhouse.kernels.cg.cases import CASES
from kernelhouse.kernels.cg.cpu import native
from kernelhouse.kernels.cg.gate import Gate
from kernelhouse.kernels.cg.method import Options, Task
from kernelhouse.kernels.cg.problems import SEED, build

same_policy = pytest.mark.parametrize(
    "candidate",
    [
        pytest.param(native, id="native"),
        pytest.param(numpy_loop.loop, id="numpy"),
        pytest.param(
            partial(torch_loop.eager, device="cpu"),
            id="torch",
            marks=pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed"),
        ),
    ],
)


def fixture_task(case: str, options: Options | None = None, seed: int = SEED) -> Task:
    problem = build(CASES[case], seed)
    return Task(problem.matrix, problem.b, options or Options())


@same_policy
@pytest.mark.parametrize(("case", "preconditioner"), cg.EXACT)
def test_exact_cases_give_the_published_counts(candidate, case: str, preconditioner: str) -> None:
    cg.assert_exact(candidate, case, preconditioner)


@same_policy
def test_explicit_algorithm_gives_the_published_counts(candidate) -> None:
    outcome = cg.solved(candidate, fixture_task("dense-1024", cg.EXPLICIT))
    assert cg.work(outcome) == ("converged", 69, 139, 0)
    assert outcome.residual_norm == pytest.approx(8.92006e-06, rel=1e-6)


@pytest.mark.parametrize(
    ("case", "fewest", "most"),
    [
        ("dense-64", 48, 49),
        ("dense-256", 67, 68),
        ("scaled-poisson-2d-16", 587, 618),
        ("scaled-poisson-2d-32", 1797, 1840),
        ("scaled-poisson-3d-6", 248, 254),
        ("scaled-poisson-3d-10", 387, 387),
    ],
)
def test_order_sensitive_cases_pass_the_gate(case: str, fewest: int, most: int) -> None:
    task = fixture_task(case)
    outcome = cg.solved(native, task)
    assert Gate(task).objection(outcome) is None
    assert 0.97 * fewest <= outcome.iterations <= 1.03 * most  # the ranges were observed; they are not bounds


@pytest.mark.parametrize(
    ("case", "seed", "counts"),
    [
        ("poisson-2d-64-large", 20261015, (290, 297)),
        ("poisson-2d-128-large", 20261015, (395, 404)),
        ("poisson-3d-20-large", 20261015, (85, 88)),
        ("poisson-3d-30-large", 20261015, (116, 120)),
        ("poisson-3d-30-large", SEED, (117, 121)),
    ],
)
def test_large_suite_gives_the_published_counts(case: str, seed: int, counts: tuple[int, int]) -> None:
    outcome = cg.solved(native, fixture_task(case, seed=seed))
    assert (outcome.iterations, outcome.matvecs) == counts


@same_policy
@cg.SEEDED
@given(task=cg.tasks())
def test_random_systems(candidate, task: Task) -> None:
    cg.assert_solves(candidate, task)
    cg.assert_follows_the_reference(candidate, task)
    cg.assert_zero_needs_no_update(candidate, task)
    cg.assert_reports_breakdowns(candidate, task)


@cg.SEEDED
@given(task=cg.tasks(max_size=60))
def test_dsymv_loop_on_random_systems(task: Task) -> None:
    task = task if isinstance(task.matrix, np.ndarray) else replace(task, matrix=task.matrix.toarray())
    cg.assert_solves(numpy_loop.symmetric_loop, task)
    cg.assert_follows_the_reference(numpy_loop.symmetric_loop, task)


@same_policy
@cg.SEEDED
@given(task=cg.tasks(max_size=40))
def test_indefinite_matrix_breaks_down_where_the_reference_does(candidate, task: Task) -> None:
    assume(len(task.b) > 4)
    matrix = task.matrix.copy()
    matrix[2, 2] *= -0.5
    task = replace(task, matrix=matrix, options=replace(task.options, preconditioner="none"))
    outcome = cg.solved(candidate, task)
    assert outcome.status == "non_positive_curvature"
    assert cg.work(outcome) == cg.work(cg.solved(numpy_loop.loop, task))
    assert outcome.residual_norm == pytest.approx(cg.residual_norm(task, outcome))


@same_policy
@pytest.mark.parametrize(("maxiter", "counts"), [(0, (0, 1, 0)), (50, (50, 52, 0)), (51, (51, 54, 1))])
def test_running_out_of_updates(candidate, maxiter: int, counts: tuple[int, int, int]) -> None:
    outcome = cg.solved(candidate, fixture_task("poisson-32", Options(maxiter=maxiter)))
    assert cg.work(outcome) == ("max_iterations", *counts)


@same_policy
def test_refresh_sets_the_restarts(candidate) -> None:
    cg.assert_restarts_only_when_told(candidate)


def test_scipy_takes_as_many_updates_as_no_refresh_does() -> None:
    assert cg.solved(scipy_solvers.cg, fixture_task("poisson-32")).iterations == cg.UNRESTARTED


@same_policy
def test_false_convergence_restarts(candidate) -> None:
    """Below what doubles can reach, the recurrence's residual passes the threshold and the true one never."""
    options = Options(rtol=1e-20, atol=0.0, maxiter=200, residual_refresh=0)
    outcome = cg.solved(candidate, fixture_task("poisson-2d-16-neutral", options))
    assert outcome.status == "max_iterations"
    assert outcome.restarts
    assert outcome.matvecs == 200 + outcome.restarts + 2


@same_policy
def test_jacobi_on_a_zero_diagonal_breaks_down(candidate) -> None:
    with np.errstate(all="ignore"):
        outcome = cg.solved(candidate, Task(np.array([[0.0, 1.0], [1.0, 2.0]]), np.ones(2), cg.JACOBI))
    assert cg.work(outcome) == ("non_finite", 0, 1, 0)


@pytest.mark.parametrize(
    ("case", "iterations"),
    [("scaled-poisson-2d-16", 48), ("scaled-poisson-3d-6", 24), ("scaled-poisson-3d-10", 37)],
)
def test_scipy_pcg_gives_the_published_counts(case: str, iterations: int) -> None:
    outcome = cg.solved(scipy_solvers.cg, fixture_task(case, cg.JACOBI))
    assert cg.work(outcome) == ("converged", iterations, iterations + 1, None)


@pytest.mark.parametrize("candidate", [scipy_solvers.lu_total, scipy_solvers.lu_reuse])
def test_lu_solves_with_one_counted_product(candidate) -> None:
    task = fixture_task("scaled-poisson-2d-16")
    outcome = cg.solved(candidate, task)
    assert cg.work(outcome) == ("converged", 0, 1, None)
    assert Gate(task).objection(outcome) is None
