"""The classifier, the models that a problem names, and the work that its sizes give."""

import pytest

from kernelhouse.warehouse.model.dtypes import compute_dtypes
from kernelhouse.warehouse.model.model_names import model_name, models
from kernelhouse.warehouse.model.operations import _RULES, classify, direction
from kernelhouse.warehouse.model.runs import Problem
from kernelhouse.warehouse.model.work import Work, work_of
from kernelhouse.warehouse.queries.search_terms import OPERATIONS


@pytest.mark.parametrize(
    ("name", "inputs", "operation"),
    [
        ("rmsnorm_h512", "x weight", "rmsnorm"),
        ("rms_norm", "x residual weight", "add_rmsnorm"),
        ("gqa_paged_decode", "q k_cache", "attention"),
        ("attention_output_projection", "x weight", "gemm"),
        ("attention_output_projection_with_residual", "x residual weight", "fused_gemm"),
        ("swiglu/forward", "x w_gate w_up w_down", "mlp"),
        ("swiglu/forward", "x", "activation"),
        ("moe_routing_and_dispatch", "x gate_weight expert_up_proj", "moe"),
        ("moe_routing", "x weight", "moe_routing"),
        ("level1/5_Matrix_scalar_multiplication.py", "a", "elementwise"),
        ("level2/7_Matmul_Softmax.py", "x", "fused_gemm"),
        ("level3/7_UNetSoftmax.py", "x", "block"),
        ("fp8_block_scale_gemm", "", "gemm"),
        ("layer-norm-backward", "", "layernorm"),
        ("trimul", "input", "other"),
        ("level1/36", "", "other"),
    ],
)
def test_a_name_and_its_inputs_give_the_operation(name, inputs, operation):
    assert classify(name, tuple(inputs.split())) == operation


def test_every_operation_can_be_searched_for():
    assert {rule.operation for rule in _RULES} | {"other"} == set(OPERATIONS)


@pytest.mark.parametrize(
    ("name", "axes"),
    [("sum", {"n": 64}), ("relu", {"n": 64}), ("vector_add", {"numel": 64}), ("sum", {"m": 8, "n": 8})],
)
def test_a_timings_length_bounds_what_it_reads_but_gives_no_throughput(name, axes):
    assert work_of(classify(name, ()), name, None, axes, ["fp32"]) == Work(read_bytes=256)


def test_direction():
    assert [
        direction(name) for name in ("rope/forward", "rope/backward", "rope/full", "decoder_full_block")
    ] == [
        "forward",
        "backward",
        "both",
        "forward",
    ]
    assert direction("scatter_with_weighted_forward_backward", ("grad_output",)) == "backward"


def test_models_come_from_tags_and_descriptions_in_one_spelling():
    assert model_name("Qwen/Qwen3-30B-A3B-Instruct-2507") == model_name("Qwen 3 30B A3B") == "qwen3-30b-a3b"
    assert models(["L1", "model:gemma-3-4b-it"], "From Llama 3.1/3.3 70B at TP=4, and DeepSeek-V3/R1.") == [
        "deepseek-r1",
        "deepseek-v3",
        "gemma-3-4b",
        "llama-3-1-70b",
        "llama-3-3-70b",
    ]
    assert models([], "GLM-style rotary, for 16 Llamas.") == []


def test_a_name_is_believed_over_packed_tensors():
    assert compute_dtypes("gemm_fp4_fp8_n8", ["int8"]) == ["fp8", "fp4"]
    assert compute_dtypes("gemm_mxfp4_out_nvfp4", ["bf16"]) == ["mxfp4"]
    assert compute_dtypes("mm", ["fp32", "fp8_e8m0", "fp8_e4m3fnuz", "int32"]) == ["fp8_e4m3fnuz", "fp32"]


MNK = {"m": 2, "n": 3, "k": 8}
DECODE = {"batch_size": 2, "num_qo_heads": 8, "num_kv_heads": 2, "head_dim": 4, "num_kv_indices": 10}
ROWS = {"x": [3, 8], "residual": [3, 8], "weight": [8]}


