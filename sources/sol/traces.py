"""Trace files of the `sol-execbench` command."""

from ...warehouse.model.runs import Family
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Snapshot
from ..base import placeholders
from ..base.source import Format
from . import trace_format
from .definitions import PUBLISHER

TITLE = "SOL-ExecBench trace (JSON Lines)"
FAMILY = Family(
    name="sol_execbench_trace",
    description="The median time of one case of a kernel, by a user's sol-execbench command. Never ranked.",
    facets=("kernel", "case", "host", "gpu"),
    optional_facets=("workload", "libraries"),
    entrants="none",
    noise=0.05,
    users_own=True,
)
_PROTOCOL = placeholders.protocol(
    "SOL-ExecBench trace", {"name": "sol-execbench command"}, "harness_reported", "mean", FAMILY.name
)
# NVIDIA's timing code takes the median.
_HARNESS = trace_format.Harness(PUBLISHER.name, FAMILY, _PROTOCOL, statistic="median")


def normalize(snapshot: Snapshot, sink: Sink) -> None:
    file = trace_format.TraceFile(snapshot, sink)
    for place, trace in file.lines():
        file.add(place, trace, _HARNESS)


FORMAT = Format(
    id="sol-trace",
    title=TITLE,
    aliases=(TITLE,),
    options=("name", "host", "gpu"),
    sniff=lambda document: trace_format.is_trace(document) and trace_format.is_from_sol(document),
    pass_over=trace_format.pass_over,
    annotate=trace_format.annotate,
    normalize=normalize,
    next_step='sql "FROM sol_trace_cases"',
)
