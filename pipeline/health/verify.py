"""Checking everything that a home stores."""

from collections.abc import Iterator

from ...warehouse.build import integrity
from ...warehouse.build.publishing import Build, matches_checksum
from ...warehouse.errors import KernelhouseError
from ...warehouse.export import export_files
from ...warehouse.marts.library import folder, views
from ...warehouse.opening import is_behind
from ...warehouse.storage import staging
from ...warehouse.storage.archive import Archive
from ...warehouse.storage.database import Database
from ...warehouse.storage.home import Home
from ..ingest import publish
from ..ingest.upgrade import open_home

_REMEDY = "Run `kernelhouse rebuild`, or let the next change repair it."


def faults(home: Home) -> Iterator[str]:
    """A line for each fault, with its remedy."""
    yield from Archive(home.archive).damage()
    for export in sorted(home.exports.glob("[0-9]*")):
        yield from export_files.damage(export)
    if not home.database.exists():
        yield f"{home.database} is missing. {_REMEDY}"
        return
    try:
        yield from _database_faults(home)
    except KernelhouseError as error:  # Report it, and go on to the other checks.
        yield str(error)
    yield from (
        f"{path}, of the cache, is missing or damaged. {_REMEDY}" for path in staging.damaged_files(home)
    )


def out_of_date(home: Home, db: Database, *, read_library: bool = False) -> Iterator[str]:
    """A line for each output that is out of step with the archive. It reads no archived file."""
    if lost := _lost_snapshots(home, db):
        yield (
            f"{home.archive} has lost {len(lost)} of the snapshots that the database was built from, such as "
            f"{lost[0]}. Restore it from a backup: the next change would drop their rows."
        )
    elif is_behind(db, home):
        yield f"{home.database} is behind its archive: a change is under way, or was interrupted. {_REMEDY}"
    for path in publish.outputs_behind(home, db):
        yield f"{path} is behind the database: a change is under way, or was interrupted. {_REMEDY}"
    if tables := views.folder_of(db):
        for path in folder.damaged_files(tables, read=read_library):
            yield f"{path}, of the library's tables, is missing or damaged. Run `kernelhouse rebuild`."
    yield from Build.of(db).left_out().values()


def _database_faults(home: Home) -> Iterator[str]:
    with open_home(home, warn_if_behind=False) as db:
        yield from out_of_date(home, db, read_library=True)
        wrong = {row["digest"]: row["fault"] for row in integrity.wrong_digests(db)}
        wrong |= {row["digest"]: row["fault"] for row in integrity.uncanonical_manifests(db)}
    if matches_checksum(home) is False:
        yield f"{home.database} was edited or damaged after it was published. Run `kernelhouse rebuild`."
    for digest, fault in wrong.items():
        yield f"{home.database}: {digest}: {fault}. Run `kernelhouse rebuild`."


def _lost_snapshots(home: Home, db: Database) -> list[str]:
    """The ids of the database's snapshots that the archive lacks."""
    if not is_behind(db, home):
        return []
    archived = {snapshot.id for snapshot in Archive(home.archive).snapshots()}
    built_from = db.sql("SELECT snapshot_id FROM core.snapshots ORDER BY number").column()
    return [snapshot_id for snapshot_id in built_from if snapshot_id not in archived]
