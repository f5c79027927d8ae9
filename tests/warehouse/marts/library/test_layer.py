"""`layer`, and the library rows of `best`, on made-up tables."""

import json

import pytest
from driver import House
from made_up import catalog, catalog_rows, write
from made_up_library import (
    DEEPSEEK_V3,
    H100,
    LLAMA_8B,
    MIXTRAL,
    QWEN3_30B,
    QWEN3_32B,
    LibraryRepository,
    decodes,
    gemm_ms,
    gemms,
    grid,
)

from kernelhouse.warehouse import Warehouse
from kernelhouse.warehouse.marts.library import estimates, models, operations
from kernelhouse.warehouse.storage.database import Database

LLAMA = ("layer", "Llama-3.1-8B", "--gpu", "H100", "--batch", "64")


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layer")
    repository = LibraryRepository(folder / "upstream")
    table = repository.table
    repeats = gemms(2, m=64, n=4096, k=4096) + gemms(6, m=64, n=4096, k=4096)
    table("h100_sxm/gemm/vllm/0.24.0/gemm", gemms() + gemms(0.6, gemm_dtype="fp8_block"))
    table("h100_sxm/gemm/vllm/0.9.0/gemm", gemms(1.5))
    table("h100_sxm/gemm/trtllm/1.3.0/gemm", gemms(1.25) + repeats)
    table("h100_sxm/attention/vllm/0.9.0/generation_attention", decodes())
    table("h100_sxm/attention/trtllm/1.3.0/generation_attention", decodes(0.5))
    types = {"mla_dtype": "bfloat16", "kv_cache_dtype": "bfloat16", "gemm_type": "fp8_block"}
    block = grid(lambda _: 0.9, batch_size=64, isl=1, step=4096, num_heads=128, tp_size=1, **types)
    table("h100_sxm/mla/vllm/0.24.0/mla_generation_module", block)
    sizes = {"hidden_size": 7168, "inter_size": 2048, "topk": 8, "num_experts": 256, "num_tokens": [1, 64]}
    experts = grid(
        lambda row: 4 if row["distribution"] == "balanced" else 3,
        distribution=["balanced", "power_law_1.01"],
        **sizes | {"moe_dtype": "fp8_block", "moe_tp_size": 1, "moe_ep_size": 1},
    )
    table("h100_sxm/moe/vllm/0.24.0/moe", experts)
    table("h100_sxm/moe/trtllm/1.3.0/moe", [row | {"latency": 2} for row in experts])
    repository.publish(
        **{"meta-llama--Meta-Llama-3.1-8B": LLAMA_8B, "deepseek-ai--DeepSeek-V3": DEEPSEEK_V3},
        **{"nvidia--DeepSeek-V3.1-NVFP4": DEEPSEEK_V3 | {"quantization_config": None}},
    )
    house = House(folder / "home").set(aiconfigurator_repo=repository.path)
    mine = write(
        folder / "mine.csv", b"name,m,n,k,time_us\nmy_gemm,64,6144,4096,21\nmy_gemm,64,6144,2048,11\n"
    )
    house.stage(mine, gpu="H100")
    house.stage(mine, gpu="H100 PCIe", name="other")
    board = catalog_rows({"slow": 30e-6, "quick": 12e-6}, {"m": 64, "n": 4096, "k": 4096}, H100, "sm_90")
    house.stage(write(folder / "catalog.jsonl.zst", catalog(board)))
    house.fetch("aiconfigurator")
    return house


def by_name(answer, framework):
    return {row["name"]: row for row in answer["operations"] if row["framework"] == framework}


def shapes(config, phase="decode", tp=1, ep=1):
    setup = operations.Setup(phase, 2, 100, tp, ep, "bf16", "bf16", "balanced")
    steps = operations.of_layer(models.from_config("model", config), setup)
    return {step.name: tuple(step.axes.values()) for step in steps}


