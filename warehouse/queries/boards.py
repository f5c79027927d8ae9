"""A problem's leaderboards."""

from collections.abc import Sequence

from ..storage.database import Database, Row
from . import lookup, wording
from .answer import Answer
from .scripts import script


def leaderboard(
    db: Database, text: str, gpu: str | None = None, source: str | None = None, as_of: str | int | None = None
) -> Answer:
    """The boards of the one problem that `text` names."""
    return of_groups(db, lookup.one_problem(db, text, gpu, source), as_of)


def of_groups(db: Database, groups: Sequence[Row], as_of: str | int | None = None) -> Answer:
    """These groups' boards, one after another. `related` has their reference times, quickest first."""
    keys = lookup.group_keys(groups)
    board = "leaderboard" if as_of is None else f"leaderboard_as_of({lookup.snapshot_number(db, as_of)})"
    query = db.sql(f"WITH board AS (FROM {board})\n{script('board', group_keys=keys)}")
    if not (rows := [row | {"caveats": _caveats(row)} for row in query.rows()]):
        return Answer([], [f"Nothing is ranked for {groups[0]['benchmark']}."], query, ["caveats"])
    # Only today's reference times are known.
    lines = db.sql(script("reference_lines", group_keys=keys)).rows() if as_of is None else []
    return Answer(rows, [], query, ["caveats"], related=lines)


def _caveats(row: Row) -> list[str]:
    stack = [wording.old_stack(row["newer_stack"])] if row["newer_stack"] else []
    return [*stack, *wording.suite_caveats(row), *wording.rerun_caveats(row["replication_caveat"])]
