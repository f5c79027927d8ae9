"""What a CG worker process does: time one configuration."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..harness import machine
from ..harness.workload import Progress
from . import cuda
from .candidates import ENTRIES
from .cases import Case
from .method import Task
from .plan import Configuration
from .problems import build
from .timing import time_candidates

_PACKAGES = ("numpy", "scipy", "numba", "threadpoolctl")


def measure(configuration: Configuration, progress: Progress) -> dict[str, Any]:
    """Pin this process, and time every case in it. Returns a `cgbench` schema-1 artifact."""
    machine.pin(configuration.threads)

    def report(index: int, share: float) -> None:
        progress(configuration.cases[index].name, (index + share) / len(configuration.cases))

    cases = [
        _measure_case(configuration, case, partial(report, index))
        for index, case in enumerate(configuration.cases)
    ]
    return {
        "schema_version": 1,
        "metric": "sparse_solver_comparison" if configuration.strategies else "time_to_solution",
        "spec": configuration.spec(),
        "environment": _environment(configuration),
        "cases": cases,
    }


def _measure_case(
    configuration: Configuration, case: Case, progress: Callable[[float], object]
) -> dict[str, Any]:
    progress(0.0)
    problem = build(case, configuration.seed)
    task = Task(problem.matrix, problem.b, configuration.options, configuration.scope, configuration.threads)
    entries = {name: ENTRIES[configuration.device][name] for name in configuration.candidates}
    return {
        "case": case.record(),
        "input_sha256": problem.sha256(),
        "dtype": "float64",
        "layout": "CSR" if case.layout == "csr" else "C",
        "nnz": int(problem.matrix.nnz) if case.layout == "csr" else None,
        "input_stored_bytes": problem.stored_bytes(),
        "input_storage_basis": "A, b and x0 as given to every candidate",
        **time_candidates(task, entries, configuration.sampling, bool(case.fixed_updates), progress),
    }


def _environment(configuration: Configuration) -> dict[str, Any]:
    described = machine.environment(_PACKAGES)
    if configuration.device == "cuda":
        described["cuda"] = None if cuda.unavailable() else cuda.environment()
    return described