# Worked out from each model's published weights. A GEMM is (m, n, k).
@pytest.mark.parametrize(
    ("config", "options", "expected"),
    [
        (LLAMA_8B, {}, {"qkv": (2, 6144, 4096), "attention": (2, 100, 32, 8, 128), "output": (2, 4096, 4096),
                        "gate_up": (2, 28672, 4096), "down": (2, 4096, 14336)}),
        (LLAMA_8B, {"tp": 16, "phase": "prefill"},
         {"qkv": (200, 512, 4096), "attention": (2, 100, 2, 1, 128), "output": (200, 4096, 256),
          "attn_reduce": (16, 819200), "gate_up": (200, 1792, 4096), "down": (200, 4096, 896),
          "mlp_reduce": (16, 819200)}),
        (QWEN3_32B, {}, {"qkv": (2, 10240, 5120), "attention": (2, 100, 64, 8, 128),
                         "output": (2, 5120, 8192), "gate_up": (2, 51200, 5120), "down": (2, 5120, 25600)}),
        (QWEN3_32B, {"tp": 4},
         {"qkv": (2, 2560, 5120), "attention": (2, 100, 16, 2, 128), "output": (2, 5120, 2048),
          "attn_reduce": (4, 10240), "gate_up": (2, 12800, 5120), "down": (2, 5120, 6400),
          "mlp_reduce": (4, 10240)}),
        (QWEN3_30B, {}, {"qkv": (2, 5120, 2048), "attention": (2, 100, 32, 4, 128), "output": (2, 2048, 4096),
                         "router": (2, 128, 2048), "experts": (2, 2048, 768, 8, 128, 1, 1)}),
        (MIXTRAL, {}, {"qkv": (2, 6144, 4096), "attention": (2, 100, 32, 8, 128), "output": (2, 4096, 4096),
                       "experts": (2, 4096, 14336, 2, 8, 1, 1)}),
        (MIXTRAL, {"tp": 4, "ep": 2},
         {"qkv": (2, 1536, 4096), "attention": (2, 100, 8, 2, 128), "output": (2, 4096, 1024),
          "attn_reduce": (4, 8192), "experts": (2, 4096, 14336, 2, 8, 2, 2), "mlp_reduce": (4, 8192)}),
        (DEEPSEEK_V3, {},
         {"qkv_down": (2, 2112, 7168), "q_up": (2, 24576, 1536), "absorb_query": (2, 128),
          "attention": (2, 100, 128), "absorb_output": (2, 128), "output": (2, 7168, 16384),
          "router": (2, 256, 7168), "experts": (2, 7168, 2048, 8, 256, 1, 1),
          "shared_gate_up": (2, 4096, 7168), "shared_down": (2, 7168, 2048)}),
        (DEEPSEEK_V3, {"tp": 8, "phase": "prefill"},
         {"qkv_down": (200, 2112, 7168), "q_up": (200, 3072, 1536), "kv_up": (200, 4096, 512),
          "attention": (2, 100, 16), "output": (200, 7168, 2048), "attn_reduce": (8, 1433600),
          "router": (200, 256, 7168), "experts": (200, 7168, 2048, 8, 256, 8, 1),
          "shared_gate_up": (200, 512, 7168), "shared_down": (200, 7168, 256), "mlp_reduce": (8, 1433600)}),
    ],
)  # fmt: skip
def test_shapes_follow_the_published_architecture(config, options, expected):
    assert shapes(config, **options) == expected


def test_a_layer_tells_measured_from_estimated_and_adds_up(house):
    answer = house(*LLAMA, "--format", "json").json
    rows = by_name(answer, "vllm")
    assert [(row["basis"], row["version"]) for row in rows.values()] == [
        ("measured", "0.24.0"),
        ("measured", "0.9.0"),
        ("measured", "0.24.0"),
        *[("interpolated", "0.24.0")] * 2,
    ]
    for row in (rows["qkv"], rows["gate_up"], rows["down"]):
        assert row["time_ns"] == pytest.approx(gemm_ms(row["axes"]) * 1e6, abs=1)
    assert [point["axes"]["n"] for point in rows["gate_up"]["neighbours"]] == [16384, 32768]
    assert (rows["qkv"]["error"], rows["gate_up"]["error"]) == (None, pytest.approx(0.15))
    assert answer["total_ns"]["vllm"] == sum(row["time_ns"] for row in rows.values())
    assert sum(row["share"] for row in rows.values()) == pytest.approx(1)
    # 64 caches of 4,096 tokens, 2 × 8 heads of 128 and 2 bytes, at 3.35 TB/s.
    assert rows["attention"]["bound_ns"] == 320_520
    assert rows["attention"]["headroom"] == pytest.approx(524_288 / 320_520, rel=1e-4)
    assert {row["name"]: row["bound_ns"] for row in answer["not_covered"]} == {
        "norms": 1257,
        "rope": 391,
        "activation": 1643,
    }
    mine, leader = answer["other_kernels"]
    assert (leader["name"], leader["time_ns"], leader["users_own"]) == ("output", 12_000, False)
    assert (mine["name"], mine["time_ns"], mine["users_own"]) == ("qkv", 21_000, True)


