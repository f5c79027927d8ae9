"""`kernelhouse sql`"""

from itertools import islice
from typing import Annotated

import duckdb
import typer

from ....warehouse.errors import InputError
from ...ingest.upgrade import open_home
from .. import output
from ..options import RowsFormat, RowsFormatOption, examples

app = typer.Typer()
_TABLE_ROWS = 1000


@app.command(
    epilog=examples(
        'sql "SELECT source, count(*) FROM runs GROUP BY ALL"', 'sql "FROM sol_targets" --format csv'
    )
)
def sql(
    query: Annotated[str, typer.Argument(help="DuckDB SQL over the views.")],
    how: RowsFormatOption = RowsFormat.TABLE,
) -> None:
    """Run a read-only query."""
    with open_home() as db:
        try:
            names, rows = db.users_sql(query).table()
            if how != RowsFormat.TABLE:
                return output.as_data(names, rows, how)
            output.grid(names, list(islice(rows, _TABLE_ROWS)))
            if next(rows, None):
                output.note(f"Only the first {_TABLE_ROWS:,} rows are shown; --format csv gives all.")
        except duckdb.Error as error:
            raise InputError(f'{error}\n`kernelhouse sql "SHOW TABLES"` lists the views.') from None
    return None
