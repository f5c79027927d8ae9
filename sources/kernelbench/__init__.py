"""KernelBench: the baseline timings in its repository, and users' own baselines and evaluations."""

from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Snapshot
from ..base.source import Source
from . import repository, user_files
from .problems import PUBLISHER


def normalize(snapshot: Snapshot, sink: Sink) -> None:
    (user_files if snapshot.mode == "import" else repository).normalize(snapshot, sink)


SOURCE = Source(
    publisher=PUBLISHER,
    families=(repository.FAMILY, user_files.FAMILY),
    fetch=repository.fetch,
    sample=repository.sample,
    formats=(user_files.BASELINE, user_files.EVALUATION),
    sniff=user_files.sniff,
    annotate=user_files.annotate,
    normalize=normalize,
)
