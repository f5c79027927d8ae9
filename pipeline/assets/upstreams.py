"""For each source that can be fetched, its raw snapshot and its staged rows."""

import logging
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from dagster import (
    AssetCheckResult,
    AssetCheckSpec,
    AssetExecutionContext,
    AssetKey,
    AssetsDefinition,
    AssetSpec,
    FreshnessPolicy,
    multi_asset,
)

from ...sources.base.source import NotConfiguredError, Source
from ...sources.registry import SOURCES
from .. import refresh
from . import metadata
from .resources import HomeResource, Upstreams

log = logging.getLogger(__name__)

DAILY = FreshnessPolicy.time_window(warn_window=timedelta(hours=26), fail_window=timedelta(days=3))


def keys(source_name: str) -> tuple[AssetKey, AssetKey]:
    name = source_name.replace("-", "_")
    return AssetKey(["raw", name]), AssetKey(["staged", name])


def _assets(source: Source) -> AssetsDefinition:
    raw, staged = keys(source.name)
    publisher = source.publisher

    # One step for both. A failed or skipped step would skip all that follows it, and one source
    # must not stop the others. So a failed fetch leaves `raw` unmaterialized, to grow stale, and
    # fails a check, while `staged` always goes on with what there is.
    @multi_asset(
        name=f"fetch_{raw.path[-1]}",
        specs=[
            AssetSpec(
                raw,
                description=f"{publisher.title}, archived byte for byte.",
                metadata={"licence": publisher.licence, "credit": publisher.credit},
                group_name="raw",
                kinds={"file"},
                skippable=True,
                freshness_policy=None if source.offline else DAILY,
            ),
            AssetSpec(
                staged,
                deps=[raw],
                description=f"The latest snapshot of {source.name} as validated, digested records.",
                group_name="staged",
                kinds={"parquet"},
            ),
        ],
        check_specs=[
            AssetCheckSpec("fetch_complete", asset=staged, description="The last fetch got everything.")
        ],
    )
    def fetch(context: AssetExecutionContext, house: HomeResource, upstreams: Upstreams) -> Iterator[Any]:
        try:
            if upstreams.sample and not source.offline:
                snapshot = refresh.add_sample(house.home, source, context.run.run_id)
            else:
                snapshot = refresh.fetch(house.home, source, upstreams.settings(), context.run.run_id)
        except NotConfiguredError as reason:
            log.info("%s: skipped. %s", source.name, reason)
            yield metadata.staged_result(staged, [], note=f"Skipped. {reason}")
            yield AssetCheckResult(passed=True, description=f"Skipped. {reason}")
            return
        if snapshot.complete:
            yield metadata.raw_result(raw, [snapshot])
        rows = refresh.stage(house.home, snapshot)
        metadata.log_staged(source.name, rows)
        yield metadata.staged_result(staged, [rows])
        yield metadata.verdict(
            [{"cause": error} for error in snapshot.errors],
            f"{source.name} was not fetched in full; its last good data stands.",
        )

    return fetch


ASSETS = {source.name: _assets(source) for source in SOURCES.values() if source.fetch}
