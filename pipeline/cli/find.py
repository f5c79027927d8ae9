"""`kernelhouse find`"""

from collections.abc import Mapping
from itertools import groupby
from typing import Annotated

import typer

from ...warehouse.opening import open_database
from ...warehouse.queries import search, wording
from ...warehouse.queries.sizes import axis_value
from ...warehouse.storage.database import Row
from . import output
from .options import GpuOption, RowsFormat, RowsFormatOption, SourceOption, examples
from .output import say, short
from .search_options import AxisOption, DtypeOption, axes

app = typer.Typer()
_PROBLEMS_SHOWN = 40
# Of each problem, the more the fewer problems there are.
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
    axis: AxisOption = None,
    gpu: GpuOption = None,
    source: SourceOption = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Print every match; JSON and CSV always do.")
    ] = False,
    how: RowsFormatOption = RowsFormat.TABLE,
    dtype: DtypeOption = None,
) -> None:
    """Search every source for problems.

    It shows each group's leader. Groups are never ranked against each other.
    """
    with open_database() as db:
        wanted = search.search_for(db, " ".join(text or ()), axes(axis), gpu, source, dtype)
        query = search.find(db, wanted)
        if how != RowsFormat.TABLE:
            return output.as_data(*query.table(), how)
        rows = query.rows()
        near = search.nearest(db, wanted) if wanted.axes and all(row["suite_cases"] for row in rows) else []
        if not rows and not near:
            output.note(search.why_nothing(db, wanted))
    _print_problems(rows, wanted.axes, everything)
    if near:
        say(f"No single case has {_sizes(wanted.axes)}. The nearest below and above:", "yellow")
        _print_problems(near, {}, everything)
    return None


def _print_problems(rows: list[Row], asked: Mapping[str, int], everything: bool) -> None:
    problems = [list(groups) for _, groups in groupby(rows, lambda row: (row["source"], row["benchmark"]))]
    for groups in problems[: None if everything else _PROBLEMS_SHOWN]:
        most = max(_GROUPS_SHOWN // len(problems) ** 2, _FEWEST_GROUPS_SHOWN)
        _print_problem(groups, asked, len(groups) if everything else most)
    if len(problems) > _PROBLEMS_SHOWN and not everything:
        say(f"… and {len(problems) - _PROBLEMS_SHOWN} more problems. Add words or filters, or --all.")


def _print_problem(groups: list[Row], asked: Mapping[str, int], most: int) -> None:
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
            unnamed = " (GPU not named)" if row["architecture"] and not row["hardware"] else ""
            say(f"    {row['title']}{unnamed}: {_lead(row, asked)}" if row["title"] else "    no runs")
    if len(groups) > most:
        say(f"    … and {len(groups) - most} more groups{_range_of_sizes(groups)}")


def _range_of_sizes(groups: list[Row]) -> str:
    """Every value of the first axis that differs between these groups."""
    for name in groups[0]["axes"] or ():
        values = {value for row in groups if isinstance(value := axis_value(row, name), int)}
        if len(values) > 1 and name != "seed":
            return f". In all, {name} is {', '.join(map(str, sorted(values)))}"
    return ""


def _lead(group: Row, asked: Mapping[str, int]) -> str:
    if not group["leader_digest"]:
        return "nothing ranked"
    run = {name: group[f"leader_{name}"] for name in ("score", "latency_ns", "time_ns")}
    figures = wording.figures(run | {"status": "passed", "score_unit": group["score_unit"]})
    one_case = {name: size for name, size in asked.items() if isinstance(axis_value(group, name), list)}
    if group["leader_tflops"] and not one_case:
        figures += f", {wording.rate(group['leader_tflops'], 'TFLOP/s')}"
    if group["suite_cases"]:
        figures += f", the {wording.statistic(group['leader_statistic'], group['suite_cases'])}"
        figures += f", not the time at {_sizes(one_case)}" if one_case else ""
    return f"{group['leader']}, {figures} (1 of {group['entrants']}, {short(group['leader_digest'])})"


def _sizes(sizes: Mapping[str, int]) -> str:
    return ", ".join(f"{name}={value}" for name, value in sizes.items())
