"""NVIDIA's SOL-ExecBench: the leaderboard's API, and the trace files of its command."""

from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Snapshot
from ..base.source import Source
from . import crawl, leaderboard, traces
from .definitions import PUBLISHER


def normalize(snapshot: Snapshot, sink: Sink) -> None:
    (traces if snapshot.mode == "import" else leaderboard).normalize(snapshot, sink)


SOURCE = Source(
    publisher=PUBLISHER,
    families=(leaderboard.FAMILY, traces.FAMILY),
    fetch=crawl.fetch,
    sample=crawl.sample,
    formats=(traces.FORMAT,),
    sniff=traces.sniff,
    annotate=traces.annotate,
    normalize=normalize,
)
