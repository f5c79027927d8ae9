"""CG as a workload: each configuration runs in a fresh worker, forward and then in reverse."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from ..harness import machine
from ..harness.fingerprint import code_fingerprint
from ..harness.worker import Worker
from ..harness.workload import Fact, FileFormat, Plan, Progress, Record, Step
from . import summary
from .plan import Configuration
from .worker import measure

FORMAT = FileFormat("kernelhouse-cg-campaign", 1, records="workers", fingerprint="solver_digest")


def campaign_plan(configurations: Sequence[Configuration], preset: str) -> Plan:
    """The harness's plan for these configurations."""
    order = [(configuration, "forward") for configuration in configurations]
    order += [(configuration, "reverse") for configuration in reversed(configurations)]
    return Plan(
        format=FORMAT,
        fingerprint=code_fingerprint(Path(__file__).parent),
        steps=[Step(f"{c.name} {way}", {"configuration": c.name, "direction": way}, c) for c, way in order],
        step_noun="workers",
        runner=lambda _: nullcontext(_run_in_fresh_worker),
        failures=summary.failures,
        summary=summary.render,
        identity={"plan_digest": Fact(_plan_digest(configurations), "other options or input files")},
        header={"preset": preset, "configurations": [c.name for c in configurations]},
    )


def _run_in_fresh_worker(step: Step, progress: Progress) -> Record:
    configuration: Configuration = step.task
    with Worker(os.environ | machine.thread_environment(configuration.threads)) as worker:
        return worker.call(measure, configuration, progress)


def _plan_digest(configurations: Sequence[Configuration]) -> str:
    digest = hashlib.sha256(json.dumps([c.spec() for c in configurations], sort_keys=True).encode())
    files = {case.name: Path(case.path) for c in configurations for case in c.cases if case.path}
    for file in files.values():
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return f"sha256:{digest.hexdigest()}"
