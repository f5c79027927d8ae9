"""`kernelhouse report`"""

from pathlib import Path
from typing import Annotated

import typer

from ...warehouse.errors import InputError
from ...warehouse.storage.home import Home
from . import output
from .options import (
    examples,
)
from .output import say

app = typer.Typer()


@app.command(epilog=examples("report report.html"))
def report(file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write it.")]) -> None:
    """Write one HTML page to search and browse the warehouse. It works offline."""
    from ..report import page

    home = Home()
    if file.exists() and not file.is_file():
        raise InputError(f"{file} is not a file. Name one, such as report.html.")
    if file.resolve() == home.database.resolve():
        raise InputError(f"{file} is the warehouse itself. Name another file, such as report.html.")
    held = page.write(home, file)
    [total] = held.tables["totals"]
    say(
        f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB), of {total['runs']:,} runs. Open it in a browser."
    )
    if omissions := held.omissions():
        output.note(omissions, "yellow")
    if restricted := [source["source"] for source in held.tables["sources"] if source["restricted"]]:
        output.note(f"Before you publish it, read the terms of {', '.join(restricted)}.", "yellow")
