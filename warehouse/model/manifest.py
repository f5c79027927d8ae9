"""Manifests, with the digests and comparison keys that KernelIndex gives them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, TypeVar

import orjson
from pydantic import TypeAdapter

from . import specs
from .canonical import canonical, digest, digest_bytes, parse_canonical

API_VERSION = "kernelindex.dev/v1alpha1"
UNKNOWN_INSTANT = "1970-01-01T00:00:00.000Z"
Spec = TypeVar("Spec", bound=Mapping[str, Any])


@dataclass(slots=True)
class Manifest:
    kind: str
    digest: str
    canonical_spec: str
    metadata: Mapping[str, Any]
    _spec: Any = None

    @property
    def spec(self) -> Any:
        if self._spec is None:
            self._spec = parse_canonical(self.canonical_spec)
        return self._spec


class Kind(Generic[Spec]):
    """One kind of manifest. Calling it validates a spec and digests it; ValueError if it is invalid."""

    def __init__(self, spec_type: type[Spec]) -> None:
        self.name = spec_type.__name__
        self._validate = TypeAdapter(spec_type).validator.validate_python
        self._envelope = canonical({"apiVersion": API_VERSION, "kind": self.name, "spec": 0})[:-2].decode()

    def __call__(self, spec: Spec, metadata: Mapping[str, Any]) -> Manifest:
        self._validate(spec, strict=True)
        return self.from_text(canonical(spec).decode(), metadata, spec)

    def from_text(self, text: str, metadata: Mapping[str, Any], spec: Spec | None = None) -> Manifest:
        """For a hot path that writes the canonical JSON itself, from values that it has validated."""
        return Manifest(self.name, digest_bytes(f"{self._envelope}{text}}}".encode()), text, metadata, spec)


OPERATION = Kind(specs.OperationSpec)
WORKLOAD_CASE = Kind(specs.WorkloadCase)
WORKLOAD_SUITE = Kind(specs.WorkloadSuite)
IMPLEMENTATION = Kind(specs.ImplementationRevision)
PROTOCOL = Kind(specs.BenchmarkProtocol)
ENVIRONMENT = Kind(specs.ExecutionEnvironment)
RUN = Kind(specs.BenchmarkRun)


def named(title: str) -> dict[str, str]:
    """Metadata for a manifest. It never counts in the digest."""
    return {"name": kebab(title)[:200] or "unnamed", "title": title[:200]}


def kebab(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def token(text: str) -> str:
    """`text` as the lower-case identifier that specs use for names."""
    name = kebab(text).replace("-", "_")
    return name if name[:1].isalpha() else f"x{name}"


def nanoseconds(milliseconds: float) -> int:
    return int(milliseconds * 1e6 + 0.5)


def instant(utc: datetime | None) -> str:
    """A manifest needs a date. The fetch time would change its digest daily, so unknown is the epoch."""
    # Three times as fast as `isoformat`. orjson leaves out a fraction that is zero.
    return f"{orjson.dumps(utc).decode()[1:-1]}.000"[:23] + "Z" if utc else UNKNOWN_INSTANT


def primary_metric(result: specs.Result) -> str:
    if timing := result.get("timing"):
        return f"latency:{timing['primaryStatistic']}:ns"
    if measurements := result.get("measurements"):
        return "{metric}:{statistic}:{unit}".format_map(measurements[0])
    return "none"


def comparison_key(run: specs.BenchmarkRun, workload: Mapping[str, Any]) -> str:
    return digest(
        {
            "v": 1,
            "operation": workload["operationSpecDigest"],
            "workload": run["workloadDigest"],
            "protocol": run["protocolDigest"],
            "environment": run["environmentDigest"],
            "correctness": digest({"correctness": workload["correctness"]}),
            "metric": primary_metric(run),
        }
    )


@dataclass(slots=True)
class Record:
    """A run's manifest, with its comparison key and the manifests that it names."""

    run: Manifest
    comparison_key: str | None
    implementation: Manifest | None
    shared: tuple[Manifest, ...]

    def sharing_implementation(self) -> "Record":
        """For an implementation that has many runs, so that it is staged once and not with each."""
        return Record(
            self.run, self.comparison_key, None, (*self.shared, *filter(None, [self.implementation]))
        )


@dataclass(slots=True)
class Conditions:
    """What was run, how and where: the four manifests that many results share."""

    operation: Manifest
    workload: Manifest
    protocol: Manifest
    environment: Manifest
    _keys: dict[str, str] = field(default_factory=dict, init=False)

    def record(self, implementation: Manifest, result: specs.Result, metadata: Mapping[str, Any]) -> Record:
        spec: specs.BenchmarkRun = {
            **result,
            "implementationDigest": implementation.digest,
            "workloadDigest": self.workload.digest,
            "protocolDigest": self.protocol.digest,
            "environmentDigest": self.environment.digest,
        }
        return self.record_of(RUN(spec, metadata), implementation, primary_metric(result))

    def record_of(self, run: Manifest, implementation: Manifest, metric: str) -> Record:
        """For a run's manifest that is already made, and whose `primary_metric` is `metric`."""
        if metric not in self._keys:
            self._keys[metric] = comparison_key(run.spec, self.workload.spec)
        shared = (self.operation, self.workload, self.protocol, self.environment)
        return Record(run, self._keys[metric], implementation, shared)
