"""`kernelhouse best`"""

import textwrap
from itertools import groupby
from operator import itemgetter
from typing import Annotated, Literal

import typer

from ....warehouse.markup import duration, terminal
from ....warehouse.marts.library.best import best as best_results
from ....warehouse.marts.library.best import part_of
from ....warehouse.queries import wording
from ....warehouse.queries.search_terms import usual_axis
from ....warehouse.storage.database import Row
from ...ingest.upgrade import open_home
from .. import options, output
from ..options import examples
from ..output import say, short

app = typer.Typer()
_LINES_SHOWN = 50
_AXES_SHOWN = 4
_LOAD = ("batch_size", "seq_len", "num_tokens", "context_len")
_FIGURES = ("time", "throughput", "of peak", "× bound", "entrants", "groups", "run")
_NEAREST = {"below": "nearest below", "above": "nearest above"}


@app.command(
    epilog=examples(
        "best rmsnorm --axis hidden_size=2048 --dtype bf16 --gpu B200",
        "best gemm --gpu H100 --dtype bf16 --axis m=64 --axis n=6144 --axis k=4096",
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
    axis: options.AxisOption = None,
    dtype: options.DtypeOption = None,
    gpu: options.GpuOption = None,
    source: options.SourceOption = None,
    direction: Annotated[
        Literal["forward", "backward", "both"] | None, typer.Option(help="The pass. [default: forward]")
    ] = None,
    everything: options.AllOption = False,
    limit: options.LimitOption = None,
    offset: options.OffsetOption = 0,
    how: options.RowsFormatOption = "table",
) -> None:
    """Show the best known results of an operation, by size.

    Each line is one group's leader, with its share of the GPU's peak. Lines are never ranked.
    For a whole shape or a model, the libraries' times follow.
    """
    with open_home() as db:
        found = best_results(
            db, " ".join(text or ()), model, options.axes(axis), dtype, gpu, source, direction
        )
        most = None if everything or limit else _LINES_SHOWN
        output.answer(found.page(limit, offset), how, lambda page: _print(page.rows, most))


def _print(rows: list[Row], most: int | None) -> None:
    libraries = [row for row in rows if part_of(row) == "libraries"]
    cases = [row for row in rows if part_of(row) == "sizes"]
    suites = [row for row in rows if part_of(row) == "suites"]
    shown = cases[:most] + suites[:most] + libraries
    links = {link: number for number, link in enumerate(dict.fromkeys(filter(None, map(_link, shown))), 1)}
    if cases:
        _table(cases, most, links)
    if suites:
        say("Suites:", bold=True)
        _table(suites, most, links)
    if libraries:
        _print_libraries(libraries)
    output.row_caveats(shown)
    for link, number in links.items():
        say(f"[{number}] {link}")


def _print_libraries(rows: list[Row]) -> None:
    say("Libraries (~ marks an estimate):", bold=True)
    for (name, sizes, dtypes, gpu), alike in groupby(
        rows, itemgetter("benchmark", "sizes", "dtypes", "device")
    ):
        say(f"{name} {wording.listed(sizes)} ({dtypes[0]}, {gpu})")
        for row in alike:
            time = "~" * (row["match"] != "exact") + duration(row["leader_time_ns"])
            share = row["leader_peak_share"] and f"{wording.share(row['leader_peak_share'])} of peak"
            say(f"  {row['leader']:<24}{time:>11}{share or '':>16}  {'; '.join(row['remarks'])}".rstrip())
            for earlier in reversed((row["versions"] or [])[:-1]):
                time = "~" * (earlier["basis"] != "measured") + duration(earlier["time_ns"])
                say(f"    {'in ' + earlier['version']:<22}{time:>11}")
    say()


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
    _print_to_fit(lines)
    if len(rows) > len(shown):
        say(f"… and {len(rows) - len(shown)} larger. Add --axis, --dtype or --gpu, or --all.")
    say()


def _print_to_fit(lines: list[Row]) -> None:
    """One table if it fits. Otherwise only the figures are a table, and the names are headings within it."""
    width = output.terminal_width()
    for columns in (list(lines[0]), ["size", *_FIGURES], list(_FIGURES)):
        header, *body = output.table_lines([{c: line[c] for c in columns} for line in lines], _FIGURES[:-1])
        if max(map(len, body)) <= width:
            break
    output.write(header)
    previous = None
    for line, text in zip(lines, body, strict=True):
        if "problem" not in columns and (heading := _heading(line, "size" not in columns)) != previous:
            for part in textwrap.wrap(terminal(heading), width, break_on_hyphens=False):
                say(part)
            previous = heading
        output.write(text)


def _heading(line: Row, with_size: bool) -> str:
    about = ", ".join(
        filter(None, (line[name] for name in ("source", "operation", "dtype", "GPU", "measured", "")))
    )
    leader, remarks = line["leader"] or "an unnamed run", line["remarks"] and f"({line['remarks']})"
    parts = line["problem"], line["size"] * with_size, f"({about}) led by {leader}", line["code"], remarks
    return " ".join(filter(None, parts))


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
    """The size cell. With many axes, it has only those that vary, and attention's batch and lengths."""
    if row["suite_cases"]:
        return wording.count(row["suite_cases"], "case")
    sizes = {name: size for name, size in row["sizes"].items() if name not in fixed}
    if not row["axes"] and not row["shapes"]:
        return "unknown"
    if 0 < len(sizes) <= _AXES_SHOWN or (fixed and not sizes):
        return wording.listed(sizes)
    others = [other["sizes"] for other in rows if other["benchmark"] == row["benchmark"]]
    is_attention = row["operation"].startswith("attention")
    chosen = {
        name: size
        for name, size in sizes.items()
        if any(other.get(name) != size for other in others) or (is_attention and usual_axis(name) in _LOAD)
    }
    first_input = next((f"{name}{shape}" for name, shape in (row["shapes"] or {}).items()), "")
    return wording.listed(chosen) or first_input or wording.listed(sizes)


def _link(row: Row) -> str | None:
    licence = row["leader_code_licence"] or "licence unknown"
    return f"{row['leader_code_url']} ({licence})" if row["leader_code_url"] else None
