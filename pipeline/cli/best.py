"""`kernelhouse best`"""

import shutil
import sys
import textwrap
from enum import StrEnum
from typing import Annotated

import typer

from ...warehouse.markup import duration, terminal
from ...warehouse.opening import open_database
from ...warehouse.queries import wording
from ...warehouse.queries.best import best as best_results
from ...warehouse.storage.database import Row
from . import output
from .options import GpuOption, RowsFormat, RowsFormatOption, SourceOption, examples
from .output import say, short
from .search_options import AxisOption, DtypeOption, axes

app = typer.Typer()
_LINES_SHOWN = 50
_AXES_SHOWN = 4
_FIGURES = ("time", "throughput", "of peak", "× bound", "entrants", "groups", "run")
_NEAREST = {"below": "nearest below", "above": "nearest above"}


class Direction(StrEnum):
    FORWARD = "forward"
    BACKWARD = "backward"
    BOTH = "both"


@app.command(
    epilog=examples(
        "best rmsnorm --axis hidden_size=2048 --dtype bf16 --gpu B200",
        "best gemm --gpu H100",
        "best --model LFM2-1.2B --direction backward",
    )
)
def best(
    text: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="OPERATION", help="Such as gemm or rmsnorm. More words narrow it, as in find."
        ),
    ] = None,
    model: Annotated[str | None, typer.Option(help="A line for each kernel of this model.")] = None,
    axis: AxisOption = None,
    dtype: DtypeOption = None,
    gpu: GpuOption = None,
    source: SourceOption = None,
    direction: Annotated[Direction | None, typer.Option(help="The pass. [default: forward]")] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Print every line; JSON and CSV always do.")
    ] = False,
    how: RowsFormatOption = RowsFormat.TABLE,
) -> None:
    """Show the best known results of an operation, by size.

    Each line is one group's leader, with its share of the GPU's peak. Lines are never ranked.
    """
    with open_database() as db:
        found = best_results(
            db, " ".join(text or ()), model, axes(axis), dtype, gpu, source, direction and direction.value
        )
    if found.why_nothing:
        output.note(found.why_nothing)
    if how != RowsFormat.TABLE:
        output.as_data(found.columns, [list(r.values()) for r in found.rows], how)
    elif found.rows:
        _print(found.rows, None if everything else _LINES_SHOWN)


def _print(rows: list[Row], most: int | None) -> None:
    cases = [row for row in rows if row["match"] != "suite"]
    suites = [row for row in rows if row["match"] == "suite"]
    shown = cases[:most] + suites[:most]
    links = {link: number for number, link in enumerate(dict.fromkeys(filter(None, map(_link, shown))), 1)}
    if cases:
        if "groups" in cases[0]:
            say("Each kernel at one of its sizes: the nearest to --axis, or else the largest", bold=True)
        elif cases[0]["match"] in _NEAREST:
            say("No single case has exactly that size. These are the nearest below and above.", "yellow")
        _table(cases, most, links)
    if suites:
        say("Suites: each time is an average over many sizes, and answers for none of them", bold=True)
        _table(suites, most, links)
    for line in _remarks(shown):
        say(line)
    for link, number in links.items():
        say(f"[{number}] {link}")


def _table(rows: list[Row], most: int | None, links: dict[str, int]) -> None:
    shown = rows[:most]
    fixed = {
        name: value
        for name, value in _sizes(shown[0]).items()
        if len(shown) > 1 and all(_sizes(row).get(name) == value for row in shown)
    }
    if fixed:
        say(f"All have {_listed(fixed)}.")
    lines = [
        _line(row, _size(row, shown, fixed)) | {"code": f"[{links[link]}]" if (link := _link(row)) else ""}
        for row in shown
    ]
    # Groups that these columns cannot tell apart differ in how they were measured.
    keys = [(line["problem"], line["source"], line["size"], line["GPU"], line["dtype"]) for line in lines]
    for line, key, row in zip(lines, keys, shown, strict=True):
        line["measured"] = _conditions(row) if keys.count(key) > 1 else ""
    if "groups" not in shown[0] and len({row["operation"] for row in shown}) == 1:
        lines = [line | {"operation": ""} for line in lines]
    columns = _terminal_columns()
    if columns and sum(width + 2 for width in _widths(lines).values()) - 2 > columns:
        _stacked(lines, columns)
    else:
        output.table(lines, right=_FIGURES[:-1])
    if len(rows) > len(shown):
        say(f"… and {len(rows) - len(shown)} larger. Add --axis, --dtype or --gpu, or --all.")
    say()


def _terminal_columns() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def _widths(lines: list[Row]) -> dict[str, int]:
    """Of each column that is not empty throughout."""
    longest = {name: max(len(output.cell(line[name])) for line in lines) for name in lines[0]}
    return {name: max(width, len(name)) for name, width in longest.items() if width}


