"""`kernelhouse check`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ....warehouse import markup
from ... import api
from .. import output
from ..options import EXAMPLE_FILES, FORMAT, examples
from ..output import say
from .import_ import AsOption, AxisColumnOption, GpuOption, NameColumnOption, TimeColumnOption, UnitOption

if TYPE_CHECKING:
    from ...regression.check import Check
    from ...regression.gate import Line

app = typer.Typer()
_EXIT_STATUS = {"passed": 0, "incomparable": 3, "inconclusive": 3, "regressed": 4}
_COLOURS = {"regressed": "red", "incomparable": "yellow", "inconclusive": "yellow", "improved": "green"}
_WIDEST_LABEL = 80
_COLUMNS = ("Benchmark", "Before", "After", "Change", "Verdict")


@app.command(
    epilog=examples(
        "check docs/examples/timings/second.csv --against docs/examples/timings/first.csv",
        "import docs/examples/timings/first.csv --name main --commit 3f9c2e1 --gpu H100",
        "check docs/examples/timings/second.csv --against main --gpu H100 --tolerance 3% --format markdown",
        need=EXAMPLE_FILES,
    )
)
def check(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="A table of timings, or the results of a harness or profiler.",
            readable=False,
        ),
    ],
    against: Annotated[
        str,
        typer.Option(metavar="NAME|COMMIT|FILE", help="A file, or the name or commit of imported timings."),
    ],
    tolerance: Annotated[str, typer.Option(metavar="PERCENT", help="The slowdown that is allowed.")] = "5%",
    allow_missing: Annotated[
        bool,
        typer.Option("--allow-missing", help="FILE has only some of the baseline's benchmarks, on purpose."),
    ] = False,
    format_id: AsOption = None,
    gpu: GpuOption = None,
    host: Annotated[str | None, typer.Option(help="The machine that measured them.")] = None,
    unit: UnitOption = None,
    time_column: TimeColumnOption = None,
    name_column: NameColumnOption = None,
    axis_columns: AxisColumnOption = None,
    name: Annotated[str | None, typer.Option(help="What to call FILE in the output.")] = None,
    commit: Annotated[str | None, typer.Option(help="The commit that FILE measured, for the output.")] = None,
    how: Annotated[Literal["table", "markdown", "json"], FORMAT] = "table",
) -> None:
    """Say whether your own timings got slower. It stores nothing.

    The exit status is 4 if a benchmark is slower past the tolerance, or had a time and now fails or is gone.
    It is 3 if the samples cannot settle it, or the two were not measured the same way.
    Two files need no warehouse, and the options apply to both.
    """
    result = api.check(
        file,
        against,
        tolerance=tolerance,
        allow_missing=allow_missing,
        format=format_id,
        gpu=gpu,
        host=host,
        unit=unit,
        time_column=time_column,
        name_column=name_column,
        axis_columns=axis_columns,
        name=name,
        commit=commit,
    )
    if how == "json":
        output.as_json(result.as_dict())
    elif how == "markdown":
        _print_markdown(result)
    else:
        _print_table(result)
    raise typer.Exit(_EXIT_STATUS[result.verdict])


def _print_table(result: "Check") -> None:
    rows = [[markup.terminal(cell) for cell in row] for row in _rows(result)]
    _, old, new, change, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    # One templated name of thousands of characters must not push every row's figures off the screen.
    label = max((len(row[0]) for row in rows if len(row[0]) <= _WIDEST_LABEL), default=0)
    for line, row in zip(result.lines, rows, strict=True):
        arrow = "→" if row[1] and row[2] else " "
        text = f"{row[0]:<{label}}   {row[1]:>{old}} {arrow} {row[2]:>{new}}   {row[3]:>{change}}   {row[4]}"
        say(text, "red" if line.fails else _COLOURS.get(line.verdict))
    say()
    say(_summary(result), _COLOURS.get(result.verdict), bold=True)
    for note in filter(None, (result.reason, *result.notes)):
        say(note)


def _print_markdown(result: "Check") -> None:
    """Changed benchmarks come first, and the unchanged ones are folded away."""
    rows = list(zip(result.lines, _rows(result), strict=True))
    notable, unchanged = (
        [row for line, row in rows if (line.verdict == "unchanged") == b] for b in (False, True)
    )
    blocks = [f"**{markup.markdown(_summary(result))}**"]
    if notable:
        blocks.append(markup.markdown_table(_COLUMNS, notable, right=_COLUMNS[1:4]))
    if unchanged:
        table = markup.markdown_table(_COLUMNS, unchanged, right=_COLUMNS[1:4])
        blocks += [f"<details><summary>{len(unchanged)} unchanged</summary>", table, "</details>"]
    blocks += map(markup.markdown, filter(None, (result.reason, *result.notes)))
    # In a pull request, a name such as `@someone` would send a notification.
    output.write("\n\n".join(blocks).replace("@", "@\u200b"))


def _summary(result: "Check") -> str:
    counts = ", ".join(f"{count} {verdict}" for verdict, count in result.counts.items())
    sides = f"{result.candidate} against {result.baseline}, tolerance {result.tolerance * 100:g}%"
    return f"{result.verdict.capitalize()}: {counts} ({sides})."


def _rows(result: "Check") -> list[list[str]]:
    several_machines = len({line.machine for line in result.lines}) > 1
    return [
        [
            line.case.label + (f" ({line.machine})" if several_machines else ""),
            _figure(line.old.value, line) if line.old else "",
            _figure(line.new.value, line) if line.new else "",
            "" if line.change is None else f"{line.change:+z.1%}",
            f"{line.verdict}: {line.reason}" if line.reason else line.verdict,
        ]
        for line in result.lines
    ]


def _figure(value: float, line: "Line") -> str:
    if not line.case.is_rate:
        return markup.duration(value, 3, zeros=True)
    return f"{value:{'.0f' if value >= 99.95 else '#.3g'}} {line.case.unit}"
