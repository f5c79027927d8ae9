"""`kernelhouse bench`"""

import typer

from ..workloads import PARSES_ITS_OWN_FLAGS, rerun_and_print

app = typer.Typer()


@app.command(**PARSES_ITS_OWN_FLAGS)
def bench(context: typer.Context) -> None:
    """Time CG solvers against each other, and publish the results."""
    rerun_and_print("cg", context.args, "the views cg_runs and cg_speedups")
