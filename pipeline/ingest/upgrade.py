"""Opening a home for a command. If an earlier release built it, rebuild it first."""

import logging
from contextlib import suppress

from ...warehouse.errors import KernelhouseError
from ...warehouse.marts.library.views import has_moved
from ...warehouse.opening import open_database
from ...warehouse.storage.database import Database
from ...warehouse.storage.home import Home

log = logging.getLogger(__name__)


def open_home(home: Home | None = None, *, warn_if_behind: bool = True) -> Database:
    home = home or Home()
    db = open_database(home, warn_if_behind=warn_if_behind, upgrade=_upgrade)
    if home.database.exists() and has_moved(db, home):
        from ...warehouse.build.publishing import follow_move

        # This command works either way, so it neither waits for a writer nor needs to be able to write.
        with suppress(OSError), home.writing(wait=False):
            follow_move(home)
    return db


def _upgrade(home: Home) -> None:
    from .publish import publish

    log.warning("Upgrading the warehouse in %s from its archive. This happens once.", home.root)
    try:
        failures = publish(home).failures
    except (KernelhouseError, OSError) as error:  # The old database can still be read.
        failures = [str(error)]
    for failure in failures:
        log.warning("%s", failure)
