"""Trace files: JSON Lines, one line for each case. SOL-ExecBench took the format from FlashInfer-Bench."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from pydantic import Field

from ...warehouse.model import specs, vocabulary
from ...warehouse.model.canonical import digest
from ...warehouse.model.details.sol import TraceDetails
from ...warehouse.model.manifest import Conditions, Manifest, instant, named, nanoseconds, token
from ...warehouse.model.runs import Family, Group, Problem, Run, interval
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Snapshot
from ..base import placeholders
from ..base.reading import Document, streamed_records, utf8
from ..base.rows import Label, Milliseconds, Name, Row, Whole, ZonedTime, rejecting, tidy, utc_time
from ..base.source import FetchContext, ImportOptions
from .definitions import lowered

_STATUSES: dict[str, specs.Status] = {
    "PASSED": "passed",
    "INCORRECT_SHAPE": "incorrect_shape",
    "INCORRECT_DTYPE": "incorrect_dtype",
    "INCORRECT_NUMERICAL": "incorrect_numerical",
    "COMPILE_ERROR": "compile_error",
    "RUNTIME_ERROR": "runtime_error",
    "TIMEOUT": "timeout",
    "INVALID_REFERENCE": "invalid_reference",
    "REWARD_HACK": "suspected_reward_hack",
}
# Inside a JSON string a quote is escaped, so these match only keys.
_SOL_MARK = re.compile(rb'"has_nan"\s*:|"definition"\s*:\s*"[0-9]{3}_')
_EVALUATION = re.compile(rb'"evaluation"\s*:\s*[^\sn]')
_DEVICE_NUMBER = re.compile(r"(cuda|hip|xpu|gpu)?:?[0-9]*", re.IGNORECASE)


class Workload(Row):
    axes: dict[Name, Whole]
    uuid: Label = None


class Environment(Row):
    hardware: Label = None
    device: Label = None
    """What older files call `hardware`."""
    gpu: Label = None
    libs: dict[Name, Label] | None = None

    @property
    def gpu_name(self) -> str | None:
        """The GPU's name. A device number such as `cuda:0` does not count."""
        others = (name for name in (self.device, self.gpu) if name and not _DEVICE_NUMBER.fullmatch(name))
        return self.hardware or next(others, None)

    @property
    def libraries(self) -> dict[str, str]:
        return {library: version for library, version in sorted((self.libs or {}).items()) if version}


class Errors(Row):
    max_absolute_error: float | None = None
    max_relative_error: float | None = None


class Performance(Row):
    latency_ms: Milliseconds
    reference_latency_ms: float | None = None


class Evaluation(Row):
    status: Name
    environment: Environment = Field(default_factory=lambda: Environment())
    timestamp: ZonedTime | None = None
    correctness: Errors | None = None
    performance: Any = None
    log: Any = None


class Trace(Row):
    definition: Name
    solution: Name | None = None
    workload: Workload
    evaluation: Evaluation


@dataclass(frozen=True, eq=False)
class Harness:
    """The program that wrote a trace, and how it timed it."""

    source: str
    family: Family
    protocol: Manifest
    statistic: str
    timer: str | None = None


def is_trace(document: Document) -> bool:
    first = next(iter(document.head), None) if isinstance(document.head, list) else document.head
    return isinstance(first, dict) and {"definition", "workload"} <= first.keys()


def is_from_sol(document: Document) -> bool:
    """True if a trace has a field that only SOL-ExecBench writes, or names a kernel as its boards do."""
    return bool(_SOL_MARK.search(utf8(document.content)))


def pass_over(document: Document) -> str | None:
    has_results = not is_trace(document) or _EVALUATION.search(utf8(document.content))
    return None if has_results else "it lists workloads, and holds no results"


def annotate(document: Document, options: ImportOptions, context: FetchContext) -> None:
    context.recorder.options |= options.labels(document) | ({"gpu": tidy(options.gpu)} if options.gpu else {})


