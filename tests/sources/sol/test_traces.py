"""Trace files of SOL-ExecBench and FlashInfer-Bench. One import holds a folder for each situation."""

import io
import json
from contextlib import closing

import made_up
import pytest
from driver import House
from fake_sol import FakeSol, kernel
from made_up import json_lines, trace, write
from readers import tables_of

from kernelhouse.sources.base import reading
from kernelhouse.warehouse.storage.archive import Archive


def case(line, uuid=None, **evaluation):
    return line | {
        "workload": line["workload"] | {"uuid": uuid},
        "evaluation": line["evaluation"] | evaluation,
    }


def gather(latency_ms, uuid, clock="10:00:00", **evaluation):
    """A line of FlashInfer-Bench."""
    return case(trace(8, latency_ms, "gather", clock=clock), uuid, **evaluation)


def twice(latency_ms, uuid=None, clock="10:00:00"):
    """A line for the kernel that has one case twice."""
    return case(trace(128, latency_ms, "008_twice", clock=clock), uuid)


WORKLOAD = gather(1, "a") | {"solution": None, "evaluation": None}
FILES = {
    "whole": [trace(128, 0.005), trace(256, 0.05)],
    "again": [trace(128, 0.05, clock="11:00:00"), trace(128, 0.02), trace(256, None)],
    "locked": [case(trace(rows, 0.05), log="Clocks locked: yes") for rows in (128, 256)],
    "half-locked": [case(trace(128, 0.05), log="Clocks locked: yes"), trace(256, 0.05)],
    "one-far-below": [trace(128, 0.004), trace(256, 0.05)],
    "all-below": [trace(128, 0.009), trace(256, 0.009)],
    "defined": [trace(1024, 0.004, "009_rmsnorm_h4096")],
    "partial": [trace(128, 0.05)],
    "other-case": [trace(64, 0.05)],
    "other-gpu": [trace(128, 0.05, gpu="AMD Radeon Graphics")],
    "other-kernel": [case(trace(128, 0.05, definition="other"), correctness={"has_nan": False})],
    "equal": [twice(0.05), twice(0.02, clock="10:00:01")],
    "equal-ids": [twice(None, "a"), twice(0.02, "b", "10:00:01"), twice(0.05, "a", "10:00:02")],
    "one-id": [twice(0.05, "a"), twice(0.02, "a", "10:00:01")],
    "same-axes": [gather(None, "a"), gather(None, "b", "10:00:01"), gather(0.02, "c", "10:00:02")],
    "device": [gather(0.02, "a", environment={"device": "Acme Q1", "libs": None}), WORKLOAD],
    "no-gpu": [gather(0.02, "a", environment={"device": "cuda:0"})],
    "events": [gather(0.02, "a", log="Falling back to CUDA events for benchmarking."), gather(0.03, "b")],
    "workloads": [WORKLOAD],
    "huge": [case(twice(1.0), status="INCORRECT_NUMERICAL", correctness={"max_absolute_error": 3e17})],
}


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    root = tmp_path_factory.mktemp("traces")
    with closing(FakeSol()) as sol:
        sol.kernels[3] = kernel(3, "008_twice", sizes=(128, 128))
        sol.kernels[4] = kernel(4, "009_rmsnorm_h4096")
        house = House(root / "home").set(sol_url=sol.url)
        house.fetch(publish=False)
    for name, lines in FILES.items():
        solved = [line | {"solution": line["solution"] and name} for line in lines]
        write(root / "in" / name / "trace.jsonl", json_lines(solved))
    write(root / "in" / "cut" / "t.jsonl", b"\n" + json_lines(FILES["whole"])[:-30])
    with house.home.writing():
        recorder = Archive(house.home.archive).record(
            "sol-execbench",
            "import",
            "first",
            format="SOL-ExecBench trace (JSON Lines)",
            name="old",
            host="old",
        )
        recorder.add("file", "file:///old/trace.jsonl", json_lines([gather(0.02, "a")]))
        recorder.commit()
    declared = write(
        root / "new" / "trace.jsonl", json_lines([case(trace(8, 0.02, "declared"), "a", environment={})])
    )
    house.stage(declared, format_id="sol-trace", gpu="Acme Q2")
    report = house("import", root / "in", "--format", "json").json
    house.said, house.inputs = json.dumps(report), root / "in"
    house.notes = report["notes"]
    return house


