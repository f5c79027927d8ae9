"""What every CG candidate is given, and what it gives back."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..harness.errors import IneligibleError as IneligibleError

Vector: TypeAlias = NDArray[np.float64]
Matrix: TypeAlias = Any  # a C-ordered float64 array, or a SciPy CSR array with sorted columns
Scope: TypeAlias = Literal["api", "prepared", "session"]
Status: TypeAlias = Literal["converged", "max_iterations", "non_positive_curvature", "non_finite"]

# A divisor below the smallest normal double is a breakdown, not a number to divide by.
TINY = sys.float_info.min


@dataclass(frozen=True)
class Options:
    """The solver's policy. Stopping compares the unpreconditioned residual with max(atol, rtol·‖b‖)."""

    algorithm: Literal["standard", "explicit"] = "standard"
    preconditioner: Literal["none", "jacobi"] = "none"
    rtol: float = 1e-8
    atol: float = 1e-12
    maxiter: int = 2000
    residual_refresh: int = 50  # updates between restarts; 0 restarts only after a false convergence

    @property
    def restart_period(self) -> int:
        """The updates between scheduled true residuals. With no refresh, only the last update has one."""
        return self.residual_refresh or max(self.maxiter, 1)

    def threshold(self, b_norm: float) -> float:
        """The residual norm at or below which a solve has converged."""
        return max(self.atol, self.rtol * b_norm)


@dataclass(frozen=True)
class Task:
    """One system to solve from x₀ = 0, and how."""

    matrix: Matrix
    b: Vector
    options: Options = Options()
    scope: Scope = "prepared"
    threads: int = 1


@dataclass(frozen=True)
class Outcome:
    """The result of one solve, on the host."""

    x: Vector
    status: Status
    iterations: int
    matvecs: int
    restarts: int | None
    residual_norm: float


@dataclass(frozen=True)
class Solver:
    """A candidate set up for one task: `solve` and `fence` are timed, `outcome` reads the last solve."""

    solve: Callable[[], object]
    outcome: Callable[[], Outcome]
    fence: Callable[[], object] = lambda: None
    setup: dict[str, str | int | float | bool] = field(default_factory=dict)
