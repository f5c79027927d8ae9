"""Building a `Problem` from its manifests, and checking that a timing's statistics are consistent."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from statistics import geometric_mean
from typing import Any

from ...warehouse.model.canonical import digest, parse_canonical
from ...warehouse.model.manifest import Manifest
from ...warehouse.model.operations import classify, direction
from ...warehouse.model.runs import Finding, Problem
from ...warehouse.model.work import work_of


def describe(source: str, benchmark: str, operation: Manifest, workload: Manifest, **more: Any) -> Problem:
    """The `Problem` for an operation and its WorkloadCase or WorkloadSuite."""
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
        flops=_mean_flops(benchmark, list(tensors), cases) if is_suite else None,
        output_dtypes=[given.get("tensor", {}).get("dtype", "") for given in operation.spec["outputs"]],
        description=str(operation.metadata.get("description", "")),
        definition=_definition(benchmark, operation),
        suite_cases=len(cases) if is_suite else None,
        **more,
    )


def _definition(benchmark: str, operation: Manifest) -> str:
    """Two sources define the same problem if its name, without a leading number, and its spec are equal.

    `family` is each source's own label, and only some sources publish a `reference`.
    """
    name = re.sub(r"^\d+_", "", benchmark)
    return _digest_of_definition(name, operation.canonical_spec)


@lru_cache(maxsize=1024)
def _digest_of_definition(name: str, spec: str) -> str:
    kept = {key: value for key, value in parse_canonical(spec).items() if key not in ("family", "reference")}
    return digest({"name": name, "spec": kept})


def _mean_flops(benchmark: str, inputs: Sequence[str], cases: Sequence[Mapping[str, int]]) -> float | None:
    """The geometric mean of the cases' FLOPs, to match a suite's time, which is a geometric mean."""
    operation = classify(benchmark, tuple(inputs))
    if direction(benchmark, tuple(inputs)) != "forward":
        return None
    counts = [flops for case in cases if (flops := work_of(operation, benchmark, None, case, ()).flops)]
    return geometric_mean(counts) if counts and len(counts) == len(cases) else None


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
