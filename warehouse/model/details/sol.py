"""What the SOL-ExecBench and FlashInfer-Bench readers hand to the SOL mart."""

from typing import TypedDict


class KernelDetails(TypedDict):
    """The `details` of a kernel's problem."""

    kernel_id: int
    collection: str | None
    label: str | None
    gpus: list[str]
    submission_count: int | None
    """How many submissions the site says that it has. None if they were not fetched."""


class TraceDetails(TypedDict):
    """The `details` of a run from a trace file."""

    name: str
    host: str
    axes: dict[str, int]
    workload_uuid: str | None
    """Tells apart cases with equal axes."""
    reference_latency_ns: int | None
    local_time: str | None
    clocks_locked: bool
    """Its log says so. SOL-ExecBench logs that only under `--lock-clocks`."""
    occurrence: int
    """Numbers the lines of a file that are otherwise equal."""
