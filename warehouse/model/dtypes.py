"""One spelling for each data type. It imports nothing slow to load, as `kernelhouse check` uses it."""

import re

DTYPES = {
    "bfloat16": "bf16",
    "float16": "fp16",
    "float32": "fp32",
    "float64": "fp64",
    "float8_e4m3fn": "fp8_e4m3",
    "float8_e5m2": "fp8_e5m2",
}
_INFORMAL = {
    "half": "fp16",
    "f16": "fp16",
    "float": "fp32",
    "single": "fp32",
    "f32": "fp32",
    "double": "fp64",
    "f64": "fp64",
}


def precision(text: str) -> str:
    """`BF16`, `bfloat16` and `torch.bfloat16` are all `bf16`."""
    name = re.sub(r"(?<=[a-z])[ _-](?=\d)", "", text.strip().lower().removeprefix("torch."))
    return DTYPES.get(name) or _INFORMAL.get(name, name)
