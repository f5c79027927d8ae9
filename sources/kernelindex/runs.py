"""Turning KernelIndex's manifests into a run, after recomputing every digest."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from ...warehouse.model import manifest, specs
from ...warehouse.model.canonical import canonical
from ...warehouse.model.manifest import API_VERSION, UNKNOWN_INSTANT, Kind, Manifest, Record, instant
from ...warehouse.model.runs import Family, Group, Interval, Problem, Run, interval
from ..base.http import is_remote
from ..base.problems import describe, inconsistent_statistics
from ..base.rows import Name, Row, Text, utc_time
from ..kernelbench import timings as kernelbench
from ..sol import runs as sol

KINDS: dict[str, tuple[Kind[Any], ...]] = {
    "protocol": (manifest.PROTOCOL,),
    "environment": (manifest.ENVIRONMENT,),
    "operation": (manifest.OPERATION,),
    "workload": (manifest.WORKLOAD_CASE, manifest.WORKLOAD_SUITE),
    "implementation": (manifest.IMPLEMENTATION,),
}
"""The manifests that a run refers to, and the kinds that each may be."""
_NANOSECONDS = {"ns": 1, "us": 1e3, "µs": 1e3, "ms": 1e6, "s": 1e9}
_KERNELBENCH_ID = re.compile(
    r"(?P<host>[^/]+)/(?P<mode>[^/]+)/(?P<problem>(?P<label>level[0-9]+/[0-9]+)_[^/]+)"
)


class Metadata(Row):
    name: Name
    title: Text | None = None
    authors: Sequence[Mapping[str, Text]] = ()
    sourceRefs: Sequence[Mapping[str, Text]] = ()


def verified(raw: Any, *kinds: Kind[Any], claimed: Sequence[Any] = ()) -> Manifest:
    """A manifest of one of `kinds`, whose digest is each of `claimed`."""
    by_name = {kind.name: kind for kind in kinds}
    if (
        not isinstance(raw, dict)
        or raw.get("apiVersion") != API_VERSION
        or str(raw.get("kind")) not in by_name
    ):
        raise ValueError(f"it needs a {' or '.join(by_name)} manifest of {API_VERSION}")
    metadata = raw.get("metadata") or {"name": "unnamed"}
    Metadata.model_validate(metadata)
    canonical(metadata)  # Refuses now what could not be stored later.
    checked = by_name[raw["kind"]](raw.get("spec"), metadata)
    for claim in claimed:
        expect(checked.kind, claim, checked.digest)
    return checked


def expect(what: str, claimed: Any, computed: str) -> None:
    if claimed is not None and claimed != computed:
        raise ValueError(f"the digest of its {what} recomputes to {computed}, not {claimed}; it was altered")


@dataclass(frozen=True)
class Indexed:
    """A run's manifest and its related ones. Raises ValueError if their digests do not match."""

    run: Manifest
    protocol: Manifest | None = None
    environment: Manifest | None = None
    operation: Manifest | None = None
    workload: Manifest | None = None
    implementation: Manifest | None = None

    def __post_init__(self) -> None:
        # Another spelling of the same instant would be another digest, and so another run.
        if (written := self.run.spec["observedAt"]) != (proper := instant(utc_time(written))):
            raise ValueError(f"observedAt ({written!r}) is part of the digest; write it as {proper}")
        for part in ("protocol", "environment", "workload", "implementation"):
            if given := getattr(self, part):
                expect(given.kind, self.run.spec[f"{part}Digest"], given.digest)
        if self.workload and self.operation:
            expect(self.operation.kind, self.workload.spec["operationSpecDigest"], self.operation.digest)

    @property
    def comparison_key(self) -> str | None:
        return manifest.comparison_key(self.run.spec, self.workload.spec) if self.workload else None

    def as_run(
        self,
        url: str,
        reserved: Collection[str],
        source: str | None = None,
        author: str | None = None,
        tags: Sequence[str] = (),
    ) -> Run:
        spec: specs.BenchmarkRun = self.run.spec
        native: specs.SourceNative = spec.get("sourceNative") or {"source": "kernelindex"}
        source = source or native["source"]
        # GPU MODE appends a case's number, which the workload already tells apart.
        benchmark = re.sub(r"/\d+$", "", native.get("benchmark", self.run.metadata["name"]))
        # KernelBench's `benchmark` is the timing file. Its id names the problem.
        timing = _KERNELBENCH_ID.fullmatch(native.get("externalId", "")) if source == "kernelbench" else None
        benchmark, aliases = (timing["problem"], [timing["label"]]) if timing else (benchmark, [])
        if self.operation and self.workload:
            problem = describe(
                source, benchmark, self.operation, self.workload, keywords=tags, aliases=aliases
            )
        else:
            problem = Problem(
                source=source,
                benchmark=benchmark,
                variant=spec["workloadDigest"],
                aliases=aliases,
                precedence=-1,
            )
        shared = tuple(filter(None, (self.operation, self.workload, self.protocol, self.environment)))
        run = Run(
            key=None,
            record=Record(self.run, self.comparison_key, self.implementation, shared),
            group=self._group(problem, reserved),
            external_id=native.get("externalId"),
            implementation=self._implementation_name(author),
            status=spec["status"],
            url=url,
            observed_at=None if spec["observedAt"] == UNKNOWN_INSTANT else utc_time(spec["observedAt"]),
            code_url=self._code_url(),
            precedence=1 if self.workload else 0,
        )
        _add_figures(run, spec)
        if run.group.family is sol.FAMILY and run.external_id:
            run.key, run.external_id = (
                sol.run_key(benchmark, run.external_id),
                f"submission/{run.external_id}",
            )
            run.score, run.statistic = native.get("metrics", {}).get("sol_score"), run.statistic and "geomean"
            run.precedence = sol.Precedence.CATALOG if self.workload else sol.Precedence.LONE_MANIFEST
            # If it is part of a collection's entry, it later takes that entry's key.
            run.match_key, run.key_is_provisional = sol.match_key(run), True
        elif timing:
            run.match_key = kernelbench.match_key(spec)
            run.implementation = "torch-eager" if timing["mode"] == "torch" else timing["mode"]
            run.group.title = f"{timing['host']}, {run.group.hardware or 'unknown GPU'}"
        return run

    def _group(self, problem: Problem, reserved: Collection[str]) -> Group:
        protocol = self.protocol.spec if self.protocol else {}
        name = protocol.get("comparability", {}).get("family", "unstated")
        hardware = self.environment.spec["hardware"] if self.environment else {}
        gpu = None if hardware.get("product") == "unknown" else hardware.get("product")
        if name == sol.FAMILY.name and problem.source == "sol-execbench":
            return sol.group(
                problem, self.run.spec["workloadDigest"], gpu, protocol["harness"].get("version")
            )
        is_case = self.workload and self.workload.kind == "WorkloadCase"
        axes = sorted(self.workload.spec["axes"].items()) if self.workload and is_case else []
        case = ", ".join(f"{axis}={value}" for axis, value in axes) or None
        facets = {"source": problem.source, "comparison_key": self.comparison_key, "gpu": gpu, "case": case}
        title = ", ".join(filter(None, (gpu or "unknown GPU", hardware.get("formFactor"), case)))
        # Our own readers group their families by facets that a manifest does not carry.
        if name in reserved:
            name += "_via_kernelindex"
        return Group(_family(name), facets, problem, gpu, title)

    def _implementation_name(self, author: str | None) -> str | None:
        """The author of a submission, or the title of anything else."""
        if not self.implementation:
            title = self.run.metadata.get("title")
            return str(title).split(" · ")[0] if title else None
        metadata = Metadata.model_validate(self.implementation.metadata)
        if self.implementation.spec["projectRevision"].get("version", "").startswith("submission-"):
            author = next((a["name"] for a in metadata.authors if a.get("name")), author)
            return author or metadata.name
        return metadata.title or metadata.name

    def _code_url(self) -> str | None:
        if not (self.implementation and "source" in self.implementation.spec):
            return None
        links = [
            ref.get("url", "") for ref in Metadata.model_validate(self.implementation.metadata).sourceRefs
        ]
        return next(filter(is_remote, links), None)


