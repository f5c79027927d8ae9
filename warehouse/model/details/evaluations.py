"""The `details` of runs of the source `evaluate-local`."""

from typing import Literal, TypedDict

Verdict = Literal["correct", "wrong", "invalid", "compile_error", "runtime_error", "timeout", "unjudged"]


class Claim(TypedDict):
    """What the candidate's author reported in eval_results.json."""

    correct: bool
    time_ns: int | None
    hardware: str | None


class Private(TypedDict):
    """The candidate's code, and text that may quote it. The build takes it out of `details`."""

    source_code: str
    reason: str | None


class Evaluation(TypedDict):
    """One candidate in one campaign."""

    campaign: str
    name: str
    model: str
    """The name without its level."""
    file: str
    sample_id: int
    level_size: int | None
    """The problems of its level at that revision."""
    revision: str | None
    machine: str | None
    """The campaign's first GPU, or its CPU."""
    verdict: Verdict
    reference_ns: int | None
    speedup: float | None
    speedup_low: float | None
    speedup_high: float | None
    flags: list[str]
    claim: Claim | None
    source_digest: str
    harness_digest: str | None
    sandbox: bool
    private: Private
