"""`best` and `find` answer for the size that was asked, however a kernel names its axes."""

import json

import numpy as np
import pytest

from kernelhouse.warehouse import InputError, Warehouse

MODEL = "Qwen3-235B-A22B"


@pytest.fixture(scope="module")
def warehouse(model_kernels):
    with Warehouse(model_kernels.home.root) as opened:
        yield opened


def by_name(frame):
    return {row["benchmark"]: row | {"sizes": json.loads(row["sizes"])} for row in frame.to_dicts()}


@pytest.mark.parametrize("axis", ["batch_size", "num_tokens", "m"])
def test_one_size_fits_each_kernel_of_a_model(warehouse, axis):
    rows = by_name(warehouse.best(model=MODEL, axes={axis: 64}))
    for name, time_ns in (("gemm", 10_064), ("rmsnorm_h4096", 7_000), ("gqa_paged_decode", 81_920)):
        assert (rows[name]["match"], rows[name]["leader_time_ns"]) == ("exact", time_ns)
    assert rows["gqa_ragged_prefill"]["sizes"]["num_tokens"] == 640
    assert rows["gqa_ragged_prefill"]["match"] == ("exact" if axis == "batch_size" else "above")
    assert (rows["moe"]["match"], rows["moe"]["remarks"]) == ("above", ["num_tokens=8192, not 64"])
    assert "tokens × heads" in rows["rmsnorm_h128"]["remarks"][0]


def test_a_kernel_that_lacks_the_axis_says_so(warehouse):
    gemm = by_name(warehouse.best(model=MODEL, axes={"context_len": 512}))["gemm"]
    assert (gemm["match"], gemm["remarks"][0]) == ("largest", "has no context_len")


@pytest.mark.parametrize(
    ("axes", "match"),
    [
        ({"batch_size": 1}, "above"),
        ({"batch_size": 4096}, "exact"),
        ({"batch_size": 1, "seq_len": 4096}, "exact"),
        ({"batch_size": 2, "seq_len": 4096}, "below"),
        ({"seq_len": 4096}, "exact"),
        ({"num_tokens": 4096}, "exact"),
    ],
)
def test_a_batch_of_sequences_has_all_their_rows(warehouse, axes, match):
    assert warehouse.best("rmsnorm megatron", axes=axes)["match"].to_list() == [match]
    assert len(warehouse.find("megatron", axes=axes)) == (match == "exact")


def test_a_batch_of_other_things_than_tokens_says_what_they_are(warehouse):
    assert warehouse.best("softmax", axes={"batch_size": 64})["remarks"].to_list() == [
        ["each of the batch is 8×32"]
    ]


def test_repeats_are_no_rivals(model_kernels, warehouse):
    [gemm] = warehouse.best("gemm", axes={"m": 64}).to_dicts()
    assert (gemm["runs"], gemm["entrants"], gemm["leader_time_ns"]) == (2, 1, 10_064)
    assert "A leader with 1 entrant has beaten nothing." in gemm["caveats"]
    assert model_kernels.column("SELECT group_size FROM leaderboard WHERE benchmark = 'gemm'") == [1, 1, 1]
    assert warehouse.leaderboard("swiglu").select("implementation", "time_ns").rows() == [
        ("fast_one (plain)", 8_000),
        ("fast_one (tiled)", 9_000),
    ]


def test_a_size_that_few_entered_does_not_stand_for_its_kernel(warehouse):
    assert warehouse.best("moe", model=MODEL).select("leader_time_ns", "entrants").rows() == [
        (10_000_000, 10)
    ]
    for rows in (warehouse.best("moe"), warehouse.find("moe")):
        assert rows["remarks"].to_list() == [[], ["another size has 10 entrants"]]


def test_the_current_stack_comes_first_and_an_old_one_is_labelled(model_kernels, warehouse):
    assert warehouse.best(model=MODEL, source="sol-execbench")["leader"].to_list() == ["c"]
    boards = warehouse.best("rmsnorm", source="sol-execbench")
    assert dict(boards.select("leader", "remarks").rows()) == {"a": ["old stack"], "c": []}
    assert "old stack" in model_kernels("find", "025_rmsnorm").out
    current, old = model_kernels("leaderboard", "025_rmsnorm_h4096").out.split("stack v1.9")
    assert "stack v1.10" in current and "old stack" in old and "old stack" not in current


def test_decode_shows_and_takes_its_context_length(model_kernels, warehouse):
    for command in (("best", "attention", "decode"), ("find", "decode"), ("best", "--model", MODEL)):
        assert "context_len=2048" in model_kernels(*command).out
    for axis in ("context_len", "kv_len", "seq_len"):
        found = warehouse.best("attention decode", axes={"batch_size": 64, axis: 512})
        assert found.select("match", "leader_time_ns").rows() == [("exact", 20_480)]


def test_a_repeated_axis_gives_each_value(model_kernels, warehouse):
    for command in ("best", "find"):
        rows = model_kernels(command, "gemm", "--axis", "m=8192", "--axis", "M=1.0", "--format", "json").json
        assert [row["axes"]["m"] for row in rows] == [1, 8192]
    assert warehouse.best("gemm", axes={"m": [64, 100]})["match"].to_list() == ["exact", "above"]
    assert len(warehouse.best("gemm", model=MODEL, axes={"batch": 1, "batch_size": 64})) == 2
    assert "No single case has m=100." in model_kernels("best", "gemm", "--axis", "m=64,m=100").err


@pytest.mark.parametrize("value", [64.0, np.int64(64), np.float32(64), np.array([64])])
def test_any_whole_number_is_a_size(warehouse, value):
    for ask in (warehouse.best, warehouse.find):
        assert ask("gemm", axes={"m": value})["leader_time_ns"].to_list() == [10_064]


@pytest.mark.parametrize(
    "value", [64.5, float("nan"), float("inf"), "64", None, True, -1, [], 2**63, range(101)]
)
def test_other_values_are_refused(warehouse, value):
    with pytest.raises(InputError, match=r"ax[ie]s"):
        warehouse.best("gemm", axes={"m": value})


def test_an_empty_frame_has_the_usual_columns_and_the_log_says_why(warehouse, caplog):
    assert warehouse.best(model=MODEL, gpu="H100").schema == warehouse.best(model=MODEL).schema
    assert "No problem matches 'H100'. Results here are on NVIDIA B200." in caplog.text


def test_a_leader_by_score_is_marked_if_another_entrant_has_a_lower_time(house, with_sol):
    rows = house("find", "--format", "json").json
    marked = [row["leader_score"] for row in rows if "first by score, not by time" in row["remarks"]]
    assert (marked, len(rows)) == ([0.8], 3)
    assert "first by score, not by time" in house("best", "rmsnorm").out
