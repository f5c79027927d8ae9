"""`kernelhouse sql`"""

from typing import Annotated

import duckdb
import typer

from ....warehouse.errors import InputError
from ....warehouse.queries.answer import Page
from ...ingest.upgrade import open_home
from .. import options, output
from ..options import examples

app = typer.Typer()
_TABLE_ROWS = 1000


@app.command(
    epilog=examples(
        'sql "SELECT source, count(*) FROM runs GROUP BY ALL"', 'sql "FROM sol_targets" --format csv'
    )
)
def sql(
    query: Annotated[str, typer.Argument(help="DuckDB SQL over the views.")],
    limit: options.LimitOption = None,
    offset: options.OffsetOption = 0,
    how: options.RowsFormatOption = "table",
) -> None:
    """Run a read-only query."""
    try:
        with open_home() as db, db.users_sql(query) as checked:
            names, rows = checked.table()
            page = Page(rows, limit or (_TABLE_ROWS if how == "table" else None), offset)
            if how == "table":
                output.write("\n".join(output.grid(names, list(page), (), output.terminal_width())))
            else:
                output.as_data(names, page, how)
            output.caveats(page.caveats)
    except duckdb.Error as error:
        raise InputError(f'{error}\n`kernelhouse sql "SHOW TABLES"` lists the views.') from None
