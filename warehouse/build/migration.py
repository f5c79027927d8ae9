"""Reading a database of schema version 1 that cannot be rebuilt: it has no archive, or is read-only."""

import tempfile
from pathlib import Path

from ..storage import tables
from ..storage.database import Database, Stamp, literal
from ..storage.home import Home
from .builder import building


def open_migrated(home: Home) -> Database:
    """A temporary copy with today's schema. The original is not touched."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / home.database.name
        # About a kilobyte of the file for each run.
        with building(path, home.database.stat().st_size // 1000, Stamp("", "")) as connection:
            connection.execute(f"ATTACH {literal(home.database)} AS old (READ_ONLY)")
            for table, columns in tables.SCHEMAS.items():
                connection.register("no_rows", columns.empty_table())
                connection.execute(f"CREATE TABLE staged.{table} AS FROM no_rows")
            connection.execute(Path(__file__).with_name("sql").joinpath("from_version_1.sql").read_text())
        return Database(home, path)
