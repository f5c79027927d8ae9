"""Small tables in aiconfigurator's layout. Their times follow formulas, so tests know the right answers."""

from itertools import product

import pyarrow as pa
import pyarrow.parquet as pq
from made_up import Repository

H100 = "NVIDIA H100 80GB HBM3"
# The sizes of each model's published config.json.
LLAMA_8B = {
    "architectures": ["LlamaForCausalLM"],
    "num_hidden_layers": 32,
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
}
MIXTRAL = LLAMA_8B | {
    "architectures": ["MixtralForCausalLM"],
    "num_local_experts": 8,
    "num_experts_per_tok": 2,
}
QWEN3_32B = LLAMA_8B | {
    "architectures": ["Qwen3ForCausalLM"],
    "hidden_size": 5120,
    "intermediate_size": 25600,
    "num_attention_heads": 64,
    "head_dim": 128,
}
QWEN3_30B = QWEN3_32B | {
    "architectures": ["Qwen3MoeForCausalLM"],
    "hidden_size": 2048,
    "num_attention_heads": 32,
    "num_key_value_heads": 4,
    "num_experts": 128,
    "num_experts_per_tok": 8,
    "moe_intermediate_size": 768,
}
DEEPSEEK_V3 = {
    "architectures": ["DeepseekV3ForCausalLM"],
    "num_hidden_layers": 61,
    "first_k_dense_replace": 3,
    "hidden_size": 7168,
    "intermediate_size": 18432,
    "num_attention_heads": 128,
    "q_lora_rank": 1536,
    "kv_lora_rank": 512,
    "qk_nope_head_dim": 128,
    "qk_rope_head_dim": 64,
    "v_head_dim": 128,
    "n_routed_experts": 256,
    "n_shared_experts": 1,
    "num_experts_per_tok": 8,
    "moe_intermediate_size": 2048,
    "quantization_config": {"quant_method": "fp8", "weight_block_size": [128, 128]},
}


def grid(latency, **axes):
    """A row for each combination of the axes that are lists. `latency` gives a row's milliseconds."""
    lists = (values if isinstance(values, list) else [values] for values in axes.values())
    rows = [dict(zip(axes, values, strict=True)) for values in product(*lists)]
    return [row | {"latency": latency(row)} for row in rows]


def gemm_ms(row):
    """Linear in n and k, with a step after 64 rows."""
    return (2 if row["m"] > 64 else 1) * (0.01 + row["n"] * row["k"] * 1e-9)


def gemms(scale=1.0, **axes):
    sizes = [256, 4096, 6144, 16384, 32768]
    axes = {"gemm_dtype": "bfloat16", "m": [1, 64, 65, 128], "n": sizes, "k": sizes} | axes
    return grid(lambda row: scale * gemm_ms(row), **axes)


def decodes(scale=1.0):
    return grid(
        lambda row: scale * row["batch_size"] * (row["step"] + 1) * 2e-6,
        batch_size=[1, 32, 64, 128],
        isl=1,
        step=[2047, 4095, 8191],
        num_heads=32,
        num_key_value_heads=8,
        head_dim=128,
        attn_dtype="bfloat16",
        kv_cache_dtype="bfloat16",
    )


class LibraryRepository(Repository):
    root = "src/systems/data"

    def table(self, path, rows, **stated):
        """`path` is SYSTEM/FAMILY/FRAMEWORK/VERSION/TABLE."""
        *_, framework, version, _ = path.split("/")
        common = {
            "framework": framework.upper(),
            "version": version,
            "device": H100,
            "kernel_source": "default",
        }
        rows = [{k: v for k, v in (common | stated | row).items() if v is not ...} for row in rows]
        file = self.file(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.Table.from_pylist(rows), file)

    def file(self, path):
        return self.path / self.root / f"{path}_perf.parquet"

    def publish(self, **configs):
        files = {f"src/model_configs/{name}_config.json": config for name, config in configs.items()}
        return self.commit("2026-01-01", files)