def _stacked(lines: list[Row], columns: int) -> None:
    """For a terminal that the table would not fit: figures in columns, under the names that they share."""
    widths = _widths(lines)
    figures = {name: widths[name] for name in _FIGURES if name in widths}
    has_size = 2 + widths.get("size", 0) + sum(width + 2 for width in figures.values()) <= columns

    def aligned(line: Row) -> str:
        size = line["size"].ljust(widths["size"]) if has_size and "size" in widths else ""
        return "  ".join([f"  {size}", *(output.cell(line[name]).rjust(w) for name, w in figures.items())])

    say(aligned({name: name for name in lines[0]}), bold=True)
    previous = None
    for line in lines:
        about = [line[name] for name in ("source", "operation", "dtype", "GPU", "measured", "")]
        problem = f"{line['problem']} {'' if has_size else line['size']}".rstrip()
        names = (
            f"{problem} ({', '.join(filter(None, about))})",
            " ".join(filter(None, ("led by", line["leader"] or "an unnamed run", line["code"]))),
            line["remarks"] and f"({line['remarks']})",
        )
        if names != previous:
            heading = " ".join(filter(None, previous := names))
            for part in textwrap.wrap(terminal(heading), columns, break_on_hyphens=False):
                say(part)
        say(aligned(line))


def _line(row: Row, size: str) -> Row:
    by_memory = row["leader_limited_by"] == "memory" or not row["leader_tflops"]
    rate = (row["leader_gbytes_per_s"], "GB/s") if by_memory else (row["leader_tflops"], "TFLOP/s")
    time_ns = row["leader_time_ns"]
    return {
        "operation": row["operation"],
        "problem": row["benchmark"],
        "source": row["source"],
        "size": size,
        "": _NEAREST.get(row["match"]),
        "dtype": "/".join(row["compute_dtypes"]),
        "GPU": (row["device"] or "").removeprefix("NVIDIA ")
        or f"unnamed {row['architecture'] or ''}".strip(),
        "measured": "",
        "leader": row["leader"],
        "time": duration(time_ns),
        "throughput": wording.rate(*rate)
        if time_ns
        else wording.rate(row["leader_score"], row["score_unit"] or ""),
        "of peak": wording.share(row["leader_peak_share"]),
        "× bound": f"{time_ns / row['bound_ns']:#.3g}" if time_ns and row["bound_ns"] else "",
        "entrants": row["entrants"],
        "groups": row.get("groups"),
        "remarks": ", ".join([*row["leader_replications"], *row["leader_findings"]]),
        "run": short(row["leader_digest"]),
    }


def _sizes(row: Row) -> Row:
    return {
        name: size for name, size in (row["axes"] or {}).items() if isinstance(size, int) and name != "seed"
    }


def _size(row: Row, rows: list[Row], fixed: Row) -> str:
    """Its axes. If they are many: those that differ between this problem's lines, or its first input."""
    if row["suite_cases"]:
        return wording.count(row["suite_cases"], "case")
    sizes = {name: size for name, size in _sizes(row).items() if name not in fixed}
    if not row["axes"] and not row["shapes"]:
        return "unknown"
    if 0 < len(sizes) <= _AXES_SHOWN or (fixed and not sizes):
        return _listed(sizes)
    others = [_sizes(other) for other in rows if other["benchmark"] == row["benchmark"]]
    if varying := {name: size for name, size in sizes.items() if any(o.get(name) != size for o in others)}:
        return _listed(varying)
    return next((f"{name}{shape}" for name, shape in (row["shapes"] or {}).items()), _listed(sizes))


def _conditions(row: Row) -> str:
    """The parts of a group's title that the other columns do not show."""
    parts = [
        part for part in row["title"].split(", ") if "=" not in part and part not in (row["device"] or "")
    ]
    return ", ".join(parts) or f"group {short(row['group_key'])}"


def _listed(sizes: Row) -> str:
    return " ".join(f"{name}={value}" for name, value in sizes.items())


def _link(row: Row) -> str | None:
    licence = row["leader_code_licence"] or "licence unknown"
    return f"{row['leader_code_url']} ({licence})" if row["leader_code_url"] else None


def _remarks(rows: list[Row]) -> list[str]:
    remarks = ["Each line leads its own group. Lines were measured in different ways, and are not ranked."]
    if any(row["entrants"] == 1 for row in rows):
        remarks.append("A leader with 1 entrant has beaten nothing.")
    if any((row["leader_peak_share"] or 0) > 1 for row in rows):
        remarks.append("A share past 100% may come from a cache, or from tensor cores of a lower precision.")
    return remarks + wording.caveats(row["leader_replication_caveat"] for row in rows)
