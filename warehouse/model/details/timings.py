"""What the source `timings` hands to its mart."""

from typing import TypedDict


class RunDetails(TypedDict):
    name: str
    commit: str | None
    variant: str | None
    """The implementation, if the file names one. Otherwise the run's is the import's name."""
    sample_count: int | None
    stdev: float | None
    samples: list[float] | None
    """The first thousand, in nanoseconds or the rate's unit."""
    failure: str | None
    skipped: bool
    """Its harness left it out on purpose."""
    unmeasured: bool
    """It ran but has no time: every sample was throttled, or the file rounds it to zero."""