@pytest.mark.parametrize(
    ("name", "described", "work"),
    [
        ("gemm", {"axes": MNK}, (96, 2 * 46)),
        ("gemm_nvfp4", {"axes": MNK | {"k_half": 4}, "dtypes": ["int8"]}, (96, 0.5 * 40 + 2 * 6)),
        ("gemm_nvfp4_out_nvfp4", {"axes": MNK, "dtypes": ["int8"], "output_dtypes": ["int8"]}, (96, 23)),
        ("gemm_fp8_fp4", {"axes": MNK, "dtypes": ["fp32", "int8"]}, (96, 16 + 0.5 * 24 + 2 * 6)),
        (
            "fp8-mm",
            {"axes": MNK, "dtypes": ["fp32", "fp8_e4m3"], "output_dtypes": ["fp32"]},
            (96, 40 + 4 * 6),
        ),
        ("gemm_n3_k8", {"axes": {"m": 2}}, (96, 2 * 46)),
        ("Matmul_with_transposed_A", {"shapes": {"a": [8, 2], "b": [8, 3]}}, (96, 2 * 46)),
        ("rmsnorm", {"axes": {"M": 3, "N": 8, "block_size": 64}}, (None, 2 * 56)),
        ("fused_add_rmsnorm_h8", {"axes": {"batch_size": 3}}, (None, 2 * 80)),
        ("rmsnorm", {"axes": {"n": 8}}, (None, None)),
        ("rmsnorm", {"axes": {"tokens": 6, "batch": 2, "hidden": 8}}, (None, None)),
        ("rmsnorm", {"axes": {"rows": 3, "hidden": 8, "tp": 2}}, (None, None)),
        ("silu_and_mul", {"shapes": {"x": [3, 8]}}, (None, 2 * 36)),
        ("matmul", {"axes": MNK, "dtypes": []}, (96, None)),
        ("Batched_matmul", {"shapes": {"a": [5, 2, 8], "b": [5, 8, 3]}}, (480, 10 * 46)),
        ("3D_matmul", {"shapes": {"a": [5, 2, 8], "b": [8, 3]}}, (480, 2 * (80 + 24 + 30))),
        ("sparse_gemm", {"axes": MNK}, (None, None)),
        ("Matmul_for_upper_triangular_matrices", {"shapes": {"a": [4, 4], "b": [4, 4]}}, (None, None)),
        ("gemm", {"axes": MNK | {"world_size": 8}}, (None, None)),
        ("gemm/backward", {"axes": MNK}, (None, None)),
        ("gemm", {"axes": MNK | {"m": -2}}, (None, None)),
        ("rmsnorm", {"shapes": {"x": [3, 8], "weight": [8]}}, (None, 2 * 56)),
        ("rmsnorm", {"shapes": {"x": ["rows", 8], "weight": [8]}}, (None, None)),
        ("add_rmsnorm", {"shapes": ROWS}, (None, 2 * 80)),
        ("add_rmsnorm", {"shapes": ROWS, "output_dtypes": ["bf16"] * 2}, (None, 2 * 104)),
        ("relu", {"shapes": {"x": [3, 8]}}, (None, 2 * 48)),
        ("gqa_paged_decode", {"axes": DECODE | {"page_size": 1}}, (4 * 10 * 8 * 4, 2 * (160 + 128))),
        ("gqa_paged_decode", {"axes": DECODE | {"page_size": 64}}, (None, None)),
    ],
)
def test_work_is_given_only_where_the_sizes_decide_it(name, described, work):
    assert Problem(source="s", benchmark=name, **({"dtypes": ["bf16"]} | described)).work[:2] == work


@pytest.mark.parametrize(
    ("name", "read"),
    [("sum", 48), ("max_pooling", 24), ("cumprod", None), ("index_add", None), ("embedding", None)],
)
def test_an_input_counts_as_read_only_where_no_kernel_can_skip_it(name, read):
    assert Problem(source="s", benchmark=name, shapes={"x": [3, 8]}, dtypes=["bf16"]).work.read_bytes == read
