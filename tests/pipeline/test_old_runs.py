"""Dagster's history does not grow without end."""

import pytest
from dagster import DagsterInstance, asset, materialize

from kernelhouse.pipeline import instance, old_runs
from kernelhouse.warehouse import InputError


def test_old_runs_are_deleted_but_not_the_last_of_an_asset(house, monkeypatch):
    rare, daily = (asset(name=name)(lambda: 1) for name in ("rare", "daily"))
    with DagsterInstance.from_config(str(instance.prepare(house.home))) as dagster:
        ids = [materialize([made], instance=dagster).run_id for made in (rare, daily, daily, daily)]
        for setting, expected in (("0", ids), ("2", [ids[0], *ids[2:]])):
            monkeypatch.setenv(old_runs.SETTING, setting)
            old_runs.delete(dagster, house.home)
            assert [run.run_id for run in reversed(dagster.get_runs())] == expected
    assert not list(house.home.dagster.glob(f"history/runs/{ids[1]}*"))
    monkeypatch.setenv(old_runs.SETTING, "many")
    with pytest.raises(InputError, match=old_runs.SETTING):
        old_runs.kept_runs()
