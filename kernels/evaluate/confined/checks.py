"""Comparing outputs with the reference's."""

import math
from dataclasses import dataclass
from typing import Any

import torch

from ...harness.workload import Record
from ...kernelbench.audit import chunks


@dataclass(frozen=True)
class Tolerance:
    atol: float
    rtol: float

    def mismatch(self, actual: Any, expected: Any, places: Any = None, shape: Any = None) -> Record | None:
        """How many elements are wrong, and the worst. With `places`, both are samples of a `shape`."""
        is_exact = not (expected.is_floating_point() or expected.is_complex())
        atol, rtol = (0, 0) if is_exact else (self.atol, self.rtol)
        count = start = 0
        worst = (-1.0, 0, None, None)
        for ours, theirs in zip(chunks(actual), chunks(expected), strict=True):
            theirs = theirs.to(ours.dtype)  # they may be float64
            wrong = ~torch.isclose(ours, theirs, rtol=rtol, atol=atol, equal_nan=True)
            if found := int(torch.count_nonzero(wrong)):
                errors = (ours - theirs).abs().nan_to_num_(math.inf, math.inf).masked_fill_(~wrong, -1)
                at = int(errors.argmax())
                count += found
                if float(errors[at]) > worst[0]:
                    worst = (float(errors[at]), start + at, ours[at].item(), theirs[at].item())
            start += len(ours)
        if not count:
            return None
        error, at, got, wanted = worst
        at, index = at if places is None else int(places[at]), list[int]()
        for length in reversed(expected.shape if places is None else shape):
            at, rest = divmod(at, length)
            index.insert(0, rest)
        return {
            "wrong_elements": count,
            "checked_elements": expected.numel(),
            "largest_error": error if math.isfinite(error) else None,
            "index": index,
            "actual": f"{got:.7g}",
            "expected": f"{wanted:.7g}",
        }


def relative_error(actual: Any, expected: Any) -> float:
    """The norm of the difference over that of `expected`, where that is finite."""
    finite = expected.isfinite()
    actual, expected = _wide(actual[finite]), _wide(expected[finite])
    error, size = float((actual - expected).norm()), float(expected.norm())
    return error / size if size else 0.0 if error == 0 else math.inf


def variation_error(actual: Any, expected: Any) -> float:
    """How far the changes from call to call (the rows) are from the expected ones. A constant scores 1.

    An error that is the same in every call, as that of rounded weights, drops out.
    """
    actual, expected = _wide(actual), _wide(expected)
    return relative_error(actual - actual.mean(0), expected - expected.mean(0))


def weight_sums(model: Any) -> list[str]:
    """Enough to tell whether two models drew the same weights, in whatever layout."""
    weights = [*model.parameters(), *model.buffers()]
    return sorted({f"{float(w.sum(dtype=torch.float32)):.4g}" for w in weights if _is_weight(w)})


def _is_weight(tensor: Any) -> bool:
    return bool(tensor.is_floating_point() and tensor.numel() and tensor.dtype.itemsize > 1)


def _wide(tensor: Any) -> Any:
    return tensor.to(torch.complex128 if tensor.is_complex() else torch.float64)