class TraceFile:
    """An imported trace."""

    def __init__(self, snapshot: Snapshot, sink: Sink) -> None:
        [self._entry] = snapshot.entries
        self._snapshot, self._sink = snapshot, sink
        self._occurrences: Counter[str] = Counter()

    def lines(self) -> Iterator[tuple[str, Trace]]:
        """The place and content of each line that has a result. One that cannot be read is rejected."""
        url, without_result = self._entry.url, 0
        for place, read in streamed_records(self._snapshot.open(self._entry)):
            trace = None
            with rejecting(self._sink, f"{url} {place}"):
                raw = read()
                if isinstance(raw, dict) and "workload" in raw and raw.get("evaluation") is None:
                    without_result += 1
                else:
                    trace = Trace.read(raw, self._sink)
            if trace:
                yield f"{url} {place}", trace
        if without_result:
            self._sink.notice(
                "warning", f"Lines of {url} with no evaluation were left out: {without_result}."
            )

    def environments_that_log(self, words: str) -> set[str]:
        """The JSON of each environment with a line whose log has these lower-case words."""
        found = set()
        for _, read in streamed_records(self._snapshot.open(self._entry), wanted=words.encode()):
            with suppress(ValueError, KeyError, TypeError):  # `lines` rejects it.
                if words in str((evaluation := read()["evaluation"])["log"]).lower():
                    found.add(Evaluation.model_validate(evaluation).environment.model_dump_json())
        return found

    def add(self, place: str, trace: Trace, harness: Harness) -> None:
        with rejecting(self._sink, place):
            self._sink.run(self._run(trace, harness))

    def _gpu(self, environment: Environment) -> str | None:
        url, named_gpu, declared = self._entry.url, environment.gpu_name, self._snapshot.options.get("gpu")
        if not (named_gpu or declared):
            self._sink.notice("warning", f"{url} has results with no GPU. Name it with --gpu NAME.")
        elif named_gpu and declared and named_gpu != declared:
            self._sink.notice("warning", f"{url} names the GPU {named_gpu}, so --gpu is not used for it.")
        return named_gpu or declared

    def _run(self, trace: Trace, harness: Harness) -> Run:
        name, host = self._snapshot.options["name"], self._snapshot.options["host"]
        evaluation, axes = trace.evaluation, dict(sorted(lowered(trace.workload.axes).items()))
        # A timestamp with no zone is the user's local time, so the instant is unknown.
        timestamp = evaluation.timestamp
        clock = timestamp and utc_time(timestamp)
        result, metrics, latency_ns = _result(evaluation, clock)
        gpu, libraries = self._gpu(evaluation.environment), evaluation.environment.libraries

        content = digest([name, host, trace.definition, trace.solution, axes, gpu, result, metrics])[7:19]
        self._occurrences[content] += 1
        external_id = f"trace/{content}/{self._occurrences[content]}"
        result["sourceNative"] = {
            "source": harness.source,
            "benchmark": trace.definition,
            "externalId": external_id,
            "metrics": metrics,
        }
        solution, uuid = trace.solution or name, trace.workload.uuid
        conditions, group = _conditions_and_group(
            harness, host, trace.definition, tuple(axes.items()), uuid, gpu, tuple(libraries.items())
        )
        implementation = placeholders.implementation(conditions.operation, solution)
        return Run(
            key=f"{harness.source}/{external_id}",
            record=conditions.record(implementation, result, named(solution)).sharing_implementation(),
            group=group,
            external_id=external_id,
            implementation=solution,
            status=result["status"],
            url=self._entry.url,
            latency_ns=latency_ns,
            statistic=harness.statistic if latency_ns else None,
            interval=interval(latency_ns, 0.5) if latency_ns else None,
            observed_at=clock if timestamp and timestamp.tzinfo else None,
            details=TraceDetails(
                name=name,
                host=host,
                axes=axes,
                workload_uuid=uuid,
                reference_latency_ns=nanoseconds(metrics.get("reference_latency_ms", 0)) or None,
                local_time=clock.isoformat(timespec="microseconds") if clock else None,
                clocks_locked="clocks locked: yes" in str(evaluation.log).lower(),
                occurrence=self._occurrences[content],
            ),
        )


# A trace repeats each case for every solution.
@lru_cache(maxsize=2048)
def _conditions_and_group(
    harness: Harness,
    host: str,
    kernel: str,
    axes: tuple[tuple[str, int], ...],
    uuid: str | None,
    gpu: str | None,
    libraries: tuple[tuple[str, str], ...],
) -> tuple[Conditions, Group]:
    operation, workload = placeholders.problem(kernel, {token(axis): value for axis, value in axes})
    software: specs.Software = {"libraries": {token(library): v[:100] for library, v in libraries}}
    environment = vocabulary.environment(vocabulary.hardware(gpu), software)
    case = ", ".join(f"{axis}={value}" for axis, value in axes) or "no axes"
    facets = {
        "kernel": kernel,
        "case": case,
        "host": host,
        "gpu": gpu,
        "workload": uuid,
        "libraries": ", ".join(f"{library} {v}" for library, v in libraries) or None,
    } | ({"timer": harness.timer} if harness.timer else {})
    title = f"trace on {host}, {gpu or 'unknown GPU'}, {case}" + (f", workload {uuid[:13]}" if uuid else "")
    problem = Problem(source=harness.source, benchmark=kernel, variant=workload.digest, axes=dict(axes))
    conditions = Conditions(operation, workload, harness.protocol, environment)
    return conditions, Group(harness.family, facets, problem, gpu, title)


def _result(
    evaluation: Evaluation, clock: datetime | None
) -> tuple[specs.Result, dict[str, float], int | None]:
    """An evaluation's part of the manifest, its published figures, and its latency."""
    if (status := _STATUSES.get(re.sub(r"[ -]", "_", evaluation.status.strip().upper()))) is None:
        raise ValueError(f"evaluation.status ({evaluation.status!r}) should be one of {', '.join(_STATUSES)}")
    result: specs.Result = {"status": status, "observedAt": instant(clock)}
    metrics: dict[str, float] = {}
    latency_ns = None
    if status == "passed":
        performance = Performance.model_validate(evaluation.performance or {})
        latency_ns = nanoseconds(performance.latency_ms)
        # Both formats' documents say `mean`, which is in the digest. `Run.statistic` has the real one.
        result["timing"] = {"primaryStatistic": "mean", "latencyNs": {"mean": latency_ns}}
        metrics["latency_ms"] = performance.latency_ms
        # Zero means that the reference was not timed.
        if 0 < (reference_ms := performance.reference_latency_ms or 0) <= 1e9:
            metrics["reference_latency_ms"] = reference_ms
    if errors := evaluation.correctness:
        metrics |= {k: v for k, v in errors.model_dump().items() if v is not None and math.isfinite(v)}
    return result, metrics, latency_ns
