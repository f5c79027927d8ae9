"""Reading what was fetched of each kernel: its definition, boards and submissions."""

from collections.abc import Sequence
from statistics import geometric_mean
from typing import Any, Literal

from ...warehouse.model import specs
from ...warehouse.model.manifest import nanoseconds
from ...warehouse.model.runs import Finding, Group
from ...warehouse.model.sink import EVERY_ENDPOINT, Sink, input_checksum
from ...warehouse.model.snapshots import ArchivedFile, Snapshot
from ..base.rows import rejecting, why
from . import definitions
from .api_replies import (
    STACKS,
    WINDOW,
    Board,
    BoardRow,
    Definition,
    ListedKernel,
    Page,
    ReferenceLine,
    Submission,
    data,
)
from .runs import Contest, Precedence

_LINE_KINDS: dict[str, Literal["bound", "baseline"]] = {"SOL Bound": "bound", "Scoring Baseline": "baseline"}
# These change whenever others submit, so they are left out of a row's checksum.
_POSITION_FIELDS = {"rank": None, "sol_score_diff": None}


def normalize(snapshot: Snapshot, sink: Sink) -> None:
    for entries in snapshot.parts().values():
        for entry in entries:
            if entry.name == "definition":
                sink.endpoint = EVERY_ENDPOINT
                with rejecting(sink, entry.url):
                    definition = Definition.read(data(snapshot.read(entry)), sink)
                    _Kernel(definition, _submission_count(snapshot, entries), sink).read(snapshot, entries)


def _submission_count(snapshot: Snapshot, entries: Sequence[ArchivedFile]) -> int | None:
    """How many submissions the kernel has, by its entry in the list of kernels."""
    listed = next((entry for entry in entries if entry.name == "finished"), None)
    return ListedKernel.model_validate_json(snapshot.read(listed)).submission_count if listed else None


class _Kernel:
    def __init__(self, definition: Definition, submission_count: int | None, sink: Sink) -> None:
        self._definition, self._submission_count, self._sink = definition, submission_count, sink
        self._operation = definitions.operation(definition)
        self._suite = definitions.suite(definition, self._operation)
        self._problem = definitions.problem(definition, self._operation, self._suite, submission_count)
        self._context = (
            f"{definition.name} {self._operation.digest} {self._suite.digest} {self._problem.work}"
        )
        self._contests: dict[tuple[str | None, str | None], Contest] = {}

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
        elif total == WINDOW or (self._submission_count or 0) > max(total, WINDOW):
            sink.blind_spot(f"only its newest {WINDOW} submissions are served", expected=True)

        for contest in self._contests.values():
            self._lines_from_definition(contest.group)

    def _contest(self, gpu_type: str | None, stack: str | None) -> Contest:
        if (contest := self._contests.get((gpu_type, stack))) is None:
            contest = Contest(self._problem, self._operation, self._suite, gpu_type, stack)
            self._contests[gpu_type, stack] = contest
        return contest

    def _board(self, board: Board, url: str) -> None:
        contest, sink = self._contest(board.gpu_type, board.evaluation_stack_version), self._sink
        references = list(board.reference_entries)
        context = f"{self._context} {contest.group.key}".encode()
        # A cached row is skipped only if one with the same fields was read, to report unknown fields.
        known_fields: set[tuple[str, ...]] = set()
        for index, raw in enumerate(board.rankings):
            if isinstance(raw, dict) and raw.get("is_reference"):
                references.append(raw)
                continue
            checksum = None
            if isinstance(raw, dict) and type(rank := raw.get("rank")) is int and 0 < rank < 2**31:
                checksum = input_checksum(context, raw | _POSITION_FIELDS)
                if checksum and sink.can_repeat(checksum) and tuple(raw) in known_fields:
                    sink.repeat(checksum, url, rank)
                    continue
            with rejecting(sink, f"{url} rankings[{index}]"):
                row = BoardRow.read(raw, sink)
                sink.run(
                    contest.run(row, row.id, "passed", url, Precedence.BOARD, board_rank=row.rank), checksum
                )
                known_fields.add(tuple(raw))
        if not known_fields:
            sink.blind_spot("the board is empty")
        for raw in references:
            try:
                line = ReferenceLine.model_validate(raw)
            except ValueError as error:
                sink.notice("warning", f"{url} has a reference line that cannot be read: {why(error)}.")
                continue
            kind: Literal["bound", "baseline", "reference"] = _LINE_KINDS.get(line.username, "reference")
            if line.latency_ms and not (kind == "bound" and self._definition.sol_is_dummy):
                sink.reference_line(
                    contest.group, line.username, kind, nanoseconds(line.latency_ms), line.sol_score
                )

    def _page(self, page: Page, url: str) -> None:
        # The hot path of a rebuild. One pass for each step keeps its code in the processor's cache,
        # and `try` costs less than `rejecting`.
        sink, rows, runs = self._sink, [], []
        for index, raw, checksum in self._rows_to_read(page, url):
            try:
                rows.append((index, Submission.read(raw, sink), checksum))
            except ValueError as error:
                sink.reject(f"{url} submissions[{index}]", why(error))
        for index, row, checksum in rows:
            status, precedence, findings = _verdict(row)
            try:
                contest = self._contest(row.gpu_type, row.evaluation_stack_version)
                run = contest.run(
                    row, row.id, status, url, precedence, findings, row.collection_submission_id
                )
                runs.append((run, checksum))
            except ValueError as error:
                sink.reject(f"{url} submissions[{index}]", why(error))
        for run, checksum in runs:
            sink.run(run, checksum)

    def _rows_to_read(self, page: Page, url: str) -> list[tuple[int, Any, bytes | None]]:
        """Reuse the cached rows, and return the others with their places and checksums.

        The first row of each group and set of fields is always read, to add its group and report drift.
        """
        sink, context, rows, kinds = self._sink, self._context.encode(), [], set()
        for index, raw in enumerate(page.submissions):
            if _is_private(raw):
                continue
            checksum = input_checksum(context, raw)
            if checksum and sink.can_repeat(checksum):
                group = raw["gpu_type"], raw["evaluation_stack_version"]
                # A run with no GPU or stack is a group of its own.
                if (kind := (repr(group), *raw)) in kinds and None not in group:
                    sink.repeat(checksum, url)
                    continue
                kinds.add(kind)
            rows.append((index, raw, checksum))
        return rows

    def _lines_from_definition(self, board: Group) -> None:
        """Add the bound and the baseline from the definition, in case the board had none."""
        definition = self._definition
        if board.missing:
            return
        if definition.bound_ms and not definition.sol_is_dummy:
            self._sink.reference_line(board, "SOL Bound", "bound", nanoseconds(definition.bound_ms), 1.0)
        baselines = [case.baseline_latency_ms or 0 for case in definition.workloads]
        if all(baselines):
            baseline_ns = nanoseconds(geometric_mean(baselines))
            self._sink.reference_line(board, "Scoring Baseline", "baseline", baseline_ns, 0.5)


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
