"""Checks of the published warehouse. A failed one lists the rows at fault, and an error fails the run."""

from collections.abc import Callable, Iterator

import dagster as dg

from ....warehouse.build import integrity
from ....warehouse.storage.database import Database, Row
from ...ingest.upgrade import open_home
from . import outcomes, retries
from .queries import query
from .resources import HomeResource
from .warehouse import VIEWS

ERROR, WARN = dg.AssetCheckSeverity.ERROR, dg.AssetCheckSeverity.WARN


def _check(
    view: str,
    name: str,
    find_faults: Callable[[Database], list[Row]],
    severity: dg.AssetCheckSeverity,
    description: str,
    on_failure: str,
    *,
    checked_by_publish: bool = False,
) -> dg.AssetChecksDefinition:
    spec = dg.AssetCheckSpec(name, asset=VIEWS[view], description=description)

    @dg.multi_asset_check(name=f"warehouse__{view}_{name}", specs=[spec], op_tags=outcomes.RUNS_LAST)
    def check(context: dg.AssetCheckExecutionContext, house: HomeResource) -> Iterator[dg.AssetCheckResult]:
        if checked_by_publish and outcomes.materialized_in_this_run(context, VIEWS[view]):
            yield outcomes.result([], on_failure, note="Checked before this file was published.")
            return
        with open_home(house.home) as db:
            faults = find_faults(db)
        yield outcomes.result(faults, on_failure, severity)
        if faults and severity == ERROR:
            context.log.error("%s", message := outcomes.explain(on_failure, faults))
            retries.mark(context, [VIEWS[view]])
            raise dg.Failure(message, allow_retries=False)

    return check


CHECKS = [
    _check(
        "runs",
        "digests_recompute",
        integrity.wrong_digests,
        ERROR,
        "Every manifest gives its digest, and every group its comparison key.",
        "Some digests do not recompute. Run `kernelhouse verify`, then `kernelhouse rebuild`.",
        checked_by_publish=True,
    ),
    _check(
        "leaderboard",
        "groups_share_facets",
        integrity.mixed_groups,
        ERROR,
        "No group mixes facets, protocols, environments or statistics.",
        "Some groups mix runs that were measured differently.",
        checked_by_publish=True,
    ),
    _check(
        "rejects",
        "reject_share",
        integrity.too_many_rejects,
        ERROR,
        "No source's latest fetch has over 5% of rejects.",
        "Over 5% of a source's rows could not be read; its format may have changed. Earlier rows are kept.",
    ),
    _check(
        "runs",
        "row_counts_hold",
        integrity.collapsed_sources,
        WARN,
        "No source's latest complete fetch has under half the runs of the one before.",
        "A source has under half the runs that it had. Earlier rows are kept.",
    ),
    _check(
        "leaderboard",
        "lists_still_answer",
        lambda db: query(db, "blind_spots").rows(),
        WARN,
        "No board or list that had rows has become empty, closed or unreadable.",
        "Some lists that had rows are now empty, closed or unreadable. Their earlier rows are kept.",
    ),
    _check(
        "findings",
        "no_findings",
        lambda db: query(db, "findings").rows(),
        WARN,
        "No run has a finding. Real data has findings, so this only warns.",
        "Some runs have findings; the view `findings` lists them.",
    ),
]
