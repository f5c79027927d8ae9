"""`eval_results.json` in its three forms: a record per problem, a list per problem, or one flat list."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from ...warehouse.model import specs
from ...warehouse.model.runs import Finding
from ...warehouse.model.sink import Sink
from ..base.reading import REPEATED
from ..base.rows import Label, Row, Text, Whole, rejecting
from .timings import Timing

_TASK = re.compile(r"level_([0-9]{1,3})_problem_([0-9]{1,9})")
_SAMPLE = re.compile(r"_sample_([0-9]{1,9})$")


class Metadata(Row):
    hardware: Label = None
    excessive_speedup: bool | None = None
    correctness_issue: Any = None
    runtime_error: Any = None
    cuda_error: Any = None


class EvalRecord(Row):
    unused = "ref_runtime ref_runtime_stats"

    sample_id: Whole | None = None
    task_id: Text | None = None
    solution_id: Text | None = None
    compiled: bool | None
    correctness: bool | None
    metadata: Any = None
    runtime: float | None = None
    """Milliseconds, though an upstream comment says microseconds. −1 if nothing was timed."""
    runtime_stats: dict[str, Any] | None = Field(default_factory=dict)


@dataclass(frozen=True)
class Sample:
    level: int
    number: int
    sample_id: int
    compiled: bool
    correct: bool
    status: specs.Status
    timing: Timing | None
    gpu: str | None
    findings: list[Finding]
    locator: str


def records(content: Any) -> Iterator[tuple[str | None, int, Any]]:
    """Each record with its problem's key (None in a flat list) and its place in its list."""
    for key, value in content.items() if isinstance(content, dict) else [(None, content)]:
        for index, raw in enumerate(value if isinstance(value, list) else [value]):
            yield key, index, raw


def is_record(raw: Any) -> bool:
    return isinstance(raw, dict) and "compiled" in raw and "correctness" in raw


def samples(content: Any, level: int | None, url: str, sink: Sink) -> list[Sample]:
    found: dict[tuple[int, int, int], Sample] = {}
    for key, index, raw in records(content):
        locator = f"{url} record {index}" if key is None else f"{url} problem {key}, record {index}"
        with rejecting(sink, locator):
            if raw is REPEATED:
                raise ValueError("the problem is given twice; keep one, or put both records in one list")
            sample = _sample(EvalRecord.read(raw, sink), key, index, level, locator)
            if found.setdefault((sample.level, sample.number, sample.sample_id), sample) is not sample:
                raise ValueError(
                    f"sample {sample.sample_id} of problem {sample.number} is given twice; keep one"
                )
    return list(found.values())


def _sample(record: EvalRecord, key: str | None, index: int, level: int | None, locator: str) -> Sample:
    if task := _TASK.search(record.task_id or key or ""):
        level, number = int(task[1]), int(task[2])
    elif key and re.fullmatch(r"[0-9]{1,9}", key.strip()) and level is not None:
        number = int(key)
    else:
        raise ValueError(
            "it names no problem: its key should be a problem id, or its task_id level_L_problem_N"
        )
    if suffix := _SAMPLE.search(record.solution_id or ""):
        sample_id = int(suffix[1])
    else:
        sample_id = record.sample_id if record.sample_id is not None else index if key else 0

    metadata = Metadata.model_validate(record.metadata if isinstance(record.metadata, dict) else {})
    correct, timing = bool(record.compiled and record.correctness), None
    if correct and record.runtime not in (None, -1):
        try:
            Timing(mean=record.runtime)
        except ValueError:
            raise ValueError(f"runtime ({record.runtime}) should be a positive time in ms, or -1") from None
        timing = Timing.model_validate((record.runtime_stats or {}) | {"mean": record.runtime})
    findings = timing.findings() if timing else []
    if metadata.excessive_speedup:
        findings.append(
            Finding("excessive_speedup", "KernelBench's own check flagged its speed-up as suspect.")
        )
    gpu = (timing and timing.hardware) or metadata.hardware
    status = _status(record, metadata)
    return Sample(
        level, number, sample_id, bool(record.compiled), correct, status, timing, gpu, findings, locator
    )


def _status(record: EvalRecord, metadata: Metadata) -> specs.Status:
    if metadata.cuda_error and not record.correctness:
        return "runtime_error"
    if not record.compiled:
        return "compile_error"
    if record.correctness:
        return "passed"
    if metadata.runtime_error:
        return "runtime_error"
    issue = metadata.correctness_issue
    return "incorrect_shape" if isinstance(issue, str) and "shape" in issue.lower() else "incorrect_numerical"
