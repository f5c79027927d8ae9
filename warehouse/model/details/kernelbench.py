"""The `details` of KernelBench's problems and runs."""

from typing import Any, Literal, TypedDict


class ProblemDetails(TypedDict):
    """What was parsed from a problem file."""

    init_arguments: list[Any]
    convolves: bool


class Timed(TypedDict):
    """What a baseline and a sample have in common."""

    problem_id: int
    mean_ms: float | None
    """As published: speed-ups divide these milliseconds, as KernelBench does. None if nothing was timed."""
    code: str | None
    """The digest of the problem's code. None if no revision was declared."""


class BaselineDetails(Timed):
    """A timing of a problem's reference model."""

    role: Literal["baseline"]


class UserBaselineDetails(BaselineDetails):
    """A baseline from a user's file."""

    name: str


class SampleDetails(Timed):
    """One generated kernel of an evaluation."""

    role: Literal["sample"]
    name: str
    model: str
    """The name without its level, which joins one model's evaluations across levels."""
    sample_id: int
    compiled: bool
    correct: bool
    level_size: int | None
    """How many problems the level has at the declared revision. None if there is none."""
