"""For each source that can be fetched, its raw snapshot and its staged rows."""

import logging
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

import dagster as dg

from ....sources.base.source import NotConfiguredError, Source
from ....sources.registry import SOURCES
from ....warehouse.model.snapshots import Snapshot
from ....warehouse.storage.home import Home
from ...ingest.fetch import add_sample, fetch
from . import metadata, outcomes, stored
from .resources import HomeResource, UpstreamsResource

log = logging.getLogger(__name__)

DAILY = dg.FreshnessPolicy.time_window(warn_window=timedelta(hours=26), fail_window=timedelta(days=3))


def keys(source_name: str) -> tuple[dg.AssetKey, dg.AssetKey]:
    name = source_name.replace("-", "_")
    return dg.AssetKey(["raw", name]), dg.AssetKey(["staged", name])


def _fetch_check(source: Source) -> outcomes.StepCheck:
    return outcomes.StepCheck(
        keys(source.name)[1],
        "fetch_complete",
        description="The last fetch got everything.",
        on_failure=f"{source.name} was not fetched in full. Its earlier rows are kept.",
    )


def _assets(source: Source) -> dg.AssetsDefinition:
    raw, staged = keys(source.name)
    publisher, check = source.publisher, _fetch_check(source)

    # After a failed fetch `raw` is not materialized, and `staged` shows the rows that are already stored.
    @dg.multi_asset(
        name=f"fetch_{raw.path[-1]}",
        specs=[
            dg.AssetSpec(
                raw,
                description=f"{publisher.title}, archived byte for byte.",
                metadata={"licence": publisher.licence, "credit": publisher.credit},
                group_name="raw",
                kinds={"file"},
                skippable=True,
                freshness_policy=None if source.offline else DAILY,
            ),
            dg.AssetSpec(
                staged,
                deps=[raw],
                description=f"The latest snapshot of {source.name} as validated, digested records.",
                group_name="staged",
                kinds={"parquet"},
            ),
        ],
    )
    def step(
        context: dg.AssetExecutionContext, house: HomeResource, upstreams: UpstreamsResource
    ) -> Iterator[Any]:
        home, skipped = house.home, None
        causes: list[str] = []
        results: dict[dg.AssetKey, dg.MaterializeResult[Any]] = {}
        with outcomes.catching(context, causes), home.writing():
            try:
                if upstreams.sample and not source.offline:
                    snapshot = add_sample(home, source, context.run.run_id)
                else:
                    snapshot = fetch(home, source, upstreams.settings(), context.run.run_id)
            except NotConfiguredError as reason:
                skipped = f"Skipped. {reason}"
                log.info("%s: skipped. %s", source.name, reason)
                results[raw] = metadata.skipped_result(raw, str(reason))
            else:
                causes += snapshot.errors
                if snapshot.complete:
                    results[raw] = metadata.raw_result(raw, [snapshot])
                stored.stage(context, home, source.name, snapshot)
        notes = [skipped] if skipped else ["The last fetch failed."] if causes else []
        results[staged] = staged_result(context, home, source.name, notes)
        check.record(context, source.name, causes, skipped=skipped)
        yield from results.values()
        check.fail(context, causes)

    return step


def staged_result(
    context: outcomes.Context, home: Home, source: str, notes: Sequence[str] = ()
) -> dg.MaterializeResult[Any]:
    """Describe a source's last complete fetch or sample, or else its last partial one, and its reruns."""

    def select(snapshots: Sequence[Snapshot]) -> list[Snapshot]:
        own = [snapshot for snapshot in snapshots if snapshot.source == source]
        fetches = [snapshot for snapshot in own if snapshot.mode in ("fetch", "sample")]
        latest = ([snapshot for snapshot in fetches if snapshot.complete] or fetches)[-1:]
        return [*latest, *(snapshot for snapshot in own if snapshot.mode == "rerun")]

    return stored.staged_result(context, home, keys(source)[1], select, notes)


_FETCHED = [source for source in SOURCES.values() if source.fetch]
ASSETS = {source.name: _assets(source) for source in _FETCHED}
CHECKS = [_fetch_check(source).definition() for source in _FETCHED]
