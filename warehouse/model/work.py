"""The FLOPs and the least memory traffic of an operation, computed from its sizes."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .dtypes import BYTES, dtypes_in_name, storage_width
from .operations import words

Shapes = Mapping[str, Sequence[int | str]]

_ROW_WISE = ("rmsnorm", "add_rmsnorm", "layernorm", "softmax", "activation", "scan")
_SIZED_BY_AXES = (*_ROW_WISE, "reduction", "elementwise")
# The share of its inputs that an operation cannot avoid reading. A strided window may step over some.
_SHARE_READ = {
    **dict.fromkeys((*_ROW_WISE, "groupnorm", "norm_other", "reduction", "elementwise", "loss"), 1.0),
    **dict.fromkeys(("conv", "pooling"), 0.5),
}
# These need not read all their input: they index into it, or can stop early, like a product at zero.
_SELECTIVE = re.compile(r"index|scatter|gather|sparse|mask|paged|cache|ragged|prod\b")
# FlashInfer-Bench's names state the constant axes, which its traces leave out.
_AXES_IN_NAMES = tuple(
    map(
        re.compile,
        (
            r"norm_h(?P<hidden_size>\d{1,9})$",
            r"_n(?P<n>\d{1,9})_k(?P<k>\d{1,9})$",
            r"_h(?P<num_qo_heads>\d{1,9})_kv(?P<num_kv_heads>\d{1,9})"
            r"_d(?P<head_dim>\d{1,9})_ps(?P<page_size>\d{1,9})$",
        ),
    )
)
# What people call the sizes of a row-wise operation. `n` is whichever of rows and columns has no other name.
_SIZE_NAMES = {
    "rows": r"m|r|bt|(n_?|num_|total_)?(rows|tokens)",
    "batch": r"b|bs|batch(_?size)?",
    "sequence": r"s|t|seq(_?len(gth)?)?",
    "columns": r"h|d|dim|d_model|(hidden|vocab)(_?(size|dim))?|(n_?|num_)?(cols|columns)",
    "n": r"n",
    "elements": r"numel|(n_?|num_)?elements",
    "setting": r"seed|block(_?size|_\w)?|(num_)?(warps|stages|threads)",
}
_LENGTHS = ("numel", "elements", "n_elements", "num_elements", "n")  # not `size`, which may be in bytes


class Work(NamedTuple):
    flops: float | None = None
    least_bytes: float | None = None
    elements: float | None = None
    """The number of elements read and written. It gives the bytes once the data type is known."""
    read_bytes: float | None = None
    """What every correct kernel must read of the inputs."""


def work_of(
    operation: str,
    name: str,
    shapes: Shapes | None,
    axes: Mapping[str, int],
    dtypes: Sequence[str],
    output_dtypes: Sequence[str] = (),
) -> Work:
    """The work of one forward pass at one size. What is unknown, or depends on the data, is None."""
    sizes = [[size for size in shape if isinstance(size, int)] for shape in (shapes or {}).values()]
    if sum(map(len, sizes)) < sum(map(len, (shapes or {}).values())):
        sizes = []
    if not shapes:
        axes = _axes_in_name(name) | dict(axes)
        sizes = _row_wise_shapes(operation, axes) if operation in _SIZED_BY_AXES else []
    if operation in ("gemm", "gemv"):
        return _product(name, sizes, axes, dtypes, output_dtypes)
    flops = elements = read = None
    if operation == "attention":
        flops, elements = _paged_decode(name, axes)
    elif sizes and all(len(shape) <= 8 and all(0 < size < 2**63 for size in shape) for shape in sizes):
        counts = [float(math.prod(shape)) for shape in sizes]
        elements = _row_wise_elements(operation, name, counts, len(output_dtypes) or 1)
        if operation in _SHARE_READ and not _SELECTIVE.search(words(name)):
            # With an integer or boolean input, count only the first: the later ones may be narrower.
            read = _SHARE_READ[operation] * (sum(counts) if all(map(storage_width, dtypes)) else counts[0])
    elif not shapes and operation in _SIZED_BY_AXES and not _SELECTIVE.search(words(name)):
        # This may be only one dimension of the input, so it bounds the time but gives no throughput.
        read = next((float(axes[axis]) for axis in _LENGTHS if 0 < axes.get(axis, 0) < 2**63), None)
    width = min(_widths(name, dtypes), default=None)
    return Work(flops, elements and width and elements * width, elements, read and width and read * width)


def _axes_in_name(name: str) -> dict[str, int]:
    found = next(filter(None, (pattern.search(name) for pattern in _AXES_IN_NAMES)), None)
    return {axis: int(size) for axis, size in found.groupdict().items()} if found else {}


def _widths(name: str, dtypes: Sequence[str]) -> list[float]:
    """The bytes of each stored type. Packed types are stored as int8, and only the name tells which."""
    packed = dtypes_in_name(name) if "int8" in dtypes or not dtypes else []
    return [BYTES[width] for dtype in packed or dtypes if (width := storage_width(dtype))]


def _product(
    name: str, sizes: list[list[int]], axes: Mapping[str, int], dtypes: Sequence[str], outputs: Sequence[str]
) -> Work:
    if not (found := _product_sizes(name, sizes, axes)) or not all(0 < size < 2**63 for size in found):
        return Work()
    batch, m, n, k = found
    a, b, c = (float(batch * count) for count in (m * k, n * k, m * n))
    if not (widths := _widths(name, dtypes)):
        return Work(2 * c * k, elements=a + b + c)
    # A name such as `gemm_fp8_fp4` gives each packed operand its type. Other wider types are scales.
    each = "int8" in dtypes and dtypes_in_name(name)
    read = a * widths[0] + b * widths[-1] if each else (a + b) * min(widths)
    stated = [*outputs[:1], *dtypes_in_name(name.partition("_out_")[2])]
    # A product of narrow types is returned in 16 bits, unless something says otherwise.
    written = c * next((BYTES[w] for dtype in stated if (w := storage_width(dtype))), max(min(widths), 2))
    return Work(2 * c * k, read + written, a + b + c, read / 2 if "symmetric" in words(name) else read)


def _product_sizes(
    name: str, sizes: list[list[int]], axes: Mapping[str, int]
) -> tuple[int, int, int, int] | None:
    """The batch, M, N and K."""
    spaced = words(name)
    if re.search(r"sparse|triangular|projection|attention", spaced) or "world_size" in axes:
        return None
    if len(sizes) == 2 and max(map(len, sizes)) > 2 and (found := _product_of_shapes(*sizes)):
        return found
    others = {axis for axis in axes if not re.fullmatch(r"[mnk](_\w+)?|seed|l|batch(_size)?", axis)}
    if not others and {"m", "k"} <= set(axes) and ("n" in axes or "gemv" in spaced):
        batch = math.prod(max(axes.get(axis, 1), 1) for axis in ("l", "batch", "batch_size"))
        return batch, axes["m"], axes.get("n", 1), axes["k"]
    if len(sizes) != 2:
        return None
    a, b = (
        shape[::-1] if re.search(rf"transposed ({operand}|both)\b", spaced) else shape
        for operand, shape in zip("ab", sizes, strict=True)
    )
    return _product_of_shapes(a, b)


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


def _row_wise_shapes(operation: str, axes: Mapping[str, int]) -> list[list[int]]:
    """The input shapes, inferred from a timing's axes. Empty unless every axis has one clear meaning."""
    sizes: dict[str, int] = {}
    for axis, size in axes.items():
        role = next((role for role, names in _SIZE_NAMES.items() if re.fullmatch(names, axis)), None)
        if role is None or role in sizes:
            return []
        if role != "setting":
            sizes[role] = size
    if "n" in sizes:
        if (role := "rows" if "columns" in sizes else "columns") in sizes:
            return []
        sizes[role] = sizes.pop("n")
    if set(sizes) == {"elements"} and operation == "activation":
        return [[sizes["elements"]]]
    columns = sizes.pop("columns", None)
    if columns is None or set(sizes) not in ({"rows"}, {"batch"}, {"sequence"}, {"batch", "sequence"}):
        return []
    data = [*sizes.values(), columns]
    return [data] * (1 + (operation == "add_rmsnorm")) + [[columns]] * operation.endswith("norm")


def _row_wise_elements(operation: str, name: str, counts: list[float], outputs: int) -> float | None:
    """Each input is read once, and each output, which is as large as the first input, is written once."""
    if operation in ("rmsnorm", "layernorm"):
        return sum(counts) + counts[0]
    if operation == "add_rmsnorm":
        return sum(counts) + counts[0] * min(outputs, 2)
    if operation in _ROW_WISE and len(counts) == 1:
        # A gated activation halves its input.
        return counts[0] * (1.5 if re.search(r"glu|and mul\b", words(name)) else 2)
    return None
