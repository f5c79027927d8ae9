"""Checking everything that a home stores."""

from collections.abc import Iterator

from ..warehouse.build import export, integrity
from ..warehouse.storage.archive import Archive
from ..warehouse.storage.database import Database
from ..warehouse.storage.home import Home


def faults(home: Home) -> Iterator[str]:
    yield from Archive(home.archive).damage()
    for folder in sorted(home.exports.glob("[0-9]*")):
        yield from export.damage(folder)
    if home.database.exists():
        with Database(home) as db:
            for row in integrity.wrong_digests(db):
                yield f"{home.database}: {row['digest']}: {row['fault']}. Run `kernelhouse rebuild`."
