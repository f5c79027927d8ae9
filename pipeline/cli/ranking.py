"""Commands about boards: leaderboard, records and changes."""

from collections import Counter
from itertools import groupby
from typing import Annotated

import typer

from ...warehouse import lookup, questions
from ...warehouse.database import Database, Row
from ...warehouse.home import Home
from ...warehouse.markup import duration
from . import output
from .output import GpuOption, RowsFormat, RowsFormatOption, SourceOption, examples, say, short

app = typer.Typer()

Problem = Annotated[
    list[str],
    typer.Argument(
        metavar="TEXT", help="A problem's name or part of it, a label such as L1/004, or a group key."
    ),
]
_GROUPS_SHOWN = 4
_ROWS_SHOWN = 50
_CHANGES_SHOWN = 10


@app.command(
    epilog=examples(
        "leaderboard L1/004", "leaderboard level1/42 --gpu PCIe", "leaderboard L1/004 --as-of 2026-09-06"
    )
)
def leaderboard(
    text: Problem,
    gpu: GpuOption = None,
    source: SourceOption = None,
    as_of: Annotated[
        str | None,
        typer.Option(
            metavar="SNAPSHOT",
            help="As it stood after this snapshot: its number or id, or a UTC date or time.",
        ),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Print every group and row; JSON and CSV always do.")
    ] = False,
    how: RowsFormatOption = RowsFormat.TABLE,
) -> None:
    """Show a problem's boards, one for each comparable group."""
    with Database(Home()) as db:
        groups = lookup.one_problem(db, " ".join(text), gpu, source)
        query = questions.leaderboard(db, groups, as_of)
        if how != RowsFormat.TABLE:
            output.as_data(*query.table(), how)
        else:
            print_boards(db, query.rows(), groups[0]["benchmark"], everything, with_lines=as_of is None)


def print_boards(
    db: Database, rows: list[Row], benchmark: str, everything: bool = False, with_lines: bool = True
) -> None:
    boards = [list(board) for _, board in groupby(rows, lambda row: row["group_key"])]
    if not boards:
        say(f"Nothing is ranked for {benchmark}.")
    lines = db.sql(
        "FROM reference_lines WHERE list_contains($keys::VARCHAR[], group_key) ORDER BY latency_ns",
        keys=[board[0]["group_key"] for board in boards if with_lines],
    ).rows()
    for board in boards[: None if everything else _GROUPS_SHOWN]:
        first = board[0]
        say(f"{first['benchmark']}: {first['title']}", bold=True)
        say(
            f"{first['source']}{' (sample)' if first['is_sample'] else ''}, group {short(first['group_key'])}"
        )
        output.table(
            [_entrant(row) for row in board[: None if everything else _ROWS_SHOWN]],
            right=("time", "score", "TFLOP/s"),
        )
        if len(board) > _ROWS_SHOWN and not everything:
            say(f"… and {len(board) - _ROWS_SHOWN} more; --all prints them.")
        if marks := [
            f"{line['name']} {duration(line['latency_ns'])}"
            for line in lines
            if line["group_key"] == first["group_key"]
        ]:
            say(" · ".join(marks))
        if any(row["within_noise"] for row in board):
            say("≈ its time is within noise of the leader's")
        say()
    if len(boards) > _GROUPS_SHOWN and not everything:
        say(f"… and {len(boards) - _GROUPS_SHOWN} more groups. Add words of a title, --gpu or --all.")


def _entrant(row: Row) -> Row:
    score = row["score"] if row["board_score"] is None else row["board_score"]
    return {
        "rank": row["rank"],
        "implementation": row["implementation"],
        "score": score if score is None else f"{score:#.6g}",
        "time": duration(row["time_ns"]),
        "": "≈" if row["within_noise"] else "",
        "TFLOP/s": row["tflops"] and f"{row['tflops']:.1f}",
        "date": row["observed_at"] and f"{row['observed_at']:%Y-%m-%d}",
        # Longer ids only repeat the heading.
        "id": row["external_id"] if len(row["external_id"] or "") <= 20 else None,
        "digest": short(row["run_digest"]),
        "findings": ", ".join(row["findings"]),
    }


@app.command(epilog=examples("records L1/004"))
def records(
    text: Problem,
    gpu: GpuOption = None,
    source: SourceOption = None,
    how: RowsFormatOption = RowsFormat.TABLE,
) -> None:
    """Show who led a problem's boards, and when."""
    with Database(Home()) as db:
        groups = lookup.one_problem(db, " ".join(text), gpu, source)
        query = questions.records(db, groups)
        if how != RowsFormat.TABLE:
            return output.as_data(*query.table(), how)
        rows = query.rows()
    if not rows:
        say(f"Nothing is ranked for {groups[0]['benchmark']}.")
    for (benchmark, title, _), leaders in groupby(
        rows, lambda row: (row["benchmark"], row["title"], row["group_key"])
    ):
        say(f"{benchmark}: {title}", bold=True)
        shown = [
            {
                "from": f"{row['observed_at']:%Y-%m-%d}" if row["observed_at"] else "undated",
                "until": f"{row['held_until']:%Y-%m-%d}" if row["held_until"] else "now",
                "implementation": row["implementation"],
                "score": row["score"],
                "time": duration(row["time_ns"]),
                "id": row["external_id"],
                "digest": short(row["run_digest"]),
            }
            for row in leaders
        ]
        output.table(shown, right=("time",))
        say()
    return None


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
    with Database(Home()) as db:
        query = questions.changes(db, since)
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
