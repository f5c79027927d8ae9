"""`kernelhouse bench`"""

import uuid
from typing import TYPE_CHECKING

import typer

from ...warehouse.storage.home import Home
from . import output

if TYPE_CHECKING:
    pass

app = typer.Typer()


@app.command(
    add_help_option=False, context_settings={"allow_extra_args": True, "ignore_unknown_options": True}
)
def bench(context: typer.Context) -> None:
    """Time CG solvers against each other, and publish the results."""
    from ...kernels.cg import cli
    from .. import reruns
    from ..publish import publish

    home, arguments = Home(), cli.parser("kernelhouse bench").parse_args(context.args)
    with home.writing():
        if ours := arguments.out is None:
            arguments.out = reruns.working_file(home.reruns, context.args)
        finished_before = ours and reruns.is_complete(arguments.out)
        status, path = (0, arguments.out) if finished_before else cli.run(arguments, announce=not ours)
        if path and reruns.is_complete(path):
            snapshot = reruns.archive_result(home, path.read_bytes(), uuid.uuid4().hex)
            if ours:
                path.unlink()
            publish(home)
            output.note(f"Published it as snapshot {snapshot.id}; see the views cg_runs and cg_speedups.")
    raise typer.Exit(status)
