"""Who led each group and when, and what a refresh changed."""

from collections.abc import Sequence

from ..marts.timings import history as timings
from ..storage.database import Database, Query, Row
from . import lookup


def records(db: Database, groups: Sequence[Row]) -> Query:
    if timings.are_timings(groups):
        return timings.over_commits(db, groups)
    return db.sql(
        """SELECT r.*, g.title FROM records r JOIN core.groups g USING (group_key)
           WHERE list_contains($keys::VARCHAR[], group_key)
           ORDER BY list_position($keys::VARCHAR[], group_key), record_number""",
        keys=lookup.group_keys(groups),
    )


def changes(db: Database, since: str | int | None = None) -> Query:
    view = "changes" if since is None else f"changes_since({lookup.snapshot_number(db, since, before=True)})"
    return db.sql(f"""
        FROM {view}
        ORDER BY list_position(['new_leader', 'revised_bound', 'revised', 'unlisted', 'new'], change),
                 source, benchmark, title, external_id, detail""")
