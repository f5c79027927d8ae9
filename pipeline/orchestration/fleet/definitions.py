"""The fleet's Dagster code location: the usual one, with reruns timed on the pools."""

import dagster as dg

from ... import definitions as one_machine
from ..assets import kernels, launchpad
from . import rerun_jobs
from .assets import CONFIG, MAILBOX_DRAINED, RERUNS_PASS, collect, rerun_on_pool
from .executor import fleet_executor

rerun_job = dg.define_asset_job(
    "rerun_cg",
    one_machine.with_downstream([rerun_on_pool]),
    description="Time the CG solvers on a pool, publish and export. Each partition is a pool.",
    config=launchpad.defaults(rerun_on_pool.op.name, CONFIG),
)
collect_job = dg.define_asset_job(
    "collect_reruns",
    one_machine.with_downstream([collect]),
    description="Publish the results that workers sent after their run had failed or was killed.",
)

defs = dg.Definitions(
    assets=[rerun_on_pool, collect, *(asset for asset in one_machine.ASSETS if asset is not kernels.rerun)],
    asset_checks=[
        RERUNS_PASS.definition(),
        MAILBOX_DRAINED.definition(),
        *(check for check in one_machine.CHECKS if check is not one_machine.RERUNS_PASS),
    ],
    jobs=[rerun_job, collect_job, one_machine.fetch_job, one_machine.import_job, *rerun_jobs.JOBS],
    schedules=one_machine.defs.schedules,
    resources=one_machine.defs.resources,
    executor=fleet_executor,
)


def job(name: str) -> dg.JobDefinition:
    """What a worker calls to load the job of a command-line run."""
    return defs.resolve_job_def(name)
