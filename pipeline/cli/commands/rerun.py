"""`kernelhouse rerun`"""

import typer

from ..options import examples
from ..workloads import PARSES_ITS_OWN_FLAGS, rerun_and_print

app = typer.Typer(
    name="rerun",
    help="Check published numbers: rerun KernelBench or PyC here, and publish. It executes their code.",
    epilog=examples(
        "rerun kernelbench --level 1",
        "rerun kernelbench --problem 1/42 --mode compile",
        "rerun pyc",
        need="a GPU and the network",
    ),
    no_args_is_help=True,
)


@app.command(**PARSES_ITS_OWN_FLAGS)
def kernelbench(context: typer.Context) -> None:
    """Time and audit KernelBench's reference models."""
    rerun_and_print("kernelbench", context.args, "the views replications and kernelbench_audit")


@app.command(**PARSES_ITS_OWN_FLAGS)
def pyc(context: typer.Context) -> None:
    """Compile and time PyC's CUDA kernels."""
    rerun_and_print("pyc", context.args, "the view replications")
