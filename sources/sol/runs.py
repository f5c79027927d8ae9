"""A submission as a run, whether it comes from a board, from /submissions or from KernelIndex."""

from collections.abc import Sequence
from enum import IntEnum

from ...warehouse.model import specs, vocabulary
from ...warehouse.model.canonical import canonical
from ...warehouse.model.manifest import (
    IMPLEMENTATION,
    PROTOCOL,
    RUN,
    Conditions,
    Manifest,
    Record,
    instant,
    named,
    nanoseconds,
)
from ...warehouse.model.runs import Family, Finding, Group, Interval, Problem, Run
from . import definitions
from .api_replies import Result

FAMILY = Family(
    name="sol_execbench_leaderboard",
    description="NVIDIA's own evaluation of a submission: the geometric mean of its times over a kernel's "
    "cases, ranked by SOL score.",
    facets=("kernel", "suite", "gpu", "stack"),
    ranked_by="score",
    entrants="best",
    noise=0.05,
)
ROUNDING_NS = 0.5
_METRICS = ("sol_score", "latency_ms", "avg_speedup", "fast_1_count", "fast_1_total")


class Precedence(IntEnum):
    """One submission can come by several routes; the fullest record wins."""

    UNFINISHED = 0
    LONE_MANIFEST = 1
    BOARD = 2
    CATALOG = 3
    SUBMISSION = 4


def run_key(kernel_name: str, submission_id: int | str) -> str:
    """The key includes the kernel, because one submission can be on several."""
    return f"sol-execbench/{kernel_name}/{submission_id}"


def match_key(run: Run) -> str:
    """Joins part of a collection's entry to KernelIndex's record, by figures, since their ids differ."""
    return f"{run.group.key}/{run.implementation}/{run.latency_ns}/{run.score and float(run.score)!r}"


def group(problem: Problem, suite: str, gpu: str | None, stack: str | None) -> Group:
    facets = {"kernel": problem.benchmark, "suite": suite, "gpu": gpu, "stack": stack}
    return Group(FAMILY, facets, problem, gpu, f"{gpu or 'unknown GPU'}, stack {stack or 'unknown'}")


class Contest:
    """One kernel on one GPU and evaluation stack."""

    def __init__(
        self, problem: Problem, operation: Manifest, suite: Manifest, gpu_type: str | None, stack: str | None
    ) -> None:
        gpu, version = gpu_type and definitions.product(gpu_type), stack or "unknown"
        environment = vocabulary.environment(
            vocabulary.hardware(gpu), {"libraries": {"evaluation_stack": version}}
        )
        self.group = group(problem, suite.digest, gpu, stack)
        self._conditions = Conditions(operation, suite, _protocol(version), environment)
        hardware, inputs = environment.spec["hardware"], operation.spec["inputs"]
        implementation: specs.ImplementationRevision = {
            "projectRevision": {"version": ""},
            "operation": {"specDigest": operation.digest},
            "callable": {"language": "unknown"},
            "support": {
                "dtypes": sorted({(given.get("tensor") or given["scalar"])["dtype"] for given in inputs}),
                "productsTested": [hardware["product"]],
                "hardwareArchitectures": [hardware["architecture"]],
            },
            "licensing": {},
        }
        # Implementations differ only in their version, so the rest is serialized once.
        text = canonical(implementation).decode()
        self._before_version, _, self._after_version = text.partition('"version":""')
        self._kernel_json = canonical(problem.benchmark).decode()

    def run(
        self,
        row: Result,
        submission_id: int,
        status: specs.Status,
        url: str,
        precedence: int,
        findings: Sequence[Finding] = (),
        parent_id: int | None = None,
        board_rank: int | None = None,
    ) -> Run:
        """`parent_id` is the collection's entry, if the submission is part of one. The two are one run."""
        kernel, milliseconds = self.group.problem.benchmark, row.latency_ms
        latency_ns = nanoseconds(milliseconds) if milliseconds and 1e-6 <= milliseconds <= 1e9 else None
        if status == "passed" and latency_ns is None:
            raise ValueError(
                f"latency_ms ({milliseconds}) should be a positive time, as the submission passed"
            )
        if status == "passed" and row.sol_score is None:
            raise ValueError("sol_score should be a number, as the submission passed")
        observed_at = row.finished_at or row.submitted_at
        run = Run(
            key=run_key(kernel, parent_id or submission_id),
            record=self._record(row, submission_id, status, latency_ns, instant(observed_at)),
            group=self.group,
            external_id=f"submission/{submission_id}",
            implementation=row.username,
            status=status,
            url=url,
            latency_ns=latency_ns,
            statistic="geomean" if latency_ns else None,
            score=row.sol_score,
            interval=Interval(latency_ns - ROUNDING_NS, latency_ns + ROUNDING_NS, "rounding")
            if latency_ns
            else None,
            observed_at=observed_at,
            findings=findings,
            precedence=precedence,
            board_rank=board_rank,
        )
        if parent_id:
            run.other_id = f"submission/{parent_id}"
        # A board's row may be a collection's entry too, and does not say so.
        if latency_ns and (parent_id or board_rank):
            run.match_key = match_key(run)
        return run

    def _record(
        self, row: Result, submission_id: int, status: specs.Status, latency_ns: int | None, observed_at: str
    ) -> Record:
        """The run's manifests, written as canonical JSON at once: building them as dicts is far slower.

        Every value has passed `Result` or another manifest.
        """
        conditions, name, fields = self._conditions, f"sol-submission-{submission_id}", vars(row)
        implementation = IMPLEMENTATION.from_text(
            f'{self._before_version}"version":"submission-{submission_id}"{self._after_version}',
            {"name": name},
        )
        metrics = canonical({key: value for key in _METRICS if (value := fields[key]) is not None}).decode()
        # KernelIndex says `mean` for what is a geometric mean, and that word is part of the digest.
        timing = (
            f'"timing":{{"latencyNs":{{"mean":{latency_ns}}},"primaryStatistic":"mean"}},'
            if latency_ns
            else ""
        )
        run = RUN.from_text(
            f'{{"environmentDigest":"{conditions.environment.digest}",'
            f'"implementationDigest":"{implementation.digest}",'
            f'"observedAt":"{observed_at}",'
            f'"protocolDigest":"{conditions.protocol.digest}",'
            f'"sourceNative":{{"benchmark":{self._kernel_json},"externalId":"{submission_id}",'
            f'"metrics":{metrics},"source":"sol-execbench"}},'
            f'"status":"{status}",{timing}'
            f'"workloadDigest":"{conditions.workload.digest}"}}',
            {"name": name, "title": f"{row.username} · {self.group.problem.benchmark}"[:200]},
        )
        return conditions.record_of(run, implementation, "latency:mean:ns" if latency_ns else "none")


def _protocol(version: str) -> Manifest:
    return PROTOCOL(
        {
            "harness": {"name": "SOL-ExecBench evaluation stack", "version": version},
            "measurement": {"timer": "harness_reported", "primaryStatistic": "mean"},
            "correctness": {
                "reference": "definition reference implementation",
                "comparator": "sol_execbench_eval",
            },
            "comparability": {
                "family": FAMILY.name,
                # A constant of KernelIndex's format: it is part of the digest.
                "notes": "Suite-mean latency and SOL-Score as published by the SOL-ExecBench leaderboard. "
                "Comparable only within one definition, GPU type, and evaluation stack version.",
            },
        },
        named(f"SOL-ExecBench evaluation stack {version}"),
    )
