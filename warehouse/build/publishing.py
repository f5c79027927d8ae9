"""Building a new database, checking it, and swapping it in while readers still use the last one."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from ..errors import KernelhouseError
from ..marts.library import views as library_views
from ..model.runs import Publisher
from ..model.snapshots import Snapshot
from ..storage.archive import in_force
from ..storage.database import Database, Row, Stamp, connect, literal
from ..storage.durable import move_into_place, sha256_of, write_file
from ..storage.home import Home
from ..storage.series import Series
from ..storage.staging import series_name
from . import integrity
from .builder import build

log = logging.getLogger(__name__)

# DuckDB's three headers. Every checkpoint rewrites one, so they change whenever the data does.
_HEADER_BYTES = 3 * 4096


@dataclass
class Build:
    """What a database was built from. It is empty if there is none, or it cannot be read."""

    stamp: Stamp = field(default_factory=lambda: Stamp("", ""))
    snapshots: list[Row] = field(default_factory=list)

    @classmethod
    def of(cls, db: Database) -> "Build":
        return cls(db.stamp, db.sql("FROM core.snapshots").rows())

    def ids(self, having: str = "snapshot_id") -> set[str]:
        """The ids of the snapshots that have a true value in a column, such as `in_force`."""
        return {row["snapshot_id"] for row in self.snapshots if row.get(having)}

    def left_out(self) -> dict[str, str]:
        """A message for each snapshot that is in force but could not be read, by its id."""
        remedy = "{source}: {failure} It is left out: try `kernelhouse rebuild`, or `withdraw {snapshot_id}`."
        rows = sorted(self.snapshots, key=lambda row: row["number"])
        return {r["snapshot_id"]: remedy.format_map(r) for r in rows if r["in_force"] and r["failure"]}


def last_build(home: Home) -> Build:
    """Read it from a database of any schema version. Version 1 had no stamp."""
    last = Build()
    with connect() as connection, suppress(duckdb.Error):
        connection.execute(f"ATTACH {literal(home.database)} AS last (READ_ONLY)")
        rows = connection.execute("SELECT s FROM last.core.snapshots s").fetchall()
        last.snapshots = [row for (row,) in rows]
        last.stamp = Stamp(*connection.execute("SELECT archive, code FROM last.core.format").fetchall()[0])
    return last


def publish_database(
    home: Home,
    last: Build,
    snapshots: Sequence[Snapshot],
    staged: Mapping[str, Series],
    publishers: Iterable[Publisher],
    stamp: Stamp,
    library: Path | None,
    *,
    from_scratch: bool,
) -> Build:
    """Build, check and swap in, unless the published database is current. Needs the writer's lock.

    An import whose runs fail the checks is left out, so that it does not block every later change.
    """
    if last.stamp == stamp and not from_scratch and not was_written_to(home):
        return last
    path = home.scratch / home.database.name
    base = home.database if not from_scratch and _can_reuse(home, last, snapshots, stamp) else None
    while True:
        try:
            misnamed = build(path, snapshots, staged, publishers, stamp, base, library)
        except (OSError, duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            raise KernelhouseError(
                f"The warehouse could not be written, so the last one is kept: {error}\n"
                f"Check that {home.root} has free space, then run `kernelhouse rebuild`."
            ) from None
        with Database(home, path) as db:
            built, faults = Build.of(db), integrity.faults(db, misnamed)
            suspects = integrity.snapshots_behind(db, faults[0]) if faults else []
        if not faults:
            _keep_what_would_be_lost(home, last, snapshots)
            _swap_in(path, home)
            return built
        path.unlink()
        fault = "{subject}: {fault}".format_map(faults[0])
        culprit = next((s for s in reversed(snapshots) if s.id in suspects[:1]), None)
        if culprit is None or culprit.mode not in ("import", "rerun"):
            raise KernelhouseError(
                f"The new warehouse failed {len(faults)} of its integrity checks, so the last one is kept. "
                f"The first is {fault}. Run `kernelhouse rebuild`"
                + (f"; if it fails again, `kernelhouse withdraw {culprit.id}`." if culprit else ".")
            )
        reason = f"{culprit.entries[0].url} fails the integrity checks ({fault})."
        staged[str(series_name(culprit))].fail(culprit, reason)


def _can_reuse(home: Home, last: Build, snapshots: Sequence[Snapshot], stamp: Stamp) -> bool:
    """Whether the next database may start as a copy of the published one."""
    return (
        last.stamp.code == stamp.code
        # Deleted rows stay in the file's free blocks, so a withdrawal needs a new file.
        and last.ids("in_force") <= {snapshot.id for snapshot in in_force(snapshots)}
        # A damaged or edited file is not carried forward.
        and matches_checksum(home) is True
    )


def matches_checksum(home: Home) -> bool | None:
    """Whether the database has the bytes that were published. None if their checksum is not known."""
    return _checksum(home).read_text() == sha256_of(home.database) if _checksum(home).exists() else None


def follow_move(home: Home) -> None:
    """Tell the database of a moved home where its library is, for other clients. Needs the writer's lock."""
    with Database(home) as db:
        if not library_views.has_moved(db, home) or was_written_to(home) or matches_checksum(home) is False:
            return
        folder = library_views.folder_of(db)
    copy = shutil.copyfile(home.database, home.scratch / home.database.name)
    with connect(copy) as connection:
        connection.execute(library_views.location(folder))
    _swap_in(copy, home)


def _swap_in(built: Path, home: Home) -> None:
    """Rename `built` into place, read-only. Readers of the old file keep it until they close it."""
    # Both are listed before the rename, so that a kill on either side of it leaves a known file.
    ours = [_fingerprint(path) for path in (home.database, built) if path.exists()]
    write_file(_fingerprints(home), json.dumps(ours).encode())
    _checksum(home).unlink(missing_ok=True)  # A kill must not leave the checksum of another file.
    built.chmod(0o444)
    move_into_place(built, home.database)
    write_file(_checksum(home), sha256_of(home.database).encode())


def was_written_to(home: Home) -> bool:
    """Whether the published file holds anything that kernelhouse did not put there."""
    if _wal(home.database).exists():
        return True
    if not home.database.exists():
        return False
    return (
        not _fingerprints(home).exists() or _fingerprint(home.database) not in _fingerprints(home).read_text()
    )


def _keep_what_would_be_lost(home: Home, last: Build, snapshots: Sequence[Snapshot]) -> None:
    if was_written_to(home):
        log.warning(
            "Someone wrote to %s, which each refresh replaces. Their copy is kept as %s. "
            "Keep your own tables in a database of your own, and ATTACH this one.",
            home.database,
            _set_aside(home, "modified").name,
        )
    elif lost := last.ids() - {snapshot.id for snapshot in snapshots}:
        log.warning(
            "The archive has lost %d of the snapshots that the last warehouse was built from, so the new one "
            "lacks their rows. The last one is kept as %s. Restore %s from a backup.",
            len(lost),
            _set_aside(home, "earlier").name,
            home.archive,
        )


def _set_aside(home: Home, why: str) -> Path:
    aside = home.root / f"warehouse-{why}-{datetime.now(UTC):%Y%m%dT%H%M%S%f}.duckdb"
    if home.database.exists():
        # A hard link, not a move: readers must find a warehouse at every moment.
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


def _checksum(home: Home) -> Path:
    return home.cache / "database.sha256"


def _fingerprints(home: Home) -> Path:
    return home.root / "published.json"
