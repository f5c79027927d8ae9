"""The warehouse and its views."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from ....sources.cg import BASELINE
from ....warehouse import markup, schema
from ....warehouse.errors import KernelhouseError
from ....warehouse.queries.imports import import_notes
from ....warehouse.storage.database import Database
from ....warehouse.storage.home import Home
from ...ingest import publish as publishing
from .. import old_runs
from . import files, metadata, outcomes
from .charts import cg_charts
from .kernels import DEVICES
from .queries import query
from .resources import HomeResource
from .upstreams import DAILY, keys

log = logging.getLogger(__name__)

RUNS = dg.AssetKey(["warehouse", "runs"])
# The views that get an asset of their own. All are in the database, and in the snapshot.
_WITH_ASSETS = (
    "leaderboard",
    "records",
    "findings",
    "rejects",
    "cg_speedups",
    "sol_targets",
    "kernelbench_scores",
    "replications",
    "kernelbench_audit",
    "library_files",
)
VIEWS = {"runs": RUNS} | {view: dg.AssetKey(["warehouse", view]) for view in _WITH_ASSETS}
DERIVED = [VIEWS[view] for view in _WITH_ASSETS]
_NO_CHART = {
    "note": dg.MetadataValue.text("No chart: a speed-up needs our solver and a peer in one campaign.")
}
SNAPSHOTS_READABLE = outcomes.StepCheck(
    RUNS,
    "snapshots_readable",
    description="The last publish could read every new snapshot.",
    on_failure="Some snapshots could not be read, and were left out. All else was published.",
)


def warehouse(staged: Sequence[dg.AssetKey]) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name="publish",
        specs=[
            dg.AssetSpec(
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
    def publish(context: dg.AssetExecutionContext, house: HomeResource) -> Iterator[Any]:
        causes, views = publish_views(context, house.home)
        yield from views
        with Database(house.home) as db:
            _add_cg_charts(context, db)
            _add_import_notes(context, db)
        old_runs.delete(context.instance, house.home)
        SNAPSHOTS_READABLE.fail(context, causes)

    return publish


def publish_views(context: outcomes.Context, home: Home) -> tuple[list[str], list[dg.MaterializeResult[Any]]]:
    """Publish. Returns why any snapshots were left out, and a result for each view."""
    with home.writing():
        try:
            # A retry ignores the cache, which would skip the unreadable snapshot and pass.
            again = SNAPSHOTS_READABLE.failed_before_retry(context)
            causes = publishing.publish(home, ignore_cache=again).failures
        except KernelhouseError as error:
            outcomes.log_errors(context, "warehouse", [str(error)])
            raise dg.Failure(markup.terminal(str(error), keep="\n"), allow_retries=False) from None
        version = dg.DataVersion(publishing.update_export(home)[1]["checksum"][:16])
        with Database(home) as db:
            shown = {view: _view_metadata(db, view) for view in VIEWS}
            samples = sum(source["sample_runs"] for source in query(db, "sources").rows())
    shown["runs"] |= {"path": dg.MetadataValue.path(home.database), **metadata.sample_label(samples)}
    SNAPSHOTS_READABLE.record(context, "warehouse", causes)
    log.info("Published %s.", home.database)
    return causes, [
        dg.MaterializeResult(asset_key=key, data_version=version, metadata=shown[view])
        for view, key in VIEWS.items()
    ]


def _view_metadata(db: Database, view: str) -> dict[str, Any]:
    columns = schema.columns(db.connection, view)
    # Only a few columns, since the UI squeezes a wide table until it cannot be read.
    preview = query(db, f"previews/{view}", limit=10).frame()
    suspects = query(db, "suspects", metadata.MAX_ROWS).rows() if view == "kernelbench_scores" else []
    return {
        **({"suspect samples": metadata.table(suspects)} if suspects else {}),
        **(cg_charts(db) if view == "cg_speedups" else {}),
        "dagster/table_name": view,
        "dagster/row_count": db.sql(f"SELECT count(*) FROM {view}").column()[0],
        "dagster/column_schema": metadata.column_schema(view, columns),
        "preview": metadata.table(preview.to_dicts(), preview.columns),
    }


def _add_cg_charts(context: dg.AssetExecutionContext, db: Database) -> None:
    """Chart each campaign that this run loaded. Its speed-ups exist only once it is published."""
    baseline = keys(BASELINE.name)[1]
    for key in (baseline, *DEVICES.values()):
        made = metadata.materialization_in_run(context.instance, context.run.run_id, key)
        if made and "skipped" not in made.metadata:
            wanted = (
                {"source": BASELINE.name}
                if key == baseline
                else {"campaign": made.metadata["campaign"].value}
            )
            _extend(context, made, cg_charts(db, **wanted) or _NO_CHART)


def _add_import_notes(context: dg.AssetExecutionContext, db: Database) -> None:
    """Add the notes that `kernelhouse import` prints after publishing, such as a missing baseline."""
    made = metadata.materialization_in_run(context.instance, context.run.run_id, files.STAGED)
    if made and (notes := import_notes(db, files.imported_names(made))):
        _extend(
            context,
            made,
            {"after publishing": metadata.logged_notes(context, list(map(files.in_launchpad_words, notes)))},
        )


def _extend(context: dg.AssetExecutionContext, made: dg.AssetMaterialization, more: dict[str, Any]) -> None:
    # Logged again with the addition, since an asset's overview does not show observations.
    context.log_event(made.with_metadata({**made.metadata, **more}))
