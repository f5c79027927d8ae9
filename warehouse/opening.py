"""Opening a home's database for a reader: upgraded if it is old, with a warning if it is behind."""

import logging
import os
import subprocess
import sys
from contextlib import suppress

from .build.export_files import is_export
from .storage.archive import Archive
from .storage.database import Database, OutdatedError
from .storage.home import Home

log = logging.getLogger(__name__)

_LINES_RELAYED = 20


def open_database(home: Home | None = None, *, warn_if_behind: bool = True) -> Database:
    """The database of `home`, by default that of `KERNELHOUSE_HOME`. The folder may be a Parquet snapshot."""
    home = home or Home()
    if not home.database.exists() and is_export(home.root):
        from .build.migration import open_export

        return open_export(home.root)
    try:
        db = Database(home)
    except OutdatedError:
        return _upgraded(home)
    if warn_if_behind and is_behind(db, home) and not home.is_being_written_here:
        log.warning(
            "The warehouse is behind its archive: a change is under way, or was interrupted. "
            "If none is under way, run `kernelhouse rebuild`."
        )
    return db


def is_behind(db: Database, home: Home) -> bool:
    """Whether the archive has changed since the database was built. One with no archive stands alone."""
    archive = Archive(home.archive)
    return archive.records.is_dir() and db.stamp.archive != archive.digest()


def _upgraded(home: Home) -> Database:
    if (
        Archive(home.archive).records.is_dir()
        and os.access(home.root, os.W_OK)
        and not home.is_being_written_here
    ):
        log.warning("Upgrading the warehouse in %s from its archive. This happens once.", home.root)
        # In another process, since the sources and the report are no part of this package.
        command = [sys.executable, "-P", "-m", "kernelhouse.pipeline.publish", str(home.root)]
        done = subprocess.run(command, capture_output=True, text=True)
        for line in done.stderr.strip().splitlines()[-_LINES_RELAYED:]:
            log.warning("%s", line)
        with suppress(OutdatedError):
            return Database(home)
    from .build.migration import open_outdated

    log.warning("Reading the warehouse as an earlier release built it, without the corrections made since.")
    return open_outdated(home)
