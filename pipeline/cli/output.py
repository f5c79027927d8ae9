"""Printing: results go to stdout, and all else to stderr. Control characters in outside text are escaped."""

import csv
import json
import logging
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any, TextIO

import typer

from ...warehouse import markup
from ...warehouse.queries.answer import Answer
from ...warehouse.queries.wording import first_few

# The width of a file or a pipe, where nothing should wrap.
_WIDE = 100_000


class ProgressHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else None)


@contextmanager
def ignoring_closed_pipe(stream: TextIO) -> Iterator[None]:
    """Discard the rest of a stream once its reader, such as `head`, has gone.

    The command goes on, so that it finishes its work and its exit status still reports a failure.
    """
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def write(text: str) -> None:
    """Print text that is already safe to show, as it is."""
    with ignoring_closed_pipe(sys.stdout):
        print(text)


def say(text: str = "", colour: str | None = None, *, bold: bool = False) -> None:
    with ignoring_closed_pipe(sys.stdout):
        typer.secho(markup.terminal(text), fg=colour, bold=bold or None)


def note(text: str, colour: str | None = None) -> None:
    with ignoring_closed_pipe(sys.stderr):
        typer.secho(markup.terminal(text, keep="\n"), fg=colour, err=True)


def error(text: str) -> None:
    note(f"Error: {text}", "red")


def answer(
    found: Answer, how: str, draw: Callable[[Answer], None] | None = None, *, single: bool = False
) -> None:
    """Print the rows as `csv` or `json`, or else with `draw`. The caveats go to stderr in every format.

    The database must still be open. With `single`, the JSON is the one row, and not a list.
    """
    if single and how == "json":
        as_json(found.rows[0])
    elif how in ("csv", "json"):
        as_data(found.columns(), (list(row.values()) for row in found.rows), how)
    elif draw and (found.rows or found.related):
        draw(found)
    caveats(found.caveats)


def caveats(sentences: Iterable[str]) -> None:
    # So that they follow the rows if both streams go to one file.
    with ignoring_closed_pipe(sys.stdout):
        sys.stdout.flush()
    for sentence in sentences:
        note(sentence, "yellow")


def table(rows: Sequence[Mapping[str, Any]], right: Collection[str] = ()) -> None:
    """Print rows under their keys. Empty columns are left out, and a narrow terminal wraps the cells."""
    for line in table_lines(rows, right, terminal_width()):
        write(line)


def table_lines(rows: Sequence[Mapping[str, Any]], right: Collection[str], width: int = _WIDE) -> list[str]:
    names = [name for name in (rows[0] if rows else ()) if any(row[name] not in (None, "") for row in rows)]
    return grid(names, [[row[name] for name in names] for row in rows], right, width)


def grid(
    names: Sequence[str], rows: Sequence[Sequence[Any]], right: Collection[str], width: int
) -> list[str]:
    """The lines of a table, header first. Numbers, and the columns in `right`, are aligned to the right."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    drawn = Table(box=None, pad_edge=False, header_style="bold")
    for index, name in enumerate(names):
        numeric = name in right or any(type(row[index]) in (int, float, Decimal) for row in rows)
        header = Text(markup.terminal(name))
        drawn.add_column(header, justify="right" if numeric else "left", overflow="fold", no_wrap=numeric)
    for row in rows:
        drawn.add_row(*(Text(markup.terminal(cell(value))) for value in row))
    console = Console(width=width)
    with console.capture() as captured:
        console.print(drawn)
    return [line.rstrip() for line in captured.get().splitlines()]


def terminal_width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDE


def row_caveats(rows: Iterable[Mapping[str, Any]]) -> None:
    """Print each distinct caveat of these rows once, as a table's footnotes."""
    for caveat in dict.fromkeys(caveat for row in rows for caveat in row["caveats"]):
        say(caveat)


def fields(values: Mapping[str, Any]) -> None:
    """Print labels and their values, leaving out the empty ones."""
    shown = {label: value for label, value in values.items() if value not in (None, "")}
    width = max(map(len, shown))
    for label, value in shown.items():
        say(f"  {label:<{width}}  {cell(value)}")


def cell(value: Any) -> str:
    if isinstance(value, dict | list):
        return json.dumps(markup.json_value(value), ensure_ascii=False)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def short(digest: str | None) -> str:
    return digest[7:19] if digest else ""


def inputs(row: Mapping[str, Any]) -> str:
    """A problem's first few inputs, with their shapes and types."""
    shapes = [f"{name}[{', '.join(map(str, sizes))}]" for name, sizes in (row["shapes"] or {}).items()]
    return f"{first_few(shapes, 4)}  {'/'.join(row['dtypes'])}".strip()


def as_json(value: Any) -> None:
    write(json.dumps(markup.json_value(value), indent=2))


def as_data(names: Sequence[str], rows: Iterable[Sequence[Any]], how: str) -> None:
    """Rows as `csv`, or as `json`: one array of objects. They are written as they come."""
    with ignoring_closed_pipe(sys.stdout):
        (_write_csv if how == "csv" else _write_json)(names, rows)


def next_steps(commands: dict[str, str]) -> None:
    # Outside an activated environment, the bare name would not be found.
    by_path = Path(sys.argv[0]).name == "kernelhouse" and not shutil.which("kernelhouse")
    program = (
        shlex.quote(min(sys.argv[0], os.path.relpath(sys.argv[0]), key=len)) if by_path else "kernelhouse"
    )
    width = max(map(len, commands))
    say("Next:", bold=True)
    for command, purpose in commands.items():
        say(f"  {program} {command:<{width}}  {purpose and f'# {purpose}'}".rstrip())


def exit_on_failure(failures: Sequence[str]) -> None:
    for failure in failures:
        error(failure)
    if failures:
        raise typer.Exit(1)


def _write_csv(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(markup.spreadsheet, names))
    writer.writerows(
        [markup.spreadsheet(v) if isinstance(v, str) else markup.terminal(cell(v)) for v in row]
        for row in rows
    )


def _write_json(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    keys, separator = markup.unique_names(names), "["
    for row in rows:
        sys.stdout.write(separator + json.dumps(markup.json_value(dict(zip(keys, row, strict=True)))))
        separator = ",\n "
    print("[]" if separator == "[" else "]")
