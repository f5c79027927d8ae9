"""What a problem's check can tell, and a stricter one for where zeros or a stale output would pass it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import torch

from ...kernelbench.audit import tensors
from .checks import Tolerance, relative_error, variation_error
from .reference import Reference

_DRAWS = 8
# A constant or stale output has a variation error of 1 or more, and zeros a relative error of 1.
_LEAST_VARIATION_LIMIT, _MOST_VARIATION_LIMIT = 0.3, 0.7
_LEAST_RELATIVE_LIMIT, _MOST_RELATIVE_LIMIT = 0.02, 0.5
_NOISE_FACTOR = 3  # an honest kernel rounds differently, and may round more


@dataclass
class Power:
    unjudged: str | None = None  # why no output can be called correct
    repeats: bool = True
    is_sparse: bool = False  # a sample misses the elements that change, so every call is checked whole
    limits: dict[int, tuple[float, float]] = field(default_factory=dict)  # by output: relative, variation

    def objection(self, actual: Sequence[list[Any]], expected: Sequence[list[Any]]) -> str | None:
        """Why these calls' samples fail the stricter check, if they do."""
        for output, (relative_limit, variation_limit) in self.limits.items():
            ours, theirs = _column(actual, output), _column(expected, output)
            if not (error := relative_error(ours, theirs)) <= relative_limit:
                return f"it is within the tolerance, as zeros would be, but off by {error:.0%} of the values"
            if not (error := variation_error(ours, theirs)) <= variation_limit:
                return (
                    "it is within the tolerance, as a constant would be, but does not follow its inputs: its "
                    f"changes from call to call are off by {error:.0%}"
                )
        return None


def assess(reference: Reference, tolerance: Tolerance, first: list[Any]) -> Power:
    """`first` is the whole output of draw 0."""

    def differs(draw: int, within: Tolerance) -> bool:
        return any(map(within.mismatch, reference.outputs(reference.inputs(draw)), first))

    if differs(0, tolerance):
        return Power("the reference gives other outputs each time for the same seed", repeats=False)
    exact, power = Tolerance(0, 0), Power()
    samples = [reference.sample(first), reference.expected(1), reference.expected(2)]
    # Twice as wide, since the average output is nearer than another input's.
    wide = Tolerance(2 * tolerance.atol, 2 * tolerance.rtol)
    weak = [i for i in range(len(first)) if any(_is_weak(a[i], b[i], wide) for a, b in _pairs(samples))]
    if not weak:
        return power
    samples += [reference.expected(draw) for draw in range(3, _DRAWS)]
    varying = [i for i in weak if any(exact.mismatch(a[i], b[i]) for a, b in _pairs(samples))]
    if len(weak) == len(first) and not varying:
        if differs(1, tolerance):
            return Power(is_sparse=True)
        one, other = (reference.sample(list(tensors(reference.inputs(draw)))) for draw in (0, 1))
        if all(map(torch.equal, one, other)):
            return Power("get_inputs gives the same values each time; make them random, and set no seed")
        return Power("the reference's output is the same for all inputs")
    rivals = [[reference.sample(reference.outputs(reference.inputs(draw))) for draw in range(_DRAWS)]]
    with suppress(RuntimeError, TypeError):  # it names a dtype, or does not fit
        rivals.append([reference.expected(draw, "float64") for draw in range(_DRAWS)])
    for output in varying:
        ours, others = _column(samples, output), [_column(rival, output) for rival in rivals]
        relative = _NOISE_FACTOR * max(relative_error(other, ours) for other in others)
        variation = _NOISE_FACTOR * max(variation_error(other, ours) for other in others)
        if variation <= 1:
            power.limits[output] = (
                min(max(relative, _LEAST_RELATIVE_LIMIT), _MOST_RELATIVE_LIMIT),
                min(max(variation, _LEAST_VARIATION_LIMIT), _MOST_VARIATION_LIMIT),
            )
    if len(weak) == len(first) and not power.limits:
        power.unjudged = "the reference's output changes with its inputs by little more than its own noise"
    return power


def _is_weak(one: Any, other: Any, tolerance: Tolerance) -> bool:
    return not (tolerance.mismatch(one, other) and tolerance.mismatch(torch.zeros_like(other), other))


def _pairs(samples: Sequence[list[Any]]) -> list[tuple[list[Any], list[Any]]]:
    return [(samples[0], other) for other in samples[1:]]


def _column(samples: Sequence[list[Any]], output: int) -> Any:
    return torch.stack([sample[output] for sample in samples])
