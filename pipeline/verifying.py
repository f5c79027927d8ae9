"""Checking everything that a home stores."""

from collections.abc import Iterator

from ..warehouse.build import export_files, integrity
from ..warehouse.opening import is_behind, open_database
from ..warehouse.storage import staging
from ..warehouse.storage.archive import Archive
from ..warehouse.storage.database import Database
from ..warehouse.storage.home import Home
from . import publish

_REMEDY = "The next change mends that, and so does `kernelhouse rebuild`."


def faults(home: Home) -> Iterator[str]:
    """A line for each fault, with its remedy."""
    yield from Archive(home.archive).damage()
    for folder in sorted(home.exports.glob("[0-9]*")):
        yield from export_files.damage(folder)
    if not home.database.exists():
        yield f"{home.database} is missing. {_REMEDY}"
        return
    with open_database(home, warn_if_behind=False) as db:
        yield from out_of_date(home, db)
        wrong = {row["digest"]: row["fault"] for row in integrity.wrong_digests(db)}
        wrong |= {row["digest"]: row["fault"] for row in integrity.uncanonical_manifests(db)}
    yield from (
        f"{home.database}: {digest}: {fault}. Run `kernelhouse rebuild`." for digest, fault in wrong.items()
    )
    yield from (
        f"{path}, of the cache, is missing or damaged. {_REMEDY}" for path in staging.damaged_files(home)
    )


def out_of_date(home: Home, db: Database) -> Iterator[str]:
    """A line for each way in which what was derived falls short of the archive. It reads no blob."""
    if is_behind(db, home):
        yield f"{home.database} is behind its archive: a change is under way, or was interrupted. {_REMEDY}"
    for path in publish.outputs_behind(home, db):
        yield f"{path} is behind the database: a change is under way, or was interrupted. {_REMEDY}"
    yield from publish.left_out(db).values()
