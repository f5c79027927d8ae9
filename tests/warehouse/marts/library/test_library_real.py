"""The figures of aiconfigurator at 095f58a. KERNELHOUSE_TEST_AICONFIGURATOR_REPO names a clone."""

import csv
import os
from statistics import median

import pytest
from driver import SHARED, House, needs_real_data

from kernelhouse.warehouse.marts.library import estimates, operations, views
from kernelhouse.warehouse.marts.library.timings import Tables
from kernelhouse.warehouse.model.library import VIEWS
from kernelhouse.warehouse.storage.database import Database, literal

CLONE = os.environ.get("KERNELHOUSE_TEST_AICONFIGURATOR_REPO")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CLONE, reason="no clone of aiconfigurator is named")]


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    house = House(tmp_path_factory.mktemp("library") / "home")
    house.set(aiconfigurator_repo=CLONE, aiconfigurator_revision="095f58a")
    assert house.fetch("aiconfigurator").complete
    return house


def layer(house, words):
    return house("layer", *words.split(), "--format", "json").json


def test_every_row_is_there_and_known(real):
    assert real.one(
        """SELECT count(*), sum(row_count), count(DISTINCT table_name), count(DISTINCT hardware),
                  count_if(partial) FROM library_files"""
    ) == (1211, 24_527_082, 44, 10, 12)
    counts = dict(real.rows("SELECT view_name, sum(row_count) FROM library_files GROUP BY ALL"))
    assert counts == {view: real.one(f"SELECT count(*) FROM {view}") for view in counts}
    assert (counts["library_gemm"], counts["library_moe"]) == (7_821_676, 6_166_988)
    assert counts["library_attention"] == 3_298_934 + 2_639_422
    assert counts["library_mla"] + counts["library_mla_bmm"] == 874_049
    assert not real.rows("FROM notices") and not real.rows("FROM rejects")


def test_the_traps(real):
    assert real.rows(
        """SELECT version, count(finding) FROM library_attention
           WHERE hardware LIKE 'H100%' AND framework = 'trtllm' AND phase = 'decode' GROUP BY 1 ORDER BY 1"""
    ) == [("1.2.0rc5", 841), ("1.3.0rc10", 860), ("1.3.0rc20", 0)]
    assert real.one("SELECT count(*) FROM library_gemm WHERE finding = 'empty_work'") == 1365
    assert (
        real.one("SELECT hardware FROM library_files WHERE path LIKE 'b300_sxm/gemm/sglang/0.5.14/%'")
        == "GB300"
    )
    assert "0.14.1.dev1+gd68209402" in real.column(
        "SELECT version FROM library_files WHERE path LIKE '%/0.14.0/%'"
    )
    copy = real.one(
        "SELECT copy_of FROM library_files WHERE path LIKE 'h100_sxm/comm/sglang/0.5.6.post2/custom%'"
    )
    assert copy == "h100_sxm/comm/trtllm/1.2.0rc5/custom_allreduce_perf.parquet"
    assert real.one(
        """SELECT count(*), round(max(apart), 2) FROM (
               SELECT max(latency_ns) / min(latency_ns) AS apart FROM library_gemm WHERE hardware = 'L40S'
               GROUP BY path, dtype, m, n, k HAVING count(*) > 1)"""
    ) == (474, 1.66)


def test_the_right_answers_come_from_the_sample_too(real, house):
    decode = "Llama-3.1-8B --gpu H100 --batch 64 --context 4096"
    rows = layer(real, f"{decode} --framework vllm")["operations"]
    assert [row["time_ns"] / 1e3 for row in rows] == pytest.approx(
        [23.07, 353.57, 14.77, 99.64, 46.5], abs=0.01
    )
    assert [row["basis"] for row in rows] == ["measured"] * 3 + ["interpolated"] * 2
    prefill = layer(real, "Llama-3.1-8B --gpu H100 --phase prefill --framework vllm")["operations"][1]
    assert (prefill["basis"], prefill["time_ns"]) == ("measured", pytest.approx(264_310, abs=10))
    house.fetch("aiconfigurator", sample=True)
    for words in (decode, "Qwen3-32B --gpu B200 --phase prefill --context 8192 --tp 4 --dtype fp8"):
        assert layer(house, words) == layer(real, words)


@pytest.mark.parametrize("gpu", ["H100", "H200", "B200"])
@pytest.mark.parametrize("model", ["Llama-3.1-8B", "Qwen3-32B", "DeepSeek-V3 --tp 8", "Mixtral-8x7B --tp 2"])
def test_an_engineer_gets_a_full_table(real, model, gpu):
    for phase in ("--batch 64", "--phase prefill"):
        out = real("layer", *f"{model} --gpu {gpu} {phase}".split()).out
        assert "unknown" not in out and "none" not in out and max(map(len, out.splitlines())) <= 80, out


@pytest.mark.parametrize(
    ("table", "axis"),
    [
        ("generation_attention", "context_len"),
        ("context_attention", "context_len"),
        ("generation_mla", "context_len"),
        ("moe", "num_tokens"),
        ("custom_allreduce", "message_size"),
    ],
)
def test_a_row_estimated_from_the_rest_is_within_the_error(real, table, axis):
    """For a hundred lines of each framework's newest grid."""
    within = []
    with Database(real.home) as db:
        for tables in (Tables(db, "H100 80GB HBM3"), Tables(db, "B200")):
            for file in (file for name in tables.frameworks() for file in tables.files(name, table)[:1]):
                varying = {axis, "seq_len", "latency_ns", "finding", "kernel", "power_w", "power_limit_w"}
                fixed = ", ".join(name for name in VIEWS[file["view_name"]] if name not in varying)
                lines = f"""SELECT list(({axis}, latency_ns, finding, kernel))
                    FROM {views.read(literal(file["file"]))}
                    GROUP BY {fixed} ORDER BY hash({fixed}) LIMIT 100"""
                for grid in map(estimates.grid_of, db.sql(lines).column()):
                    for size in grid:
                        known = estimates.estimate(grid, [size])
                        found = estimates.estimate({k: v for k, v in grid.items() if k != size}, [size])
                        if known and found:
                            within.append(abs(found.time_ns / known.time_ns - 1) <= found.error)
    assert sum(within) / len(within) > 0.95


@needs_real_data
def test_estimates_match_shapes_that_were_timed_again(real):
    misses = []
    with Database(real.home) as db, (SHARED / "data/reruns/gemm-h100.csv").open() as file:
        tables = Tables(db, "H100 80GB HBM3")
        for row in list(csv.DictReader(file))[-30:]:
            shape = operations.gemm("gemm", *(int(row[axis]) for axis in "mnk"), "bf16")
            found = next(tables.timings(shape, "vllm", "0.24.0")).estimate
            misses.append((abs(found.time_ns / 1e6 / float(row["measured_ms"]) - 1), found.error))
    estimated = [(miss, error) for miss, error in misses if error]
    assert median(miss for miss, _ in misses) <= 0.06 and median(miss for miss, _ in estimated) <= 0.06
    assert 0.85 <= sum(miss <= error for miss, error in estimated) / len(estimated) < 1