def test_an_impossible_row_answers_nothing_and_repeats_give_their_median(house):
    done = house(*LLAMA, "--format", "json")
    rows = by_name(done.json, "trtllm")
    assert (rows["attention"]["basis"], done.json["total_ns"]["trtllm"]) == ("none", None)
    assert rows["output"]["time_ns"] == pytest.approx(2 * gemm_ms(rows["output"]["axes"]) * 1e6, abs=1)
    assert "beats_peak" in done.err and "3 times, from" in done.err


def test_the_table_fits_a_terminal_and_a_sweep_repeats_it(house):
    out = house(*LLAMA[:-1], "1,64").out
    assert max(map(len, out.splitlines())) <= 80
    for part in ("bf16 KV cache", "~127.4", "n=16384 and 32768: ±15%", "from vLLM 0.9.0", "total by batch"):
        assert part in out
    assert "yours, measured another way: 21 µs" in out and "'s best, measured another way: 12 µs" in out
    assert [one["batch"] for one in house(*LLAMA[:-1], "1,64", "--format", "json").json] == [1, 64]


def test_latent_attention_may_be_one_block_and_the_load_on_experts_is_chosen(house):
    asked = (
        "layer",
        "deepseek-v3",
        "--gpu",
        "h100_sxm",
        "--batch",
        "64",
        "--framework",
        "vLLM",
        "--format",
        "json",
    )
    answer = house(*asked, "--distribution", "balanced").json
    rows = by_name(answer, "vllm")
    assert list(rows) == ["mla_block", "router", "experts", "shared_gate_up", "shared_down"]
    assert (answer["dtype"], answer["distribution"], rows["mla_block"]["basis"]) == (
        "fp8_block",
        "balanced",
        "measured",
    )
    assert (rows["experts"]["time_ns"], rows["experts"]["bound_ns"]) == (
        4e6,
        round(256 * 3 * 7168 * 2048 / 3350),
    )
    skewed = by_name(house(*asked).json, "vllm")["experts"]
    assert (skewed["time_ns"], skewed["bound_ns"]) == (3e6, None)
    _, single = house(*asked, "--batch", "1").json
    assert by_name(single, "vllm")["experts"]["bound_ns"] == round(8 * 3 * 7168 * 2048 / 3350)
    hasty = house(*asked, "--framework", "trtllm", "--distribution", "balanced")
    assert by_name(hasty.json, "trtllm")["experts"]["headroom"] is None and "too quick" in hasty.err


def test_the_type_of_the_weights_is_the_checkpoints_or_is_asked_for(house, tmp_path):
    write(tmp_path / "config.json", LLAMA_8B)
    write(tmp_path / "hf_quant_config.json", {"quantization": {"quant_algo": "FP8"}})
    expected = {"DeepSeek-V3-FP8": "fp8_block", "DeepSeek-V3.1-NVFP4": "nvfp4", "DeepSeek-V3.1": None}
    expected |= {"Llama-3.1-8B-FP8": "fp8", tmp_path: "fp8"}
    with Database(house.home) as db:
        assert {name: models.load(db, name).dtype for name in expected} == expected


def test_latent_attention_may_project_its_query_in_one_step():
    found = shapes(DEEPSEEK_V3 | {"q_lora_rank": None}, tp=2)
    assert list(found.items())[:2] == [("kv_down", (2, 576, 7168)), ("q", (2, 64 * 192, 7168))]


