"""`show`, `compare`, `cite`, `find` and `leaderboard` say what a figure covers, and no more."""

import pytest

from kernelhouse.warehouse import Warehouse, markup

NORM = "rmsnorm_h4096/{}/B200/{}/fast_one"
IN_SECONDS = "gemm/8192/4096/4096/H100/2.9.1/fast_one"
MINE = "SELECT run_digest FROM runs WHERE users_own ORDER BY time_ns DESC LIMIT 1"


@pytest.mark.parametrize(
    "arguments",
    [("find", "007_gemm"), ("leaderboard", "007_gemm"), ("show", 13), ("cite", 13), ("compare", 13, 13)],
    ids=lambda arguments: arguments[0],
)
def test_a_suites_figure_says_so(searchable, arguments):
    assert "geometric mean over a suite of 2 cases" in searchable(*arguments).out
    answer = searchable(*arguments, "--format", "json").json
    assert (answer[0] if isinstance(answer, list) else answer)["suite_cases"] == 2


def test_a_suite_never_answers_for_one_case(searchable):
    out = searchable("find", "007_gemm", "--axis", "m=8192").out
    assert "not the time at m=8192" in out and "TFLOP/s" not in out
    assert "Each time and TFLOP/s is the geometric mean" in searchable("leaderboard", "007_gemm").out
    with Warehouse(searchable.home.root) as warehouse:
        found = warehouse.find("gemm fp16 b200", axes={"m": 8192})
        assert found.select("source", "suite_cases").rows() == [("sol-execbench", 2), ("traces", None)]


@pytest.mark.parametrize(
    "arguments",
    [
        ("find", "gemm", "--gpu", "H100", "--source", "traces"),
        ("leaderboard", "gemm", "--gpu", "H100"),
        ("best", "gemm", "--gpu", "H100", "--source", "traces"),
        ("show", IN_SECONDS),
        ("cite", IN_SECONDS),
        ("compare", IN_SECONDS, IN_SECONDS),
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_score_in_seconds_prints_as_a_time(searchable, arguments):
    out = searchable(*arguments).out
    assert "219.1 µs" in out and "0.000219" not in out


def test_incomparable_names_what_the_manifests_differ_in(searchable):
    a, b = NORM.format(16, "2.8.0"), NORM.format(16, "2.9.1")
    version = [{"facet": "environment.software.pytorch.version", "a": "2.8.0", "b": "2.9.1"}]
    assert searchable("compare", a, b, "--format", "json", status=3).json["differences"] == version
    assert searchable.one("SELECT differences FROM compare($a, $b)", a=a, b=b) == version
    other = searchable("compare", b, "gemm/8192/4096/4096/B200", "--format", "json", status=3).json
    assert [difference["facet"] for difference in other["differences"]] == ["case", "problem"]


def test_a_link_finds_the_same_definition_and_compares_nothing(searchable):
    shown = searchable("show", 11).out
    assert "traces: rmsnorm_h4096, the same definition (5 groups)" in shown
    assert (
        searchable("compare", 11, NORM.format(8192, "2.9.1"), "--format", "json", status=3).json["ratio"]
        is None
    )


def test_show_gives_the_method_and_the_gaps(searchable):
    expected = {
        "11": ["1.50× reference, 2/3 cases faster", "2.00× the bound of 10 µs", "passed sol_execbench_eval"],
        "Slow & Steady": [
            "2.00× the time of fast_one",
            "2,000 GB/s",
            "25.0% of the B200's, limited by memory",
            "bench 2, timer cuda_events",
            "an assumed noise of 5%",
            "code's licence  Apache-2.0",
        ],
        "box/torch/level1/1_": [
            "min 2.633 ms, max 2.687 ms, std 2.66 µs, 100 samples",
            "no check is recorded",
        ],
    }
    for run, phrases in expected.items():
        out = searchable("show", run).out
        assert [phrase for phrase in phrases if phrase not in out] == []
    assert "an assumed noise of 5%" in searchable("compare", "Slow & Steady", NORM.format(8192, "2.9.1")).out


def test_users_own_rows_take_no_publishers_terms(searchable):
    mine = searchable.one(MINE)
    for command in ("show", "cite"):
        answer = searchable(command, mine, "--format", "json").json
        assert (answer["publisher"], answer["licence"], answer["credit"]) == ("mine", None, None)
        assert "MIT" not in searchable(command, mine).out
    assert "MIT" in searchable("cite", "box/torch/level1/1_").out


def test_an_age_names_a_time(searchable):
    assert searchable("leaderboard", "007_gemm", "--as-of", "0h", "--format", "json").json
    assert "No snapshot" in searchable("leaderboard", "007_gemm", "--as-of", "12h", status=2).err
    assert "No snapshot" in searchable("leaderboard", "007_gemm", "--as-of", "9" * 30 + "d", status=2).err
    assert searchable("changes", "--since", "7d", "--format", "json").json


def test_a_time_is_rounded_once_and_half_up():
    times = [markup.duration(ns) for ns in (39_735, 39_125, 8_000, 999_960, 12_345.6e9, 0)]
    assert times == ["39.74 µs", "39.13 µs", "8 µs", "1 ms", "12346 s", "0 ns"]