def estimate(house, name):
    return house.one(
        "SELECT estimated_score, estimated_rank, scored_cases FROM sol_estimates WHERE name = $n", n=name
    )


def scores(house, name):
    return house.column(
        "SELECT estimated_score FROM sol_trace_cases WHERE name = $n ORDER BY case_number", n=name
    )


def note(house, name):
    return next(line for line in house.notes if line.startswith(f"{name} on "))


def test_a_whole_trace_gets_a_capped_estimate_and_stays_off_the_leaderboard(imported):
    assert "measured elsewhere" in note(imported, "whole")
    assert scores(imported, "whole") == pytest.approx([1, 0.5])
    assert estimate(imported, "whole") == (pytest.approx(0.75), 3, 2)
    assert imported.one("SELECT count(*) FROM leaderboard WHERE family = 'sol_execbench_trace'") == 0
    assert imported.one(
        "SELECT DISTINCT observed_at, statistic, users_own FROM runs "
        "WHERE family = 'sol_execbench_trace' AND status = 'passed'"
    ) == (None, "median", True)


def test_a_trace_far_below_its_bounds_gets_no_score_and_no_rank(imported):
    for name, words in (("one-far-below", "1 case beats its bound"), ("all-below", "all 2 cases beat")):
        assert estimate(imported, name) == (None, None, 2)
        assert words in note(imported, name) and "rank about" not in note(imported, name)
    assert "capped at 1: 1 case beats its bound" in note(imported, "whole")
    assert imported.column(
        "SELECT implementation FROM runs JOIN findings USING (run_digest) "
        "WHERE users_own AND code = 'beats_bound' AND implementation <> 'mine' ORDER BY 1"
    ) == ["all-below", "all-below", "one-far-below", "whole"]


def test_a_rank_says_if_the_clocks_were_not_locked(imported):
    for name, locked in (("locked", True), ("half-locked", False), ("whole", False)):
        printed = imported("target", "007_rms_norm", "--trace", name)
        assert "rank about" in note(imported, name) and "estimated rank" in printed.out
        assert ("--lock-clocks" in note(imported, name)) == ("--lock-clocks" in printed.err) == (not locked)


def test_a_trace_takes_its_data_type_from_the_definition(imported):
    bandwidth = (
        "SELECT gbytes_per_s FROM efficiency JOIN runs USING (run_digest) WHERE implementation = 'defined'"
    )
    assert imported.one(bandwidth) == pytest.approx(2 * (2 * 1024 + 1) * 4096 / 4000)


def test_a_failed_case_scores_nothing_and_a_case_run_again_counts_once(imported):
    assert scores(imported, "again") == pytest.approx([0.5, 0])
    assert estimate(imported, "again") == (pytest.approx(0.25), 4, 2)


def test_an_estimated_rank_counts_the_newcomer(imported):
    assert "rank about 4 of 4" in note(imported, "again")
    assert "the v1.1 board is open, so it would lead" in note(imported, "equal")


@pytest.mark.parametrize(
    ("name", "scored", "words"),
    [
        ("partial", 1, "1 of 2 cases"),
        ("one-id", 1, "1 of 2 cases"),
        ("other-case", 0, "its cases"),
        ("other-gpu", 0, "its GPU"),
        ("other-kernel", 0, "no fetched kernel"),
    ],
)
def test_there_is_no_total_without_every_case_on_the_boards_gpu(imported, name, scored, words):
    assert words in note(imported, name)
    assert estimate(imported, name) == (None, None, scored)


@pytest.mark.parametrize("name", ["equal", "equal-ids"])
def test_equal_cases_pair_off_in_order(imported, name):
    assert scores(imported, name) == pytest.approx([0.5, 0.8])


