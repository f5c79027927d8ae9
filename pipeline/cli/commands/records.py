"""`kernelhouse records`"""

from itertools import groupby

import typer

from ....warehouse.markup import duration
from ....warehouse.queries.answer import Answer
from ....warehouse.queries.records import records as find_records
from ....warehouse.storage.database import Row
from ...ingest.upgrade import open_home
from .. import options, output
from ..options import examples
from ..output import say, short

app = typer.Typer()


@app.command(epilog=examples("records L1/004"))
def records(
    text: options.ProblemArgument,
    gpu: options.GpuOption = None,
    source: options.SourceOption = None,
    limit: options.LimitOption = None,
    offset: options.OffsetOption = 0,
    how: options.RowsFormatOption = "table",
) -> None:
    """Show who led a problem's boards and when, or your own benchmark over its commits."""
    with open_home() as db:
        output.answer(find_records(db, " ".join(text), gpu, source).page(limit, offset), how, _print)


def _print(found: Answer) -> None:
    for _, group in groupby(found.rows, lambda row: row["group_key"]):
        rows = list(group)
        say(f"{rows[0]['benchmark']}: {rows[0]['title']}", bold=True)
        if "commit_id" in rows[0]:
            output.table(list(map(_timing, rows)), right=("time", "rate", "change"))
        else:
            output.table(list(map(_leader, rows)), right=("time",))
            output.row_caveats(rows)
        say()


def _leader(row: Row) -> Row:
    return {
        "from": f"{row['held_from']:%Y-%m-%d}" if row["observed_at"] else "undated",
        "until": f"{row['held_until']:%Y-%m-%d}" if row["held_until"] else "now",
        "implementation": row["implementation"],
        # On a board that ranks by time, the score only repeats the time.
        "score": row["score"] if row["ranked_by"] == "score" else None,
        "time": duration(row["time_ns"]),
        "id": row["external_id"],
        "digest": short(row["run_digest"]),
    }


def _timing(row: Row) -> Row:
    return {
        "date": f"{row['timed_at']:%Y-%m-%d}",
        "name": row["import_name"],
        "commit": row["commit_id"],
        "implementation": row["variant"],
        "time": duration(row["time_ns"]),
        "rate": row["score"] and f"{row['score']:.5g} {row['unit']}",
        "change": None if row["change"] is None else f"{row['change']:+z.1%}",
        "samples": row["sample_count"],
        "note": row["remark"],
        "digest": short(row["run_digest"]),
    }
