"""The right answers on real upstream data, where that lies beside the checkout.

Set KERNELHOUSE_TEST_KERNELBENCH_REPO to a clone of KernelBench to check its timings too.
"""

import csv
import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from unittest import mock

import jsonschema
import pytest
from driver import SHARED, House, needs_real_data

from kernelhouse.pipeline.ingest.imports import add_published_notes
from kernelhouse.sources.base import http
from kernelhouse.warehouse.build import integrity
from kernelhouse.warehouse.model.operations import classify
from kernelhouse.warehouse.storage.database import Database

pytestmark = [pytest.mark.slow, needs_real_data]
DATA = SHARED / "data"
LATER_CATALOG = DATA / "kernelindex" / "catalog-later.jsonl.zst"
REPOSITORY = os.environ.get("KERNELHOUSE_TEST_KERNELBENCH_REPO")
needs_kernelbench = pytest.mark.skipif(not REPOSITORY, reason="KERNELHOUSE_TEST_KERNELBENCH_REPO is not set")
UPSTREAMS = ["sol-execbench", *(["kernelbench"] if REPOSITORY else [])]
NEW, OLD = "423217d9fda91e0c2d67e4a43bf62f96f6d104f1", "7dd9cfa0c02e8340c9bc9a919d3f19777a8f2eb2"
COUNT = "SELECT count(*) FROM runs"


