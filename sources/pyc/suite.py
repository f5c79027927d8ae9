"""PyC's kernel suite: best times of Hopper GEMM kernels, in the file that its results page loads."""

from collections import Counter
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from ...warehouse.model import specs, vocabulary
from ...warehouse.model.canonical import digest
from ...warehouse.model.manifest import Conditions, named, nanoseconds, token
from ...warehouse.model.runs import Family, Finding, Group, Publisher, Run, interval
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Recorder, Snapshot
from ..base import placeholders
from ..base.http import Client
from ..base.reading import Document, parse_file
from ..base.rows import Finite, Label, Milliseconds, Name, Row, rejecting, tidy, why
from ..base.settings import Setting
from ..base.source import SAMPLE, FetchContext, FetchError, Format, NotConfiguredError, Source
from .problems import ROUNDING_MS, Gemm, Shape

URL: Setting[str | None] = Setting(
    "pyc_url", "PyC's kernel-suite-latest.json: a URL or a path.", None, "location"
)
PUBLISHER = Publisher(
    name="pyc",
    title="PyC kernel suite",
    url="https://github.com/DarkStarStrix/PyC",
    licence="Apache-2.0",
    credit="PyC (DarkStarStrix/PyC)",
)
FAMILY = Family(
    name="pyc_kernel_suite",
    description="The best time of a GEMM kernel under PyC's harness.",
    facets=("shape", "precision", "architecture"),
    optional_facets=("lane",),
    entrants="best",
)
_HARNESS: specs.Harness = {"name": "PyC kernel harness", "repository": "https://github.com/DarkStarStrix/PyC"}
_PROTOCOL = placeholders.protocol("PyC kernel suite", _HARNESS, "harness_reported", "min", FAMILY.name)
BlankAsNull = BeforeValidator(tidy)


class Readout(Row):
    """One row of the suite: a kernel's best time in one run."""

    unused = "gflops max_abs_diff"

    kernel: Annotated[Name, BlankAsNull]
    arch: Label = None
    shape: Shape = None
    precision: Label = None
    lane: Label = None
    best_ms: Annotated[Milliseconds | None, BlankAsNull] = None
    tflops: Annotated[Annotated[Finite, Field(ge=0)] | None, BlankAsNull] = None
    skip_reference: Annotated[bool | None, BlankAsNull] = None


class Suite(Row):
    """The whole file. Its rows are validated one at a time, so that a bad one rejects only itself."""

    unused = "plots credit"

    rows: Annotated[list[Any], Field(min_length=1)]


def fetch(context: FetchContext) -> None:
    """Archive the suite. A file that is no suite is archived too, and fails the fetch."""
    if not (location := context.settings[URL]):
        raise NotConfiguredError("Set KERNELHOUSE_PYC_URL to the URL or path of kernel-suite-latest.json.")
    with Client(context.settings) as client:
        url, content = client.read(location)
    context.recorder.add("suite", url, content)
    try:
        Suite.model_validate(parse_file(content))
    except ValueError as error:
        raise FetchError(
            f"{url} is not a PyC kernel suite: {why(error)}. Check KERNELHOUSE_PYC_URL."
        ) from None


def sample(recorder: Recorder) -> None:
    recorder.add("suite", f"{PUBLISHER.url}/tree/fdf1563/docs/plans", (SAMPLE / "pyc.json").read_bytes())


def sniff(document: Document) -> bool:
    rows = document.head.get("rows") if isinstance(document.head, dict) else None
    return isinstance(rows, list) and any(isinstance(row, dict) and "kernel" in row for row in rows)


def normalize(snapshot: Snapshot, sink: Sink) -> None:
    for entry in snapshot.entries:
        occurrences: Counter[str] = Counter()
        for index, raw in enumerate(Suite.read(parse_file(snapshot.read(entry)), sink).rows):
            with rejecting(sink, f"{entry.url} rows[{index}]"):
                sink.run(_run(Readout.read(raw, sink), entry.url, occurrences))


def _run(row: Readout, url: str, occurrences: Counter[str]) -> Run:
    """One row as a run. `occurrences` counts equal rows, to give each its own key."""
    gemm = Gemm(row.shape, row.precision and vocabulary.precision(row.precision))
    architecture = row.arch and vocabulary.architecture(row.arch)
    facets = {**gemm.facets, "architecture": architecture, "lane": row.lane}
    # Names repeat, even with equal times, and each row is a result of its own.
    content = digest([row.kernel, facets, row.best_ms, row.tflops, bool(row.skip_reference)])[7:19]
    occurrences[content] += 1
    external_id = f"{row.kernel}/{content}/{occurrences[content]}"

    problem = gemm.problem(PUBLISHER.name)
    status: specs.Status = "passed" if row.best_ms else "incomplete_evidence"
    latency_ns = nanoseconds(row.best_ms) if row.best_ms else None
    result = placeholders.result(PUBLISHER.name, problem.benchmark, external_id, status)
    result["sourceNative"]["metrics"] = row.model_dump(include={"best_ms", "tflops"}, exclude_none=True)
    if latency_ns:
        # `timing` needs a mean or a median, and a best time is neither.
        result["measurements"] = [
            {"metric": "latency", "statistic": "min", "unit": "ns", "value": latency_ns}
        ]
    title = ", ".join(filter(None, (architecture, gemm.precision, row.lane and f"lane {row.lane}")))
    operation, workload = gemm.manifests(row.lane)
    vendor = "nvidia" if (architecture or "").startswith("sm_") else "unknown"
    device: specs.Hardware = {
        "vendor": vendor,
        "product": "unknown",
        "architecture": token(architecture or "unknown"),
    }
    conditions = Conditions(operation, workload, _PROTOCOL, vocabulary.environment(device))
    return Run(
        key=f"{PUBLISHER.name}/{content}/{occurrences[content]}",
        record=conditions.record(
            placeholders.implementation(operation, row.kernel), result, named(row.kernel)
        ),
        group=Group(FAMILY, facets, problem, None, title or "nothing declared"),
        external_id=external_id,
        implementation=row.kernel,
        status=status,
        url=url,
        latency_ns=latency_ns,
        statistic="min" if latency_ns else None,
        interval=interval(latency_ns, ROUNDING_MS * 1e6) if latency_ns else None,
        tflops=row.tflops,
        findings=_findings(row, problem.work.flops),
    )


def _findings(row: Readout, flops: float | None) -> list[Finding]:
    findings = []
    if flops and row.tflops and row.best_ms:
        # `tflops` comes from the unrounded time, so compare times, and allow for rounding.
        implied_ms = flops / row.tflops / 1e9
        if abs(implied_ms - row.best_ms) > ROUNDING_MS + 1e-9:
            detail = f"{row.tflops:g} TFLOP/s means {implied_ms:.4f} ms, but best_ms is {row.best_ms:g}."
            findings.append(Finding("throughput_mismatch", detail))
    if row.skip_reference:
        findings.append(
            Finding("correctness_unchecked", "It ran with skip_reference, so nothing checked its output.")
        )
    return findings


FORMAT = Format(
    id="pyc-suite",
    title="PyC kernel suite (kernel-suite-latest.json)",
    aliases=("PyC kernel suite (kernel-suite-latest.json)",),
    sniff=sniff,
    normalize=normalize,
)
SOURCE = Source(
    publisher=PUBLISHER,
    families=(FAMILY,),
    settings=(URL,),
    fetch=fetch,
    sample=sample,
    normalize=normalize,
    formats=(FORMAT,),
)
