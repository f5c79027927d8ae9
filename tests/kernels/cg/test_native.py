"""What only our CPU solver has: a choice of storage, threads, and a compiled cache."""

import os
import subprocess
import sys
from dataclasses import replace

import cg_properties as cg
import numpy as np
import pytest
from hypothesis import given
from scipy import sparse

from kernelhouse.kernels.cg import ordering
from kernelhouse.kernels.cg.cases import CASES
from kernelhouse.kernels.cg.cpu import native, solver
from kernelhouse.kernels.cg.method import Matrix, Scope, Task
from kernelhouse.kernels.cg.problems import build


def ones_task(matrix: Matrix, scope: Scope = "prepared", threads: int = 1) -> Task:
    return Task(matrix, np.ones(matrix.shape[0]), scope=scope, threads=threads)


@pytest.mark.parametrize(
    ("shape", "scope", "storage"),
    [
        ("dense", "prepared", "packed triangle"),
        ("dense", "api", "triangle in place"),
        ("filled", "prepared", "packed triangle"),
        ("banded", "prepared", "symmetric diagonals"),
        ("unstructured", "prepared", "sliced rows"),
        ("paired", "prepared", "triangle of squares"),
        ("paired", "api", "csr in place"),
        ("arrow", "api", "csr in place"),
    ],
)
def test_storage_follows_the_entries(shape: str, scope: Scope, storage: str) -> None:
    assert native(ones_task(cg.random_spd(shape, 203, seed=1), scope)).setup["storage"] == storage


@pytest.mark.parametrize(("scope", "storage"), [("prepared", "sliced rows"), ("api", "csr in place")])
def test_renumbering_a_grid_changes_the_storage_but_not_the_work(scope: Scope, storage: str) -> None:
    task = replace(cg.renumbered("poisson-64", cg.JACOBI), scope=scope)
    setup = native(task).setup
    assert (setup["storage"], setup["reordered"]) == (storage, scope == "prepared")
    assert cg.work(cg.solved(native, task)) == ("converged", 201, 207, 4)
    cg.assert_solves(native, task)


def test_a_shuffled_chain_becomes_diagonals_again() -> None:
    chain = sparse.diags_array([-1, np.linspace(3, 9, 301), -1], offsets=[-1, 0, 1], shape=(301, 301))
    matrix = ordering.reordered(sparse.csr_array(chain), np.random.default_rng(0).permutation(301))
    task = Task(matrix, np.arange(301.0), cg.JACOBI)
    assert native(task).setup["storage"] == "symmetric diagonals"
    cg.assert_follows_the_reference(native, task)


@pytest.mark.parametrize(("row", "column"), [(500, 500), (510, 511), (495, 527), (0, 1), (991, 1023)])
def test_one_odd_coefficient_in_a_stencil_is_not_lost(row: int, column: int) -> None:
    matrix = build(CASES["poisson-32"]).matrix
    matrix[row, column] = matrix[column, row] = matrix[row, column] + 0.25
    cg.assert_follows_the_reference(native, Task(matrix, np.random.default_rng(0).standard_normal(1024)))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("scope", ["prepared", "api"])
@pytest.mark.parametrize("shape", ["banded", "unstructured", "arrow", "paired", "shuffled"])
def test_large_sparse_systems(shape: str, scope: Scope, threads: int) -> None:
    task = ones_task(cg.random_spd(shape, 20_003, seed=1), scope, threads)
    cg.assert_follows_the_reference(native, replace(task, options=cg.JACOBI))


def test_api_scope_converts_the_matrix_in_every_solve() -> None:
    task = ones_task(cg.random_spd("banded", 100, seed=1), "api")
    api = native(task)
    api.solve()
    before = api.outcome().x
    task.matrix.data *= 2
    api.solve()
    np.testing.assert_allclose(api.outcome().x, before / 2)


def test_read_only_column_major_and_wide_index_inputs() -> None:
    dense = np.asfortranarray(cg.random_spd("dense", 37, seed=2))
    dense.flags.writeable = False
    cg.assert_solves(native, ones_task(dense, "api"))
    csr = cg.random_spd("unstructured", 137, seed=2)
    wide = sparse.csr_array((csr.data, csr.indices.astype(np.int64), csr.indptr.astype(np.int64)))
    cg.assert_solves(native, ones_task(wide))


def test_mismatched_sizes_are_refused() -> None:
    with pytest.raises(ValueError, match="does not fit"):
        native(Task(np.eye(3), np.ones(40)))


@cg.SEEDED
@given(task=cg.tasks(threads=(2, 3, 5)))
def test_random_systems_split_among_threads(task: Task) -> None:
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(solver, "MIN_PART_COST", 1)
        assert native(task).setup["parts"] == task.threads
        cg.assert_solves(native, task)
        cg.assert_follows_the_reference(native, task)
        cg.assert_reports_breakdowns(native, task)


@pytest.mark.parametrize("case", ["dense-1024", "poisson-128"])
def test_threads_give_the_published_counts_and_the_same_bits_every_time(case: str) -> None:
    cg.assert_exact(native, case, "none", threads=2)
    problem = build(CASES[case])
    threaded = native(Task(problem.matrix, problem.b, threads=2))
    assert threaded.setup["parts"] == 2
    solutions = set()
    for _ in range(5):
        threaded.solve()
        solutions.add(threaded.outcome().x.tobytes())
    assert len(solutions) == 1


def test_small_systems_stay_on_one_thread() -> None:
    assert native(replace(ones_task(np.eye(64)), threads=8)).setup["parts"] == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs sched_setaffinity")
def test_eight_threads_on_one_core_still_finish() -> None:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})  # the helpers inherit it
    try:
        cg.assert_exact(native, "dense-1024", "none", threads=8)
    finally:
        os.sched_setaffinity(0, allowed)


def test_a_fresh_process_loads_the_compiled_solver() -> None:
    cg.solved(native, ones_task(np.eye(3)))
    script = """
import numpy as np
from kernelhouse.kernels.cg.cpu import loop, native
from kernelhouse.kernels.cg.method import Task
native(Task(np.eye(3), np.ones(3))).solve()
print(len(loop.solve.stats.cache_hits), len(loop.solve.stats.cache_misses))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1", "0"]
