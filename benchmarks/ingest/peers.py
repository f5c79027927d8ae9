"""The peers, each run as a whole process: `python peers.py NAME PAGES OUT`. Each prints its row count."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb


def dlt_parquet(pages: Path, out: Path) -> int:
    """dlt merging into DuckDB with its Parquet loader, which is several times faster than its default."""
    import dlt

    @dlt.resource(primary_key=("kernel_id", "id"), write_disposition="merge")
    def submissions() -> Iterator[Any]:
        for page in pages.iterdir():
            yield json.loads(page.read_bytes())["data"]["submissions"]

    database = str(out / "dlt.duckdb")
    pipeline = dlt.pipeline(
        "ingest", str(out), destination=dlt.destinations.duckdb(database), dataset_name="sol"
    )
    pipeline.run(submissions(), loader_file_format="parquet")
    return _count(duckdb.connect(database), "sol.submissions")


def read_json(pages: Path, out: Path) -> int:
    """The floor: no validation, digests or ranks."""
    connection = duckdb.connect(out / "bare.duckdb")
    load = "CREATE TABLE submissions AS SELECT unnest(data.submissions, recursive := true) FROM read_json(?)"
    connection.execute(load, [str(pages / "*.json")])
    return _count(connection, "submissions")


def _count(connection: duckdb.DuckDBPyConnection, table: str) -> int:
    return int(connection.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0])


if __name__ == "__main__":
    peer = {"dlt": dlt_parquet, "read_json": read_json}[sys.argv[1]]
    print(peer(Path(sys.argv[2]), Path(sys.argv[3])))
