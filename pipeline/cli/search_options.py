"""The options that `find` and `best` share."""

import re
from collections.abc import Sequence
from typing import Annotated

import typer

from ...warehouse.errors import InputError
from .options import listed

AxisOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE",
        help="Only problems with this size. Repeat it for more axes, or for more values of one.",
    ),
]
DtypeOption = Annotated[str | None, typer.Option(help="Only this data type, such as bf16 or nvfp4.")]


def axes(given: Sequence[str] | None) -> dict[str, list[int]]:
    sizes: dict[str, list[int]] = {}
    for text in listed(given):
        if not (match := re.fullmatch(r"(\w+)\s*=\s*(\d{1,18})(?:\.0*)?", text)):
            raise InputError(
                f"--axis takes NAME=VALUE with a whole number, such as hidden_size=4096, not {text!r}."
            )
        sizes.setdefault(match[1], []).append(int(match[2]))
    return sizes
