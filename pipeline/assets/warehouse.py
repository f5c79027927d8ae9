"""The warehouse, its views, and the Parquet snapshot."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

from dagster import (
    AssetKey,
    AssetsDefinition,
    AssetSpec,
    DataVersion,
    MaterializeResult,
    MetadataValue,
    asset,
    multi_asset,
)

from ...sources.registry import parser_version
from ...warehouse import markup, schema
from ...warehouse.database import Database
from ...warehouse.export import export_to_home
from .. import refresh
from . import metadata
from .resources import House
from .upstreams import DAILY

log = logging.getLogger(__name__)

RUNS = AssetKey(["warehouse", "runs"])
# The views that get an asset of their own. All are in the database, and in the snapshot.
_SHOWN = ("leaderboard", "records", "findings", "rejects", "cg_speedups", "sol_targets", "kernelbench_scores")
VIEWS = {"runs": RUNS} | {view: AssetKey(["warehouse", view]) for view in _SHOWN}
_FIRST_OF_EACH_CONTENT = """
    SELECT arg_min(snapshot_id, number) FROM core.snapshots WHERE content IS NOT NULL GROUP BY content"""


def warehouse(staged: Sequence[AssetKey]) -> AssetsDefinition:
    @multi_asset(
        name="publish",
        specs=[
            AssetSpec(
                key,
                deps=staged if key == RUNS else [RUNS],
                description=markup.markdown(schema.views()[view]),
                group_name="warehouse",
                kinds={"duckdb"},
                freshness_policy=DAILY if key == RUNS else None,
            )
            for view, key in VIEWS.items()
        ],
    )
    def publish(house: House) -> Iterator[Any]:
        refresh.publish(house.home)
        with Database(house.home) as db:
            contents = db.sql(_FIRST_OF_EACH_CONTENT)
            version = metadata.version([parser_version(), *sorted(contents.column())])
            for view, key in VIEWS.items():
                yield MaterializeResult(
                    asset_key=key, data_version=version, metadata=_view_metadata(db, view)
                )
        log.info("Published %s.", house.home.database)

    return publish


def _view_metadata(db: Database, view: str) -> dict[str, Any]:
    columns = schema.columns(db.connection, view)
    return {
        "dagster/table_name": view,
        "dagster/row_count": db.sql(f"SELECT count(*) FROM {view}").column()[0],
        "dagster/column_schema": metadata.column_schema(view, columns),
        "preview": metadata.table(db.sql(f"FROM {view} LIMIT 10").rows(), list(columns)),
    }


@asset(key=["outputs", "parquet_snapshot"], deps=VIEWS.values(), group_name="outputs", kinds={"parquet"})
def parquet_snapshot(house: House) -> MaterializeResult[Any]:
    """Every view as Parquet, with a manifest of row counts, checksums and licences."""
    folder, manifest = export_to_home(house.home)
    log.info("Exported %s.", home_link := folder.with_name("latest"))
    tables = [
        {"file": t["file"], "rows": t["rows"], "description": t["description"]}
        for t in manifest["tables"].values()
    ]
    return MaterializeResult(
        data_version=DataVersion(manifest["checksum"][:16]),
        metadata={
            "dagster/row_count": manifest["tables"]["runs"]["rows"],
            "path": MetadataValue.path(home_link),
            "preview": metadata.table(tables),
        },
    )
