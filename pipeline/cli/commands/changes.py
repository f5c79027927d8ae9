"""`kernelhouse changes`"""

from collections import Counter
from itertools import groupby
from typing import Annotated

import typer

from ....warehouse.errors import InputError
from ....warehouse.queries import history
from ....warehouse.storage.database import Row
from ...ingest.upgrade import open_home
from .. import options, output
from ..options import examples
from ..output import say

app = typer.Typer()
PLACE_LOST = 4
_SHOWN = 10
_HEADINGS = {
    "place_lost": "Places lost",
    "place_won": "Places won",
    "entered": "Boards entered",
    "new_leader": "New leaders",
    "revised_bound": "Revised bounds",
    "revised": "Revised runs",
    "unlisted": "Unlisted runs",
    "new": "New runs",
}


@app.command(
    epilog=examples(
        "changes", "changes --since 12h --format json", "changes --user Hyra --since 7d --exit-code"
    )
)
def changes(
    since: Annotated[
        str | None,
        typer.Option(
            metavar="WHEN",
            help="Reach back by 7d or 12h, to a UTC date or time, or to a snapshot's number or id.",
        ),
    ] = None,
    user: Annotated[
        str | None, typer.Option(help="Show the places that this entrant won and lost, and who passed them.")
    ] = None,
    exit_code: Annotated[bool, typer.Option("--exit-code", help="Exit 4 if --user lost a place.")] = False,
    limit: options.LimitOption = None,
    offset: options.OffsetOption = 0,
    how: options.RowsFormatOption = "table",
) -> None:
    """Say what the last refresh or import brought."""
    if exit_code and user is None:
        raise InputError("--exit-code reports a lost place, so it needs --user NAME.")
    with open_home() as db:
        found = history.changes(db, since, user)
        output.answer(found.page(limit, offset), how, lambda page: _print(page.rows, limit or _SHOWN))
    if exit_code and any(row["change"] == "place_lost" for row in found.rows):
        raise typer.Exit(PLACE_LOST)


def _print(changed: list[Row], most: int) -> None:
    for change, section in groupby(changed, lambda row: row["change"]):
        rows = list(section)
        say(f"{_HEADINGS[change]}: {len(rows):,}", bold=True)
        if change == "new":
            counts = Counter(row["source"] for row in rows)
            output.table([{"source": source, "runs": runs} for source, runs in counts.items()])
        else:
            shown = rows if change in ("new_leader", "place_lost", "place_won") else rows[:most]
            for row in shown:
                say(f"  {_line(row)}")
            if len(rows) > len(shown):
                say(f"  … and {len(rows) - len(shown):,} more; --format csv lists them.")
        say()


def _line(row: Row) -> str:
    if "passed_by" in row:
        passed = f", passed by {'; '.join(row['passed_by'])}" if row["passed_by"] else ""
        return f"{row['label']} {row['detail']} ({row['title']}){passed}"
    run = None if row["change"] == "new_leader" else row["external_id"]
    return f"{row['benchmark']} ({row['title']}): {' '.join(filter(None, (run, row['detail'])))}"
