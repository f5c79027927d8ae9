"""Our solver on a real GPU. The `portable` tests run the kernels that a Turing card would."""

from dataclasses import replace
from functools import partial

import cg_properties as properties
import numpy as np
import pytest
from cg_properties import EXACT, EXPLICIT, JACOBI, SEEDED, random_spd, solved, work
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from kernelhouse.kernels.cg import numpy_loop
from kernelhouse.kernels.cg.cases import CASES
from kernelhouse.kernels.cg.cuda.plan import Gpu
from kernelhouse.kernels.cg.method import Options, Task
from kernelhouse.kernels.cg.problems import build

PLAIN = Options()
TASKS = properties.tasks(max_size=300, scopes=("prepared", "api", "session"))


def native_on(gpu):
    from kernelhouse.kernels.cg.cuda.native import prepare

    return partial(prepare, gpu=gpu)


def portable(gpu, processors=30):
    return Gpu(min(processors, gpu.processors), min(64 * 1024, gpu.shared_bytes), hopper=False)


@pytest.fixture(scope="module", params=["tuned", "portable"])
def native(request, gpu):
    return native_on(gpu if request.param == "tuned" else portable(gpu))


@pytest.fixture(scope="module", params=["tuned", "portable"])
def any_size(request, gpu):
    """On four processors, small random systems reach the kernels that are meant for large ones."""
    return native_on(gpu if request.param == "tuned" else portable(gpu, processors=4))


def band(n, offsets):
    """Random entries on these diagonals and their mirror images, under a dominant main diagonal."""
    random = np.random.default_rng(n)
    half = sparse.diags_array([random.uniform(-1, 1, n - k) for k in offsets], offsets=offsets, shape=(n, n))
    return sparse.csr_array(half + half.T + sparse.diags_array(random.uniform(2, 4, n) * len(offsets)))


def task_of(matrix, options=PLAIN):
    return Task(matrix, np.random.default_rng(1).standard_normal(matrix.shape[0]), options)


@SEEDED
@given(task=TASKS)
def test_solves_random_systems(any_size, task):
    properties.assert_solves(any_size, task)
    properties.assert_follows_the_reference(any_size, task)


@settings(SEEDED, max_examples=20)
@given(
    shape=st.sampled_from(["banded", "unstructured", "shuffled"]),
    n=st.integers(1025, 6000),
    seed=st.integers(0, 2**32),
    options=st.sampled_from([PLAIN, JACOBI, EXPLICIT]),
)
def test_follows_the_reference_on_random_systems_of_many_blocks(any_size, shape, n, seed, options):
    properties.assert_follows_the_reference(any_size, task_of(random_spd(shape, n, seed), options))


@SEEDED
@given(task=TASKS)
def test_stops_on_a_zero_right_hand_side_and_on_breakdowns(any_size, task):
    properties.assert_zero_needs_no_update(any_size, task)
    properties.assert_reports_breakdowns(any_size, task)


@pytest.mark.parametrize(("case", "preconditioner"), EXACT)
def test_does_the_published_work(native, case, preconditioner):
    properties.assert_exact(native, case, preconditioner)


def test_refresh_sets_the_restarts(native):
    properties.assert_restarts_only_when_told(native)


@pytest.mark.parametrize(
    ("scope", "storage"), [("prepared", "resident_sparse"), ("session", "csr"), ("api", "csr")]
)
def test_only_a_prepared_solve_reorders_a_renumbered_grid(gpu, scope, storage):
    if gpu.max_cluster < 16:
        pytest.skip("needs a whole Hopper GPU")
    task = replace(properties.renumbered("poisson-64", JACOBI), scope=scope)
    setup = native_on(gpu)(task).setup
    assert (setup["storage"], setup["reordered"]) == (storage, scope == "prepared")
    assert work(solved(native_on(gpu), task)) == ("converged", 201, 207, 4)
    properties.assert_solves(native_on(gpu), task)


def test_does_the_published_work_with_the_explicit_algorithm(native):
    problem = build(CASES["dense-1024"])
    outcome = solved(native, Task(problem.matrix, problem.b, EXPLICIT))
    assert work(outcome) == ("converged", 69, 139, 0)
    assert outcome.residual_norm == pytest.approx(8.92006e-06, rel=1e-6)


