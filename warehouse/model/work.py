"""The FLOPs and the least memory traffic of an operation, where its sizes alone decide them."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .dtypes import BYTES, dtypes_in_name, storage_width
from .operations import words

Shapes = Mapping[str, Sequence[int | str]]


class Work(NamedTuple):
    flops: float | None = None
    least_bytes: float | None = None


def work_of(
    operation: str,
    name: str,
    shapes: Shapes | None,
    axes: Mapping[str, int],
    dtypes: Sequence[str],
    outputs: int = 1,
) -> Work:
    """The work of one forward pass at one size. What is unknown, or depends on the data, is None."""
    sizes = [[size for size in shape if isinstance(size, int)] for shape in (shapes or {}).values()]
    if sum(map(len, sizes)) < sum(map(len, (shapes or {}).values())):
        sizes = []
    flops = elements = None
    if operation in ("gemm", "gemv"):
        flops, elements = _product(name, sizes, axes)
    elif operation == "attention":
        flops, elements = _paged_decode(name, axes)
    elif sizes:
        elements = _row_wise(operation, name, sizes, outputs)
    width = _element_bytes(name, dtypes)
    return Work(flops or None, elements * width if elements and width else None)


def _element_bytes(name: str, dtypes: Sequence[str]) -> float | None:
    """The narrowest type that is stored. Packed types are stored as int8, and only the name tells which."""
    packed = dtypes_in_name(name) if "int8" in dtypes or not dtypes else []
    return min((BYTES[width] for dtype in packed or dtypes if (width := storage_width(dtype))), default=None)


def _product(name: str, sizes: list[list[int]], axes: Mapping[str, int]) -> tuple[float | None, float | None]:
    if re.search(r"sparse|triangular|projection|attention", words(name)) or "world_size" in axes:
        return None, None
    others = {axis for axis in axes if not re.fullmatch(r"[mnk](_\w+)?|seed|l|batch(_size)?", axis)}
    if len(sizes) == 2 and max(map(len, sizes)) > 2 and (found := _product_of_shapes(*sizes)):
        batch, m, n, k = found
    elif not others and {"m", "k"} <= set(axes) and ("n" in axes or "gemv" in words(name)):
        batch = math.prod(max(axes.get(axis, 1), 1) for axis in ("l", "batch", "batch_size"))
        m, n, k = axes["m"], axes.get("n", 1), axes["k"]
    elif len(sizes) == 2 and (found := _product_of_shapes(*sizes)):
        batch, m, n, k = found
    else:
        return None, None
    if not all(0 < size < 2**63 for size in (batch, m, n, k)):
        return None, None
    return 2.0 * batch * m * n * k, float(batch * (m * k + n * k + m * n))


def _product_of_shapes(a: list[int], b: list[int]) -> tuple[int, int, int, int] | None:
    """The batch, M, N and K of `a @ b`."""
    if min(len(a), len(b)) < 2 or a[-1] != b[-2]:
        return None
    if len(b) == 2:
        return 1, math.prod(a[:-1]), b[-1], a[-1]
    return (math.prod(a[:-2]), a[-2], b[-1], a[-1]) if a[:-2] == b[:-2] else None


def _paged_decode(name: str, axes: Mapping[str, int]) -> tuple[float | None, float | None]:
    """With one token a page, the number of pages in use is the number of keys."""
    needed = ("num_kv_indices", "batch_size", "num_qo_heads", "num_kv_heads", "head_dim")
    if (
        "decode" not in name
        or axes.get("page_size") != 1
        or not all(0 < axes.get(a, 0) < 2**63 for a in needed)
    ):
        return None, None
    keys, batch, heads, kv_heads, dim = (axes[axis] for axis in needed)
    return 4.0 * keys * heads * dim, 2.0 * dim * (keys * kv_heads + batch * heads)


def _row_wise(operation: str, name: str, sizes: list[list[int]], outputs: int) -> float | None:
    """Each input is read once, and each output, which is as large as the first input, is written once."""
    if not all(0 < size < 2**63 for shape in sizes for size in shape) or max(map(len, sizes)) > 8:
        return None
    counts = [float(math.prod(shape)) for shape in sizes]
    if operation in ("rmsnorm", "layernorm"):
        return sum(counts) + counts[0]
    if operation == "add_rmsnorm":
        return sum(counts) + counts[0] * min(outputs, 2)
    if operation in ("softmax", "activation", "scan") and len(sizes) == 1:
        # A gated activation halves its input.
        return counts[0] * (1.5 if "glu" in name.lower() else 2)
    return None
