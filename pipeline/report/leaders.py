"""What `best` knows of each ranked group before it is asked for a size. `best.js` does the rest."""

from collections.abc import Iterator

from ...warehouse.queries import axes, caveats
from ...warehouse.queries.best import BY_SIZE
from ...warehouse.queries.search_terms import usual_axis
from ...warehouse.storage.database import Database, Row

_LEADERS = f"""
    SELECT id, source, benchmark, title, hardware, device, architecture, operation, axes, shapes,
           compute_dtypes, suite_cases, entrants, newer_stack, leader_digest, leader_findings,
           leader_latency_rank, leader_peak_share, leader_replications, leader_replication_caveat
    FROM core.search JOIN shown_groups USING (group_key) WHERE leader_digest IS NOT NULL ORDER BY {BY_SIZE}"""


def leaders(db: Database) -> Iterator[Row]:
    """In the order of `best`. The remarks are one column, `said`, since many groups share all of them."""
    rows = db.sql(_LEADERS).rows()
    crowds, notes = caveats.Crowds(rows), caveats.notes_by_run(db)
    for row in rows:
        common = axes.common_sizes(row)
        sizes = axes.sizes_of(row, common)
        said: Row = caveats.in_columns(list(caveats.about_group(row, common, crowds, notes)))
        said |= {
            "measured": caveats.conditions(row),
            "reading": axes.reading(row, common),
            "batch_remark": caveats.batch_remark(row, common),
        }
        yield {"group": row["id"], "sizes": sizes, "measures": _measures(row, common, sizes), "said": said}


def _measures(row: Row, common: Row, sizes: Row) -> Row:
    """The group's value of each axis that `sizes` lacks or gives otherwise. A list keeps only its ends."""
    own = [name.lower() for name in row["axes"] or ()]
    measures = {}
    for name in dict.fromkeys((*common, *map(usual_axis, own), *own)):
        if (value := axes.measure(row, common, name)) != sizes.get(name):
            measures[name] = [min(value), max(value)][: len(value)] if isinstance(value, list) else value
    return measures
