"""What the CG sources hand to the CG mart."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict


class Work(TypedDict):
    """What one solve did. A count that the solver does not report is None."""

    iterations: int | None
    matvecs: int | None
    restarts: int | None


class ResultDetails(TypedDict):
    """The details that differ between the results of one group."""

    preconditioner: str
    threads: int
    residual_over_tolerance: float | None
    refresh: NotRequired[int]
    """Present only where it is not the published 50."""
    solver_status: NotRequired[str | None]
    reason: NotRequired[str | None]
    samples_ns: NotRequired[Sequence[Sequence[float]] | None]
    """Each process's rounds, from a result file."""
    process_medians_ns: NotRequired[Sequence[int]]
    """The forward and the reverse process's medians, from the published table."""


class RunDetails(ResultDetails):
    """The `details` of a CG run."""

    device: str
    scope: str
    algorithm: str
    published_method: bool
    is_native: bool
    work: Work
