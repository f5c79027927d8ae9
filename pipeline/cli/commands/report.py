"""`kernelhouse report`"""

from pathlib import Path
from typing import Annotated

import typer

from ... import api
from .. import output
from ..options import examples
from ..output import say

app = typer.Typer()


@app.command(epilog=examples("report report.html"))
def report(file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write it.")]) -> None:
    """Write one HTML page to search and browse the warehouse. It works offline."""
    held = api.write_report(file)
    [total] = held.tables["totals"]
    say(
        f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB), of {total['runs']:,} runs. Open it in a browser."
    )
    output.caveats(held.caveats())
