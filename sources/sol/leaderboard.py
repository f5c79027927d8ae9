"""The API's boards and submissions as runs."""

from collections.abc import Sequence
from enum import IntEnum
from statistics import geometric_mean
from typing import Any

from ...warehouse.model import specs, vocabulary
from ...warehouse.model.manifest import (
    IMPLEMENTATION,
    PROTOCOL,
    Conditions,
    Manifest,
    instant,
    named,
    nanoseconds,
)
from ...warehouse.model.runs import Family, Finding, Group, Problem, Run, interval
from ...warehouse.model.sink import EVERY_ENDPOINT, Sink
from ...warehouse.model.snapshots import ArchivedFile, Snapshot
from ..base.rows import rejecting, why
from . import definitions
from .replies import STACKS, Board, BoardRow, Definition, Page, ReferenceLine, Result, Submission, data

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
    """An id alone is no key: one submission can be on several kernels."""
    return f"sol-execbench/{kernel_name}/{submission_id}"


def group(problem: Problem, suite: str, gpu: str | None, stack: str | None) -> Group:
    facets = {"kernel": problem.benchmark, "suite": suite, "gpu": gpu, "stack": stack}
    return Group(FAMILY, facets, problem, gpu, f"{gpu or 'unknown GPU'}, stack {stack or 'unknown'}")


def normalize(snapshot: Snapshot, sink: Sink) -> None:
    for entries in snapshot.parts().values():
        for entry in entries:
            if entry.name == "definition":
                sink.endpoint = EVERY_ENDPOINT
                with rejecting(sink, entry.url):
                    _Kernel(Definition.read(data(snapshot.read(entry)), sink), sink).read(snapshot, entries)


class _Kernel:
    def __init__(self, definition: Definition, sink: Sink) -> None:
        self._definition, self._sink = definition, sink
        self._operation = definitions.operation(definition)
        self._suite = definitions.suite(definition, self._operation)
        self._problem = definitions.problem(definition, self._operation, self._suite)
        self._contests: dict[tuple[str | None, str | None], _Contest] = {}

    def read(self, snapshot: Snapshot, entries: Sequence[ArchivedFile]) -> None:
        definition, sink = self._definition, self._sink
        sink.problem(self._problem)
        variable = [name.lower() for name, axis in definition.axes.items() if axis.type == "var"]
        for number, case in enumerate(definition.workloads, 1):
            bound_ms = None if definition.sol_is_dummy else case.sol_ms
            times = [None if ms is None else ms * 1e6 for ms in (case.baseline_latency_ms, bound_ms)]
            sink.case(self._problem, number, definitions.lowered(case.axes), variable, *times)

        boards = {entry.name: entry for entry in entries if entry.name.startswith("board/")}
        for name in sorted(
            {*boards, *(f"board/{gpu}/{stack}" for gpu in definition.gpu_types for stack in STACKS)}
        ):
            sink.endpoint = f"{definition.name}/{name}"
            if entry := boards.get(name):
                with rejecting(sink, entry.url):
                    self._board(Board.read(data(snapshot.read(entry)), sink), entry.url)
            else:
                sink.blind_spot("the board is absent")

        sink.endpoint = f"{definition.name}/submissions"
        seen: set[str] = set()
        total = 0
        for entry in entries:
            if entry.name == "submissions":
                with rejecting(sink, entry.url):
                    page = Page.read(data(snapshot.read(entry)), sink)
                    self._page(page, entry.url)
                    seen |= page.ids()
                    total = page.total
        if not seen or len(seen) < total:
            sink.blind_spot("its submissions are closed, empty or not all listed")

        for contest in self._contests.values():
            self._lines_from_definition(contest.group)

    def _contest(self, gpu_type: str | None, stack: str | None) -> "_Contest":
        if (contest := self._contests.get((gpu_type, stack))) is None:
            gpu = gpu_type and definitions.product(gpu_type)
            version = stack or "unknown"
            environment = vocabulary.environment(
                vocabulary.hardware(gpu), {"libraries": {"evaluation_stack": version}}
            )
            conditions = Conditions(self._operation, self._suite, _protocol(version), environment)
            contest = _Contest(group(self._problem, self._suite.digest, gpu, stack), conditions)
            self._contests[gpu_type, stack] = contest
        return contest

    def _board(self, board: Board, url: str) -> None:
        contest, sink = self._contest(board.gpu_type, board.evaluation_stack_version), self._sink
        references, entrants = list(board.reference_entries), 0
        for index, raw in enumerate(board.rankings):
            if isinstance(raw, dict) and raw.get("is_reference"):
                references.append(raw)
                continue
            with rejecting(sink, f"{url} rankings[{index}]"):
                row = BoardRow.read(raw, sink)
                sink.run(contest.run(row, row.id, "passed", url, Precedence.BOARD, board_rank=row.rank))
                entrants += 1
        if not entrants:
            sink.blind_spot("the board is empty")
        for raw in references:
            try:
                line = ReferenceLine.model_validate(raw)
            except ValueError as error:
                sink.notice("warning", f"{url} has a reference line that cannot be read: {why(error)}.")
                continue
            is_bound = line.username == "SOL Bound"
            if line.latency_ms and not (is_bound and self._definition.sol_is_dummy):
                sink.reference_line(
                    contest.group,
                    line.username,
                    "bound"
                    if is_bound
                    else "baseline"
                    if line.username == "Scoring Baseline"
                    else "reference",
                    nanoseconds(line.latency_ms),
                    line.sol_score,
                )

    def _page(self, page: Page, url: str) -> None:
        # The hot path of a rebuild. One pass for each step keeps its code in the processor's cache,
        # and `try` costs less than `rejecting`.
        sink, rows, runs = self._sink, [], []
        for index, raw in enumerate(page.submissions):
            try:
                if not _is_private(raw):
                    rows.append((index, Submission.read(raw, sink)))
            except ValueError as error:
                sink.reject(f"{url} submissions[{index}]", why(error))
        for index, row in rows:
            try:
                status, precedence, findings = _verdict(row)
                contest = self._contest(row.gpu_type, row.evaluation_stack_version)
                runs.append(contest.run(row, row.id, status, url, precedence, findings))
            except ValueError as error:
                sink.reject(f"{url} submissions[{index}]", why(error))
        for run in runs:
            sink.run(run)

    def _lines_from_definition(self, board: Group) -> None:
        """For a board that was absent, or came without its reference lines."""
        definition = self._definition
        if board.missing:
            return
        if definition.bound_ms and not definition.sol_is_dummy:
            self._sink.reference_line(board, "SOL Bound", "bound", nanoseconds(definition.bound_ms), 1.0)
        baselines = [case.baseline_latency_ms or 0 for case in definition.workloads]
        if all(baselines):
            baseline_ns = nanoseconds(geometric_mean(baselines))
            self._sink.reference_line(board, "Scoring Baseline", "baseline", baseline_ns, 0.5)