@cache
def _family(name: str) -> Family:
    return Family(
        name=name,
        description="Rows from KernelIndex, comparable where its comparison key is equal.",
        facets=("source", "comparison_key"),
        # The key already implies these; they are here so that `compare` can name them.
        optional_facets=("gpu", "case"),
        # GPU MODE names different kernels after one author, so all rank. Elsewhere a name is one kernel.
        entrants="every" if name == "gpumode_kernelbot" else "best",
    )


def _add_figures(run: Run, spec: specs.BenchmarkRun) -> None:
    measurements = spec.get("measurements", [])
    if timing := spec.get("timing"):
        latencies: dict[str, Any] = dict(timing["latencyNs"])
        confidence = [_duration(end) for end in latencies.pop("confidence95", ())]
        times = {
            name: _duration(latencies[name])
            for name in ("mean", "median", "minimum", "maximum")
            if name in latencies
        }
        statistic = next(
            (name for name in (timing["primaryStatistic"], "mean", "median") if name in times), None
        )
        if statistic is None or not 1 <= times[statistic] < 2**53:
            raise ValueError("its timing should have a positive mean or median")
        std = next((m["value"] for m in measurements if (m["statistic"], m["unit"]) == ("std", "ns")), None)
        run.latency_ns, run.statistic = round(times[statistic]), statistic
        run.interval = _interval(run.latency_ns, confidence, std, timing.get("samples"))
        run.findings = inconsistent_statistics(
            run.latency_ns, times.get("minimum"), times.get("maximum"), std
        )
    elif measurements and measurements[0]["unit"] in _NANOSECONDS:
        first = measurements[0]
        if not 1 <= (time_ns := first["value"] * _NANOSECONDS[first["unit"]]) < 2**53:
            raise ValueError(
                f"its {first['metric']} ({first['value']} {first['unit']}) should be a positive time"
            )
        run.statistic = None if first["statistic"] == "unspecified" else first["statistic"]
        run.interval = interval(time_ns, 0.5)
        if first["metric"] == "latency":
            run.latency_ns = round(time_ns)
        else:
            run.score, run.time_ns = first["value"], time_ns


def _interval(latency_ns: int, confidence: list[float], std: float | None, samples: int | None) -> Interval:
    if not confidence and std is not None and samples:
        half = 1.96 * abs(std) / samples**0.5
        confidence = [latency_ns - half, latency_ns + half]
    return interval(latency_ns, 0.5, confidence or None)


def _duration(value: int | str) -> float:
    """Nanoseconds, from a count of them or from text such as `14.1 ms`."""
    if isinstance(value, int):
        return value
    number = value.rstrip("nuµms")
    return float(number) * _NANOSECONDS[value.removeprefix(number)]
