"""What a problem's axes mean, so that one question about size fits kernels that name them differently."""

import itertools
import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple, SupportsInt, cast

from ..errors import InputError
from ..model.operations import words
from ..storage.database import Row
from .search_terms import axis_spellings, usual_axis

Axes = Mapping[str, float | Iterable[float]]
"""The sizes that a user asks for: one value of each axis, or several."""
Size = Mapping[str, int]

MOST_SIZES = 100
_PRODUCTS = ("gemm", "grouped_gemm", "fused_gemm")
# These treat each token alike, so 4 sequences of 16 tokens are the same work as 64 rows.
_PER_TOKEN = {
    *_PRODUCTS,
    *("mlp", "moe", "moe_routing", "rope", "rmsnorm", "add_rmsnorm", "layernorm", "softmax"),
    *("cross_entropy", "loss", "loss_fused_linear", "activation", "elementwise", "quantize", "embedding"),
}
_ATTENTION = ("attention", "attention_mla")
# When a common size is shown, these axes would only repeat it, so they are hidden.
_RESTATED = {
    "batch_size": ("len_indptr",),
    "num_tokens": ("total_q",),
    "context_len": ("num_kv_indices", "num_pages", "total_kv", "prefill"),
}


class Compared(NamedTuple):
    axis: str
    has: Any
    """A number, a suite's list of them, or None if the problem lacks the axis."""
    wanted: int


def asked_sizes(axes: Axes | None) -> list[Size]:
    """Each combination of the values. With no axes, that is one empty size, which every problem has."""
    values: dict[str, list[int]] = {}
    first_spelling: dict[str, str] = {}
    for name, given in (axes or {}).items():
        several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        if not (numbers := [_whole_number(name, value) for value in several]):
            raise InputError(f"The axis {name} has no value. Give one, or leave it out.")
        name = first_spelling.setdefault(usual_axis(name), name)
        values[name] = sorted({*values.get(name, ()), *numbers})
    if math.prod(map(len, values.values())) > MOST_SIZES:
        raise InputError(f"The axes' values make more than {MOST_SIZES} sizes. Ask for fewer.")
    return [dict(zip(values, size, strict=True)) for size in itertools.product(*values.values())]


def _whole_number(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Real | Decimal) or value % 1 != 0 or value < 0:
        raise InputError(f"The axis {name} takes whole numbers, such as 4096, not {value!r}.")
    if (number := int(cast(SupportsInt, value))) >= 2**63:
        raise InputError("An axis's value must fit in 64 bits.")
    return number


def axis_value(row: Row, name: str) -> Any:
    """An axis's value under any of its names: a number, a suite's list of them, or None."""
    if (axis := _axis_named(name, tuple(row["axes"] or ()))) is None:
        return None
    value = row["axes"][axis]
    is_sizes = isinstance(value, list) and value and all(isinstance(number, int) for number in value)
    return value if is_sizes or isinstance(value, int) else None


@lru_cache(maxsize=4096)
def _axis_named(name: str, axes: tuple[str, ...]) -> str | None:
    spelled = {axis.lower(): axis for axis in axes}
    return next((spelled[spelling] for spelling in axis_spellings(name) if spelling in spelled), None)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def common_sizes(row: Row) -> Row:
    """`num_tokens`, and for attention `batch_size`, `seq_len` and `context_len`, where the axes give them."""
    if row["operation"] in _ATTENTION:
        found = _attention_sizes(row)
    else:
        found = {"num_tokens": _tokens(row) if row["operation"] in _PER_TOKEN else None}
    return {name: value for name, value in found.items() if value is not None}


def sizes_of(row: Row, common: Row | None = None) -> dict[str, int]:
    """The sizes to show for one case: derived ones such as `num_tokens` first, and then its own axes."""
    if row["suite_cases"]:
        return {}
    common = common_sizes(row) if common is None else common
    if row["operation"] not in _ATTENTION:
        shown = ["num_tokens"] if axis_value(row, "seq_len") is not None else []
    elif _is_decode(row):
        shown = ["batch_size", "context_len"]
    else:
        shown = ["batch_size", "num_tokens", "context_len"]
    shown = [name for name in shown if name in common]
    hidden = {"seed", *(axis for name in shown for axis in _RESTATED[name])}
    own = {
        name: size
        for name, size in (row["axes"] or {}).items()
        if isinstance(size, int) and name not in hidden
    }
    return {name: common[name] for name in shown if name not in map(usual_axis, own)} | own


