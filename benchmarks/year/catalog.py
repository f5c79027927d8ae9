"""A made-up KernelIndex catalog. A larger one holds all the runs of a smaller one."""

import json
import random
from collections.abc import Iterator
from typing import Any

import zstandard

from kernelhouse.sources.base import placeholders
from kernelhouse.warehouse.model import vocabulary
from kernelhouse.warehouse.model.manifest import API_VERSION, PROTOCOL, Conditions, Manifest, named

_PROBLEMS = 1900


def catalog(runs: int) -> bytes:
    lines = (json.dumps({"table": table, "row": row}) + "\n" for table, row in _rows(runs))
    return zstandard.compress("".join(lines).encode())


def _rows(runs: int) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "sources", {"id": "contest", "slug": "contest", "name": "A made-up contest"}
    protocol = PROTOCOL(
        {
            "harness": {"name": "made up"},
            "measurement": {"timer": "wall_clock", "primaryStatistic": "mean"},
            "comparability": {"family": "contest"},
        },
        named("made up"),
    )
    environment = vocabulary.environment(vocabulary.hardware("NVIDIA B200"))
    problems, rng = [], random.Random(0)
    for number in range(_PROBLEMS):
        operation, workload = placeholders.problem(f"rmsnorm_{number // 10}", {"rows": 2 ** (number % 10)})
        problems.append(Conditions(operation, workload, protocol, environment))
        yield "operations", {"id": number, "manifest": _whole(operation)}
        yield "workloads", {"id": number, "operationId": number, "manifest": _whole(workload)}
    for number in range(runs):
        conditions = problems[problem := number % _PROBLEMS]
        implementation = placeholders.implementation(conditions.operation, f"solution-{number}")
        record = conditions.record(
            implementation,
            {
                "status": "passed",
                "observedAt": "2026-01-01T00:00:00.000Z",
                "timing": {"primaryStatistic": "mean", "latencyNs": {"mean": rng.randrange(5000, 900_000)}},
                "sourceNative": {"source": "contest", "benchmark": f"rmsnorm_{problem // 10}"},
            },
            named(f"run {number}"),
        )
        manifests = {"run": record.run, "protocol": protocol, "environment": environment}
        yield "implementations", {"id": number, "manifest": _whole(implementation)}
        ids = {"id": number, "sourceId": "contest", "workloadId": problem, "implementationId": number}
        digests = {"runDigest": record.run.digest, "comparisonKey": record.comparison_key}
        yield (
            "benchmark_runs",
            ids | digests | {"manifest": {name: _whole(m) for name, m in manifests.items()}},
        )


def _whole(manifest: Manifest) -> dict[str, Any]:
    return {
        "apiVersion": API_VERSION,
        "kind": manifest.kind,
        "metadata": manifest.metadata,
        "spec": manifest.spec,
    }
