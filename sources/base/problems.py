"""What can be said of a problem, and of a timing, from its manifests alone."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import geometric_mean
from typing import Any

from ...warehouse.model.manifest import Manifest
from ...warehouse.model.runs import Finding, Problem


def describe(source: str, benchmark: str, operation: Manifest, workload: Manifest, **more: Any) -> Problem:
    """The problem that a WorkloadCase or a WorkloadSuite poses."""
    constants = {name: axis["value"] for name, axis in operation.spec["axes"].items() if "value" in axis}
    is_suite = workload.kind == "WorkloadSuite"
    cases = [constants | case["axes"] for case in (workload.spec["cases"] if is_suite else [workload.spec])]
    values: dict[str, set[int]] = defaultdict(set)
    for case in cases:
        for name, value in case.items():
            values[name].add(value)
    fixed = {name: min(taken) for name, taken in values.items() if len(taken) == 1}
    tensors = {given["name"]: given["tensor"] for given in operation.spec["inputs"] if "tensor" in given}
    if not is_suite:
        tensors |= workload.spec["tensors"]
    return Problem(
        source=source,
        benchmark=benchmark,
        variant=workload.digest,
        shapes={
            name: [fixed.get(size, size) for size in tensor["shape"]] for name, tensor in tensors.items()
        },
        dtypes=sorted({tensor["dtype"] for tensor in tensors.values()}),
        axes={name: fixed[name] if name in fixed else sorted(values[name]) for name in sorted(values)},
        flops=_gemm_flops(benchmark, operation, cases),
        suite_cases=len(cases) if is_suite else None,
        **more,
    )


def _gemm_flops(benchmark: str, operation: Manifest, cases: Sequence[Mapping[str, int]]) -> float | None:
    """2·M·N·K for one plain product; over a suite the geometric mean, as its latency is."""
    free = {name for name, axis in operation.spec["axes"].items() if axis["role"] == "variable"}
    if (
        operation.spec["family"] != "gemm"
        or re.search(r"group|sparse|dual|fused", benchmark.lower())
        or not free <= {"m", "n", "k", "l", "seed"}
        or any("world_size" in case or min(case.get(axis, 0) for axis in "mnk") <= 0 for case in cases)
    ):
        return None
    counts = [2.0 * case["m"] * case["n"] * case["k"] * max(case.get("l", 1), 1) for case in cases]
    return counts[0] if len(counts) == 1 else geometric_mean(counts)


def inconsistent_statistics(
    middle: float, least: float | None, most: float | None, std: float | None
) -> list[Finding]:
    """A finding if no set of samples could have these statistics. All are in nanoseconds."""
    if least is not None and middle < least:
        reason = f"is below the minimum of {least / 1e6:g} ms"
    elif most is not None and middle > most:
        reason = f"is above the maximum of {most / 1e6:g} ms"
    # Three significant digits can hide 1% of the range.
    elif least is not None and most is not None and std is not None and std > most - least + most / 100:
        reason = f"has a standard deviation of {std / 1e6:g} ms, wider than its whole range"
    else:
        return []
    return [Finding("inconsistent_statistics", f"The time of {middle / 1e6:g} ms {reason}.")]
