"""`kernelhouse note`"""

from typing import Annotated, Literal

import typer

from ... import api
from .. import output
from ..options import FormatOption, RunArgument, examples
from ..output import say, short

app = typer.Typer()


@app.command(epilog=examples('note submission/35829 "Within 2% on our B200" --kind reproduced'))
def note(
    run: RunArgument,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What you found.")],
    kind: Annotated[
        Literal["reproduced", "not-reproduced", "comment"], typer.Option(help="What sort of note it is.")
    ] = "comment",
    how: FormatOption = "table",
) -> None:
    """Attach a note to a run.

    It appears in `show` and in the export, and never changes a rank. `withdraw` removes it.
    """
    written = api.note(run, text, kind=kind)
    if how == "json":
        output.as_json(written.as_dict())
    else:
        say(f"Noted on {short(written.run_digest)}. To remove the note, withdraw {written.id}.")
    output.exit_on_failure(written.failures)
