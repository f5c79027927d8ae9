"""What the warehouse holds, in brief."""

from pathlib import Path

from ..storage.database import Database, Row

_SQL = Path(__file__).with_name("sql")


def runs_by_source(db: Database) -> list[Row]:
    return db.file(_SQL / "summary.sql").rows()


def library_timings(db: Database) -> int:
    return int(db.sql("SELECT coalesce(sum(row_count), 0) FROM library_files").column()[0])


def fullest_group(db: Database) -> Row | None:
    """A group that makes a good first example, if anything is ranked."""
    return next(iter(db.file(_SQL / "fullest_group.sql").rows()), None)
