"""What is made from the warehouse: the Parquet snapshot and the report."""

import logging
from typing import Any

import dagster as dg

from ....warehouse.storage.database import Database
from ....warehouse.storage.durable import sha256_of
from ...ingest.publish import update_export, update_report
from . import metadata
from .queries import query
from .resources import HomeResource
from .warehouse import DERIVED

log = logging.getLogger(__name__)

_FILES = {
    "file": ("VARCHAR", "The Parquet file of one view."),
    "rows": ("BIGINT", "Its rows."),
    "description": ("VARCHAR", "What one row is."),
}
_SOURCES = {
    "source": ("VARCHAR", "Where the numbers were first published."),
    "runs": ("BIGINT", "Its runs in the warehouse."),
    "groups": ("BIGINT", "The groups that they fall into."),
    "newest_at": ("TIMESTAMP", "When the newest was measured."),
    "sample_runs": ("BIGINT", "How many are from the bundled sample."),
}
EXPORT, REPORT = dg.AssetKey(["outputs", "parquet_snapshot"]), dg.AssetKey(["outputs", "report"])


def parquet_snapshot(house: HomeResource) -> dg.MaterializeResult[Any]:
    """Every view as Parquet, with a manifest of row counts, checksums and licences."""
    with house.home.writing():
        folder, manifest = update_export(house.home)
    log.info("Exported %s.", latest := folder.with_name("latest"))
    return dg.MaterializeResult(
        asset_key=EXPORT,
        data_version=dg.DataVersion(manifest["checksum"][:16]),
        metadata={
            "dagster/row_count": manifest["tables"]["runs"]["rows"],
            "path": dg.MetadataValue.path(latest),
            **metadata.preview(list(manifest["tables"].values()), _FILES),
        },
    )


def report(house: HomeResource) -> dg.MaterializeResult[Any]:
    """One HTML page to search and browse the warehouse. Open its path in a browser; it works offline."""
    home, path = house.home, house.home.report
    with home.writing(), Database(home) as db:
        update_report(home)
        sources = query(db, "sources").rows()
        checksum, size = sha256_of(path), path.stat().st_size
    log.info("Wrote %s.", path)
    return dg.MaterializeResult(
        asset_key=REPORT,
        data_version=dg.DataVersion(checksum[:16]),
        metadata={
            "dagster/row_count": sum(source["runs"] for source in sources),
            "path": dg.MetadataValue.path(path),
            "bytes": size,
            **metadata.preview(sources, _SOURCES),
        },
    )


ASSETS = [
    dg.asset(key=EXPORT, deps=DERIVED, group_name="outputs", kinds={"parquet"})(parquet_snapshot),
    dg.asset(key=REPORT, deps=DERIVED, group_name="outputs", kinds={"html"})(report),
]
