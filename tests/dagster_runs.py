"""Real Dagster runs, and what the UI would show of them."""

import json
import logging
import os
from unittest import mock

from dagster import AssetSelection, DagsterInstance, Definitions, define_asset_job

from kernelhouse.kernels.pyc.manifest import MANIFEST
from kernelhouse.pipeline.definitions import defs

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
        known = defs
        if not isinstance(job, str):
            known, job = (
                Definitions.merge(defs, Definitions(jobs=[define_asset_job("chosen", job)])),
                "chosen",
            )
        config = {
            "ops": {name: {"config": options} for name, options in ops.items()},
            "resources": {"upstreams": {"config": upstreams}} if upstreams else {},
            "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        }
        with mock.patch.dict(os.environ, self.house.settings):
            result = known.resolve_job_def(job).execute_in_process(
                config, self.instance, raise_on_error=False
            )
        return Run(result, self.instance.all_logs(result.run_id))


class Run:
    def __init__(self, result, entries):
        self.success = result.success
        said = [entry for entry in entries if not entry.dagster_event]
        self.log = "\n".join(entry.user_message for entry in said)
        self.errors = "\n".join(entry.user_message for entry in said if entry.level == logging.ERROR)
        self.failed_steps = [event.step_key for event in result.get_step_failure_events()]
        # The metadata of each asset's last materialization.
        self.shown = {
            event.asset_key.to_user_string(): event.materialization.metadata
            for event in result.get_asset_materialization_events()
        }
        self.checks = result.get_asset_check_evaluations()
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
