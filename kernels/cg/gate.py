"""Decides whether a solve may be timed, from a residual that the candidate did not compute."""

import math
import sys
from dataclasses import dataclass

import numpy as np

from . import numpy_loop
from .method import Outcome, Task

ROUNDING_ALLOWANCE = 1 + 64 * sys.float_info.epsilon
FIXED_WORK_AGREEMENT = 1e-6

_BREAKDOWNS = {
    "non_positive_curvature": "p·Ap < 0, so the matrix is not positive definite",
    "non_finite": "a scalar vanished or overflowed, so the matrix is singular, indefinite or badly scaled",
}


@dataclass(frozen=True)
class Gate:
    """The test for one task: converge, or with `reference_norm` do all the updates and end at that norm."""

    task: Task
    reference_norm: float | None = None

    @classmethod
    def for_fixed_work(cls, task: Task) -> "Gate":
        """A gate that asks for the residual at which the reference loop ends."""
        reference = numpy_loop.loop(task)
        reference.solve()
        return cls(task, cls(task).residual_norm(reference.outcome()))

    @property
    def threshold(self) -> float:
        return self.task.options.threshold(float(np.linalg.norm(self.task.b)))

    def residual_norm(self, outcome: Outcome) -> float:
        return float(np.linalg.norm(self.task.b - self.task.matrix @ outcome.x))

    def objection(self, outcome: Outcome, earlier: Outcome | None = None) -> str | None:
        """Why this outcome fails, if it does. `earlier` is the same solver's outcome before the timing."""
        if outcome.status in _BREAKDOWNS:
            return f"broke down after {outcome.iterations} updates: {_BREAKDOWNS[outcome.status]}"
        if earlier and _work(outcome) != _work(earlier):
            return f"its counts changed during the timing, from {_work(earlier)} to {_work(outcome)}"
        norm, updates = self.residual_norm(outcome), self.task.options.maxiter
        if self.reference_norm is not None:
            if outcome.iterations != updates:
                return f"did {outcome.iterations} updates of the {updates} that this case fixes"
            if not math.isclose(norm, self.reference_norm, rel_tol=FIXED_WORK_AGREEMENT):
                return f"‖b − Ax‖ = {norm:.9g}, but the reference loop ends at {self.reference_norm:.9g}"
        elif outcome.status != "converged":
            return f"did not converge in {outcome.iterations} updates (--maxiter): {self._shortfall(norm)}"
        elif not norm <= self.threshold * ROUNDING_ALLOWANCE < math.inf:
            return f"claims to have converged, but {self._shortfall(norm)}"
        return None

    def _shortfall(self, norm: float) -> str:
        return f"‖b − Ax‖ = {norm:.6g} against a threshold of {self.threshold:.6g}"


def _work(outcome: Outcome) -> tuple[int, int, int | None]:
    return outcome.iterations, outcome.matvecs, outcome.restarts
