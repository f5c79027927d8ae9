"""FlashInfer-Bench: the trace files that its users make. Its published traces come through KernelIndex."""

from ..warehouse.model.runs import Family, Publisher
from ..warehouse.model.sink import Sink
from ..warehouse.model.snapshots import Snapshot
from .base import placeholders
from .base.source import Format, Source
from .sol import trace_format, traces

PUBLISHER = Publisher(
    name="flashinfer-bench",
    title="FlashInfer-Bench",
    url="https://huggingface.co/datasets/flashinfer-ai/flashinfer-trace",
    licence="Apache-2.0",
    credit="FlashInfer-Bench (flashinfer-ai/flashinfer-trace)",
)
FAMILY = Family(
    name="flashinfer_bench_user_trace",
    description="One case of a kernel, timed by a user with FlashInfer-Bench: the mean of each trial's "
    "median, with a cold L2 cache.",
    facets=("kernel", "case", "host", "gpu", "timer"),
    optional_facets=("workload", "libraries"),
    entrants="best",
    users_own=True,
)


def _harness(timer: str) -> trace_format.Harness:
    protocol = placeholders.protocol(
        "FlashInfer-Bench trace", {"name": "FlashInfer-Bench"}, timer, "mean", FAMILY.name
    )
    return trace_format.Harness(PUBLISHER.name, FAMILY, protocol, statistic="mean", timer=timer)


_CUPTI, _CUDA_EVENTS = _harness("cupti"), _harness("cuda_events")


def normalize(snapshot: Snapshot, sink: Sink) -> None:
    file = trace_format.TraceFile(snapshot, sink)
    # Python logs a warning once per process, so one warning applies to all lines of that environment.
    without_cupti = file.environments_that_log("falling back to cuda events")
    for place, trace in file.lines():
        fell_back = trace.evaluation.environment.model_dump_json() in without_cupti
        file.add(place, trace, _CUDA_EVENTS if fell_back else _CUPTI)


FORMAT = Format(
    id="flashinfer-trace",
    title="FlashInfer-Bench trace (JSON Lines)",
    # Archive format 1 filed these as SOL-ExecBench's.
    takes_over=(traces.TITLE,),
    options=("name", "host", "gpu"),
    sniff=lambda document: trace_format.is_trace(document) and not trace_format.is_from_sol(document),
    pass_over=trace_format.pass_over,
    annotate=trace_format.annotate,
    normalize=normalize,
    next_step='sql "FROM flashinfer_trace_cases"',
)
SOURCE = Source(publisher=PUBLISHER, families=(FAMILY,), formats=(FORMAT,))
