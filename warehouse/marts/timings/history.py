"""A user's benchmark over its commits."""

from collections.abc import Sequence
from pathlib import Path

from ...storage.database import Database, Query, Row


def are_timings(groups: Sequence[Row]) -> bool:
    return all(group["source"] == "timings" for group in groups)


def over_commits(db: Database, groups: Sequence[Row]) -> Query:
    """Every timing of these groups, and not only the records: a slowdown is what a user looks for."""
    return db.file(Path(__file__).parent / "sql" / "over_commits.sql", keys=[g["group_key"] for g in groups])