@contextmanager
def replay(house, *options):
    with subprocess.Popen(
        [sys.executable, SHARED / "tools" / "replay-upstreams", *options], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            house.settings |= dict(setting.split("=", 1) for setting in server.stdout.readline().split()[1:])
            # Or `requests` searches the environment for a proxy before each of a thousand requests.
            house.settings["no_proxy"] = "127.0.0.1"
            yield
        finally:
            server.kill()


def fetch_the_first_day(house, _):
    with replay(house, "--window"):
        house.fetch(publish=False)


def assert_expected_digests(house):
    with (DATA / "sol-execbench" / "expected-digests.csv").open() as file:
        expected = {(row["run_digest"], row["comparison_key"]) for row in csv.DictReader(file)}
    assert len(expected) == 705 and expected <= set(house.rows("SELECT run_digest, comparison_key FROM runs"))


def assert_published_record(house, name):
    published = json.loads((DATA / "kernelindex" / f"run-{name}.json").read_text())["run"]["spec"]
    ours = house.column(
        "SELECT manifest -> 'spec' FROM manifests WHERE (manifest ->> '$.spec.implementationDigest') = $d",
        d=published["implementationDigest"],
    )
    assert published in ours


def assert_valid_manifests(house, most=150):
    schemas = [json.loads(path.read_text()) for path in (DATA / "kernelindex" / "schemas").iterdir()]
    validators = {
        schema["properties"]["kind"]["const"]: jsonschema.Draft202012Validator(schema) for schema in schemas
    }
    some = (
        "SELECT manifest FROM manifests QUALIFY row_number() OVER (PARTITION BY kind, "
        "json_structure(manifest) ORDER BY digest) <= $most"
    )
    for manifest in house.column(some, most=most):
        validators[manifest["kind"]].validate(manifest)
    with Database(house.home) as db:
        assert integrity.wrong_digests(db) == integrity.mixed_groups(db) == []


def test_three_days_of_sol(house, shared_home):
    odd = [
        DATA / "odd-files" / name for name in ("same-axes-cases", "trace-device-key", "workload-only-file")
    ]
    house.copy_of(shared_home(fetch_the_first_day))
    with replay(house, "--day", "2026-09-06"):
        house.fetch("pyc", "sol-execbench", publish=False)
    traces = house.stage(DATA / "sol-execbench" / "traces", DATA / "timings" / "flashinfer-trace.jsonl", *odd)
    assert not traces.failures and len(traces.passed_over) == 1
    with replay(house, "--day", "2026-11-24"):
        house.fetch()

    fetches = "FROM snapshots WHERE source = 'sol-execbench' AND mode = 'fetch'"
    assert house.column(f"SELECT runs {fetches} ORDER BY number") == [708, 724, 767]
    assert house.one("SELECT count(*) FROM leaderboard_as_of(1)") == 656
    assert house.one(f"{COUNT} WHERE family = 'sol_execbench_leaderboard'") == 771
    assert_expected_digests(house)
    assert_published_record(house, "sol-25659")
    assert_published_record(house, "sol-6929")
    assert house.one("SELECT count(*), count(DISTINCT group_key) FROM runs WHERE source = 'pyc'") == (15, 2)
    assert house.one("SELECT count(*) FROM findings WHERE source = 'pyc'") == 0
    leaders = {}
    for kernel in (4, 62):
        saved = json.loads((DATA / "sol-execbench" / "saved" / f"board-{kernel}-2026-11-24.json").read_text())
        board = house("leaderboard", f"kernel/{kernel}", "v1.1", "--format", "json").json
        assert [(row["rank"], row["external_id"]) for row in board] == [
            (row["rank"], f"submission/{row['submission_id']}")
            for row in saved["data"]["rankings"]
            if row["rank"]
        ]
        leaders[kernel] = board[0]
    assert leaders[62]["findings"] == ["beats_bound"]
    records = house("records", "L1/004", "v1.1", "--format", "json").json
    assert [int(row["external_id"].split("/")[1]) for row in records] == [
        19170,
        19651,
        21987,
        35829,
        54870,
        68719,
    ]
    assert "from submission/35829 (RIAC as well) to submission/68719" in house("changes").out
    assert (
        house("leaderboard", "L1/004", "--as-of", "3", "--format", "json").json[0]["external_id"]
        == "submission/35829"
    )
    assert "0.8081" in house("target", "L1/004").out
    assert (
        house.one(
            "SELECT sum(firsts) FROM sol_standings WHERE (implementation, stack) = ('Recursive', 'v1.1')"
        )
        == 28
    )
    fall = house("changes", "--user", "RIAC as well", "--since", "7d", "--exit-code", status=4).out
    assert "L1/004 1 → 7" in fall and "Databricks" in fall
    capped = house("target", "L1/062", "--user", "Databricks", "--format", "json").json
    assert [entry["rank"] for entry in capped["beats_bound"]] == [1, 2, 3, 4, 5]
    assert capped["target_latency_ns"] is capped["user"]["target_latency_ns"] is None
    assert "The v1.1 board is open" in house("target", "L1/010").err
    assert house("target", "--format", "json").json[0]["label"] == "L1/010"
    assert not house.rows("FROM rejects")
    assert not house.rows("FROM notices SEMI JOIN (FROM snapshots WHERE mode = 'fetch') USING (snapshot_id)")

    add_published_notes(house.home, traces)
    assert all(f"{count} traced cases passed" in str(traces.notes) for count in ("1 of 3", "22 of 25"))
    assert house.rows(
        "SELECT name, hardware, count(*) FROM flashinfer_trace_cases GROUP BY ALL ORDER BY ALL"
    ) == [
        ("same-axes-cases", "Acme Q1", 3),
        ("timings", "NVIDIA A800-SXM4-80GB", 25),
        ("trace-device-key", "Acme Q1", 1),
        ("traces", "Acme Q1", 1),
    ]
    assert house.one("SELECT latency_ns FROM flashinfer_trace_cases WHERE (axes ->> 'm') = '6'") == 92_160
    cases = house.rows("SELECT hardware, status, round(estimated_score, 2) FROM sol_trace_cases")
    assert sorted(score for _, status, score in cases if status == "passed" and score) == [0.72, 0.84, 0.9]
    assert [score for gpu, _, score in cases if "AMD" in gpu] == [None] * 3
    assert {status for _, status, _ in cases} == {"passed", "incorrect_numerical"}
    assert house.one("SELECT count(estimated_score) FROM sol_estimates") == 0
    assert_valid_manifests(house)


def test_the_boards_alone_and_a_faulty_day(house, tmp_path, monkeypatch):
    # The pauses between retries would take longer than all the rest.
    monkeypatch.setattr(http, "time", mock.Mock(wraps=time, sleep=lambda _: None))
    with replay(house, "--no-submissions"):
        house.fetch(publish=False)
    faulty = House(tmp_path / "faulty")
    with replay(faulty, "--fail-rate", "0.2"):
        assert faulty.fetch().complete
    with replay(house):
        house.fetch()
    assert house.column("SELECT runs FROM snapshots ORDER BY number") == [656, 708]
    runs = "SELECT * EXCLUDE (first_seen_at) FROM runs ORDER BY run_key"
    assert faulty.rows(runs) == house.rows(runs)


@pytest.fixture(scope="module")
def catalog_last(tmp_path_factory, shared_home):
    """The upstreams, and then the later catalog and PyC's suite."""
    house = House(tmp_path_factory.mktemp("catalog") / "home").copy_of(shared_home(fetch_the_first_day))
    if REPOSITORY:
        house.set(kernelbench_repo=REPOSITORY, kernelbench_revision=NEW).fetch("kernelbench", publish=False)
    house.load(LATER_CATALOG, DATA / "pyc" / "kernel-suite-latest.json")
    return house


def test_the_catalog_and_then_its_upstreams(house):
    house.set(kernelbench_repo=REPOSITORY, kernelbench_revision=NEW)
    with replay(house, "--window"):
        house.fetch("kernelindex", publish=False)
        house.load(LATER_CATALOG)
        assert house.one(COUNT) == 7857 + 1649 + 988
        assert house.one("SELECT count(*) FROM problems WHERE source = 'kernelbench'") == 247
        house.fetch(*UPSTREAMS)
    assert_each_run_once(house)


def test_the_upstreams_and_then_the_catalog(catalog_last):
    assert_each_run_once(catalog_last)


def assert_each_run_once(house):
    kernelbench = (1000, 500) if REPOSITORY else (988, 494)
    counts = "SELECT count(*), count(DISTINCT group_key) FROM runs WHERE source = $source"
    assert house.one(counts, source="kernelbench") == kernelbench
    assert house.one(counts, source="liger-kernel-bench") == (1649, 714)
    listed = f"SELECT ({COUNT} WHERE source <> 'pyc'), count(*) FROM rejects"
    assert house.one(listed) == (7860 + 1649 + kernelbench[0], 0)
    assert (
        house.one(
            "SELECT count(*) FROM (SELECT run_key FROM provenance WHERE source = 'sol-execbench' "
            "GROUP BY ALL HAVING count(DISTINCT route = 'sol-execbench') = 2)"
        )
        == 705
    )
    assert not house.rows("SELECT source, benchmark, title FROM groups GROUP BY ALL HAVING count(*) > 1")
    assert not house.rows(
        "FROM problems WHERE source = 'kernelbench' "
        "AND (benchmark NOT LIKE 'level%.py' OR problem_key NOT IN (SELECT problem_key FROM runs))"
    )
    assert (
        house.one(f"{COUNT} WHERE source = 'gpumode-kernelbot' AND latency_ns IS NULL AND score > 0") == 3135
    )


def test_answers_say_no_more_than_their_evidence(catalog_last):
    suite = next(
        line
        for line in catalog_last("find", "gemm_n4096_k4096", "--axis", "m=8192").out.splitlines()
        if "14.28" in line
    )
    assert "geometric mean over a suite of 43 cases, not the time at m=8192" in suite
    close = catalog_last("compare", "submission/512472", "submission/614113").out
    assert "tie: " in close and "assumed noise of 5%" in close and "219.1 µs" in close


def test_the_labelled_names_agree_and_few_are_unknown(catalog_last):
    ours = {
        (source, name): rest
        for source, name, *rest in catalog_last.rows(
            "SELECT source, benchmark, operation, direction FROM problems"
        )
    }
    with (DATA / "operations.csv").open() as file:
        for row in csv.DictReader(file):
            # KernelBench's names decide alone, so they need no clone of its repository.
            by_name = [classify(row["benchmark"]), "forward"] if row["source"] == "kernelbench" else None
            assert (by_name or ours[row["source"], row["benchmark"]]) == [row["operation"], row["pass"]], row
    assert sum(operation == "other" for operation, _ in ours.values()) < 0.05 * len(ours)


def test_an_engineers_first_searches(catalog_last):
    def found(*arguments):
        rows = catalog_last("find", *arguments, "--format", "json").json
        return {(row["source"], row["benchmark"]) for row in rows}

    assert ("flashinfer-bench", "rmsnorm_h4096") in found("rmsnorm bf16")
    assert sum(name.startswith("gqa_") for _, name in found("attention")) == 33
    assert (
        len(found("Llama-3.1-8B"))
        == len(catalog_last("best", "--model", "Llama-3.1-8B", "--format", "json").json)
        == 19
    )
    assert ("pyc", "gemm 4096x4096x4096") in found("gemm", "--gpu", "H100")
    nearest = catalog_last("find", "rmsnorm_h4096", "--axis", "batch_size=128").out
    assert set(re.findall(r"B200, batch_size=(\d+)", nearest)) == {"79", "170"}


def test_best_answers_an_engineers_questions(catalog_last):
    def cases(*arguments):
        return [
            row
            for row in catalog_last("best", *arguments, "--format", "json").json
            if row["match"] != "suite"
        ]

    step = {row["benchmark"]: row for row in cases("--model", "Llama-3.1-8B", "--axis", "batch_size=64")}
    assert (
        round(sum(row["leader_time_ns"] for row in step.values() if row["operation"] == "gemm") / 1e3) == 129
    )
    assert step["gqa_paged_decode_h32_kv8_d128_ps1"]["sizes"]["context_len"] == 921
    [norm] = cases("rmsnorm", "--axis", "hidden_size=4096", "--axis", "batch_size=1", "--gpu", "H100")
    assert (norm["match"], norm["remarks"]) == ("above", ["num_tokens=4096, not 1"])
    [moe] = cases("moe", "--model", "DeepSeek-V3")
    assert (moe["leader_time_ns"], moe["entrants"]) == (10_355_423, 118)
    contested = "SELECT count(*) FROM groups WHERE source = 'flashinfer-bench' AND entrants > 1"
    assert catalog_last.one(contested) == 303 - 279
    tiled = "SELECT DISTINCT entrants FROM groups WHERE benchmark = 'tiled_geglu/forward'"
    assert catalog_last.column(tiled) == [4]


def test_links_shares_and_differences(catalog_last):
    linked = """SELECT count(DISTINCT a.benchmark) FROM problems a JOIN problems b USING (definition)
                WHERE a.source = 'sol-execbench' AND b.source = 'flashinfer-bench'"""
    assert catalog_last.one(linked) == 25
    catalog_last("compare", "88eb541fb663", "submission/32872", status=3)
    share = "SELECT round(peak_share, 3) FROM efficiency WHERE starts_with(run_digest, 'sha256:' || $run)"
    assert [catalog_last.one(share, run=run) for run in ("88eb541fb663", "baafae03bdd3")] == [0.623, 0.414]
    assert catalog_last.one("SELECT max(peak_share) FROM efficiency") < 1
    assert catalog_last.rows("FROM findings WHERE code = 'beats_peak'") == []
    assert "1.58× reference, 16/16 cases faster" in catalog_last("show", "submission/25659").out
    assert re.search(
        r"pytorch.version +2.8.0\S+ +2.9.1",
        catalog_last("compare", "98f7cc2aff0a", "bb307cd4efba", status=3).out,
    )


def test_users_kernelbench_files_and_a_cgbench_artifact(house):
    house.fetch("cg-baseline", publish=False)
    house.load(DATA / "kernelbench", DATA / "cg" / "cgbench-artifact.json", level=1)
    assert house.one("SELECT count(*) FROM rejects") == 0
    old, musa = house("score", "--p", "0,0.5,0.8,1,1.5,2", "--format", "json").json
    assert [musa[f"fast_{p}"] for p in (0, 0.5, 0.8, 1, 1.5, 2)] == [0.99, 0.25, 0.13, 0.07, 0.06, 0.04]
    assert musa["geomean_speedup"] == pytest.approx(0.12619373188126815, rel=1e-14)
    assert (old["samples"], old["compiled"], old["correct"], old["fast_1"]) == (98, 63, 37, None)
    assert (old["compile_rate"], old["correct_rate"], old["missing"]) == (0.63, 0.37, 2)
    timed = "SELECT count(*), count(latency_ns) FROM runs WHERE starts_with(external_id, $host)"
    assert (house.one(timed, host="all-null"), house.one(timed, host="mi250-v0")) == ((250, 0), (250, 250))
    assert house.one("SELECT count(*) FROM cg_runs WHERE source = 'cg-local' AND 'RTX 2060' IN hardware") == 3
    assert_valid_manifests(house)


@needs_kernelbench
def test_both_revisions_of_kernelbench(house):
    house.set(kernelbench_repo=REPOSITORY, kernelbench_revision=NEW).fetch("kernelbench")
    assert house.one("SELECT count(latency_ns), count(DISTINCT group_key) FROM runs") == (1000, 500)
    assert house.rows(
        "SELECT code, details ->> 'problem_id', count(*) FROM findings JOIN runs USING (run_digest) "
        "GROUP BY ALL ORDER BY ALL"
    ) == [
        ("stale_problem", "12", 4),
        ("stale_problem", "92", 2),
        ("stale_problem", "97", 4),
    ]
    assert_published_record(house, "kernelbench-42")
    assert (
        house("show", "e7f8d93d08d74baf970138d0", "--format", "json")
        .json["comparison_key"]
        .startswith("sha256:f133cb9d077326f9")
    )
    eager = "H100_PCIe_LambdaLabs/torch/level1/42_Max_Pooling_2D.py"
    result = house(
        "compare", eager, eager.replace("torch", "torch-compile-inductor"), "--format", "json"
    ).json
    assert (result["verdict"], round(result["ratio"], 2)) == ("slower", 2.3)
    across = house(
        "compare", eager, eager.replace("PCIe_LambdaLabs", "Modal"), "--format", "json", status=3
    ).json
    assert [difference["facet"] for difference in across["differences"]] == ["gpu", "host"]

    house.set(kernelbench_revision=OLD).fetch("kernelbench", publish=False)
    house.load(DATA / "kernelbench", DATA / "kernelindex" / "run-kernelbench-42.json", level=1)
    published = "FROM runs WHERE family = 'kernelbench_baseline_timing'"
    older = f"{published} AND observed_at < '2025-04-01'"
    assert house.one(
        "SELECT count(*), count(latency_ns), count(DISTINCT group_key) FILTER (latency_ns > 0), "
        f"count(DISTINCT implementation) {older}"
    ) == (7500, 7486, 2372, 6)
    assert house.one(f"SELECT count(DISTINCT group_key) FILTER (latency_ns > 0) {published}") == 2372 + 500
    assert house.one("SELECT count(*) FROM findings WHERE code = 'stale_problem'") == 10
    assert not house.rows(
        f"FROM problems WHERE shapes IS NULL AND problem_key IN (SELECT problem_key {published})"
    )
    assert house.one("SELECT name, fast_1 FROM kernelbench_scores") == ("musa-s4000", 0.07)
    assert house.one("SELECT count(*) FROM runs WHERE external_id = $id", id=eager) == 1
    assert_valid_manifests(house)
