"""The 668 rows of cgpy 0.4.0's report "Restart-aware CPU and CUDA baseline, 2026-10-17"."""

import csv
import re
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from ...warehouse.model.manifest import nanoseconds
from ...warehouse.model.runs import Publisher, interval
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Snapshot
from ..base.reading import utf8
from ..base.rows import rejecting
from ..base.source import FetchContext
from .runs import Contest, preconditioner

URL = "https://github.com/ThreeMonth03/Conjugate-Gradient-Method-library"
PUBLISHER = Publisher(
    name="cg-baseline",
    title="cgpy: Restart-aware CPU and CUDA baseline, 2026-10-17",
    url=URL,
    licence="None stated; its figures are quoted as facts",
    credit="cgpy 0.4.0 (ThreeMonth03/Conjugate-Gradient-Method-library)",
    restricted=True,
)
_CONFIGURATION = re.compile(
    r"(cpu|cuda)-(\w+)-.+-(none|jacobi)-(api|prepared|session)-fused[01]-(?:host|device)"
)
_HARDWARE = {"cpu": "Intel Core i7-13700K", "cuda": "NVIDIA GeForce RTX 2060"}


def fetch(context: FetchContext) -> None:
    context.recorder.add("table", URL, Path(__file__).with_name("baseline-2026-10-17.csv").read_bytes())


def normalize(snapshot: Snapshot, sink: Sink) -> None:
    for entry in snapshot.entries:
        for line, row in enumerate(csv.DictReader(utf8(snapshot.read(entry)).decode().splitlines()), 2):
            with rejecting(sink, f"{entry.url} line {line}"):
                if not (parts := _CONFIGURATION.fullmatch(row["Configuration"])):
                    raise ValueError(f"{row['Configuration']!r} is not a configuration")
                device, preset, configured, scope = parts.groups()
                latency_ns, *processes = (
                    nanoseconds(float(row[f"{c} ms"])) for c in ("Median", "Forward", "Reverse")
                )
                iterations, matvecs, restarts = [
                    None if count == "unknown" else int(count) for count in row["Forward I/M/R"].split("/")
                ]
                run = _contest(row["Configuration"], row["Case"], device, scope).run(
                    row["Candidate"],
                    "passed",
                    latency_ns,
                    interval(latency_ns, 0.5, sorted(processes), len(processes)),
                    {"iterations": iterations, "matvecs": matvecs, "restarts": restarts},
                    preconditioner=preconditioner(row["Candidate"], configured),
                    threads=2 if preset == "openmp" else 1,
                    residual_over_tolerance=float(row["Max TrueR/tol"]),
                    process_medians_ns=processes,
                )
                sink.run(run)


@lru_cache
def _contest(configuration: str, case: str, device: str, scope: str) -> Contest:
    if not (parts := re.search(r"(dense|poisson)-(?:(\d)d-)?(\d+)", case)):
        raise ValueError(f"{case!r} is not a case")
    dimensions = 1 if parts[1] == "dense" else int(parts[2] or 2)
    return Contest(
        source=PUBLISHER.name,
        harness="cgbench 0.4.0",
        evidence="reported",
        url=URL,
        campaign="cgpy-2026-10-17",
        host="i7-13700K with RTX 2060",
        hardware=_HARDWARE[device],
        observed_at=datetime(2026, 10, 17),
        configuration=configuration,
        case=case,
        size=int(parts[3]) ** dimensions,
        device=device,
        scope=scope,
        algorithm="standard",
        published_method=True,
        version="1aae5d2d8c07243ce5e15b2fe04784ed24b12ad7",
    )
