"""The bundled H100 reruns against the real published timings."""

import pytest
from driver import House, needs_real_data
from test_real_data import DATA, NEW, REPOSITORY, assert_valid_manifests, needs_kernelbench

pytestmark = needs_real_data


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    house = House(tmp_path_factory.mktemp("bundled") / "home")
    house.set(pyc_url=DATA / "pyc" / "kernel-suite-latest.json")
    if REPOSITORY:
        house.set(kernelbench_repo=REPOSITORY, kernelbench_revision=NEW).fetch("kernelbench", publish=False)
    house.fetch("pyc", "kernelbench-local", "pyc-local")
    return house


def test_they_load_whole_with_valid_manifests(house):
    assert house.one("SELECT count(*) FROM rejects") == house.one("SELECT count(*) FROM notices") == 0
    assert_valid_manifests(house, most=2)


def test_pycs_rows_at_4096_are_reproduced(house):
    verdicts = house.column("SELECT verdict FROM replications WHERE benchmark = 'gemm 4096x4096x4096'")
    assert verdicts == ["reproduced"] * 14


@needs_kernelbench
def test_kernelbenchs_timings_are_reproduced_on_the_same_gpu(house):
    pairs = "FROM replications p JOIN runs r USING (run_digest) WHERE r.external_id SIMILAR TO $id"
    eager = "H100_Modal/torch/level[12]/.*"
    total, reproduced = house.one(f"SELECT count(*), count_if(verdict = 'reproduced') {pairs}", id=eager)
    assert total == 200 and reproduced >= 180
    changed = f"SELECT p.benchmark.split('_')[1] {pairs} AND verdict = 'other_code' ORDER BY 1"
    assert house.column(changed, id=eager) == ["level1/12", "level1/97"]
    assert house.rows(f"SELECT DISTINCT verdict, ratio {pairs}", id="H100_PCIe.*") == [("other_gpu", None)]
    assert house.one(f"SELECT count(ratio) {pairs}", id="H100_Modal/torch-compile.*") >= 20
