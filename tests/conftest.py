import os
import signal

# Before NumPy loads. The idle threads of a BLAS pool spin, on cores that other tests need.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

from unittest import mock

import pytest
from driver import House
from fake_sol import FakeSol

from kernelhouse.warehouse import schema


@pytest.fixture(scope="session", autouse=True)
def no_live_sites(tmp_path_factory):
    """The defaults are live sites, so every upstream points at nothing unless a test sets it."""
    nothing = tmp_path_factory.mktemp("upstreams") / "not-set-by-this-test"
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("KERNELHOUSE_", "DAGSTER_"))]:
            if not name.startswith(("KERNELHOUSE_TEST_", "KERNELHOUSE_SOAK_")):
                patch.delenv(name)
        for name in ("HOME", "SOL_URL", "KERNELBENCH_REPO", "KERNELINDEX_URL"):
            patch.setenv(f"KERNELHOUSE_{name}", str(nothing))
        patch.setenv("KERNELHOUSE_REQUEST_INTERVAL_S", "0")
        yield


@pytest.fixture(scope="session", autouse=True)
def no_column_comments():
    """They are a third of a small build's time. A build in another process still writes them."""
    with mock.patch.object(schema, "comment"):
        yield


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_as_in_a_terminal():
    """A shell's background job ignores SIGINT, and so would every process that the tests start."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def house(tmp_path):
    return House(tmp_path / "home")


@pytest.fixture
def sol(house):
    """A made-up SOL-ExecBench, which `house` fetches from."""
    fake = FakeSol()
    house.set(sol_url=fake.url)
    yield fake
    fake.close()
