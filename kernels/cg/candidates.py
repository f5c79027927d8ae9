"""The solvers on each device, and the default line-up. A solver is imported only when it is set up."""

from dataclasses import dataclass, replace
from importlib import import_module
from typing import Literal

from . import cuda
from .cases import Device, Layout
from .method import IneligibleError, Options, Solver, Task


@dataclass(frozen=True)
class CandidateSpec:
    """A candidate's set-up function, and what it overrides in the configuration that it runs in."""

    function: str  # "module:name", within this package
    arguments: tuple[str, ...] = ()
    layout: Layout | None = None
    preconditioner: Literal["none", "jacobi"] | None = None
    threads: int | None = None

    def adapt(self, task: Task) -> Task:
        """The task as this candidate runs it."""
        options = replace(task.options, preconditioner=self.preconditioner or task.options.preconditioner)
        return replace(task, options=options, threads=self.threads or task.threads)

    def set_up(self, task: Task) -> Solver:
        """A solver for an adapted task. Raises `IneligibleError` if it cannot run here."""
        if task.options.algorithm == "explicit" and task.options.preconditioner != "none":
            raise IneligibleError("the explicit algorithm takes no preconditioner")
        module, function = self.function.split(":")
        if module.startswith("cuda.") and (reason := cuda.unavailable()):
            raise IneligibleError(reason)
        solver: Solver = getattr(import_module(f".{module}", __package__), function)(task, *self.arguments)
        return solver


ENTRIES: dict[Device, dict[str, CandidateSpec]] = {
    "cpu": {
        "native": CandidateSpec("cpu:native"),
        "native-pcg": CandidateSpec("cpu:native", preconditioner="jacobi"),
        "native-1t": CandidateSpec("cpu:native", threads=1),
        "numpy-out": CandidateSpec("numpy_loop:loop", layout="dense"),
        "scipy-out": CandidateSpec("numpy_loop:loop", layout="csr"),
        "numpy-dsymv": CandidateSpec("numpy_loop:symmetric_loop", layout="dense"),
        "torch-eager-out": CandidateSpec("torch_loop:eager", ("cpu",)),
        "scipy-cg": CandidateSpec("scipy_solvers:cg", preconditioner="none"),
        "scipy-pcg": CandidateSpec("scipy_solvers:cg", preconditioner="jacobi"),
        "scipy-lu-total": CandidateSpec("scipy_solvers:lu_total", layout="csr", preconditioner="none"),
        "scipy-lu-reuse": CandidateSpec("scipy_solvers:lu_reuse", layout="csr", preconditioner="none"),
    },
    "cuda": {
        "native": CandidateSpec("cuda.native:prepare"),
        "cuda-cublas": CandidateSpec("cuda.cublas_loop:prepare"),
        "torch-cuda-eager": CandidateSpec("cuda.torch_eager:prepare"),
        "torch-cuda-graph": CandidateSpec("cuda.torch_graph:prepare"),
        "cupyx-cg": CandidateSpec("cuda.cupyx_cg:prepare"),
    },
}


def line_up(device: Device, strategies: bool, options: Options, threads: int) -> tuple[str, ...]:
    """The candidates that a configuration times unless the user names others."""
    if device == "cuda":
        return tuple(ENTRIES["cuda"])
    one_thread = ("native-1t",) if threads > 1 else ()
    jacobi = options.preconditioner == "jacobi"
    if strategies:
        iterative = ("scipy-pcg",) if jacobi else ("native-pcg", "scipy-cg", "scipy-pcg")
        return ("native", *one_thread, *iterative, "scipy-lu-total", "scipy-lu-reuse")
    loops = ("native", *one_thread, "numpy-out", "scipy-out", "numpy-dsymv", "torch-eager-out")
    return loops if options.algorithm == "explicit" else (*loops, "scipy-pcg" if jacobi else "scipy-cg")
