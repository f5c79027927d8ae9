"""`kernelhouse changes`"""

from collections import Counter
from itertools import groupby
from typing import Annotated

import typer

from ...warehouse.opening import open_database
from ...warehouse.queries import history
from . import output
from .options import (
    RowsFormat,
    RowsFormatOption,
    examples,
)
from .output import say

app = typer.Typer()
_CHANGES_SHOWN = 10


@app.command(epilog=examples("changes", "changes --since 2026-11-01 --format json"))
def changes(
    since: Annotated[
        str | None,
        typer.Option(
            metavar="SNAPSHOT", help="Reach back to this snapshot: its number or id, or a UTC date or time."
        ),
    ] = None,
    how: RowsFormatOption = RowsFormat.TABLE,
) -> None:
    """Say what the last refresh or import brought."""
    with open_database() as db:
        query = history.changes(db, since)
        if how != RowsFormat.TABLE:
            return output.as_data(*query.table(), how)
        rows = query.rows()
    if not rows:
        say("Nothing changed.")
    headings = {
        "new_leader": "New leaders",
        "revised_bound": "Revised bounds",
        "revised": "Revised runs",
        "unlisted": "Unlisted runs",
        "new": "New runs",
    }
    for change, found in groupby(rows, lambda row: row["change"]):
        changed = list(found)
        say(f"{headings[change]}: {len(changed):,}", bold=True)
        if change == "new":
            output.table(
                [
                    {"source": source, "runs": n}
                    for source, n in Counter(row["source"] for row in changed).items()
                ]
            )
        else:
            shown = changed if change == "new_leader" else changed[:_CHANGES_SHOWN]
            for row in shown:
                what = (
                    row["detail"]
                    if change in ("new_leader", "revised_bound")
                    else " ".join(filter(None, (row["external_id"], row["detail"])))
                )
                say(f"  {row['benchmark']} ({row['title']}): {what}")
            if len(changed) > len(shown):
                say(f"  … and {len(changed) - len(shown):,} more; --format csv lists them.")
        say()
    return None