class _Contest:
    """One kernel on one GPU and evaluation stack."""

    def __init__(self, group: Group, conditions: Conditions) -> None:
        self.group, self._conditions = group, conditions
        hardware = conditions.environment.spec["hardware"]
        inputs = conditions.operation.spec["inputs"]
        self._support: specs.Support = {
            "dtypes": sorted({(given.get("tensor") or given["scalar"])["dtype"] for given in inputs}),
            "productsTested": [hardware["product"]],
            "hardwareArchitectures": [hardware["architecture"]],
        }

    def run(
        self,
        row: Result,
        submission_id: int,
        status: specs.Status,
        url: str,
        precedence: int,
        findings: Sequence[Finding] = (),
        board_rank: int | None = None,
    ) -> Run:
        kernel, milliseconds = self.group.problem.benchmark, row.latency_ms
        latency_ns = nanoseconds(milliseconds) if milliseconds and 1e-6 <= milliseconds <= 1e9 else None
        if status == "passed" and latency_ns is None:
            raise ValueError(
                f"latency_ms ({milliseconds}) should be a positive time, as the submission passed"
            )
        if status == "passed" and row.sol_score is None:
            raise ValueError("sol_score should be a number, as the submission passed")
        observed_at = row.finished_at or row.submitted_at
        metadata = {"name": f"sol-submission-{submission_id}"}
        # Unchecked, for speed: every value in these two has passed `Result` or another manifest.
        implementation = IMPLEMENTATION.unchecked(
            {
                "projectRevision": {"version": f"submission-{submission_id}"},
                "operation": {"specDigest": self._conditions.operation.digest},
                "callable": {"language": "unknown"},
                "support": self._support,
                "licensing": {},
            },
            metadata,
        )
        result: specs.Result = {
            "status": status,
            "observedAt": instant(observed_at),
            "sourceNative": {
                "source": "sol-execbench",
                "benchmark": kernel,
                "externalId": str(submission_id),
                "metrics": {name: value for name in _METRICS if (value := getattr(row, name)) is not None},
            },
        }
        if latency_ns:
            # KernelIndex says `mean` for what is a geometric mean, and its digests rest on that.
            result["timing"] = {"primaryStatistic": "mean", "latencyNs": {"mean": latency_ns}}
        title = f"{row.username} · {kernel}"[:200]
        return Run(
            key=run_key(kernel, submission_id),
            record=self._conditions.record(implementation, result, {**metadata, "title": title}, check=False),
            group=self.group,
            external_id=f"submission/{submission_id}",
            implementation=row.username,
            status=status,
            url=url,
            latency_ns=latency_ns,
            statistic="geomean" if latency_ns else None,
            score=row.sol_score,
            interval=interval(latency_ns, ROUNDING_NS) if latency_ns else None,
            observed_at=observed_at,
            findings=findings,
            precedence=precedence,
            board_rank=board_rank,
        )


def _is_private(raw: Any) -> bool:
    """A token also shows its owner's private rows, which are not ours to publish."""
    return isinstance(raw, dict) and bool(
        raw.get("submission_mode") == "private" or raw.get("private") or raw.get("is_private")
    )


def _verdict(row: Submission) -> tuple[specs.Status, int, Sequence[Finding]]:
    if row.is_disqualified:
        reason = f"Upstream disqualified it: {row.disqualification_reason or 'no reason given'}"
        return "policy_violation", Precedence.SUBMISSION, [Finding("disqualified", reason)]
    match row.status:
        case "COMPLETED":
            return "passed" if row.is_correct else "incorrect_numerical", Precedence.SUBMISSION, ()
        case "FAILED":
            return "runtime_error", Precedence.SUBMISSION, ()
        case _:
            return "incomplete_evidence", Precedence.UNFINISHED, ()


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
