"""`kernelhouse find`"""

from itertools import groupby
from typing import Annotated

import typer

from ....warehouse.queries import search, wording
from ....warehouse.queries.answer import Answer
from ....warehouse.queries.axes import implied_sizes
from ....warehouse.storage.database import Row
from ...ingest.upgrade import open_home
from .. import options, output
from ..options import examples
from ..output import say, short

app = typer.Typer()
_PROBLEMS_SHOWN = 40
# The fewer problems there are, the more groups each one shows.
_GROUPS_SHOWN, _FEWEST_GROUPS_SHOWN = 120, 4


@app.command(epilog=examples("find rmsnorm bf16", "find L1/004", "find gemm --axis n=4096 --gpu H100"))
def find(
    text: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TEXT",
            help="An operation, data type, model, GPU, entrant, part of a name, or label such as L1/004.",
        ),
    ] = None,
    axis: options.AxisOption = None,
    gpu: options.GpuOption = None,
    source: options.SourceOption = None,
    everything: options.AllOption = False,
    limit: options.LimitOption = None,
    offset: options.OffsetOption = 0,
    how: options.RowsFormatOption = "table",
    dtype: options.DtypeOption = None,
) -> None:
    """Search every source for problems.

    It shows each group's leader. Groups are never ranked against each other.
    """
    with open_home() as db:
        found = search.find(db, " ".join(text or ()), options.axes(axis), gpu, source, dtype)
        output.answer(
            found.page(limit, offset), how, lambda page: _print(page, bool(axis), everything or bool(limit))
        )


def _print(found: Answer, by_size: bool, everything: bool) -> None:
    _print_problems(found.rows, by_size, everything)
    if found.related:
        say("The nearest sizes below and above:", "yellow")
        _print_problems(list(found.related), True, everything)


def _print_problems(rows: list[Row], by_size: bool, everything: bool) -> None:
    problems = [list(groups) for _, groups in groupby(rows, lambda row: (row["source"], row["benchmark"]))]
    for groups in problems[: None if everything else _PROBLEMS_SHOWN]:
        most = max(_GROUPS_SHOWN // len(problems) ** 2, _FEWEST_GROUPS_SHOWN)
        _print_problem(groups, by_size, len(groups) if everything else most)
    if len(problems) > _PROBLEMS_SHOWN and not everything:
        say(f"… and {len(problems) - _PROBLEMS_SHOWN} more problems. Add words or filters, or --all.")


def _print_problem(groups: list[Row], by_size: bool, most: int) -> None:
    first = groups[0]
    direction = first["direction"] if first["direction"] != "forward" else None
    about = ", ".join(filter(None, (first["label"], first["source"], first["operation"], direction)))
    say(f"{first['benchmark']}  ({about})", bold=True)
    # From the smallest size to the largest, in even steps.
    shown = (
        groups if len(groups) <= most else [groups[i * (len(groups) - 1) // (most - 1)] for i in range(most)]
    )
    for _, variant in groupby(shown, lambda row: row["problem_key"]):
        rows = list(variant)
        if shapes := output.inputs(rows[0]):
            say(f"  {shapes}")
        for row in rows:
            say(f"    {_title(row)}: {_lead(row, by_size)}" if row["title"] else "    no runs")
    if len(groups) > most:
        say(f"    … and {len(groups) - most} more groups{_range_of_sizes(groups)}")


def _range_of_sizes(groups: list[Row]) -> str:
    """Every value of the first axis that differs between these groups."""
    for name in groups[0]["sizes"]:
        values = {row["sizes"][name] for row in groups if name in row["sizes"]}
        if len(values) > 1:
            return f". In all, {name} is {', '.join(map(str, sorted(values)))}"
    return ""


def _title(group: Row) -> str:
    implied = implied_sizes(group)
    unnamed = "GPU not named" if group["architecture"] and not group["hardware"] else ""
    return str(group["title"]) + "".join(
        f" ({text})" for text in (wording.listed(implied, ", "), unnamed) if text
    )


def _lead(group: Row, by_size: bool) -> str:
    if not group["leader_digest"]:
        return "nothing ranked"
    run = {name: group[f"leader_{name}"] for name in ("score", "latency_ns", "time_ns")}
    figures = [wording.figures(run | {"status": "passed", "score_unit": group["score_unit"]})]
    # If a size was asked for, a suite's average rate would be mistaken for the rate at that size.
    if not (group["suite_cases"] and by_size):
        figures.append(wording.rate(group["leader_tflops"], "TFLOP/s"))
    if group["suite_cases"]:
        figures.append(f"the {wording.statistic(group['leader_statistic'], group['suite_cases'])}")
    said = ", ".join(filter(None, (group["leader"], *figures, *group["remarks"])))
    return f"{said} (1 of {group['entrants']}, {short(group['leader_digest'])})"
