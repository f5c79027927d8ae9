"""`kernelhouse export`"""

from pathlib import Path
from typing import Annotated

import typer

from ...ingest.upgrade import open_home
from .. import output
from ..options import EXAMPLE_FILES, examples, listed
from ..output import say

app = typer.Typer()


@app.command(
    epilog=examples(
        "export snapshot",
        "export paper-data --source kernelbench,cg-local",
        "export open-data --unrestricted",
    )
    + examples("import docs/examples/my-run --level 1", "export for-review --name my-run", need=EXAMPLE_FILES)
)
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it.")],
    sources: Annotated[
        list[str] | None,
        typer.Option("--source", "--only", metavar="NAME,...", help="Only these sources' rows."),
    ] = None,
    unrestricted: Annotated[
        bool, typer.Option("--unrestricted", help="Leave out sources whose terms limit reuse.")
    ] = False,
    names: Annotated[
        list[str] | None,
        typer.Option(
            "--name",
            metavar="NAME,...",
            help="Only these evaluations or other imports, with their baselines. 'gpt-*' is a pattern.",
        ),
    ] = None,
    with_source: Annotated[
        bool, typer.Option("--with-source", help="Also the code of evaluated kernels, and their errors.")
    ] = False,
) -> None:
    """Write every view as Parquet, with a manifest.

    It holds no local path. KERNELHOUSE_HOME or `Warehouse` can open it, and `cite DIR` cites it.
    """
    from ....warehouse.export.caveats import export_caveats
    from ....warehouse.export.parquet import export

    with open_home() as db:
        manifest = export(
            db, folder, listed(sources) or None, unrestricted, listed(names) or None, with_source
        )
        tables = manifest["tables"]
        say(f"Exported {tables['runs']['rows']:,} runs and {len(tables) - 1} more tables to {folder}.")
        output.caveats(export_caveats(db, folder, manifest))
