"""Building a database aside, checking it, and swapping it in while the last one is being read."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from ..errors import KernelhouseError
from ..model.runs import Publisher
from ..model.snapshots import Snapshot
from ..storage.database import Database, Stamp, connect, literal
from ..storage.durable import move_into_place, write_file
from ..storage.home import Home
from ..storage.series import Series
from ..storage.staging import series_name
from . import integrity
from .builder import build

log = logging.getLogger(__name__)

# DuckDB's three headers. Every checkpoint rewrites one, so they change whenever the data does.
_HEADER_BYTES = 3 * 4096


def publish_database(
    home: Home,
    snapshots: Sequence[Snapshot],
    staged: Mapping[str, Series],
    publishers: Iterable[Publisher],
    stamp: Stamp,
) -> None:
    """Build, check and swap in. Needs the writer's lock.

    An import whose runs fail the checks is left out, so that it does not block every later change.
    """
    path = home.scratch / home.database.name
    while True:
        try:
            misnamed = build(path, snapshots, staged, publishers, stamp)
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            raise KernelhouseError(
                f"The warehouse could not be written, so the last one stands: {error}\n"
                f"Check that {home.root} has free space, then run `kernelhouse rebuild`."
            ) from None
        with Database(home, path) as db:
            faults = integrity.faults(db, misnamed)
            suspects = integrity.snapshots_behind(db, faults[0]) if faults else []
        if not faults:
            _keep_what_would_be_lost(home, snapshots)
            _swap_in(path, home)
            return
        path.unlink()
        fault = "{subject}: {fault}".format_map(faults[0])
        culprit = next((s for s in reversed(snapshots) if s.id in suspects[:1]), None)
        if culprit is None or culprit.mode not in ("import", "rerun"):
            raise KernelhouseError(
                f"The new warehouse failed {len(faults)} of its integrity checks, so the last one stands. "
                f"The first is {fault}. Run `kernelhouse rebuild`"
                + (f"; if it fails again, `kernelhouse withdraw {culprit.id}`." if culprit else ".")
            )
        reason = f"{culprit.entries[0].url} fails the integrity checks ({fault})."
        staged[str(series_name(culprit))].fail(culprit, reason)


def is_current(home: Home, stamp: Stamp) -> bool:
    """Whether the published database is the one that would be built now."""
    try:
        with Database(home) as db:
            return db.stamp == stamp and not was_written_to(home)
    except KernelhouseError:
        return False


def _swap_in(built: Path, home: Home) -> None:
    """Rename `built` into place, read-only. Readers of the old file keep it until they close it."""
    # Both are listed before the rename, so that a kill on either side of it leaves a known file.
    ours = [_fingerprint(path) for path in (home.database, built) if path.exists()]
    write_file(_fingerprints(home), json.dumps(ours).encode())
    built.chmod(0o444)
    move_into_place(built, home.database)


def was_written_to(home: Home) -> bool:
    """Whether the published file holds anything that kernelhouse did not put there."""
    if _wal(home.database).exists():
        return True
    if not home.database.exists():
        return False
    return (
        not _fingerprints(home).exists() or _fingerprint(home.database) not in _fingerprints(home).read_text()
    )


def _keep_what_would_be_lost(home: Home, snapshots: Sequence[Snapshot]) -> None:
    if was_written_to(home):
        log.warning(
            "Someone wrote to %s, which each refresh replaces. Their copy is kept as %s. "
            "Keep your own tables in a database of your own, and ATTACH this one.",
            home.database,
            _set_aside(home, "modified").name,
        )
    elif lost := _published_snapshots(home) - {snapshot.id for snapshot in snapshots}:
        log.warning(
            "The archive has lost %d of the snapshots that the last warehouse was built from, so the new one "
            "lacks their rows. The last one is kept as %s. Restore %s from a backup.",
            len(lost),
            _set_aside(home, "earlier").name,
            home.archive,
        )


def _published_snapshots(home: Home) -> set[str]:
    """It works on every schema version."""
    with connect() as connection:
        try:
            connection.execute(f"ATTACH {literal(home.database)} AS last (READ_ONLY)")
            return {
                row[0] for row in connection.execute("SELECT snapshot_id FROM last.core.snapshots").fetchall()
            }
        except duckdb.Error:
            return set()


def _set_aside(home: Home, why: str) -> Path:
    aside = home.root / f"warehouse-{why}-{datetime.now(UTC):%Y%m%dT%H%M%S%f}.duckdb"
    if home.database.exists():
        # A second name, not a move: readers must find a warehouse at every moment.
        try:
            aside.hardlink_to(home.database)
        except OSError:
            shutil.copy2(home.database, aside)
    if _wal(home.database).exists():
        _wal(home.database).replace(_wal(aside))
    return aside


def _fingerprint(database: Path) -> str:
    with database.open("rb") as file:
        return hashlib.sha256(file.read(_HEADER_BYTES)).hexdigest()


def _wal(database: Path) -> Path:
    return database.with_name(database.name + ".wal")


def _fingerprints(home: Home) -> Path:
    return home.root / "published.json"
