"""The CUDA peers must do the same work as our solver, or the comparison means nothing."""

import cg_properties as properties
import numpy as np
import pytest
from cg_properties import EXPLICIT, JACOBI, random_spd, solved

from kernelhouse.kernels.cg import cuda
from kernelhouse.kernels.cg.candidates import ENTRIES
from kernelhouse.kernels.cg.method import IneligibleError, Options, Task

SAME_POLICY = ["cuda-cublas", "torch-cuda-eager", "torch-cuda-graph"]


def peer(name):
    if name.startswith("torch") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a CUDA build of PyTorch")
    return ENTRIES["cuda"][name].set_up


def task_of(shape, options, scope="prepared"):
    return Task(random_spd(shape, 97, 3), np.random.default_rng(3).standard_normal(97), options, scope)


@pytest.mark.parametrize("name", SAME_POLICY)
@pytest.mark.parametrize(
    ("case", "preconditioner"),
    [
        ("dense-1024", "none"),
        ("dense-256", "jacobi"),
        ("poisson-32", "none"),
        ("scaled-poisson-2d-32", "jacobi"),
    ],
)
def test_does_the_published_work(gpu, name, case, preconditioner):
    properties.assert_exact(peer(name), case, preconditioner)


@pytest.mark.parametrize("name", SAME_POLICY)
@pytest.mark.parametrize("shape", ["dense", "unstructured"])
def test_follows_the_policy(gpu, name, shape):
    task = task_of(shape, JACOBI)
    properties.assert_solves(peer(name), task)
    properties.assert_follows_the_reference(peer(name), task)
    properties.assert_zero_needs_no_update(peer(name), task)
    properties.assert_reports_breakdowns(peer(name), task)


@pytest.mark.parametrize("name", SAME_POLICY)
def test_refresh_sets_the_restarts(gpu, name):
    properties.assert_restarts_only_when_told(peer(name))


@pytest.mark.parametrize("name", ["cuda-cublas", "torch-cuda-eager"])
@pytest.mark.parametrize("scope", ["api", "session"])
def test_runs_the_explicit_algorithm_in_every_scope(gpu, name, scope):
    properties.assert_solves(peer(name), task_of("unstructured", EXPLICIT, scope))


@pytest.mark.parametrize("shape", ["dense", "unstructured"])
@pytest.mark.parametrize("options", [Options(), JACOBI], ids=["plain", "jacobi"])
def test_cupyx_converges_with_unknown_restarts(gpu, shape, options):
    task = task_of(shape, options)
    outcome = solved(peer("cupyx-cg"), task)
    assert (outcome.status, outcome.restarts) == ("converged", None)
    assert properties.residual_norm(task, outcome) <= options.threshold(np.linalg.norm(task.b))


@pytest.mark.parametrize(
    ("name", "options", "scope", "reason"),
    [
        ("torch-cuda-graph", Options(), "api", "only in prepared scope"),
        ("torch-cuda-graph", EXPLICIT, "prepared", "only the standard algorithm"),
        ("cupyx-cg", EXPLICIT, "prepared", "no explicit-residual algorithm"),
    ],
)
def test_says_why_it_cannot_run(gpu, name, options, scope, reason):
    with pytest.raises(IneligibleError, match=reason):
        ENTRIES["cuda"][name].set_up(task_of("dense", options, scope))


def test_environment_describes_the_gpu(gpu):
    described = cuda.environment()
    assert described["multiprocessors"] >= gpu.processors
    assert {"name", "compute_capability", "driver", "runtime", "memory_bytes"} <= described.keys()