def test_a_cut_off_last_line_is_a_reject(imported):
    locator, reason = imported.one("SELECT locator, reason FROM rejects")
    assert locator.endswith("t.jsonl line 3") and "cut off" in reason
    assert len(scores(imported, "cut")) == 1


def test_target_sets_a_trace_beside_the_targets(imported):
    cases = imported("target", "L1/007", "--trace", "whole", "--format", "json").json["cases"]
    assert [(c["trace_ns"], c["target_ns"]) for c in cases] == [(5_000, 20_000), (50_000, 20_000)]
    assert "60.0%" in imported("target", "L1/007", "--trace", "whole").out
    assert "No import named 'other-gpu'" in imported("target", "L1/007", "--trace", "other-gpu", status=2).err


def test_flashinfers_traces_have_their_own_family_and_no_publishers_terms(imported):
    assert "1 of 3 traced cases passed" in note(imported, "same-axes")
    assert imported.one(
        "SELECT DISTINCT r.source, family, licence FROM runs r JOIN provenance USING (run_key) "
        "WHERE benchmark = 'gather'"
    ) == ("flashinfer-bench", "flashinfer_bench_user_trace", None)
    timers = "SELECT DISTINCT facets ->> 'timer' FROM groups WHERE (facets ->> 'host') = $host"
    assert [imported.one(timers, host=host) for host in ("events", "same-axes")] == ["cuda_events", "cupti"]


def test_the_gpu_may_be_called_the_device_and_a_missing_one_is_said(imported):
    gpus = dict(imported.rows("SELECT name, hardware FROM flashinfer_trace_cases"))
    assert (gpus["device"], gpus["no-gpu"]) == ("Acme Q1", None)
    assert "no-gpu/trace.jsonl has results with no GPU. Name it with --gpu" in imported.said


def test_workloads_without_results_are_passed_over(imported):
    assert "it lists workloads" in imported.said and "with no evaluation were left out: 1" in imported.said
    assert (
        "holds no results" in imported("import", imported.inputs / "workloads" / "trace.jsonl", status=2).err
    )


def test_an_archived_flashinfer_trace_changes_family_unless_as_said_otherwise(imported):
    assert imported.rows(
        "SELECT details ->> 'name' AS name, source, hardware FROM runs "
        "WHERE name IN ('new', 'old') ORDER BY ALL"
    ) == [
        ("new", "sol-execbench", "Acme Q2"),
        ("old", "flashinfer-bench", "NVIDIA B200"),
    ]


def test_a_large_trace_is_streamed_and_gives_the_same_records_and_places():
    line = json.dumps(made_up.trace(8, 0.5) | {"log": "x" * 100_000}).encode()
    content = b"\r\n".join([line] * 12 + [b"", b"{cut off", line])
    stream = io.BytesIO(content)
    streamed = reading.streamed_records(stream)
    first = next(streamed)
    assert stream.tell() < len(content)
    found, expected = [first, *streamed], list(reading.records(content))
    assert [place for place, _ in found] == [place for place, _ in expected]
    assert found[-1][0] == "line 15" and found[-1][1]() == found[10][1]() == json.loads(line)


def test_a_warning_late_in_a_large_trace_tells_the_timer_of_its_earlier_lines(house, tmp_path):
    lines = [gather(0.02, str(n), log="x" * 100_000) for n in range(12)]
    lines += [gather(0.02, "last", log="Falling back to CUDA events"), gather(0.02, "other", environment={})]
    [file] = house.stage(write(tmp_path / "t.jsonl", "\n".join(map(json.dumps, lines)).encode())).files
    groups = {group["group_key"]: group for group in tables_of(file.staged.snapshot)["groups"]}
    timers = [json.loads(group["facets"])["timer"] for group in groups.values()]
    assert sorted(timers) == ["cuda_events"] * 13 + ["cupti"]


def test_a_huge_error_does_not_trouble_verify(imported):
    huge = "FROM runs WHERE implementation = 'huge'"
    assert imported.one(f"SELECT value FROM measurements SEMI JOIN ({huge}) USING (run_digest)") == 3e17
    imported("verify")
