"""Commands that search: sql and find."""

import re
from itertools import groupby, islice
from typing import Annotated

import duckdb
import typer

from ...warehouse import questions
from ...warehouse.database import Database, Row
from ...warehouse.errors import InputError
from ...warehouse.home import Home
from ...warehouse.markup import duration
from . import output
from .output import (
    GpuOption,
    RowsFormat,
    RowsFormatOption,
    SourceOption,
    examples,
    say,
    short,
)

app = typer.Typer()

_TABLE_ROWS = 1000
_PROBLEMS_SHOWN = 40
_GROUPS_SHOWN = 4


@app.command(
    epilog=examples(
        'sql "SELECT source, count(*) FROM runs GROUP BY ALL"', 'sql "FROM sol_targets" --format csv'
    )
)
def sql(
    query: Annotated[str, typer.Argument(help="DuckDB SQL over the views.")],
    how: RowsFormatOption = RowsFormat.TABLE,
) -> None:
    """Run a read-only query."""
    with Database(Home()) as db:
        try:
            names, rows = db.users_sql(query).table()
            if how != RowsFormat.TABLE:
                return output.as_data(names, rows, how)
            output.grid(names, list(islice(rows, _TABLE_ROWS)))
            if next(rows, None):
                output.note(f"Only the first {_TABLE_ROWS:,} rows are shown; --format csv gives all.")
        except duckdb.Error as error:
            raise InputError(f'{error}\n`kernelhouse sql "SHOW TABLES"` lists the views.') from None
    return None


@app.command(
    epilog=examples(
        "find rmsnorm --axis hidden_size=4096 --gpu B200", "find L1/004", "find gemm --axis n=4096"
    )
)
def find(
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="TEXT", help="Words of a name or tag, or a label such as L1/004."),
    ] = None,
    axis: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Only problems with this size. May be repeated."),
    ] = None,
    gpu: GpuOption = None,
    source: SourceOption = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Print every match; JSON and CSV always do.")
    ] = False,
    how: RowsFormatOption = RowsFormat.TABLE,
) -> None:
    """Search every source for problems.

    It shows each group's leader. Groups are never ranked against each other.
    """
    with Database(Home()) as db:
        query = questions.find(db, " ".join(text or ()), dict(map(_axis, axis or ())), gpu, source)
        if how != RowsFormat.TABLE:
            return output.as_data(*query.table(), how)
        rows = query.rows()
    problems = [list(groups) for _, groups in groupby(rows, lambda row: (row["source"], row["benchmark"]))]
    if not problems:
        output.note("No problem matches. Try fewer words, or leave out a filter.")
    for groups in problems[: None if everything else _PROBLEMS_SHOWN]:
        _print_problem(groups, None if everything else _GROUPS_SHOWN)
    if len(problems) > _PROBLEMS_SHOWN and not everything:
        say(f"… and {len(problems) - _PROBLEMS_SHOWN} more problems. Add words or filters, or --all.")
    return None


def _axis(text: str) -> tuple[str, int]:
    if not (match := re.fullmatch(r"\s*(\w+)\s*=\s*(\d{1,18})\s*", text)):
        raise InputError(
            f"--axis takes NAME=VALUE with a whole number, such as hidden_size=4096, not {text!r}."
        )
    return match[1], int(match[2])


def _print_problem(groups: list[Row], most: int | None) -> None:
    first = groups[0]
    say(f"{first['benchmark']}  ({', '.join(filter(None, (first['label'], first['source'])))})", bold=True)
    for _, variant in groupby(groups[:most], lambda row: row["problem_key"]):
        rows = list(variant)
        if shapes := output.inputs(rows[0]):
            say(f"  {shapes}")
        for row in rows:
            say(f"    {row['title']}: {_lead(row)}" if row["title"] else "    no runs")
    if most and len(groups) > most:
        say(f"    … and {len(groups) - most} more groups")


def _lead(group: Row) -> str:
    if not group["leader_digest"]:
        return "nothing ranked"
    figures = [duration(group["leader_latency_ns"])] if group["leader_latency_ns"] else []
    figures += [f"score {group['leader_score']:g}"] if group["leader_score"] is not None else []
    figures += [f"{group['leader_tflops']:.1f} TFLOP/s"] if group["leader_tflops"] else []
    place = f"1 of {group['entrants']}, {short(group['leader_digest'])}"
    return f"{group['leader']}, {', '.join(figures)} ({place})"
