"""`kernelhouse best`"""

import shutil
import sys
import textwrap
from enum import StrEnum
from typing import Annotated

import typer

from ....warehouse.markup import duration, terminal
from ....warehouse.queries import wording
from ....warehouse.queries.best import best as best_results
from ....warehouse.queries.search_terms import usual_axis
from ....warehouse.storage.database import Row
from ...ingest.upgrade import open_home
from .. import output
from ..options import (
    AllOption,
    GpuOption,
    LimitOption,
    OffsetOption,
    RowsFormat,
    RowsFormatOption,
    SourceOption,
    examples,
)
from ..output import say, short
from ..search_options import AxisOption, DtypeOption, axes

app = typer.Typer()
_LINES_SHOWN = 50
_AXES_SHOWN = 4
_LOAD = ("batch_size", "seq_len", "num_tokens", "context_len")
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
    everything: AllOption = False,
    limit: LimitOption = None,
    offset: OffsetOption = 0,
    how: RowsFormatOption = RowsFormat.TABLE,
) -> None:
    """Show the best known results of an operation, by size.

    Each line is one group's leader, with its share of the GPU's peak. Lines are never ranked.
    """
    with open_home() as db:
        found = best_results(
            db, " ".join(text or ()), model, axes(axis), dtype, gpu, source, direction and direction.value
        )
        most = None if everything or limit else _LINES_SHOWN
        output.answer(found.page(limit, offset), how, lambda page: _print(page.rows, most))


def _print(rows: list[Row], most: int | None) -> None:
    cases = [row for row in rows if row["match"] != "suite"]
    suites = [row for row in rows if row["match"] == "suite"]
    shown = cases[:most] + suites[:most]
    links = {link: number for number, link in enumerate(dict.fromkeys(filter(None, map(_link, shown))), 1)}
    if cases:
        _table(cases, most, links)
    if suites:
        say("Suites:", bold=True)
        _table(suites, most, links)
    for caveat in dict.fromkeys(caveat for row in shown for caveat in row["caveats"]):
        say(caveat)
    for link, number in links.items():
        say(f"[{number}] {link}")


def _table(rows: list[Row], most: int | None, links: dict[str, int]) -> None:
    shown = rows[:most]
    fixed = {
        name: value
        for name, value in shown[0]["sizes"].items()
        if len(shown) > 1 and all(row["sizes"].get(name) == value for row in shown)
    }
    if fixed:
        say(f"All have {wording.listed(fixed)}.")
    lines = [
        _line(row, _size(row, shown, fixed)) | {"code": f"[{links[link]}]" if (link := _link(row)) else ""}
        for row in shown
    ]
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
        "measured": row["measured"],
        "leader": row["leader"],
        "time": duration(time_ns),
        "throughput": wording.rate(*rate)
        if time_ns
        else wording.rate(row["leader_score"], row["score_unit"] or ""),
        "of peak": wording.share(row["leader_peak_share"]),
        "× bound": f"{time_ns / row['bound_ns']:#.3g}" if time_ns and row["bound_ns"] else "",
        "entrants": row["entrants"],
        "groups": row.get("groups"),
        "remarks": "; ".join(row["remarks"]),
        "run": short(row["leader_digest"]),
    }


def _size(row: Row, rows: list[Row], fixed: Row) -> str:
    """Its sizes. Of many: the batch and lengths, and those that differ between this problem's lines."""
    if row["suite_cases"]:
        return wording.count(row["suite_cases"], "case")
    sizes = {name: size for name, size in row["sizes"].items() if name not in fixed}
    if not row["axes"] and not row["shapes"]:
        return "unknown"
    if 0 < len(sizes) <= _AXES_SHOWN or (fixed and not sizes):
        return wording.listed(sizes)
    others = [other["sizes"] for other in rows if other["benchmark"] == row["benchmark"]]
    is_attention = row["operation"].startswith("attention")
    telling = {
        name: size
        for name, size in sizes.items()
        if any(other.get(name) != size for other in others) or (is_attention and usual_axis(name) in _LOAD)
    }
    first_input = next((f"{name}{shape}" for name, shape in (row["shapes"] or {}).items()), "")
    return wording.listed(telling) or first_input or wording.listed(sizes)


def _link(row: Row) -> str | None:
    licence = row["leader_code_licence"] or "licence unknown"
    return f"{row['leader_code_url']} ({licence})" if row["leader_code_url"] else None
