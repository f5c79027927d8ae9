"""Timings as runs. The benchmark, axes, dtype, machine and protocol are facets; the commit is not."""

from functools import cache, partial
from typing import Any

from ...warehouse.model import specs, vocabulary
from ...warehouse.model.canonical import digest
from ...warehouse.model.details.timings import RunDetails
from ...warehouse.model.manifest import PROTOCOL, Conditions, Manifest, named, token
from ...warehouse.model.runs import Family, Group, Problem, Publisher, Run, interval
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Snapshot
from ..base import placeholders
from ..base.reading import Document, FileError, tidy, utf8
from ..base.rows import rejecting
from ..base.source import FetchContext, Format, ImportOptions, Source
from .formats import READERS, TABLE, TRITON, Reader, benchmark_name, read_import
from .timing import Case, Summary, Timing, TimingFile
from .units import OptionError

PUBLISHER = Publisher(
    name="timings",
    title="Your own timings",
    url=None,
    licence="That of whoever measured them",
    credit="Whoever measured them",
)
_FACETS: dict[str, Any] = {
    "facets": ("benchmark", "protocol"),
    "optional_facets": ("axes", "dtype", "gpu", "host", "unit", "conditions"),
    "entrants": "latest",
    "users_own": True,
}
TIMES = Family("timings", "A time that a user measured. Nothing says that the result was correct.", **_FACETS)
RATES = Family(
    "timings_rate",
    "A rate that a user measured, such as GB/s. Nothing says that the result was correct.",
    ranked_by="score",
    **_FACETS,
)
_OPTIONS = ("name", "commit", "gpu", "host")
_SAMPLES_KEPT = 1000


def _annotate(reader: Reader, document: Document, options: ImportOptions, context: FetchContext) -> None:
    recorder = context.recorder
    given = {name: tidy(getattr(options, name)) for name in (*_OPTIONS, *reader.options)}
    # No default for the host: two folders of one machine's results must pair up.
    recorder.options |= {name: value for name, value in given.items() if value}
    recorder.options["name"] = tidy(options.labels(document)["name"]) or "unnamed"
    if reader in (TABLE, TRITON) and not reader.sniff(document):
        recorder.options["format_was_given"] = True
    named = {"benchmark": benchmark_name(document.path)}
    if document.head_is_partial:
        recorder.options |= named if reader is TABLE else {}
        return
    # The head is enough to refuse a file for its header, and to say what was inferred.
    head = document.start if document.start_is_whole else document.start.rpartition(b"\n")[0]
    try:
        # A quote may be left open further on, or the head may end inside a quoted cell.
        if document.head is None and any(text.count(b'"') % 2 for text in (head, utf8(document.content))):
            head = document.content
        file = reader.read(head, recorder.options | named)
    except ValueError as error:
        raise FileError(document.path, error, skip=isinstance(error, OptionError)) from None
    if not file.timings and not file.rejects and document.start_is_whole:
        raise FileError(document.path, "it holds no timings. Check that the benchmark ran")
    if file.named_after_file:
        recorder.options |= named
        recorder.notes.append(f"The benchmark is named {named['benchmark']}, after the file.")
    if file.commit:
        recorder.options.setdefault("commit", file.commit)
    recorder.notes += file.axes_note + file.notes
    if any(machine == (None, None) for _, machine in file.timings):
        recorder.notes.append(
            "It names no GPU or host, so it is compared with any timings that name none. "
            "If you use several machines, add --gpu or --host."
        )


def _normalize(snapshot: Snapshot, sink: Sink) -> None:
    [entry] = snapshot.entries
    file = read_import(snapshot)
    for place, reason in file.rejects:
        sink.reject(f"{entry.url} {place}", reason)
    for timing in file.timings.values():
        with rejecting(sink, f"{entry.url} {timing.place}"):
            sink.run(_run(timing, file, entry.url))
            if timing.failure and timing.summary():
                sink.notice("warning", f"{timing.case.label} lacks a sample: {timing.failure}.")


