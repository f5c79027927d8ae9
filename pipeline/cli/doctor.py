"""`kernelhouse doctor`"""

import typer

from ...warehouse.storage.home import Home
from . import output
from .help import WithSettings
from .options import Format, FormatOption, examples

app = typer.Typer()


@app.command(cls=WithSettings, epilog=examples("doctor"))
def doctor(how: FormatOption = Format.TABLE) -> None:
    """Say what is configured, what is missing and how to fix it.

    It makes no network request.
    """
    from ..doctor import examine

    rows = [diagnosis._asdict() for diagnosis in examine(Home())]
    if how == Format.JSON:
        output.as_json(rows)
    else:
        output.table(rows)
    if any(row["state"] == "broken" for row in rows):
        raise typer.Exit(1)
