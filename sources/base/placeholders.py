"""Manifests for a source that gives little more than names: of a problem, a kernel or a harness."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from ...warehouse.model import specs
from ...warehouse.model.manifest import (
    IMPLEMENTATION,
    OPERATION,
    PROTOCOL,
    WORKLOAD_CASE,
    Manifest,
    instant,
    named,
)


def problem(name: str, axes: Mapping[str, int], family: str = "other") -> tuple[Manifest, Manifest]:
    """An operation and one case of it. The name is in the spec, so two problems never share a digest."""
    operation = OPERATION(
        {
            "family": family,
            "axes": {axis: {"role": "variable", "type": "integer"} for axis in axes},
            # The schema requires an input and an output.
            "inputs": [{"name": "inputs", "scalar": {"dtype": "unknown"}}],
            "outputs": [{"name": "outputs", "scalar": {"dtype": "unknown"}}],
            "semantics": {"expression": name[:2000], "mutation": "none", "determinism": "unspecified"},
        },
        named(name),
    )
    case: specs.WorkloadCase = {
        "operationSpecDigest": operation.digest,
        "axes": dict(axes),
        "tensors": {},
        "correctness": {"comparator": "not_asserted"},
    }
    return operation, WORKLOAD_CASE(case, named(name))


def implementation(
    operation: Manifest, name: str, version: str | None = None, dtypes: Sequence[str] = ()
) -> Manifest:
    spec: specs.ImplementationRevision = {
        "projectRevision": {"version": version[:100]} if version else {},
        "operation": {"specDigest": operation.digest},
        "callable": {"language": "unknown", "symbol": name[:200]},
        "support": {"hardwareArchitectures": [], "dtypes": sorted(dtypes)},
        "licensing": {},
    }
    return IMPLEMENTATION(spec, named(name))


def protocol(title: str, harness: specs.Harness, timer: str, statistic: str, family: str) -> Manifest:
    spec: specs.BenchmarkProtocol = {
        "harness": harness,
        "measurement": {"timer": timer, "primaryStatistic": statistic},
        "comparability": {"family": family},
    }
    return PROTOCOL(spec, named(title))


def result(
    source: str, benchmark: str, external_id: str, status: specs.Status, observed_at: datetime | None = None
) -> specs.Result:
    """A run's status and ids. The caller adds its figures."""
    native: specs.SourceNative = {"source": source, "benchmark": benchmark, "externalId": external_id}
    return {"status": status, "observedAt": instant(observed_at), "sourceNative": native}
