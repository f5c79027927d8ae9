"""Opening a home for a command. If an earlier release built it, rebuild it first."""

import logging

from ...warehouse.errors import KernelhouseError
from ...warehouse.opening import open_database
from ...warehouse.storage.database import Database
from ...warehouse.storage.home import Home

log = logging.getLogger(__name__)


def open_home(home: Home | None = None, *, warn_if_behind: bool = True) -> Database:
    return open_database(home, warn_if_behind=warn_if_behind, upgrade=_upgrade)


def _upgrade(home: Home) -> None:
    from .publish import publish

    log.warning("Upgrading the warehouse in %s from its archive. This happens once.", home.root)
    try:
        failures = publish(home).failures
    except (KernelhouseError, OSError) as error:  # The old database can still be read.
        failures = [str(error)]
    for failure in failures:
        log.warning("%s", failure)
