"""Opening a home's database for a reader: converted if it is old, with a warning if it is behind."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress

from .export.export_files import is_export
from .storage.archive import Archive
from .storage.database import Database, OutdatedError
from .storage.home import Home

log = logging.getLogger(__name__)


def open_database(
    home: Home | None = None, *, warn_if_behind: bool = True, upgrade: Callable[[Home], None] | None = None
) -> Database:
    """The database of `home`, by default that of `KERNELHOUSE_HOME`. The folder may be a Parquet snapshot.

    One of an earlier version is given to `upgrade`, or else read through a temporary copy.
    """
    home = home or Home()
    if not home.database.exists() and is_export(home.root):
        from .migrate.conversion import open_export

        return open_export(home.root)
    try:
        db = Database(home)
    except OutdatedError:
        return _outdated(home, upgrade)
    if warn_if_behind and is_behind(db, home) and not home.is_being_written_here:
        _warn(
            db,
            "The warehouse is behind its archive: a change is under way, or was interrupted. "
            "If none is under way, run `kernelhouse rebuild`.",
        )
    return db


def is_behind(db: Database, home: Home) -> bool:
    """Whether the archive has changed since the database was built. False if there is no archive."""
    archive = Archive(home.archive)
    return archive.records.is_dir() and db.stamp.archive != archive.digest()


def _outdated(home: Home, upgrade: Callable[[Home], None] | None) -> Database:
    can_rebuild = Archive(home.archive).records.is_dir() and os.access(home.root, os.W_OK)
    if upgrade and can_rebuild and not home.is_being_written_here:
        upgrade(home)
        with suppress(OutdatedError):
            return Database(home)
    from .migrate.conversion import open_outdated

    db, remedy = open_outdated(home), " `kernelhouse rebuild` upgrades it." if can_rebuild else ""
    _warn(
        db,
        f"Reading the warehouse as an earlier release built it, without the corrections made since.{remedy}",
    )
    return db


def _warn(db: Database, caveat: str) -> None:
    log.warning("%s", caveat)
    db.caveats.append(caveat)
