"""The samples of an `eval_results.json`."""

import re
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from ...warehouse.model import specs
from ...warehouse.model.runs import Finding
from ...warehouse.model.sink import Sink
from ..base import reading
from ..base.reading import REPEATED, UnreadableError
from ..base.rows import Label, Row, Whole, rejecting
from . import record_ids
from .record_ids import Entry, Ids
from .timings import Timing

_TIMEOUT = re.compile(r"timed[ _-]?out|time[ _-]?out|time limit exceeded|deadline exceeded", re.IGNORECASE)
_OUT_OF_MEMORY = re.compile(r"out[ _]?of[ _]?memory|\bOOM\b", re.IGNORECASE)
_CRASH = re.compile(
    r"cuda[ _]?error|accelerator ?error|illegal memory|segmentation fault|^runtime[ _]error$",
    re.IGNORECASE | re.MULTILINE,
)
_ERROR_FIELD = re.compile(r"error|status|reason|exception|time_?out|timed_out", re.IGNORECASE)


class Metadata(Row):
    """The part of a record's `metadata` that has a fixed meaning."""

    hardware: Label = None
    excessive_speedup: bool | None = None
    correctness_issue: Any = None
    compilation_error: Any = None
    runtime_error: Any = None
    cuda_error: Any = None
    gpu_error: Any = None


class EvalRecord(Row):
    """The outcome of one generated kernel. `record_ids` reads its ids."""

    unused = "ref_runtime ref_runtime_stats level problem_id task_id solution_id evaluation_id status error"

    sample_id: Whole | None = None
    compiled: bool | None
    correctness: bool | None
    metadata: Any = None
    runtime: float | None = None
    """Milliseconds, though an upstream comment says microseconds. −1 if nothing was timed."""
    runtime_stats: dict[str, Any] | None = Field(default_factory=dict)


@dataclass(frozen=True)
class Sample:
    """One generated kernel."""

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


def parse(content: bytes) -> Any:
    """The file's JSON value. JSON Lines give a list, with the error in place of an unreadable line."""
    try:
        return reading.parse_file(content)
    except UnreadableError:
        lines = [reading.or_error(reading.parse, line) for _, line in reading.lines(content)]
        if not any(isinstance(line, dict) for line in lines[:3]):
            raise
        return lines


def samples(content: Any, level: int | None, url: str, sink: Sink) -> list[Sample]:
    """Every readable record. `level` is for those that name none."""
    entries = record_ids.entries(content)
    given = record_ids.identify(entries, level)
    found: dict[Ids, Sample] = {}
    for entry, own, ids in zip(entries, given, record_ids.number_in_order(given), strict=True):
        problem = f" problem {'/'.join(entry.keys)}," if entry.keys else ""
        locator = f"{url}{problem} record {entry.index or 0}"
        with rejecting(sink, locator):
            sample = _sample(entry, ids, locator, sink)
            if found.setdefault(ids, sample) is not sample:
                raise ValueError(
                    f"an earlier record is also sample {ids.sample} of problem {ids.problem}, and that one "
                    "counts. If they are two samples, give each its own sample_id"
                )
            if own.sample is None and ids.sample and not entry.keys:
                sink.notice("warning", f"{url} does not number its samples, so its order numbers them.")
    return list(found.values())


def _sample(entry: Entry, ids: Ids, locator: str, sink: Sink) -> Sample:
    if entry.raw is REPEATED:
        raise ValueError("its key is given twice; put both records in one list")
    if isinstance(entry.raw, UnreadableError):
        raise entry.raw
    raw = _respelled(entry.raw, ids) if isinstance(entry.raw, dict) else entry.raw
    record = EvalRecord.read(raw, sink)
    if ids.problem is None or ids.sample is None:
        raise ValueError("it names no problem: give it a problem_id, or a task_id such as level_1_problem_7")
    if ids.level is None:
        raise ValueError("it names no level: import the file again with --level")

    metadata = Metadata.model_validate(record.metadata if isinstance(record.metadata, dict) else {})
    correct = bool(record.compiled and record.correctness)
    timing = _timing(record) if correct else None
    findings = timing.findings() if timing else []
    if correct and metadata.excessive_speedup:
        findings.append(
            Finding("excessive_speedup", "KernelBench's own check flagged its speed-up as suspect.")
        )
    return Sample(
        level=ids.level,
        number=ids.problem,
        sample_id=ids.sample,
        compiled=bool(record.compiled),
        correct=correct,
        status="passed" if correct else _failure(record, metadata, _errors(raw) + _errors(record.metadata)),
        timing=timing,
        gpu=(timing and timing.hardware) or metadata.hardware,
        findings=findings,
        locator=locator,
    )


def _respelled(raw: dict[str, Any], ids: Ids) -> dict[str, Any]:
    """Replace a sample id such as `sample_3` by its number, and drop a failed sample's runtime."""
    if isinstance(raw.get("sample_id"), str) and re.search("[a-z]", raw["sample_id"]):
        raw = raw | {"sample_id": ids.sample}
    return raw | {"runtime": None} if raw.get("correctness") is False else raw


def _timing(record: EvalRecord) -> Timing | None:
    if record.runtime in (None, -1):
        return None
    try:
        Timing(mean=record.runtime)
    except ValueError:
        raise ValueError(f"runtime ({record.runtime}) should be a positive time in ms, or -1") from None
    return Timing.model_validate((record.runtime_stats or {}) | {"mean": record.runtime})


def _errors(fields: Any) -> str:
    """A record's error messages, without compiler logs and tracebacks, which quote the kernel's code."""
    if not isinstance(fields, dict):
        return f"{fields[:300]}\n" if isinstance(fields, str) else ""
    return "".join(
        f"{name if value is True else value[:300]}\n"
        for name, value in fields.items()
        if _ERROR_FIELD.search(name) and name != "compilation_error" and "traceback" not in name
        if value is True or (isinstance(value, str) and value)
    )


def _failure(record: EvalRecord, metadata: Metadata, errors: str) -> specs.Status:
    if _TIMEOUT.search(errors) or "timed out" in str(metadata.compilation_error)[:300].lower():
        return "timeout"
    if (metadata.cuda_error and not record.correctness) or (record.compiled and metadata.runtime_error):
        return "runtime_error"
    if metadata.compilation_error and not record.compiled:
        return "compile_error"
    # KernelBench records whatever stops an evaluation as not compiled.
    if _OUT_OF_MEMORY.search(errors):
        return "resource_exceeded"
    if metadata.runtime_error or metadata.gpu_error or _CRASH.search(errors):
        return "runtime_error"
    if not record.compiled:
        return "compile_error"
    issue = metadata.correctness_issue
    return "incorrect_shape" if isinstance(issue, str) and "shape" in issue.lower() else "incorrect_numerical"