def test_python_gives_the_same_answer_from_a_config(house, tmp_path):
    config = write(tmp_path / "config.json", json.dumps(LLAMA_8B).encode("utf-8-sig"))
    done = house(*LLAMA, "--framework", "vllm=0.9.0", "--format", "json")
    with Warehouse(house.home.root) as warehouse:
        frame = warehouse.layer(config, gpu="H100", batch=64, framework="vllm=0.9.0")
        assert warehouse.caveats() == done.err.splitlines()
    assert frame["time_ns"].to_list() == [row["time_ns"] for row in done.json["operations"]]
    assert set(frame["version"]) == {"0.9.0"} and set(frame["total_ns"]) == {done.json["total_ns"]["vllm"]}


@pytest.mark.parametrize(
    ("options", "status", "said"),
    [
        ("--gpu B200", 2, "H100 80GB HBM3"),
        ("--gpu H100-PCIe", 2, "has no library timings"),
        ("--dtype fp4", 0, "no dtype=nvfp4 here, only bf16 or fp8_block"),
        ("--kv-dtype fp8", 0, "no kv_dtype=fp8 here, only bf16"),
        ("--context 10000", 0, "context_len from 2048 to 8192, not 10000"),
        ("--batch 16", 0, "Nearest: m=1 and 64"),
        ("--framework vllm=1", 2, "only 0.24.0 or 0.9.0"),
        ("--tp 3", 2, "32 attention heads"),
        ("--ep 2", 2, "has no experts"),
        ("--batch 0", 2, "whole numbers"),
    ],
)
def test_a_miss_says_what_there_is(house, options, status, said):
    assert said in house(*LLAMA, *options.split(), status=status).err


@pytest.mark.parametrize(
    ("config", "said"),
    [
        (LLAMA_8B | {"architectures": ["MambaForCausalLM"]}, "architecture MambaForCausalLM"),
        (LLAMA_8B | {"hidden_size": "wide"}, 'hidden_size is "wide"'),
        (LLAMA_8B | {"quantization_config": {"quant_method": "awq"}}, "Give --dtype"),
        ([], "names no architecture"),
    ],
)
def test_a_config_that_is_not_understood_is_refused(house, tmp_path, config, said):
    path = write(tmp_path / "config.json", config)
    assert said in house("layer", path, "--gpu", "H100", status=2).err


def test_an_estimate_stays_inside_a_tile_the_grid_and_the_sound_rows():
    def time(times, m, flagged=()):
        rows = [(size, ns, "beats_peak" if size in flagged else None, "kernel") for size, ns in times.items()]
        found = estimates.estimate(estimates.grid_of(rows), [m], tiled=True)
        return found and found.time_ns

    edges = {32: 10, 33: 20, 48: 23, 49: 40, 64: 40}
    assert [time(edges, m) for m in (31, 32, 38, 50, 65)] == [None, 10, 21, 40, None]
    assert time({64: 10, 128: 20}, 65) == 20
    assert [time(edges, m, flagged=[48]) for m in (40, 48)] == [None, None]


def test_best_shows_a_shape_across_versions_and_a_models_operations(house):
    shape = ("--axis", "m=64", "--axis", "n=4096", "--axis", "k=8192")
    rows = house("best", "gemm", "--gpu", "H100", "--dtype", "bf16", *shape, "--format", "json").json[-2:]
    assert [(row["leader"], row["match"], row["leader_latency_ns"]) for row in rows] == [
        ("vLLM 0.24.0", "interpolated", None),
        ("TensorRT-LLM 1.3.0", "interpolated", None),
    ]
    assert [(one["version"], one["time_ns"]) for one in rows[0]["versions"]] == [
        ("0.9.0", 65332),
        ("0.24.0", 43555),
    ]
    assert "in 0.9.0" in (out := house("best", "gemm", "h100", *shape).out) and "~43.56 µs" in out
    said = house("best", "gemm", "h100", *shape[2:], "--axis", "m=999", "--source", "aiconfigurator").err
    assert "m from 1 to 128, not 999" in said and "No source" not in said
    assert "give each of the axes m, n, k" in house("best", "gemm").err
    with Warehouse(house.home.root) as warehouse:
        frame = warehouse.best(model="Llama-3.1-8B", gpu="H100", axes={"batch_size": 64})
    assert set(frame["benchmark"]) == {"qkv", "attention", "output", "gate_up", "down"}
