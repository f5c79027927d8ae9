"""`kernelhouse mcp`"""

from typing import Annotated

import typer

from ....warehouse.storage.home import Home
from ..options import examples

app = typer.Typer()


@app.command(epilog=examples("mcp", "mcp --allow-evaluate", need="an MCP client"))
def mcp(
    allow_evaluate: Annotated[
        bool, typer.Option("--allow-evaluate", help="Also run the agent's kernels, always in the sandbox.")
    ] = False,
) -> None:
    """Serve the warehouse to an agent, over MCP on stdio."""
    from ...mcp import server

    server.make(Home(), allow_evaluate=allow_evaluate).serve()
