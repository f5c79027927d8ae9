"""Putting a finished database in place of the last one, under the feet of its readers."""

import hashlib
import json
import logging
import shutil
from datetime import UTC, datetime
from pathlib import Path

from ..storage.durable import move_into_place, write_file
from ..storage.home import Home

log = logging.getLogger(__name__)

# DuckDB's three headers. Every checkpoint rewrites one, so they change whenever the data does.
_HEADER_BYTES = 3 * 4096


def publish(built: Path, home: Home) -> None:
    """Rename `built` into place, read-only. Readers of the old file keep it until they close it."""
    if was_written_to(home):
        _set_aside(home)
    # Both are listed before the rename, so that a kill on either side of it leaves a known file.
    ours = [_fingerprint(path) for path in (home.database, built) if path.exists()]
    write_file(_stamp(home), json.dumps(ours).encode())
    built.chmod(0o444)
    move_into_place(built, home.database)


def was_written_to(home: Home) -> bool:
    """Whether the published file holds anything that kernelhouse did not put there."""
    if _wal(home.database).exists():
        return True
    if not home.database.exists():
        return False
    return not _stamp(home).exists() or _fingerprint(home.database) not in _stamp(home).read_text()


def _set_aside(home: Home) -> None:
    aside = home.root / f"warehouse-modified-{datetime.now(UTC):%Y%m%dT%H%M%S%f}.duckdb"
    if home.database.exists():
        # A second name, not a move: readers must find a warehouse at every moment.
        try:
            aside.hardlink_to(home.database)
        except OSError:
            shutil.copy2(home.database, aside)
    if _wal(home.database).exists():
        _wal(home.database).replace(_wal(aside))
    log.warning(
        "Someone wrote to %s, which each refresh replaces. Their copy is kept as %s. "
        "Keep your own tables in a database of your own, and ATTACH this one.",
        home.database,
        aside.name,
    )


def _fingerprint(database: Path) -> str:
    with database.open("rb") as file:
        return hashlib.sha256(file.read(_HEADER_BYTES)).hexdigest()


def _wal(database: Path) -> Path:
    return database.with_name(database.name + ".wal")


def _stamp(home: Home) -> Path:
    return home.root / "published.json"
