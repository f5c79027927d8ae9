"""What is made from the warehouse: the Parquet snapshot and the report."""

import logging
from typing import Any

from dagster import DataVersion, MaterializeResult, MetadataValue, asset

from ...warehouse.build.export import export_to_home
from ...warehouse.storage.durable import sha256_of
from . import metadata
from .resources import HomeResource
from .warehouse import DERIVED

log = logging.getLogger(__name__)

_FILES = {
    "file": ("VARCHAR", "The Parquet file of one view."),
    "rows": ("BIGINT", "Its rows."),
    "description": ("VARCHAR", "What a row stands for."),
}
_SOURCES = {
    "source": ("VARCHAR", "Where the numbers were first published."),
    "runs": ("BIGINT", "Its runs in the warehouse."),
    "groups": ("BIGINT", "The groups that they fall into."),
    "newest_at": ("TIMESTAMP", "When the newest was measured."),
    "loaded_at": ("TIMESTAMP", "When they were last fetched or imported."),
    "licence": ("VARCHAR", "The terms on which they are published."),
}


@asset(key=["outputs", "parquet_snapshot"], deps=DERIVED, group_name="outputs", kinds={"parquet"})
def parquet_snapshot(house: HomeResource) -> MaterializeResult[Any]:
    """Every view as Parquet, with a manifest of row counts, checksums and licences."""
    folder, manifest = export_to_home(house.home)
    log.info("Exported %s.", latest := folder.with_name("latest"))
    return MaterializeResult(
        data_version=DataVersion(manifest["checksum"][:16]),
        metadata={
            "dagster/row_count": manifest["tables"]["runs"]["rows"],
            "path": MetadataValue.path(latest),
            **metadata.preview(list(manifest["tables"].values()), _FILES),
        },
    )


@asset(key=["outputs", "report"], deps=DERIVED, group_name="outputs", kinds={"html"})
def report(house: HomeResource) -> MaterializeResult[Any]:
    """One HTML page to search and browse the warehouse. Open its path in a browser; it works offline."""
    from ..report import page  # Altair takes a second to load, and the UI loads this module often.

    path = house.home.report
    held = page.write(house.home, path)
    log.info("Wrote %s.", path)
    return MaterializeResult(
        data_version=DataVersion(sha256_of(path)[:16]),
        metadata={
            "dagster/row_count": len(held.tables["runs"]),
            "path": MetadataValue.path(path),
            "bytes": path.stat().st_size,
            **metadata.preview(held.tables["sources"], _SOURCES),
            **({"note": held.omissions()} if held.cut else {}),
        },
    )
