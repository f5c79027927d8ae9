"""Every source. To add one, write its module and name it here."""

import hashlib
from functools import cache
from pathlib import Path

from .. import warehouse
from ..warehouse.errors import KernelhouseError
from ..warehouse.model.sink import EVERY_ENDPOINT, Sink
from ..warehouse.model.snapshots import Snapshot
from . import cg, kernelbench, kernelindex, pyc, sol
from .base.rows import why

SOURCES = {
    source.name: source
    for source in (
        sol.SOURCE,
        kernelbench.SOURCE,
        pyc.SOURCE,
        kernelindex.SOURCE,
        cg.BASELINE,
        cg.LOCAL,
    )
}


def normalize(snapshot: Snapshot, sink: Sink) -> None:
    """Read any snapshot. The archive is for ever, so nothing in one may stop later builds."""
    if snapshot.source not in SOURCES:
        raise KernelhouseError(
            f"Snapshot {snapshot.id} is of the source {snapshot.source!r}, which this version lacks. "
            f"Install the version that has it, or run `kernelhouse withdraw {snapshot.id}`."
        )
    try:
        SOURCES[snapshot.source].normalize(snapshot, sink)
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        sink.endpoint = EVERY_ENDPOINT
        reason = why(error) if isinstance(error, ValueError) else f"the reader failed with {error!r}"
        sink.reject(snapshot.entries[0].url if snapshot.entries else snapshot.id, reason)
    # Last, so that our own account of a publisher stands over a catalog's.
    for source in SOURCES.values():
        sink.publisher(source.publisher)


@cache
def parser_version() -> str:
    """A digest of the code that normalizes, so that no edit can leave a stale cache."""
    files = [*sorted(Path(__file__).parent.rglob("*.py")), *sorted(Path(warehouse.__path__[0]).glob("*.py"))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]
