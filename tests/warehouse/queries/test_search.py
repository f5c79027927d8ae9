"""Finding an operation across sources, and its best known results."""

import pytest
from searchable_homes import SQUARE

from kernelhouse.pipeline.cli import output
from kernelhouse.warehouse import InputError, Warehouse

NORMS = {"rmsnorm_h4096", "025_rmsnorm_h4096", "rmsnorm/backward", "fused_add_rmsnorm"}
TRIANGULAR = "level1/2_Matmul_for_upper_triangular_matrices.py"
MOE = "fp8_moe_sparse_routing_and_dispatch"
PYC = "gemm 1024x1024x1024"


@pytest.fixture(scope="module")
def warehouse(searchable):
    with Warehouse(searchable.home.root) as opened:
        yield opened


@pytest.mark.parametrize(
    ("text", "filters", "found"),
    [
        ("rmsnorm bf16", {}, NORMS),
        ("RMS norm torch.bfloat16", {}, NORMS),
        ("rmsnorm float16", {}, set()),
        ("rmsnorm backward", {}, {"rmsnorm/backward"}),
        ("rmsnorm bwd", {}, {"rmsnorm/backward"}),
        ("attention", {}, {"gqa_paged_decode_h20"}),
        ("gqa h20", {}, {"gqa_paged_decode_h20"}),
        ("", {"gpu": "H20", "source": "traces"}, set()),
        ("moe routing", {}, {MOE}),
        ("", {"dtype": "float8_e4m3fn"}, {MOE}),
        ("gemm H100-SXM5", {}, {SQUARE, TRIANGULAR}),
        ("gemm h100 sxm", {}, {SQUARE, TRIANGULAR}),
        ("gemm", {"gpu": "sm_90a", "source": "pyc"}, {PYC}),
        ("Llama-3.1-8B", {}, {"rmsnorm_h4096", "025_rmsnorm_h4096"}),
        ("meta-llama/Llama-3.1-8B-Instruct", {}, {"rmsnorm_h4096", "025_rmsnorm_h4096"}),
        ("Llama 3.1 70B", {}, set()),
        ("matmul fp4", {}, {"gemm_nvfp4"}),
        ("", {"dtype": "nvfp4"}, {"gemm_nvfp4"}),
        ("qian & co", {}, {"025_rmsnorm_h4096"}),
        ("level 1, problem 2", {}, {TRIANGULAR}),
        ("l1_0025", {}, {"025_rmsnorm_h4096"}),
        ("submission/13", {}, {"007_gemm"}),
        ("beats_peak", {}, {SQUARE}),
        ("&", {}, set()),
        ("steady", {}, {"rmsnorm_h4096"}),
        ("gemm", {"gpu": "h100"}, {"gemm", SQUARE, TRIANGULAR, PYC}),
        ("gemm NVIDIA H100", {}, {"gemm", SQUARE, TRIANGULAR, PYC}),
        ("gemm", {"gpu": "H100SXM5"}, {SQUARE, TRIANGULAR}),
        ("gemm", {"gpu": "H100 PCIe"}, set()),
        ("gemm", {"gpu": "sm90", "source": "pyc"}, {PYC}),
        ("level1/9", {"gpu": "H100"}, {"level1/9"}),
        ("gb200", {}, {"rmsnorm_h4096"}),
        ("b200", {"axes": {"batch_size": 64}}, {"025_rmsnorm_h4096"}),
        ("'); DROP TABLE core.search; -- \0 (", {"gpu": "'\\", "source": "'", "axes": {"'": 1}}, set()),
    ],
)
def test_find_takes_common_spellings(warehouse, text, filters, found):
    assert set(warehouse.find(text, **filters)["benchmark"]) == found


def test_find_lists_the_operation_before_its_relatives_and_sizes_in_order(searchable):
    rows = searchable("find", "rmsnorm", "--source", "traces", "--format", "json").json
    assert [row["axes"]["rows"] for row in rows] == [16, 16, 64, 170, 8192, 16, 16]
    assert [row["benchmark"] for row in rows[-2:]] == ["rmsnorm/backward", "fused_add_rmsnorm"]
    assert "sm_90, bf16 (GPU not named)" in searchable("find", "gemm", "--gpu", "H100").out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["find", "rmsnrom"], "Did you mean rmsnorm"),
        (["find", "rmsnorm", "--dtype", "fp16"], "Without 'fp16', 4 would, in bf16"),
        (["find", "--gpu", "A100"], "NVIDIA GB200"),
        (["find", "--dtype", "int4"], "Results here are in bf16"),
        (["best", "gemm", "--direction", "backward"], "Without '--direction backward'"),
        (["best", "--model", "Llama-3.1-8B", "--axis", "heads=8"], "No match has the axis heads"),
        (["find", "--source", "sol"], "sol-execbench"),
        (["best", "rmsnorm", "--axis", "heads=8"], "the axis heads. Their axes are hidden_size, rows"),
    ],
)
def test_a_miss_says_what_is_near(searchable, arguments, said):
    assert said in searchable(*arguments).err


