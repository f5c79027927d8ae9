"""Operations, links, searches and peaks on the real catalog, where that lies beside the checkout."""

import csv
import re

import pytest
from driver import SHARED, House, needs_real_data

from kernelhouse.warehouse.model.operations import classify

pytestmark = needs_real_data
DATA = SHARED / "data"


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    house = House(tmp_path_factory.mktemp("catalog") / "home")
    catalog = DATA / "kernelindex" / "catalog-2026-08-16.jsonl.zst"
    house("import", catalog, DATA / "pyc" / "kernel-suite-latest.json")
    return house


def test_the_labelled_names_agree_and_few_are_unknown(house):
    ours = {
        (source, name): rest
        for source, name, *rest in house.rows("SELECT source, benchmark, operation, direction FROM problems")
    }
    with (DATA / "operations.csv").open() as file:
        for row in csv.DictReader(file):
            # KernelBench's names decide alone, so they need no clone of its repository.
            by_name = [classify(row["benchmark"]), "forward"] if row["source"] == "kernelbench" else None
            assert (by_name or ours[row["source"], row["benchmark"]]) == [row["operation"], row["pass"]], row
    assert sum(operation == "other" for operation, _ in ours.values()) < 0.05 * len(ours)


def test_an_engineers_first_searches(house):
    def found(*arguments):
        rows = house("find", *arguments, "--format", "json").json
        return {(row["source"], row["benchmark"]) for row in rows}

    assert ("flashinfer-bench", "rmsnorm_h4096") in found("rmsnorm bf16")
    assert sum(name.startswith("gqa_") for _, name in found("attention")) == 33
    assert (
        len(found("Llama-3.1-8B"))
        == len(house("best", "--model", "Llama-3.1-8B", "--format", "json").json)
        == 19
    )
    assert ("pyc", "gemm 4096x4096x4096") in found("gemm", "--gpu", "H100")
    nearest = house("find", "rmsnorm_h4096", "--axis", "batch_size=128").out
    assert set(re.findall(r"B200, batch_size=(\d+)", nearest)) == {"79", "170"}


def test_links_shares_and_differences(house):
    linked = """SELECT count(DISTINCT a.benchmark) FROM problems a JOIN problems b USING (definition)
                WHERE a.source = 'sol-execbench' AND b.source = 'flashinfer-bench'"""
    assert house.one(linked) == 25
    house("compare", "88eb541fb663", "submission/32872", status=3)
    share = "SELECT round(peak_share, 3) FROM efficiency WHERE starts_with(run_digest, 'sha256:' || $run)"
    assert [house.one(share, run=run) for run in ("88eb541fb663", "baafae03bdd3")] == [0.623, 0.414]
    assert house.one("SELECT max(peak_share) FROM efficiency") < 1
    assert house.rows("FROM findings WHERE code = 'beats_peak'") == []
    assert "1.58× reference, 16/16 cases faster" in house("show", "submission/25659").out
    assert re.search(
        r"pytorch.version +2.8.0\S+ +2.9.1", house("compare", "98f7cc2aff0a", "bb307cd4efba", status=3).out
    )
