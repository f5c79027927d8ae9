"""Asks whether upstream's check can tell a right kernel from a wrong one, and counts a problem's work.

Upstream accepts a kernel if `allclose(expected, actual, atol=t, rtol=t)`. An error here is the least
such t at which an output passes, so it can be held against any tolerance. For the worker only.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from statistics import median
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from ..harness.timers import StoppingRule
from ..harness.workload import Record
from .method import PRECISIONS, SEED, Method
from .model import Instance, allow_tf32, build
from .problems import Problem
from .timing import sample

DRAWS = 5  # as many inputs as upstream's evaluation tries
_CLEAR_FAILURE = 100  # times the tolerance: no further draw is needed
_CHUNK = 2**26  # elements compared at once: some outputs take 8 GB
_TF32_TRIALS = StoppingRule(least=3, most=20, relative_error=0.01, least_s=0.005, most_s=0.1)


def examine(problem: Problem, method: Method, median_ns: float | None) -> Record:
    """The fields `work` and `audit` of a problem's record. Both are of the eager model."""
    instance = build(problem, method)
    tolerance = PRECISIONS[method.precision].tolerance
    # Inputs drawn with the weights' seed are correlated with them. Upstream times those, but checks others.
    instance.draw_inputs(SEED + 1)
    # Cloned, since a model may return a buffer that its next call overwrites.
    first = [tensor.clone() for tensor in _outputs(instance)]
    if not first:
        raise ValueError("the model returns no tensor")
    repeat_error = _error(_outputs(instance), first)
    work = {
        "flops": _flops(instance),
        "input_bytes": _size(tensors(instance.inputs)),
        "parameter_bytes": _size(instance.model.parameters()),
        "output_bytes": _size(first),
    }
    zeros_error, other_inputs_error = _median_errors(instance, first, tolerance)
    del first
    audit = {
        "tolerance": tolerance,
        "zeros_pass": zeros_error <= tolerance,
        "ignores_inputs": other_inputs_error <= tolerance,
        "repeatable": repeat_error <= tolerance,
        "zeros_error": _rounded(zeros_error),
        "other_inputs_error": _rounded(other_inputs_error),
        "repeat_error": _rounded(repeat_error),
        "tf32_speedup": _tf32_speedup(instance, method, median_ns),
    }
    return {"work": work, "audit": audit}


def load_flop_counter() -> None:
    """The counter imports much of PyTorch's compiler when it first sees an operation."""
    with FlopCounterMode(display=False):
        torch.empty(0, device="cpu")


def _median_errors(instance: Instance, first: list[Any], tolerance: float) -> tuple[float, float]:
    """The errors of zeros and of `first`, as outputs for other inputs.

    The median, because a check that a wrong kernel passes more often than not proves nothing either.
    """
    zeros, others = [], []
    for draw in range(DRAWS):
        instance.draw_inputs(SEED + 2 + draw)
        expected = _outputs(instance)
        zeros.append(_error(expected, None))
        others.append(_error(expected, first))
        del expected
        if min(*zeros, *others) > _CLEAR_FAILURE * tolerance:
            break
    return median(zeros), median(others)


def _tf32_speedup(instance: Instance, method: Method, median_ns: float | None) -> float | None:
    if (method.device, method.precision, method.mode.backend) != ("cuda", "fp32", None) or not median_ns:
        return None
    if method.tf32_variables:  # in fp32, one that forbids TF32
        return None
    allow_tf32(True)
    samples = sample(partial(instance.model, *instance.inputs), "cuda", _TF32_TRIALS, warmups=1)
    return _rounded(median_ns / median(samples.elapsed_ns))


def _flops(instance: Instance) -> int | None:
    """Of matrix products, convolutions and attention. None where there is none: other work is not counted."""
    if any(isinstance(module, torch.nn.RNNBase) for module in instance.model.modules()):
        return None  # the counter misses their fused kernels, which are nearly all of the work
    with FlopCounterMode(display=False) as counter:
        instance.model(*instance.inputs)
    return int(counter.get_total_flops()) or None


def _error(expected: list[Any], actual: list[Any] | None) -> float:
    """The least tolerance at which `actual` passes, where None stands for zeros. Infinite if none does."""
    if actual is not None and [t.shape for t in expected] != [t.shape for t in actual]:
        return math.inf
    worst = 0.0
    for index, tensor in enumerate(expected):
        others = None if actual is None else iter(chunks(actual[index]))
        for chunk in chunks(tensor):
            if others is None:
                errors = chunk.abs()
            else:
                other = next(others)
                # Equal infinities are close, though their difference is NaN.
                errors = ((chunk - other).abs() / (1 + other.abs())).masked_fill_(chunk == other, 0)
            error = float(errors.max())
            worst = max(worst, math.inf if math.isnan(error) else error)
    return worst


def chunks(tensor: Any) -> Iterator[Any]:
    if tensor.numel():
        for chunk in tensor.reshape(-1).split(_CHUNK):
            is_float = chunk.is_floating_point() or chunk.is_complex()
            yield chunk.to(torch.promote_types(chunk.dtype, torch.float32) if is_float else torch.float64)


def _outputs(instance: Instance) -> list[Any]:
    return list(tensors(instance.model(*instance.inputs)))


def tensors(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple | Mapping):
        for item in [value[key] for key in sorted(value, key=str)] if isinstance(value, Mapping) else value:
            yield from tensors(item)


def _size(found: Iterable[Any]) -> int:
    return sum(tensor.numel() * tensor.element_size() for tensor in found)


def _rounded(value: float) -> float | None:
    return float(f"{value:.4g}") if math.isfinite(value) else None
