"""A problem's leaderboards."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..storage.database import Database, Query, Row
from . import lookup

_SQL = Path(__file__).with_name("sql")


def leaderboard(db: Database, groups: Sequence[Row], as_of: str | int | None = None) -> Query:
    """The boards of `groups`, from `lookup.one_problem`, one after another."""
    board = "leaderboard" if as_of is None else f"leaderboard_as_of({lookup.snapshot_number(db, as_of)})"
    query = db.file(_SQL / "board.sql", group_keys=lookup.group_keys(groups))
    return replace(query, sql=f"WITH board AS (FROM {board})\n{query.sql}")


def reference_lines(db: Database, group_keys: Sequence[str]) -> list[Row]:
    """The times that these groups' boards show beside their entrants, quickest first."""
    sql = "FROM reference_lines WHERE list_contains($keys::VARCHAR[], group_key) ORDER BY latency_ns"
    return db.sql(sql, keys=list(group_keys)).rows()
