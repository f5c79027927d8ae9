"""The warehouse and its views."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

from dagster import (
    AssetExecutionContext,
    AssetKey,
    AssetsDefinition,
    AssetSpec,
    MaterializeResult,
    multi_asset,
)

from ...sources.cg import BASELINE
from ...sources.registry import parser_version
from ...warehouse import markup, schema
from ...warehouse.storage.database import Database
from .. import refresh
from . import metadata
from .charts import cg_charts
from .kernels import DEVICES
from .queries import query
from .resources import HomeResource
from .upstreams import DAILY, keys

log = logging.getLogger(__name__)

RUNS = AssetKey(["warehouse", "runs"])
# The views that get an asset of their own. All are in the database, and in the snapshot.
_SHOWN = ("leaderboard", "records", "findings", "rejects", "cg_speedups", "sol_targets", "kernelbench_scores")
VIEWS = {"runs": RUNS} | {view: AssetKey(["warehouse", view]) for view in _SHOWN}
DERIVED = [VIEWS[view] for view in _SHOWN]
_CHARTED: dict[AssetKey, dict[str, Any]] = {
    keys(BASELINE.name)[1]: {"source": BASELINE.name},
    **{key: {"evidence": "controlled", "is_sample": False, "device": name} for name, key in DEVICES.items()},
}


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
    def publish(context: AssetExecutionContext, house: HomeResource) -> Iterator[Any]:
        refresh.publish(house.home)
        with Database(house.home) as db:
            version = metadata.version([parser_version(), *query(db, "contents").column()])
            for view, key in VIEWS.items():
                yield MaterializeResult(
                    asset_key=key, data_version=version, metadata=_view_metadata(db, view)
                )
            _chart_new_campaigns(context, db)
        log.info("Published %s.", house.home.database)

    return publish


def _view_metadata(db: Database, view: str) -> dict[str, Any]:
    columns = schema.columns(db.connection, view)
    # A few telling columns: the UI squeezes a wide table until it cannot be read.
    preview = query(db, f"previews/{view}", limit=10).frame()
    return {
        **(cg_charts(db) if view == "cg_speedups" else {}),
        "dagster/table_name": view,
        "dagster/row_count": db.sql(f"SELECT count(*) FROM {view}").column()[0],
        "dagster/column_schema": metadata.column_schema(view, columns),
        "preview": metadata.table(preview.to_dicts(), preview.columns),
    }


def _chart_new_campaigns(context: AssetExecutionContext, db: Database) -> None:
    """Put a chart on each CG asset that this run made. Its speed-ups exist only once it is published."""
    for key, wanted in _CHARTED.items():
        made = context.instance.get_latest_materialization_event(key)
        if made and made.run_id == context.run.run_id and (charts := cg_charts(db, **wanted)):
            # Said again with the chart, since an asset's overview does not show observations.
            said = made.asset_materialization
            assert said is not None
            context.log_event(said.with_metadata({**said.metadata, **charts}))
