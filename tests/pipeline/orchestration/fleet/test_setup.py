"""What the fleet says before it reaches any service. `check_fleet.py` tests the rest."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

from kernelhouse.pipeline.orchestration.fleet.settings import load_settings
from kernelhouse.warehouse.errors import InputError

EXTRA = ("celery", "dagster_celery", "dagster_postgres", "psycopg2", "redis")
needs_extra = pytest.mark.skipif(not find_spec("dagster_celery"), reason="the extra `fleet` is not installed")


@pytest.fixture
def configured(monkeypatch):
    """No test here gets as far as connecting."""
    monkeypatch.setenv("KERNELHOUSE_FLEET_REDIS_URL", "redis://redis.invalid")
    monkeypatch.setenv("KERNELHOUSE_FLEET_POSTGRES_URL", "postgresql://postgres.invalid/fleet")
    monkeypatch.setenv("KERNELHOUSE_FLEET_POOLS", "h100, b200,h100")


def python(code):
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_one_machine_imports_nothing_of_the_extra():
    modules = "kernelhouse.pipeline.cli, kernelhouse.pipeline.orchestration.launch"
    assert python(f"import sys, {modules}; print(sorted(sys.modules.keys() & {EXTRA}))") == "[]"


def test_a_missing_extra_is_named(house, monkeypatch):
    monkeypatch.setitem(sys.modules, "dagster_celery", None)
    assert "pip install '.[fleet]'" in house("fleet", "run", status=2).err


def test_every_missing_setting_is_named():
    with pytest.raises(InputError) as refusal:
        load_settings()
    for name in ("REDIS_URL", "POSTGRES_URL", "POOLS"):
        assert f"KERNELHOUSE_FLEET_{name} is not set" in str(refusal.value)


def test_pools_are_a_list_without_repeats(configured):
    assert load_settings().pools == ["h100", "b200"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REDIS_URL", "amqp://user:hunter2@redis.invalid"),
        ("REDIS_URL", "redis://:hunter2/more@redis.invalid"),
        ("REDIS_URL", "redis://:123#hunter2@redis.invalid"),
        ("REDIS_URL", "redis://redis.invalid?password=hunter2"),
        ("POSTGRES_URL", "postgresql://user:more@hunter2@postgres.invalid"),
        ("POSTGRES_URL", "host=postgres.invalid password=hunter2"),
        ("POOLS", "h100,,b200"),
        ("PATIENCE_S", "nan"),
    ],
)
def test_a_bad_setting_is_refused_without_its_password(configured, monkeypatch, name, value):
    monkeypatch.setenv(f"KERNELHOUSE_FLEET_{name}", value)
    with pytest.raises(InputError, match=f"KERNELHOUSE_FLEET_{name}") as refusal:
        load_settings()
    assert "hunter2" not in str(refusal.value)


@needs_extra
@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["run", "--pool=a100"], "There is no pool 'a100'"),
        (["run", "--case=dense-65"], "did you mean dense-64?"),
        (["run", "--out=result.json"], "unrecognized arguments: --out"),
        (["run", "kernelbench", "--pool=h100", "--trials=0"], "--trials: expected a whole number"),
        (["run", "kernelbensh"], "Choose from cg, kernelbench, pyc"),
        (["worker", "h100,b200"], "cannot name a pool"),
    ],
)
def test_a_mistake_is_refused_before_anything_starts(configured, house, arguments, complaint):
    assert complaint in house("fleet", *arguments, status=2).err
    assert not house.home.root.exists()


@needs_extra
def test_the_fleet_has_every_asset_of_one_machine_and_its_workers_need_no_home(configured):
    from dagster import Definitions

    from kernelhouse.pipeline import definitions as one_machine
    from kernelhouse.pipeline.orchestration.fleet import assets, definitions

    Definitions.validate_loadable(definitions.defs)
    ours, theirs = (module.defs.resolve_all_asset_keys() for module in (definitions, one_machine))
    assert set(ours) == {*theirs, assets.MAILBOX}
    assert assets.POOLS.get_partition_keys() == ["h100", "b200"]
    assert "house" not in assets.rerun_on_pool.required_resource_keys
