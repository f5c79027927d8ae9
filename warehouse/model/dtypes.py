"""One spelling for each data type. It imports nothing slow to load, as `kernelhouse check` uses it."""

import re
from collections.abc import Sequence

DTYPES = {
    "bfloat16": "bf16",
    "float16": "fp16",
    "float32": "fp32",
    "float64": "fp64",
    "float8_e4m3fn": "fp8_e4m3",
    "float8_e5m2": "fp8_e5m2",
}
BYTES = {"fp4": 0.5, "fp6": 0.75, "fp8": 1.0, "bf16": 2.0, "fp16": 2.0, "fp32": 4.0, "fp64": 8.0}
INFORMAL = {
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
    return DTYPES.get(name) or INFORMAL.get(name, name)


def storage_width(dtype: str) -> str | None:
    """The key of `BYTES` for a floating-point type: `fp4` for `nvfp4`, `fp8` for `fp8_e4m3`."""
    if dtype in BYTES:
        return dtype
    narrow = re.match(r"(?:nv|mx)?(?:fp|float)([468])(?!\d|_e8m0)", dtype)
    return f"fp{narrow[1]}" if narrow else None


def dtypes_in_name(name: str) -> list[str]:
    """The floating-point types that a problem's name states for its inputs."""
    inputs = name.lower().partition("_out_nv")[0]
    return re.findall(r"(?<![a-z0-9])((?:nv|mx)?fp[468]|bf16|fp16|fp32|fp64)(?![a-z0-9])", inputs)


def compute_dtypes(name: str, stored: Sequence[str]) -> list[str]:
    """The floating-point types that a problem computes in, the one that sets its speed first.

    Types in the name take priority, widest first, since tensors may be packed or hold scales.
    Otherwise use the tensors' types, narrowest first, since the wider ones are scales or statistics.
    """
    if stated := dtypes_in_name(name):
        return sorted(dict.fromkeys(stated), key=lambda dtype: -BYTES[storage_width(dtype) or dtype])
    floats = [(BYTES[width], dtype) for dtype in stored if (width := storage_width(dtype))]
    return [dtype for _, dtype in sorted(floats)]
