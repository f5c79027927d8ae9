"""Arguments and options that several commands share, and the examples in `--help`."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated

import typer


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


class RowsFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="How to print it.")]
RowsFormatOption = Annotated[RowsFormat, typer.Option("--format", help="How to print it.")]
LimitOption = Annotated[
    int | None, typer.Option(min=1, max=10**12, metavar="N", help="At most this many rows.")
]
OffsetOption = Annotated[
    int, typer.Option(min=0, max=10**12, metavar="N", help="Skip this many rows first.", show_default=False)
]
AllOption = Annotated[
    bool, typer.Option("--all", help="Do not shorten the table. JSON and CSV are never shortened.")
]
GpuOption = Annotated[str | None, typer.Option(help="Only this GPU, such as B200.")]
SourceOption = Annotated[str | None, typer.Option(help="Only this source, such as kernelbench.")]
RUN_HELP = "A digest, a unique prefix of one, or an external id."
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help=RUN_HELP)]
ProblemArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="TEXT", help="A problem's name or part of it, a label such as L1/004, or a group key."
    ),
]


# The wheel has no docs folder.
EXAMPLE_FILES = "the made-up files in a clone's docs/examples"


def examples(*commands: str, need: str = "") -> str:
    """A paragraph of `--help`. The commands must work, in order, on the sample and what they `need`."""
    heading = f"Examples that need {need}:" if need else "Examples:"
    # Click rewraps a paragraph unless it starts with \b.
    return "\n".join(["\b", heading, *(f"  kernelhouse {command}" for command in commands), "\n"])


def listed(values: Sequence[str] | None) -> list[str]:
    """The items of an option that may be repeated, and that takes comma-separated lists."""
    return [item.strip() for value in values or () for item in value.split(",")]
