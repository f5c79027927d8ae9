"""`kernelhouse leaderboard`"""

from itertools import groupby
from typing import Annotated

import typer

from ....warehouse.markup import duration
from ....warehouse.queries import boards, wording
from ....warehouse.queries.answer import Answer
from ....warehouse.storage.database import Row
from ...ingest.upgrade import open_home
from .. import options, output
from ..options import examples
from ..output import say, short

app = typer.Typer()
_GROUPS_SHOWN = 4
_ROWS_SHOWN = 50


@app.command(
    epilog=examples("leaderboard L1/004", "leaderboard level1/42 --gpu PCIe", "leaderboard L1/004 --as-of 7")
)
def leaderboard(
    text: options.ProblemArgument,
    gpu: options.GpuOption = None,
    source: options.SourceOption = None,
    as_of: Annotated[
        str | None,
        typer.Option(
            metavar="SNAPSHOT",
            help="As it stood after this snapshot: its number, id, UTC date or time, or an age such as 7d.",
        ),
    ] = None,
    everything: options.AllOption = False,
    limit: options.LimitOption = None,
    offset: options.OffsetOption = 0,
    how: options.RowsFormatOption = "table",
) -> None:
    """Show a problem's boards, one for each comparable group."""
    with open_home() as db:
        found = boards.leaderboard(db, " ".join(text), gpu, source, as_of).page(limit, offset)
        output.answer(found, how, lambda page: print_boards(page, everything or bool(limit)))


def print_boards(found: Answer, everything: bool = False) -> None:
    groups = [list(board) for _, board in groupby(found.rows, lambda row: row["group_key"])]
    for board in groups[: None if everything else _GROUPS_SHOWN]:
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
            for line in found.related
            if line["group_key"] == first["group_key"]
        ]:
            say(" · ".join(marks))
        if any(row["within_noise"] for row in board):
            say(f"≈ its {'time' if first['time_ns'] else 'rate'} is within noise of the leader's")
        output.row_caveats(board)
        say()
    if len(groups) > _GROUPS_SHOWN and not everything:
        say(f"… and {len(groups) - _GROUPS_SHOWN} more groups. Add words of a title, --gpu or --all.")


def _entrant(row: Row) -> Row:
    score = wording.score(row["ranked_score"], row["latency_ns"], row["time_ns"])
    unit = row["score_unit"]
    return {
        "rank": row["rank"],
        "implementation": row["implementation"],
        "score": wording.rate(score, unit) if unit else None if score is None else f"{score:#.6g}",
        "time": duration(row["time_ns"]),
        "": "≈" if row["within_noise"] else "",
        "TFLOP/s": row["tflops"] and f"{row['tflops']:{'.1f' if row['tflops'] >= 10 else '.3g'}}",
        "date": row["observed_at"] and f"{row['observed_at']:%Y-%m-%d}",
        # Longer ids only repeat the heading.
        "id": row["external_id"] if len(row["external_id"] or "") <= 20 else None,
        "digest": short(row["run_digest"]),
        "rerun": ", ".join(row["replications"]),
        "findings": ", ".join(row["findings"]),
    }
