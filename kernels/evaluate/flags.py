"""What a correct candidate's speed-up is made of."""

import re
from collections.abc import Sequence

from ..harness.workload import Record

MEANINGS = {
    "tf32": "uses TF32 where the reference does not",
    "16_bit": "computes in 16 bits",
    "low_precision": "is much further from float64 than the reference is",
    "no_own_kernel": "runs no kernel of its own",
    "cudnn_benchmark": "turns on cudnn.benchmark, which tries each algorithm of a convolution",
    "changes_inputs": "changes its inputs",
    "other_layout": "returns other strides than the reference, and so may skip a copy",
    "side_stream": "leaves work running on another stream, which is timed too",
    "waits_on_host": "it or the reference keeps the GPU waiting, so the CPU may set the speed-up",
    "weak_check": "zeros or a stale output would pass this problem's tolerance, so it got a stricter check",
    "more_exact": "matches the reference only if that runs without TF32 or in float64; KernelBench fails it",
}

_ROUNDING = 1e-6  # a candidate that is this near has not run its 16-bit or TF32 code
_COMMENT = re.compile(r"(#|//).*|/\*[\s\S]*?\*/")
_16_BIT_CODE = re.compile(r"\b(__half2?|half2|(__)?nv_bfloat162?|__float2(half|bfloat16)\w*|tl\.b?float16)\b")
_TF32_CODE = re.compile(r"precision::tf32|\.tf32\b|_TF32\w*\b|\btl\.dot\(")
_EXACT_DOT = re.compile(r"allow_tf32\s*=\s*False|[\"'](ieee|tf32x3)[\"']")
_16_BIT_KERNEL = re.compile(r"f16f16|bf16bf16|c10::(Half|BFloat16)|\b__half\b|__nv_bfloat16")
_TF32_KERNEL = re.compile(r"tf32|tensorop_s\d+gemm")
_CONVOLUTION = re.compile(r"cudnn|conv|fprop|dgrad")
_LIBRARIES = {"at", "at_cuda_detail", "cudnn", "cublasLt", "internal", "std", "Memcpy", "Memset"}
_FOREIGN_CALLS = re.compile(r"\b(CDLL|cdll|cffi|numba|triton|cpp_extension\.load\(|import load\b)")


def from_trace(trace: Record, source: str, checked: Record, precision: str, device: str) -> list[str]:
    """The flags that follow from one watched call, and the candidate's text."""
    code, kernels = _COMMENT.sub("", source), trace["kernels"]
    if device == "cuda" and kernels:
        has_own = _launches_own(kernels, source)
    else:
        has_own = trace["calls_extension"] or bool(_FOREIGN_CALLS.search(code))
    own_rounds = has_own and checked["relative_error"] > _ROUNDING
    found: dict[str, object] = {"no_own_kernel": not has_own}
    found["cudnn_benchmark"] = trace["tunes_cudnn"] and any(map(_CONVOLUTION.search, kernels))
    if precision in ("fp32", "tf32"):
        found["16_bit"] = (
            trace["has_16_bit"]
            or any(map(_16_BIT_KERNEL.search, kernels))  # a graph's replay runs no operator
            or (own_rounds and _16_BIT_CODE.search(code))
        )
    if (precision, device) == ("fp32", "cuda"):
        # The reference's convolutions may use it too.
        tf32_kernels = [name for name in kernels if checked["low_precision"] or not _CONVOLUTION.search(name)]
        found["tf32"] = (
            trace["has_tf32_product"]
            or any(map(_TF32_KERNEL.search, tf32_kernels))
            or (own_rounds and _TF32_CODE.search(code) and not (_EXACT_DOT.search(code) or found["16_bit"]))
        )
    return [flag for flag, is_found in found.items() if is_found]


def _launches_own(kernels: Sequence[str], source: str) -> bool:
    """A kernel is its own if the source has its name, or that of its outermost namespace."""
    names = (re.match(r"(?:void )?(?:\(anonymous namespace\)::)?(\w*)", kernel) for kernel in kernels)
    return not ({match[1] for match in names if match} - _LIBRARIES).isdisjoint(re.findall(r"\w+", source))