def test_a_size_that_is_missing_gives_the_nearest(searchable, warehouse):
    done = searchable("find", "rmsnorm_h4096", "--axis", "batch_size=128")
    assert done.err == "No single case has batch_size=128.\n"
    out = done.out
    assert "The nearest sizes" in out and "rows=64" in out and "rows=170" in out
    assert "rows=16" not in out
    near = warehouse.best("rmsnorm", axes={"batch_size": 128}, gpu="B200")
    assert near.select("match", "leader_time_ns").rows() == [
        ("below", 7100),
        ("below", 7000),
        ("above", 8000),
        ("suite", 20_000),
    ]
    assert "nearest above" in searchable("best", "rmsnorm", "--axis", "rows=128").out


def test_best_has_a_line_for_each_group_by_size_and_suites_apart(searchable):
    arguments = ("best", "rmsnorm", "--axis", "hidden_size=4096", "--dtype", "bf16", "--gpu", "B200")
    *cases, suite = searchable(*arguments, "--format", "json").json
    assert [(row["axes"]["rows"], row["entrants"]) for row in cases] == [
        (16, 1),
        (16, 1),
        (170, 1),
        (8192, 2),
    ]
    assert cases[-1]["leader_peak_share"] == pytest.approx(0.5, abs=1e-3)
    assert (suite["match"], suite["suite_cases"], suite["leader_peak_share"]) == ("suite", 3, None)
    table, suites = searchable(*arguments).out.split("Suites:")
    assert "4,000 GB/s" in table and "50.0%" in table and "2.8.0" in table
    assert "Qian & Co" in suites and "https://example.org/fast_one.py (Apache-2.0)" in suites


def test_best_breaks_no_name_or_figure_in_a_narrow_terminal(searchable, monkeypatch):
    wide = searchable("best", "gemm").out
    monkeypatch.setattr(output, "terminal_width", lambda: 80)
    narrow = searchable("best", "gemm").out
    table = narrow.partition("Each line leads")[0]
    assert max(map(len, table.splitlines())) <= 80 < max(map(len, wide.splitlines()))

    def words(text):
        return {word.strip("(),") for word in text.split()}

    headers = {"problem", "source", "size", "dtype", "GPU", "leader", "remarks", "code"}
    assert words(wide) - words(narrow) <= headers


def test_best_names_the_operations_when_they_differ(searchable):
    assert "add_rmsnorm  fused_add_rmsnorm" in searchable("best", "norm").out
    assert "operation" not in searchable("best", "rmsnorm").out


def test_best_keeps_passes_apart_and_takes_a_model(warehouse):
    assert warehouse.best("rmsnorm", direction="backward")["benchmark"].to_list() == ["rmsnorm/backward"]
    assert warehouse.best("rmsnorm", direction="both")["benchmark"].is_empty()
    assert warehouse.best("rmsnorm backward")["benchmark"].to_list() == ["rmsnorm/backward"]
    columns = ("benchmark", "match", "groups", "leader_time_ns")
    assert warehouse.best(model="llama3.1-8b").select(columns).rows() == [
        ("rmsnorm_h4096", "largest", 5, 33_554),
        ("025_rmsnorm_h4096", "suite", 1, 20_000),
    ]
    for rows, nearest in ((170, ("exact", 8000)), (171, ("below", 8000)), (8000, ("above", 33_554))):
        found = warehouse.best(model="Llama-3.1-8B", axes={"rows": rows})
        assert found.select("match", "leader_time_ns").row(0) == nearest
    for bad, said in (({"model": "Llama-3.1-70B"}, "llama-3-1-8b"), ({}, "Name an operation")):
        with pytest.raises(InputError, match=said):
            warehouse.best(**bad)


def test_a_share_needs_known_work_and_an_exact_gpu(searchable):
    shares = {
        name: tuple(figures)
        for name, *figures in searchable.rows(
            "SELECT concat_ws(' on ', benchmark, hardware), round(e.tflops), round(peak_share, 3), "
            "limited_by FROM efficiency e JOIN runs USING (run_digest) WHERE e.tflops > 0 AND NOT users_own"
        )
    }
    # No suite, and no triangular product.
    assert shares == {
        "gemm on NVIDIA B200": (1402, 0.623, "compute"),
        "gemm_nvfp4 on NVIDIA B200": (2749, 0.305, "compute"),
        "gemm on NVIDIA H100": (1255, None, None),
        f"{SQUARE} on NVIDIA H100 80GB HBM3": (52, 0.772, "compute"),
        PYC: (4, None, None),
    }


def test_beats_peak_marks_only_what_no_tensor_core_explains(searchable):
    judged = searchable.rows(
        "SELECT time_ns, peak_share > 1, "
        "run_digest IN (SELECT run_digest FROM findings WHERE code = 'beats_peak') "
        "FROM efficiency JOIN runs USING (run_digest) WHERE users_own ORDER BY time_ns"
    )
    assert judged == [(4000, True, True), (150_000, True, False)]
    assert searchable.one("SELECT count(*) FROM findings WHERE code = 'beats_peak'") == 1
