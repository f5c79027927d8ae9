"""`kernelhouse find`"""

import re
from itertools import groupby
from typing import Annotated

import typer

from ...warehouse.errors import InputError
from ...warehouse.markup import duration
from ...warehouse.opening import open_database
from ...warehouse.queries import search
from ...warehouse.storage.database import Row
from . import output
from .options import (
    GpuOption,
    RowsFormat,
    RowsFormatOption,
    SourceOption,
    examples,
)
from .output import say, short

app = typer.Typer()
_PROBLEMS_SHOWN = 40
_GROUPS_SHOWN = 4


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
    with open_database() as db:
        query = search.find(db, " ".join(text or ()), dict(map(_axis, axis or ())), gpu, source)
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
