"""Dagster's history keeps every run, unless the user sets a number."""

import pytest
from dagster import DagsterInstance, DagsterRun, DagsterRunStatus, asset, materialize

from kernelhouse.pipeline.orchestration import instance, old_runs
from kernelhouse.warehouse import InputError


def test_old_runs_are_deleted_but_not_the_last_of_an_asset(house, monkeypatch):
    rare, daily = (asset(name=name)(lambda: 1) for name in ("rare", "daily"))
    with DagsterInstance.from_config(str(instance.prepare(house.home))) as dagster:
        ids = [materialize([made], instance=dagster).run_id for made in (rare, daily, daily, daily)]
        ids += [
            dagster.add_run(DagsterRun("other", status=DagsterRunStatus.SUCCESS)).run_id for _ in range(20)
        ]
        for setting, expected in (("", ids), ("0", ids), ("20", [ids[0], *ids[3:]])):
            monkeypatch.setenv(old_runs.SETTING, setting)
            old_runs.delete(dagster, house.home)
            assert [run.run_id for run in reversed(dagster.get_runs())] == expected
        dagster.add_run(DagsterRun("other", root_run_id=ids[4], parent_run_id=ids[4]))
        old_runs.delete(dagster, house.home)
        assert dagster.has_run(ids[4])  # Its retry needs it.
    assert not list(house.home.dagster.glob(f"history/runs/{ids[1]}*"))
    monkeypatch.setenv(old_runs.SETTING, "many")
    with pytest.raises(InputError, match=old_runs.SETTING):
        old_runs.kept_runs()
