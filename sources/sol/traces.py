"""Trace files of the `sol-execbench` command: JSON Lines, one line for each case."""

import math
from collections import Counter
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field, PlainValidator

from ...warehouse.model import specs, vocabulary
from ...warehouse.model.canonical import digest
from ...warehouse.model.manifest import PROTOCOL, Conditions, instant, named, nanoseconds, token
from ...warehouse.model.runs import Family, Group, Problem, Run, interval
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Snapshot
from ..base import placeholders
from ..base.reading import Document, records
from ..base.rows import Label, Milliseconds, Name, Row, Whole, rejecting, utc_time, zoned_time
from ..base.source import FetchContext, Format, ImportOptions
from .definitions import PUBLISHER, lowered

FAMILY = Family(
    name="sol_execbench_trace",
    description="One case of a kernel, timed by a user with the sol-execbench command. Never ranked.",
    facets=("kernel", "case", "host", "gpu"),
    optional_facets=("libraries",),
    entrants="none",
    noise=0.05,
)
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
_PROTOCOL = PROTOCOL(
    {
        "harness": {"name": "sol-execbench command"},
        "measurement": {"timer": "harness_reported", "primaryStatistic": "mean"},
        "comparability": {"family": FAMILY.name},
    },
    named("SOL-ExecBench trace"),
)


class Workload(Row):
    axes: dict[Name, Whole]


class Environment(Row):
    hardware: Label = None
    libs: dict[Name, Name] = Field(default_factory=dict)


class Errors(Row):
    max_absolute_error: float | None = None
    max_relative_error: float | None = None


class Performance(Row):
    latency_ms: Milliseconds
    reference_latency_ms: float | None = None


class Evaluation(Row):
    status: Name
    environment: Environment = Field(default_factory=lambda: Environment())
    timestamp: Annotated[datetime, PlainValidator(zoned_time)] | None = None
    correctness: Errors | None = None
    performance: Any = None


class Trace(Row):
    definition: Name
    solution: Name | None = None
    workload: Workload
    evaluation: Evaluation


def sniff(document: Document) -> bool:
    first = next(iter(document.head), None) if isinstance(document.head, list) else document.head
    return isinstance(first, dict) and {"definition", "workload"} <= first.keys()


def annotate(document: Document, options: ImportOptions, context: FetchContext) -> None:
    context.recorder.options |= options.labels(document)


def normalize(snapshot: Snapshot, sink: Sink) -> None:
    [entry] = snapshot.entries
    occurrences: Counter[str] = Counter()
    for place, read in records(snapshot.read(entry)):
        with rejecting(sink, f"{entry.url} {place}"):
            trace = Trace.read(read(), sink)
            sink.run(_run(trace, snapshot.options["name"], snapshot.options["host"], entry.url, occurrences))


def _run(trace: Trace, name: str, host: str, url: str, occurrences: Counter[str]) -> Run:
    evaluation, axes = trace.evaluation, dict(sorted(lowered(trace.workload.axes).items()))
    if (status := _STATUSES.get(evaluation.status.strip().upper())) is None:
        raise ValueError(f"evaluation.status ({evaluation.status!r}) should be one of {', '.join(_STATUSES)}")
    # A timestamp with no zone is the user's local time, so the instant is unknown.
    timestamp = evaluation.timestamp
    clock = timestamp and utc_time(timestamp.isoformat())
    gpu, libraries = evaluation.environment.hardware, evaluation.environment.libs
    case = ", ".join(f"{axis}={value}" for axis, value in axes.items()) or "no axes"

    metrics: dict[str, float] = {}
    result: specs.Result = {"status": status, "observedAt": instant(clock)}
    latency_ns = None
    if status == "passed":
        performance = Performance.model_validate(evaluation.performance or {})
        latency_ns = nanoseconds(performance.latency_ms)
        result["timing"] = {"primaryStatistic": "mean", "latencyNs": {"mean": latency_ns}}
        metrics["latency_ms"] = performance.latency_ms
        # Zero means that the reference was not timed.
        if 0 < (reference_ms := performance.reference_latency_ms or 0) < math.inf:
            metrics["reference_latency_ms"] = reference_ms
    if errors := evaluation.correctness:
        metrics |= {k: v for k, v in errors.model_dump().items() if v is not None and math.isfinite(v)}

    content = digest([name, host, trace.definition, trace.solution, axes, gpu, result, metrics])[7:19]
    occurrences[content] += 1
    external_id = f"trace/{content}/{occurrences[content]}"
    result["sourceNative"] = {
        "source": PUBLISHER.name,
        "benchmark": trace.definition,
        "externalId": external_id,
        "metrics": metrics,
    }
    operation, workload = placeholders.problem(
        trace.definition, {token(axis): value for axis, value in axes.items()}
    )
    software: specs.Software = {"libraries": {token(library): v[:100] for library, v in libraries.items()}}
    conditions = Conditions(
        operation, workload, _PROTOCOL, vocabulary.environment(vocabulary.hardware(gpu), software)
    )
    solution = trace.solution or name
    facets = {
        "kernel": trace.definition,
        "case": case,
        "host": host,
        "gpu": gpu,
        "libraries": ", ".join(f"{library} {v}" for library, v in sorted(libraries.items())) or None,
    }
    problem = Problem(source=PUBLISHER.name, benchmark=trace.definition, variant=workload.digest, axes=axes)
    return Run(
        key=f"{PUBLISHER.name}/{external_id}",
        record=conditions.record(placeholders.implementation(operation, solution), result, named(solution)),
        group=Group(FAMILY, facets, problem, gpu, f"trace on {host}, {gpu or 'unknown GPU'}, {case}"),
        external_id=external_id,
        implementation=solution,
        status=status,
        url=url,
        latency_ns=latency_ns,
        statistic="mean" if latency_ns else None,
        interval=interval(latency_ns, 0.5) if latency_ns else None,
        observed_at=clock if timestamp and timestamp.tzinfo else None,
        details={
            "name": name,
            "host": host,
            "axes": axes,
            "local_time": clock and clock.isoformat(timespec="microseconds"),
            "occurrence": occurrences[content],
        },
    )


FORMAT = Format(
    id="sol-trace",
    title="SOL-ExecBench trace (JSON Lines)",
    aliases=("SOL-ExecBench trace (JSON Lines)",),
    options=("name", "host"),
    sniff=sniff,
    annotate=annotate,
    normalize=normalize,
    next_step='sql "FROM sol_trace_cases"',
)
