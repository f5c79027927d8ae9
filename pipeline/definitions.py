"""The Dagster code location."""

from collections.abc import Sequence

import dagster as dg

from ..sources.cg import LOCAL
from .orchestration.assets import (
    checks,
    files,
    kernels,
    outputs,
    rerun_jobs,
    resources,
    retries,
    upstreams,
    warehouse,
)

# The names that `kernelhouse run --only` takes.
INPUTS: dict[str, dg.AssetsDefinition] = {**upstreams.ASSETS, LOCAL.name: kernels.rerun}
STAGED = [
    key for assets in (*INPUTS.values(), files.your_files) for key in assets.keys if key.path[0] == "staged"
]
ASSETS = [*INPUTS.values(), files.your_files, warehouse.warehouse(STAGED), *outputs.ASSETS]
RERUNS_PASS = kernels.RERUNS_PASS.definition()
CHECKS = [
    *upstreams.CHECKS,
    RERUNS_PASS,
    files.FILES_READABLE.definition(),
    warehouse.SNAPSHOTS_READABLE.definition(),
    *checks.CHECKS,
]


def with_downstream(inputs: Sequence[dg.AssetsDefinition]) -> dg.AssetSelection:
    return dg.AssetSelection.assets(*inputs).downstream()


refresh_job = dg.define_asset_job(
    "refresh",
    with_downstream(list(INPUTS.values())),
    description="Fetch every source, rerun the CG solvers, publish and export.",
)
fetch_job = dg.define_asset_job(
    "fetch",
    with_downstream(list(upstreams.ASSETS.values())),
    description="Fetch every source, publish and export.",
)
rerun_job = dg.define_asset_job(
    "rerun_cg",
    with_downstream([kernels.rerun]),
    description="Time the CG solvers on this machine, publish and export. Set the options in the launchpad.",
)
import_job = dg.define_asset_job(
    files.JOB,
    with_downstream([files.your_files]),
    description="Import your own result files, publish and export. Give their paths in the launchpad.",
)

defs = dg.Definitions(
    assets=ASSETS,
    asset_checks=CHECKS,
    jobs=[refresh_job, fetch_job, rerun_job, import_job, *rerun_jobs.JOBS],
    schedules=[
        dg.ScheduleDefinition(
            name="daily_fetch",
            job=fetch_job,
            cron_schedule="0 6 * * *",
            execution_timezone="UTC",
            default_status=dg.DefaultScheduleStatus.STOPPED,
            description="Boards overwrite their history, so what is not fetched may be lost.",
        )
    ],
    resources={"house": resources.HomeResource(), "upstreams": resources.upstreams()},
    executor=retries.one_step_at_a_time,
)