# A matrix for each kernel and team, at a size that fills no block. A `processors` of None means the
# whole of an H100; a few processors reach the kernels for large systems with small ones.
KERNELS = {
    "one-by-one": (lambda: np.array([[4.0]]), None, "resident_dense", "block"),
    "dense-block": (lambda: random_spd("dense", 29, 0), None, "resident_dense", "block"),
    "dense-cluster": (lambda: random_spd("dense", 203, 0), None, "resident_dense", "cluster"),
    "dense-grid": (lambda: random_spd("dense", 1301, 0), None, "resident_dense", "grid"),
    "dense-grid-portable": (lambda: random_spd("dense", 131, 0), 30, "resident_dense", "grid"),
    "small-tiles": (lambda: random_spd("dense", 391, 0), 4, "triangle", "grid"),
    "large-tiles": (lambda: random_spd("dense", 1031, 0), 2, "triangle", "grid"),
    "sparse-block": (lambda: band(333, [1, 40]), None, "resident_sparse", "block"),
    "sparse-cluster": (lambda: band(5003, [1, 70]), None, "resident_sparse", "cluster"),
    "halo-spans-blocks": (lambda: random_spd("unstructured", 1901, 0), None, "resident_sparse", "cluster"),
    "lanes-block": (lambda: random_spd("filled", 53, 0), 30, "resident_sparse", "block"),
    "lanes-cluster": (lambda: random_spd("arrow", 201, 0), None, "resident_sparse", "cluster"),
    "widest-lanes": (lambda: band(1901, list(range(1, 500, 8))), None, "resident_sparse", "cluster"),
    "reordered": (lambda: random_spd("shuffled", 3001, 0), None, "resident_sparse", "cluster"),
    "diagonals-on-chip": (lambda: band(5003, [1, 2, 4100]), 3, "diagonals", "grid"),
    "diagonals-in-memory": (lambda: band(9001, [7]), 2, "diagonals", "grid"),
    "too-many-diagonals": (lambda: band(1201, list(range(1, 17))), 4, "csr", "grid"),
    "unstructured": (lambda: random_spd("unstructured", 7001, 0), 2, "csr", "grid"),
    "one-long-row": (lambda: random_spd("arrow", 3001, 0), None, "csr", "grid"),
    "filled": (lambda: random_spd("filled", 141, 0), 30, "csr", "grid"),
    "csr-block": (lambda: random_spd("arrow", 201, 0), 30, "csr", "block"),
}


@pytest.mark.parametrize("options", [PLAIN, JACOBI, EXPLICIT], ids=["plain", "jacobi", "explicit"])
@pytest.mark.parametrize("name", KERNELS)
def test_every_kernel(gpu, name, options):
    make, processors, storage, team = KERNELS[name]
    if processors is None and gpu.max_cluster < 16:
        pytest.skip("needs a whole Hopper GPU")
    native = native_on(portable(gpu, processors) if processors else gpu)
    task = task_of(make(), replace(options, rtol=1e-2))  # few iterations, because racecheck is slow
    setup = native(task).setup
    assert (setup["storage"], setup["team"], setup["reordered"]) == (storage, team, name == "reordered")
    properties.assert_solves(native, task)
    properties.assert_follows_the_reference(native, task)
    properties.assert_zero_needs_no_update(native, task)
    properties.assert_reports_breakdowns(native, task)


@pytest.mark.parametrize(
    "make",
    [
        lambda: random_spd("dense", 2311, 0),
        lambda: band(300_007, [1, 600]),
        lambda: band(1_500_001, [1, 5, 90_000]),
        lambda: random_spd("unstructured", 200_003, 0),
    ],
    ids=["triangle", "diagonals-on-chip", "diagonals-in-memory", "csr"],
)
def test_large_systems_repeat_bit_for_bit(native, make):
    task = task_of(make())
    properties.assert_follows_the_reference(native, task)
    first, second = solved(native, task), solved(native, replace(task, scope="api"))
    assert first.status == "converged"
    assert np.array_equal(first.x, second.x)


def test_reports_an_indefinite_matrix_where_the_reference_does(native):
    task = task_of(np.diag(np.linspace(-1, 9, 150)))
    outcome = solved(native, task)
    assert outcome.status == "non_positive_curvature"
    assert outcome.iterations > 0
    assert work(outcome) == work(solved(numpy_loop.loop, task))


def test_a_prepared_solve_allocates_nothing(native):
    import cupy

    solver = native(task_of(band(40_000, [1, 200]), JACOBI))

    def refuse(size):
        raise AssertionError(f"allocated {size} bytes")

    with cupy.cuda.using_allocator(refuse):
        solver.solve()
    assert solver.outcome().status == "converged"