def implied_sizes(row: Row) -> dict[str, int]:
    """The shown sizes that were derived from its axes, such as `num_tokens`."""
    return {name: value for name, value in sizes_of(row).items() if name not in row["axes"]}


def compare(row: Row, size: Size) -> list[Compared]:
    """Each axis that was asked for, beside the problem's value of it."""
    if not size:
        return []
    common = common_sizes(row)
    asked = {usual_axis(name): (name, value) for name, value in size.items()}
    kind = reading(row, common)
    # A batch with no length is one token of each sequence, as in a decode step.
    if kind == "rows" or (kind == "sequences" and "batch_size" in asked):
        if factors := [asked.pop(name)[1] for name in ("batch_size", "seq_len") if name in asked]:
            asked.setdefault("num_tokens", ("num_tokens", math.prod(factors)))
    elif kind == "decode" and asked.get("seq_len", ("", 1))[1] > 1:
        asked.setdefault("context_len", ("context_len", asked.pop("seq_len")[1]))
    return [Compared(name, measure(row, common, name), value) for name, value in asked.values()]


def reading(row: Row, common: Row) -> str | None:
    """What a `batch_size` and `seq_len` that are asked for mean to this problem, if not its own axes."""
    if row["operation"] in _PER_TOKEN and "num_tokens" in common:
        return "rows" if axis_value(row, "seq_len") is None else "sequences"
    return "decode" if "context_len" in common and _is_decode(row) else None


def measure(row: Row, common: Row, name: str) -> Any:
    """The value that an axis of this name is compared with."""
    return common[usual] if (usual := usual_axis(name)) in common else axis_value(row, name)


def _tokens(row: Row) -> Any:
    """How many rows the kernel works on; None where an input has dimensions that the axes do not explain."""
    if (tokens := axis_value(row, "num_tokens")) is not None:
        return tokens
    batch, length = axis_value(row, "batch_size"), axis_value(row, "seq_len")
    if length is not None:
        return _product(1 if batch is None else batch, length)
    m = axis_value(row, "m") if row["operation"] in _PRODUCTS else None
    dimensions = [size for size in next(iter((row["shapes"] or {}).values()), ()) if size != 1]
    if len(dimensions) > 2 or (m is not None and batch not in (None, 1)):
        return None
    return batch if m is None else m


def _attention_sizes(row: Row) -> Row:
    batch, length, tokens, context = (
        axis_value(row, name) for name in ("batch_size", "seq_len", "num_tokens", "context_len")
    )
    if batch is None and (offsets := axis_value(row, "len_indptr")) is not None:
        batch = [count - 1 for count in offsets] if isinstance(offsets, list) else offsets - 1
    if _is_decode(row):
        # A decode step has one new token of each sequence, so a longer `seq_len` is its context.
        if context is None:
            context = length if length not in (None, 1) else axis_value(row, "prefill")
            length = None if length == context else length
        length = length or 1
    if tokens is None and batch is not None and length is not None:
        tokens = _product(batch, length)
    if isinstance(batch, int) and batch > 0:
        keys, pages = axis_value(row, "total_kv"), axis_value(row, "num_kv_indices")
        # Not for prefill, whose published page counts are often too small for its queries.
        if (
            keys is None
            and pages is not None
            and _is_decode(row)
            and (page_size := axis_value(row, "page_size"))
        ):
            keys = _product(pages, page_size)
        if context is None and isinstance(keys, int):
            context = round(keys / batch)
        if length is None and isinstance(tokens, int):
            length = round(tokens / batch)
    return {"batch_size": batch, "seq_len": length, "num_tokens": tokens, "context_len": context}


def _is_decode(row: Row) -> bool:
    return "decode" in words(row["benchmark"]).split()


def _product(a: Any, b: Any) -> Any:
    """For a suite's lists, every product that its cases could have."""
    if isinstance(a, int) and isinstance(b, int):
        return a * b
    return sorted({x * y for x in as_list(a) for y in as_list(b)})