def _run(timing: Timing, file: TimingFile, url: str) -> Run:
    case, (gpu, host), summary = timing.case, timing.machine, timing.summary()
    name, commit = file.options["name"], file.options.get("commit")
    facets = {
        "benchmark": case.benchmark,
        "protocol": case.protocol,
        "axes": case.axes_text or None,
        "dtype": case.dtype,
        "gpu": gpu,
        "host": host,
        "unit": case.unit if case.is_rate else None,
    }
    sizes = {axis.lower(): int(text) for axis, text in case.axes if text.isdecimal() and len(text) < 16}
    variant = digest([case.benchmark, case.axes_text, case.dtype])
    problem = Problem(
        source=PUBLISHER.name,
        benchmark=case.benchmark,
        variant=variant,
        axes=sizes or None,
        dtypes=[case.dtype] if case.dtype else [],
    )
    implementation = case.implementation or name
    external_id = _shortened(f"{name}{f'@{commit}' if commit else ''}/{case.label}", 500)
    status = _status(timing, summary)
    result = placeholders.result(
        PUBLISHER.name, _shortened(case.benchmark, 200), external_id, status, file.observed_at
    )
    columns = _add_figures(result, case, summary) if summary else {}
    operation, workload = placeholders.problem(
        _shortened(case._replace(implementation=None).label, 2000),
        {token(axis): size for axis, size in sizes.items()},
    )
    environment = vocabulary.environment(vocabulary.hardware(gpu))
    conditions = Conditions(operation, workload, _protocol(case.protocol, host), environment)
    record = conditions.record(
        placeholders.implementation(operation, implementation, commit), result, named(external_id)
    )
    measured_under = "; ".join(f"{what}: {text}" for what, text in sorted(timing.conditions.items())) or None
    title = ", ".join(
        filter(None, (case.axes_text, case.dtype, gpu, host, case.protocol, facets["unit"], measured_under))
    )
    details: RunDetails = {
        "name": name,
        "commit": commit,
        "variant": case.implementation,
        "sample_count": summary.samples if summary else None,
        "stdev": summary.stdev if summary else None,
        "samples": timing.samples[:_SAMPLES_KEPT] or None,
        "failure": "the file rounds its value to 0" if timing.rounded_to_zero else timing.failure,
        "skipped": timing.skipped and not summary,
        "unmeasured": (timing.unmeasured or timing.rounded_to_zero) and not summary,
    }
    return Run(
        key=f"{PUBLISHER.name}/{digest([record.run.digest, facets, timing.samples])[7:39]}",
        record=record,
        group=Group(
            RATES if case.is_rate else TIMES, facets | {"conditions": measured_under}, problem, gpu, title
        ),
        external_id=external_id,
        implementation=implementation,
        status=status,
        url=url,
        observed_at=file.observed_at,
        details=details,
        **columns,
    )


def _status(timing: Timing, summary: Summary | None) -> specs.Status:
    if summary:
        return "passed"
    if timing.incorrect:
        return "incorrect_numerical"
    return "runtime_error" if timing.crashed else "incomplete_evidence"


def _shortened(text: str, limit: int) -> str:
    """Long names may differ only at their ends, so a digest replaces what is cut."""
    return text if len(text) <= limit else f"{text[: limit - 13]}…{digest(text)[-12:]}"


def _add_figures(result: specs.Result, case: Case, summary: Summary) -> dict[str, Any]:
    """Put the value in the manifest, and return the run's columns for it. A rate never becomes a time."""
    statistic = summary.statistic or "unspecified"
    metric = "rate" if case.is_rate else "latency"
    result["measurements"] = [
        {"metric": metric, "statistic": statistic, "unit": token(case.unit), "value": summary.value}
    ]
    if case.is_rate:
        return {"score": summary.value, "statistic": summary.statistic}
    latency_ns = max(round(summary.value), 1)
    if summary.statistic:
        latencies: specs.Latencies = {"mean": latency_ns} if statistic == "mean" else {"median": latency_ns}
        result["timing"] = {"primaryStatistic": statistic, "latencyNs": latencies}
        if summary.samples:
            result["timing"]["samples"] = summary.samples
    # Whole nanoseconds are too coarse for the shortest times.
    time_ns = summary.value if summary.value < 1000 else latency_ns
    half = 1.96 * (summary.standard_error or 0)
    return {
        "latency_ns": latency_ns,
        "time_ns": time_ns,
        "statistic": summary.statistic,
        "interval": interval(time_ns, min(0.5, time_ns / 2000), (max(time_ns - half, 0), time_ns + half)),
    }


@cache
def _protocol(name: str, host: str | None) -> Manifest:
    # An environment has no field for the host, and two hosts must not share a comparison key.
    measurement = {"timer": "harness_reported"} | ({"host": host} if host else {})
    return PROTOCOL({"harness": {"name": name[:100]}, "measurement": measurement}, named(name))


def _format(reader: Reader) -> Format:
    return Format(
        id=reader.id,
        title=reader.title,
        options=(*_OPTIONS, *reader.options),
        sniff=reader.sniff,
        is_asked_for=reader.is_asked_for,
        is_generic=reader.is_generic,
        annotate=partial(_annotate, reader),
        normalize=_normalize,
        next_step="check NEW_FILE --against {name}{options}",
    )


SOURCE = Source(publisher=PUBLISHER, families=(TIMES, RATES), formats=[*map(_format, READERS.values())])
