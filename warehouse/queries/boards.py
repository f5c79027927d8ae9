"""A problem's leaderboards."""

from collections.abc import Sequence

from ..storage.database import Database, Query, Row
from . import lookup
from .scripts import script


def leaderboard(db: Database, groups: Sequence[Row], as_of: str | int | None = None) -> Query:
    """The boards of `groups`, from `lookup.one_problem`, one after another."""
    board = "leaderboard" if as_of is None else f"leaderboard_as_of({lookup.snapshot_number(db, as_of)})"
    return db.sql(f"WITH board AS (FROM {board})\n{script('board', group_keys=lookup.group_keys(groups))}")


def reference_lines(db: Database, group_keys: Sequence[str]) -> list[Row]:
    """The times that these groups' boards show beside their entrants, quickest first."""
    return db.sql(script("reference_lines", group_keys=group_keys)).rows()
