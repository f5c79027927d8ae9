"""Library timings: the typed views' columns, and the least work of each operation."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

SOURCE = "aiconfigurator"
FRAMEWORKS = {"vllm": "vLLM", "sglang": "SGLang", "trtllm": "TensorRT-LLM"}


def _columns(text: str, integers: str) -> dict[str, str]:
    return {
        **dict.fromkeys(("hardware", "framework", "version", *text.split()), "VARCHAR"),
        **dict.fromkeys((*integers.split(), "latency_ns"), "BIGINT"),
        **dict.fromkeys(("finding", "kernel"), "VARCHAR"),
        **dict.fromkeys(("power_w", "power_limit_w"), "DOUBLE"),
        "path": "VARCHAR",
    }


_SEQUENCES = "batch_size seq_len context_len num_heads"
VIEWS = {
    "library_gemm": _columns("dtype", "m n k"),
    "library_attention": _columns("phase dtype kv_dtype", f"{_SEQUENCES} num_kv_heads head_dim window_size"),
    "library_mla": _columns("phase scope dtype kv_dtype weight_dtype model", f"{_SEQUENCES} tp_size"),
    "library_mla_bmm": _columns("step dtype", "num_tokens num_heads"),
    "library_moe": _columns(
        "dtype distribution", "num_tokens hidden_size intermediate_size topk num_experts tp_size ep_size"
    ),
    "library_collectives": _columns("collective dtype launch", "num_gpus message_size"),
}

# The MLA tables have no columns for these: all were timed at DeepSeek-V3's sizes.
MLA_HEAD = {"kv_lora_rank": 512, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128}
MLA_MODULE = {"hidden_size": 7168, "q_lora_rank": 1536}

# The bytes of a weight, and of the values that it is multiplied in. Any other type is taken to be the
# narrowest, so that a bound is never too high.
_BYTES = {
    **dict.fromkeys(("bf16", "fp16"), (2, 2)),
    **dict.fromkeys(("fp8", "fp8_block", "fp8_static", "int8"), (1, 1)),
    **dict.fromkeys(("int4_wo", "w4a16_mxfp4"), (0.5, 2)),
    **dict.fromkeys(("w4afp8", "w4a8_mxfp4_mxfp8"), (0.5, 1)),
    "int8_wo": (1, 2),
}


class Peak(NamedTuple):
    """A row of `core.peaks`: TFLOP/s and TB/s."""

    gpu: str
    pattern: str
    fp16: float
    fp8: float | None
    fp4: float | None
    bandwidth: float

    def tflops(self, width: float) -> float:
        """With values of so many bytes. A GPU without fp8 still multiplies int8 at twice the rate."""
        narrow = self.fp8 or 2 * self.fp16
        return self.fp16 if width >= 2 else narrow if width >= 1 else self.fp4 or 2 * narrow


def peak_of(device: str, peaks: Iterable[Peak]) -> Peak | None:
    return next((peak for peak in peaks if re.search(peak.pattern, device, re.IGNORECASE)), None)


def weight_bytes(dtype: str) -> float:
    return _BYTES.get(dtype, (0.5, 0.5))[0]


def value_bytes(dtype: str) -> float:
    return _BYTES.get(dtype, (0.5, 0.5))[1]


class Work(NamedTuple):
    """Each is a number for one shape, or an array for a table."""

    compute_ns: Any
    bytes: Any
    """What must be read or written, whatever the data."""


Typed = Callable[[str, Callable[[str], float]], Any]
"""Applies a function to the type in the named column."""


def work(view: str, phase: str | None, axes: Mapping[str, Any], typed: Typed, peak: Peak) -> Work | None:
    """The least that an operation takes. None for a collective, since no peak of the links is known."""

    def compute_ns(flops: Any, dtype: str = "dtype") -> Any:
        return flops / 1e3 / typed(dtype, lambda name: peak.tflops(value_bytes(name)))

    if view == "library_gemm":
        m, n, k = axes["m"], axes["n"], axes["k"]
        moved = n * k * typed("dtype", weight_bytes) + m * (n + k) * typed("dtype", value_bytes)
        return Work(compute_ns(2 * m * n * k), moved)
    if view == "library_moe":
        # A table does not say whether its experts have a gate, and so a third matrix.
        weights = axes.get("matrices", 2) * axes["hidden_size"] * axes["intermediate_size"] / axes["tp_size"]
        return Work(compute_ns(2 * axes["num_tokens"] * axes["topk"] / axes["ep_size"] * weights), 0)
    if view == "library_mla_bmm":
        rank, head = MLA_HEAD["kv_lora_rank"], MLA_HEAD["v_head_dim"]
        tokens, heads = axes["num_tokens"], axes["num_heads"]
        moved = heads * (rank * head + tokens * (rank + head)) * typed("dtype", weight_bytes)
        return Work(compute_ns(2 * tokens * heads * rank * head), moved)
    if view == "library_attention":
        multiplied, cached = 2 * axes["head_dim"], 2 * axes["head_dim"] * axes["num_kv_heads"]
    elif view == "library_mla":
        rank, plain, rope, value = MLA_HEAD.values()
        multiplied, cached = 2 * rank + rope if phase == "decode" else plain + rope + value, rank + rope
    else:
        return None
    batch, context, window = axes["batch_size"], axes["context_len"], axes.get("window_size", 0)
    seen = context - (window > 0) * (context > window) * (context - window)
    # A causal mask leaves each query the keys before it.
    pairs = seen if phase == "decode" else axes["seq_len"] * seen / 2
    # With a narrow cache, a kernel may multiply in the cache's type.
    return Work(
        compute_ns(2 * batch * pairs * axes["num_heads"] * multiplied, "kv_dtype"),
        batch * seen * cached * typed("kv_dtype", weight_bytes),
    )
