"""Real Dagster runs, and what the UI would show of them."""

import json
import logging
import os
from contextlib import contextmanager
from unittest import mock

from dagster import AssetSelection, DagsterInstance, Definitions, define_asset_job, instance_for_test
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.definitions.selector import JobSubsetSelector
from dagster._core.execution.api import execute_run
from dagster._core.execution.plan.resume_retry import ReexecutionStrategy
from dagster._core.remote_origin import InProcessCodeLocationOrigin
from dagster._core.types.loadable_target_origin import LoadableTargetOrigin
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import InProcessWorkspaceLoadTarget

from kernelhouse.kernels.pyc.manifest import MANIFEST
from kernelhouse.pipeline import definitions
from kernelhouse.pipeline.definitions import defs
from kernelhouse.pipeline.orchestration import launch

RETRIES = ("FROM_FAILURE", "FROM_ASSET_FAILURE")
TINY_CG = {"case": "dense-64", "candidates": "numpy-out", "rounds": 2}
LOCAL_STATUSES = "SELECT status FROM runs WHERE source = $source ORDER BY benchmark"
_PROBLEM = """\
import os, torch

class Model(torch.nn.Module):
    def forward(self, x):
        {}
        return x + 1

def get_inputs():
    return [torch.rand(8)]

def get_init_inputs():
    return []
"""


def assets(*keys):
    """These assets and their checks, as selecting them in the UI gives."""
    return AssetSelection.assets(*keys)


class Dagster:
    """Runs on one home, which share a history."""

    def __init__(self, house):
        self.house, self.instance = house, DagsterInstance.ephemeral()

    def __call__(self, job, upstreams=None, **ops):
        """Run a job by its name, or any selection, with these steps' configuration."""
        if isinstance(job, str):
            job = defs.resolve_job_def(job)
        elif isinstance(job, AssetSelection):
            known = Definitions.merge(defs, Definitions(jobs=[define_asset_job("chosen", job)]))
            job = known.resolve_job_def("chosen")
        config = {
            "ops": {name: {"config": options} for name, options in ops.items()},
            "resources": {"upstreams": {"config": upstreams}} if upstreams else {},
        }
        with mock.patch.dict(os.environ, self.house.settings):
            return Run(
                launch.execute(self.instance, InMemoryJob(job), definitions.__name__, config, {}),
                self.instance,
            )

    def refresh(self, source, sample=False):
        """What `kernelhouse run --only` launches."""
        chosen = definitions.with_downstream([definitions.INPUTS[source]]).resolve(defs.resolve_asset_graph())
        return self(defs.resolve_job_def("refresh").get_subset(asset_selection=chosen), {"sample": sample})

    def retry(self, ui, run, strategy):
        with mock.patch.dict(os.environ, self.house.settings):
            retry = create_retry(ui, self.instance, run.id, strategy)
            result = execute_run(InMemoryJob(defs.resolve_job_def(retry.job_name)), retry, self.instance)
        return Run(result, self.instance)


@contextmanager
def loaded(module):
    """The definitions as the UI holds them."""
    origin = InProcessCodeLocationOrigin(LoadableTargetOrigin(module_name=module), location_name=module)
    with (
        instance_for_test() as own,
        WorkspaceProcessContext(own, InProcessWorkspaceLoadTarget(origin)) as workspace,
    ):
        yield workspace.create_request_context()


def create_retry(ui, instance, run_id, strategy):
    """The run that the UI's Re-execute launches: the steps of `launch_reexecution_from_parent_run`."""
    parent = instance.get_run_by_id(run_id)
    origin = parent.remote_job_origin.repository_origin
    location = ui.get_code_location(origin.code_location_origin.location_name)
    selector = JobSubsetSelector(
        location.name,
        origin.repository_name,
        parent.job_name,
        None,
        parent.asset_selection,
        parent.asset_check_selection,
    )
    return instance.create_reexecuted_run(
        request_context=ui,
        parent_run=parent,
        code_location=location,
        remote_job=location.get_job(selector),
        strategy=ReexecutionStrategy(strategy),
        use_parent_run_tags=True,
    )


class Run:
    def __init__(self, result, instance):
        self.id, self.success, entries = result.run_id, result.success, instance.all_logs(result.run_id)
        self.started = [event.step_key for event in result.all_events if event.is_step_start]
        said = [entry for entry in entries if not entry.dagster_event]
        self.log = "\n".join(entry.user_message for entry in said)
        self.errors = "\n".join(entry.user_message for entry in said if entry.level == logging.ERROR)
        self.failed_steps = [event.step_key for event in result.get_step_failure_events()]
        # The metadata of each asset's last materialization.
        self.shown = {
            event.asset_key.to_user_string(): event.materialization.metadata
            for event in result.get_asset_materialization_events()
        }
        # The UI shows in red what a failed run planned, and did not make or check.
        planned = [
            e.dagster_event.event_specific_data
            for e in entries
            if e.dagster_event and e.dagster_event.event_type_value.endswith("_PLANNED")
        ]
        self.checks = result.get_asset_check_evaluations()
        done = {*self.shown, *(f"{c.asset_key.to_user_string()}:{c.check_name}" for c in self.checks)}
        names = {
            p.asset_key.to_user_string() + (f":{p.check_name}" if hasattr(p, "check_name") else "")
            for p in planned
        }
        self.red = set() if self.success else names - done
        # The rows at fault, by the name of the check that failed.
        self.faults = {}
        for check in self.checks:
            if not check.passed:
                self.faults.setdefault(check.check_name, []).extend(rows(check.metadata["at fault"]))

    def count(self, asset):
        return self.shown[asset]["dagster/row_count"].value


def rows(table):
    return [record.data for record in table.records]


def kernelbench_folder(root):
    """Two problems: one that passes unless it is given our settings, and one that raises."""
    (root / "level1").mkdir(parents=True)
    prying = 'assert not [name for name in os.environ if name.startswith("KERNELHOUSE_")]'
    (root / "level1" / "1_Add.py").write_text(_PROBLEM.format(prying))
    (root / "level1" / "2_Broken.py").write_text(_PROBLEM.format('raise ValueError("it is broken")'))
    return root


def pyc_folder(root):
    """One kernel with nothing to run, which is ineligible on any machine."""
    (root / MANIFEST).parent.mkdir(parents=True)
    (root / "kernels" / "idle.cu").write_text("")
    kernel = {"name": "idle", "source": "kernels/idle.cu", "compile_cmd": "{nvcc} {source}", "run_cmd": ""}
    (root / MANIFEST).write_text(json.dumps({"kernels": [kernel]}))
    return root
