"""Two ill-conditioned matrices of the SuiteSparse collection, when they are beside the checkout."""

from dataclasses import replace
from pathlib import Path

import cg_properties as cg
import pytest

from kernelhouse.kernels.cg import cuda, scipy_solvers
from kernelhouse.kernels.cg.candidates import ENTRIES
from kernelhouse.kernels.cg.gate import Gate
from kernelhouse.kernels.cg.method import Task
from kernelhouse.kernels.cg.plan import plan
from kernelhouse.kernels.cg.presets import Grid
from kernelhouse.kernels.cg.problems import SEED, build

MATRICES = Path(__file__).parents[4] / "shared/data/cg/matrices"


@pytest.mark.skipif(not MATRICES.is_dir(), reason="the real data is not beside the checkout")
@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("name", ["1138_bus.mtx", "bcsstk13.mtx"])
def test_the_defaults_converge_with_as_little_work_as_scipy(name, device):
    if device == "cuda" and (reason := cuda.unavailable()):
        pytest.skip(f"needs a GPU: {reason}")
    (configuration,) = plan([Grid(suite=())], device, SEED, [MATRICES / name])
    problem = build(configuration.cases[0])
    task = Task(problem.matrix, problem.b, configuration.options)
    updates = cg.solved(scipy_solvers.cg, task).iterations
    for scope in ("prepared", "api"):
        outcome = cg.solved(ENTRIES[device]["native"].set_up, replace(task, scope=scope))
        assert Gate(task).objection(outcome) is None
        assert outcome.iterations == pytest.approx(updates, rel=0.03)
