"""Arguments and options that several commands share, and the examples in `--help`."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from ...warehouse.errors import InputError

FORMAT = typer.Option("--format", help="How to print it.")
FormatOption = Annotated[Literal["table", "json"], FORMAT]
RowsFormatOption = Annotated[Literal["table", "csv", "json"], FORMAT]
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
AxisOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE",
        help="Only problems with this size. Repeat it for more axes, or for more values of one.",
    ),
]
DtypeOption = Annotated[str | None, typer.Option(help="Only this data type, such as bf16 or nvfp4.")]
RUN_HELP = "A digest, a unique prefix of one, or an external id."
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help=RUN_HELP)]
ProblemArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="TEXT", help="A problem's name or part of it, a label such as L1/004, or a group key."
    ),
]


# The examples are not installed with the package.
EXAMPLE_FILES = "the made-up files in a clone's docs/examples"


def examples(*commands: str, need: str = "") -> str:
    """A paragraph of `--help`. The commands must work, in order, on the sample and what they `need`."""
    heading = f"Examples that need {need}:" if need else "Examples:"
    # Click rewraps a paragraph unless it starts with \b.
    return "\n".join(["\b", heading, *(f"  kernelhouse {command}" for command in commands), "\n"])


def listed(values: Sequence[str] | None) -> list[str]:
    """The items of an option that may be repeated, and that takes comma-separated lists."""
    return [item.strip() for value in values or () for item in value.split(",")]


def axes(given: Sequence[str] | None) -> dict[str, list[int]]:
    sizes: dict[str, list[int]] = {}
    for text in listed(given):
        if not (match := re.fullmatch(r"(\w+)\s*=\s*(\d{1,18})(?:\.0*)?", text)):
            raise InputError(
                f"--axis takes NAME=VALUE with a whole number, such as hidden_size=4096, not {text!r}."
            )
        sizes.setdefault(match[1], []).append(int(match[2]))
    return sizes
