"""The CG policy as a Python loop, over vector steps that an array library supplies.

This is the reference for what every same-policy candidate does and counts. It sees only scalars.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

from .method import TINY, Options, Outcome, Scope, Solver, Status, Vector


class Steps(Protocol):
    """The vectors of one solve. z is r, scaled by the inverse diagonal under Jacobi."""

    def reset(self) -> float:
        """x = 0. Returns b·b."""

    def residual(self) -> float:
        """r = b − Ax. Returns r·r."""

    def restart(self, rr: float) -> float:
        """p = z. Returns r·z."""

    def descend(self, rho: float) -> tuple[float, float, float]:
        """q = Ap; r −= (ρ / p·q) q. Returns p·q, r·r and r·z, together so that a GPU is awaited once."""

    def move(self, alpha: float) -> None:
        """x += αp."""

    def turn(self, beta: float) -> None:
        """p = z + βp."""

    def slope(self) -> tuple[float, float]:
        """q = Ap. Returns p·q and r·p."""

    def residual_along_q(self) -> tuple[float, float]:
        """r = b − Ax. Returns r·r and r·q."""

    def solution(self) -> Vector:
        """A host copy of x."""


class Tally(NamedTuple):
    """How a solve ended."""

    status: Status
    iterations: int
    matvecs: int
    restarts: int
    residual_norm: float


def _verdict(rr: float, threshold: float, exhausted: bool) -> Status | None:
    """Why a solve ends at this true residual, if it does."""
    if not math.isfinite(rr):
        return "non_finite"
    if math.sqrt(rr) <= threshold:
        return "converged"
    if rr < TINY:
        return "non_finite"
    return "max_iterations" if exhausted else None


def _breakdown(numerator: float, pq: float) -> Status | None:
    """Why the step length numerator / p·q cannot be taken, if it cannot."""
    if TINY <= pq < math.inf and math.isfinite(numerator / pq):
        return None
    return "non_positive_curvature" if -math.inf < pq < 0 else "non_finite"


def standard(steps: Steps, options: Options) -> Tally:
    """CG that restarts from the true residual at each refresh, and after a false convergence."""
    threshold = options.threshold(math.sqrt(steps.reset()))
    period = options.restart_period
    iterations = matvecs = restarts = 0
    failure: Status | None = None
    while True:
        rr = steps.residual()
        matvecs += 1
        status = failure or _verdict(rr, threshold, iterations == options.maxiter)
        if not status:
            rho = steps.restart(rr)
            status = None if TINY <= rho < math.inf else "non_finite"
        if status:
            return Tally(status, iterations, matvecs, restarts, math.sqrt(rr))
        restarts += iterations > 0
        checkpoint = min(iterations - iterations % period + period, options.maxiter)
        while True:
            pq, rr, next_rho = steps.descend(rho)
            matvecs += 1
            if failure := _breakdown(rho, pq):
                break
            steps.move(rho / pq)
            iterations += 1
            if math.sqrt(rr) <= threshold or iterations == checkpoint:
                break
            if not (TINY <= rr < math.inf and TINY <= next_rho < math.inf):
                failure = "non_finite"
                break
            steps.turn(next_rho / rho)
            rho = next_rho


def explicit(steps: Steps, options: Options) -> Tally:
    """CG that computes the true residual after every update."""
    threshold = options.threshold(math.sqrt(steps.reset()))
    rr = steps.residual()
    steps.restart(rr)
    iterations, matvecs = 0, 1
    status = _verdict(rr, threshold, options.maxiter == 0)
    while not status:
        pq, rp = steps.slope()
        matvecs += 2
        if status := _breakdown(rp, pq):
            rr = steps.residual()
            break
        steps.move(rp / pq)
        iterations += 1
        rr, rq = steps.residual_along_q()
        if not (status := _verdict(rr, threshold, iterations == options.maxiter)):
            steps.turn(-rq / pq)
    return Tally(status, iterations, matvecs, 0, math.sqrt(rr))


def solver(allocate: Callable[[], Steps], options: Options, scope: Scope) -> Solver:
    """A candidate that runs the policy on `allocate`'s vectors: once if prepared, else in every solve."""
    loop = explicit if options.algorithm == "explicit" else standard
    prepared = allocate() if scope == "prepared" else None
    last: tuple[Steps, Tally]

    def solve() -> None:
        nonlocal last
        steps = prepared or allocate()
        last = steps, loop(steps, options)

    def outcome() -> Outcome:
        steps, tally = last
        return Outcome(steps.solution(), *tally)

    return Solver(solve, outcome)
