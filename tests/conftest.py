import gc
import logging
import os
import random
import signal
from contextlib import closing

# Before NumPy loads. The idle threads of a BLAS pool spin, on cores that other tests need.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
# Or each process that a test starts would compile our modules again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.pop("LD_PRELOAD", None)  # The Makefile's. What a test starts runs as it does for a user.

import pytest
from fake_sol import FakeSol
from filelock import FileLock
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

gc.disable()  # `pytest_runtest_teardown` collects after each file.

# A property test draws the same examples in any order of tests, and no clock can fail it. By default,
# Hypothesis also draws from the constants in whichever of our modules are loaded by then.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
providers._get_local_constants = lambda: providers._local_constants


def pytest_addoption(parser):
    parser.addoption("--shuffle", type=int, metavar="SEED", help="shuffle the files, and each file's tests")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    # The readers' files are the quickest. With them last, the workers end together.
    items.sort(key=lambda item: item.nodeid.startswith("tests/sources/"))
    if (seed := config.getoption("shuffle")) is not None:
        # A place depends only on the seed and a name, so one file run alone repeats its order.
        def place(name):
            return random.Random(f"{seed} {name}").random()

        items.sort(key=lambda item: (place(item.nodeid.partition("::")[0]), place(item.nodeid)))


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(item, nextitem):
    if not nextitem or nextitem.path != item.path:
        gc.collect()
        gc.freeze()  # What is left is mostly libraries, which every later collection would walk again.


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
        patch.setenv("KERNELHOUSE_AICONFIGURATOR_REPO", "")
        patch.setenv("KERNELHOUSE_REQUEST_INTERVAL_S", "0")
        yield


@pytest.fixture(autouse=True)
def default_log_level():
    """A command that ran in this process leaves it at INFO."""
    logging.getLogger("kernelhouse").setLevel(logging.NOTSET)


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_as_in_a_terminal():
    """A shell's background job ignores SIGINT, and so would every process that the tests start."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def house_at(root):
    from driver import House  # Not at the top, where the workers would wait for their parent to import it.

    return House(root)


@pytest.fixture
def house(tmp_path):
    return house_at(tmp_path / "home")


@pytest.fixture
def sol(house):
    """A made-up SOL-ExecBench, which `house` fetches from."""
    fake = FakeSol()
    house.set(sol_url=fake.url)
    yield fake
    fake.close()


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory):
    """Gives a home to read or copy. The first worker that asks for it calls `prepare(house, folder)`."""
    base = tmp_path_factory.getbasetemp()
    root = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def shared_home(prepare):
        folder = root / f"shared-{prepare.__name__}"
        house = house_at(folder / "home")
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                folder.mkdir()
                prepare(house, folder)
                (folder / "ready").touch()
        assert (folder / "ready").exists(), f"{prepare.__name__} failed in an earlier test"
        return house_at(house.home.root)

    return shared_home


def publish_sol(house, _):
    with closing(FakeSol()) as sol:
        house.set(sol_url=sol.url).fetch(publish=False)
    house.publish(outputs=True)


@pytest.fixture
def with_sol(house, shared_home):
    """`house` starts with the 6 runs of `sol` published, export and report included."""
    house.copy_of(shared_home(publish_sol))
