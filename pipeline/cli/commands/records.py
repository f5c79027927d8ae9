"""`kernelhouse records`"""

from itertools import groupby

import typer

from ....warehouse.markup import duration
from ....warehouse.marts.sol.standings import coverage_notes
from ....warehouse.marts.timings.history import are_timings
from ....warehouse.queries import history, lookup, wording
from ...ingest.upgrade import open_home
from .. import output
from ..options import GpuOption, ProblemArgument, RowsFormat, RowsFormatOption, SourceOption, examples
from ..output import say, short
from ..timing_history import print_history

app = typer.Typer()


@app.command(epilog=examples("records L1/004"))
def records(
    text: ProblemArgument,
    gpu: GpuOption = None,
    source: SourceOption = None,
    how: RowsFormatOption = RowsFormat.TABLE,
) -> None:
    """Show who led a problem's boards and when, or your own benchmark over its commits."""
    with open_home() as db:
        groups = lookup.one_problem(db, " ".join(text), gpu, source)
        if coverage := coverage_notes(db).get(groups[0]["benchmark"]):
            output.note(coverage)
        query = history.records(db, groups)
        if how != RowsFormat.TABLE:
            return output.as_data(*query.table(), how)
        rows = query.rows()
    if are_timings(groups):
        return print_history(rows)
    if not rows:
        say(f"Nothing is ranked for {groups[0]['benchmark']}.")
    for (benchmark, title, _), found in groupby(
        rows, lambda row: (row["benchmark"], row["title"], row["group_key"])
    ):
        say(f"{benchmark}: {title}", bold=True)
        leaders = list(found)
        shown = [
            {
                "from": f"{row['held_from']:%Y-%m-%d}" if row["observed_at"] else "undated",
                "until": f"{row['held_until']:%Y-%m-%d}" if row["held_until"] else "now",
                "implementation": row["implementation"],
                # Where times rank, a score is only that time in seconds.
                "score": row["score"] if row["ranked_by"] == "score" else None,
                "time": duration(row["time_ns"]),
                "id": row["external_id"],
                "digest": short(row["run_digest"]),
            }
            for row in leaders
        ]
        output.table(shown, right=("time",))
        if cases := leaders[0]["suite_cases"]:
            say(f"Each time is the {wording.statistic(leaders[0]['statistic'], cases)}.")
        say()
    return None
