"""The cache of normalized snapshots. A fetch costs only the parts that differ from the fetch before."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from .. import model
from ..model.snapshots import Snapshot
from .archive import in_force
from .durable import code_digest
from .home import Home
from .parts import Normalize
from .series import Series, damage

log = logging.getLogger(__name__)

REPEATED_MODES = ("fetch", "sample")
# Snapshots are staged this many at a time, so an interruption loses only one batch.
_BATCH = 20


class Staging:
    """Use it inside `Home.writing()`. `parser_version` identifies the code of `normalize`."""

    def __init__(self, home: Home, normalize: Normalize, parser_version: str) -> None:
        self._home, self._normalize = home, normalize
        self._version = parser_version + code_digest(model.__path__[0]) + code_digest(Path(__file__).parent)

    def stage(self, snapshots: Sequence[Snapshot], only: str | None = None) -> dict[str, Series]:
        """Stage what is in force of the archive's `snapshots`, or `only` one series. Returns each by name."""
        wanted = {snapshot.id for snapshot in in_force(snapshots)}
        members = defaultdict(list)
        for snapshot in snapshots:
            if (name := series_name(snapshot)) and only in (None, name):
                members[name].append(snapshot)
        return {
            name: self._stage_series(name, found, wanted)
            for name, found in members.items()
            if any(snapshot.id in wanted for snapshot in found)
        }

    def prune(self, keep: Collection[str] = ()) -> None:
        for path in self._home.staging.glob("*"):
            if path.name not in keep:
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _stage_series(self, name: str, snapshots: Sequence[Snapshot], wanted: set[str]) -> Series:
        series = Series(self._home.staging / name, self._version)
        pending = series.pending(snapshots, wanted)
        for start in range(0, len(pending), _BATCH):
            if len(pending) > _BATCH:
                log.info("%s: reading snapshot %d of %d.", snapshots[0].source, start + 1, len(pending))
            series.extend(pending[start : start + _BATCH], self._normalize, self._home.scratch)
        return series


def series_name(snapshot: Snapshot) -> str | None:
    """A source's fetches follow one another, and so do its samples. Any other snapshot stands alone."""
    if not snapshot.entries:
        return None
    return f"{snapshot.mode}-{snapshot.source if snapshot.mode in REPEATED_MODES else snapshot.id}"


def damaged_files(home: Home) -> list[Path]:
    """The cache's files that are missing or altered. The next write makes them again."""
    folders = sorted(path for path in home.staging.glob("[fisr]*-*") if path.is_dir())
    return [path for folder in folders for path in damage(folder)]
