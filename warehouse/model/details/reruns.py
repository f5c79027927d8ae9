"""The `details` of runs of the sources `kernelbench-local` and `pyc-local`."""

from typing import Literal, TypedDict


class Rerun(TypedDict):
    """What every rerun's row has."""

    campaign: str
    bundled: bool
    """True if it came with kernelhouse, and so is not the user's own."""
    repository: str | None
    revision: str | None
    """The commit that was timed. None for a plain folder, or a working tree with changes."""
    code: str | None
    """The digest of the timed code."""
    harness_digest: str | None
    sandbox: bool
    """True if the code ran confined."""
    reason: str | None
    """Why it failed."""
    samples_ns: list[int]


class Work(TypedDict, total=False):
    """What one call of a KernelBench problem computes and moves."""

    flops: int | None
    """Of matrix products, convolutions and attention. Other work is not counted."""
    input_bytes: int
    parameter_bytes: int
    output_bytes: int


class Audit(TypedDict, total=False):
    """Whether KernelBench's check can tell a right kernel from a wrong one."""

    tolerance: float
    zeros_pass: bool
    ignores_inputs: bool
    repeatable: bool
    zeros_error: float | None
    """The least tolerance at which zeros pass. None if there is none."""
    other_inputs_error: float | None
    tf32_speedup: float | None


class KernelBenchRerun(Rerun, Work, Audit):
    """The keys of `Work` and `Audit` are there only if the problem was audited."""

    role: Literal["baseline"]
    problem_id: int
    file: str
    mean_ms: float | None
    stopped_by: str | None
    inputs_made_on: str | None
    host_ns: int | None
    """How long a call took to return, before waiting for the GPU."""
    waits_on_host: bool | None
    audit_failure: str | None


class PycRerun(Rerun):
    """Its `samples_ns` are the best times of separate processes."""

    checked_at: str | None
    """The shape at which its output was checked. None if it was not, or if NaN would have passed."""
    max_abs_diff: float | None
