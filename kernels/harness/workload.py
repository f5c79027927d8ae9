"""What a workload gives the harness: its steps, a way to run one, and a way to read the results."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, TypeAlias

Document: TypeAlias = dict[str, Any]
Record: TypeAlias = dict[str, Any]

# Called with what a step is doing, and the share of it that is done.
Progress: TypeAlias = Callable[[str, float], object]


@dataclass(frozen=True)
class FileFormat:
    """A result file is `{format, format_version, campaign, <records>: [...]}`."""

    name: str
    version: int
    records: str = "results"
    fingerprint: str = "harness_digest"  # the key in `campaign` of the workload's code fingerprint


@dataclass(frozen=True)
class Step:
    """The unit of work that is saved and resumed. It gives one record."""

    title: str
    key: Mapping[str, str | int]  # copied into its record, so that resuming can skip it
    task: Any  # for the workload's runner


@dataclass(frozen=True)
class Fact:
    """A field of `campaign` that must be the same when the campaign is resumed."""

    value: object
    difference: str  # completes "an unfinished campaign with …"


# A `WorkerError` from it leaves the step to be run again on resuming.
Runner: TypeAlias = Callable[[Step, Progress], Record]


@dataclass(frozen=True, kw_only=True)
class Plan:
    """One campaign of a workload, ready to run."""

    format: FileFormat
    fingerprint: str
    steps: Sequence[Step]
    runner: Callable[[Sequence[Step]], AbstractContextManager[Runner]]  # is given the steps that are left
    failures: Callable[[Document], list[str]]
    summary: Callable[[Document], str]
    identity: Mapping[str, Fact]
    header: Mapping[str, Any] = field(default_factory=dict)  # further fields of `campaign`
    notice: str | None = None  # shown before anything runs
    rows: Callable[[Document], list[Record]] | None = None  # what `--format json` prints instead of the file
    exit_status: Callable[[Document], int] = lambda _: 0  # used when there are no failures
    step_noun: str = "steps"
    # Picks from the steps that are left. A workload that runs them at once waits here for one to finish.
    next_step: Callable[[Sequence[Step], Progress], Step] = lambda left, _: left[0]
    on_complete: Callable[[Document], object] = lambda _: None
    close: Callable[[], object] = lambda: None  # frees what planning started, whether or not a step ran
