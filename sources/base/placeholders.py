"""Manifests for problems and programs of which little more than a name is known."""

from collections.abc import Mapping, Sequence

from ...warehouse.model import specs
from ...warehouse.model.manifest import IMPLEMENTATION, OPERATION, WORKLOAD_CASE, Manifest, named


def problem(name: str, axes: Mapping[str, int], family: str = "other") -> tuple[Manifest, Manifest]:
    """An operation and one case of it. The name is in the spec, so two problems never share a digest."""
    operation = OPERATION(
        {
            "family": family,
            "axes": {axis: {"role": "variable", "type": "integer"} for axis in axes},
            # The schema wants one of each.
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
