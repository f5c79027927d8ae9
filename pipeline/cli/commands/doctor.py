"""`kernelhouse doctor`"""

import typer

from ... import api
from .. import output
from ..help import WithSettings
from ..options import FormatOption, examples

app = typer.Typer()


@app.command(cls=WithSettings, epilog=examples("doctor"))
def doctor(how: FormatOption = "table") -> None:
    """Say what is configured, what is missing and how to fix it.

    It makes no network request.
    """
    rows = [diagnosis._asdict() for diagnosis in api.doctor()]
    if how == "json":
        output.as_json(rows)
    else:
        output.table(rows)
    if any(row["state"] == "broken" for row in rows):
        raise typer.Exit(1)
