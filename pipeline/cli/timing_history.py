"""How `kernelhouse records` prints a user's timings."""

from collections.abc import Sequence
from itertools import groupby

from ...warehouse.markup import duration
from ...warehouse.storage.database import Row
from . import output
from .output import say, short


def print_history(rows: Sequence[Row]) -> None:
    for (benchmark, title, _), timings in groupby(
        rows, lambda r: (r["benchmark"], r["title"], r["group_key"])
    ):
        say(f"{benchmark}: {title}", bold=True)
        shown = [
            {
                "date": f"{row['timed_at']:%Y-%m-%d}",
                "name": row["import_name"],
                "commit": row["commit_id"],
                "implementation": row["variant"],
                "time": duration(row["time_ns"]),
                "rate": row["score"] and f"{row['score']:.5g} {row['unit']}",
                "change": None if row["change"] is None else f"{row['change']:+z.1%}",
                "samples": row["sample_count"],
                "note": _note(row),
                "digest": short(row["run_digest"]),
            }
            for row in timings
        ]
        output.table(shown, right=("time", "rate", "change"))
        say()


def _note(row: Row) -> str | None:
    if row["trouble"]:
        return str(row["trouble"])
    if row["now_missing"]:
        return "missing from later imports"
    return "best so far" if row["best_so_far"] and row["step"] > 1 else None
