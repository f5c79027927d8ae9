"""The API's replies. It is undocumented, so these follow saved ones."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ..base.reading import parse_reply
from ..base.rows import Finite, Instant, Milliseconds, Name, Row, Text, Whole

STACKS = ("v1.1", "v1.0")
WINDOW = 50
"""The site serves only this many of a kernel's submissions, the newest."""
Gpu = Annotated[Name, Field(max_length=90)]
Latency = Annotated[Finite, Field(ge=0, le=1e9)]


def data(reply: bytes) -> Any:
    body = parse_reply(reply)
    if not isinstance(body, dict) or "data" not in body:
        raise ValueError("it has no `data` field")
    return body["data"]


class ListedKernel(Row):
    id: Whole
    gpu_types: list[Name]
    submission_count: Whole | None = None


class Listing(Row):
    kernels: Annotated[list[ListedKernel], Field(min_length=1)]


class Axis(Row):
    type: Literal["const", "var", "expr"]
    value: int | None = None
    expression: Text | None = None


class Argument(Row):
    shape: list[int | Name] | None = None
    dtype: Name


class Case(Row):
    axes: dict[Name, int]
    baseline_latency_ms: Latency | None = None
    sol_ms: Latency | None = None


class Definition(Row):
    unused = "title description baseline latency_unit"

    id: Whole
    name: Name
    gpu_types: list[Name]
    tags: list[Name] = Field(default_factory=list)
    op_type: Name | None = None
    axes: dict[Name, Axis]
    inputs: dict[Name, Argument]
    outputs: dict[Name, Argument]
    workloads: list[Case]
    sol_is_dummy: bool | None = None
    bound_ms: Latency | None = Field(None, alias="baseline_latency_ms")
    """Despite the API's name for it, this is the speed-of-light bound."""


class Board(Row):
    unused = "kernel_name kernel_title kernel_id sol_entry"

    gpu_type: Gpu
    evaluation_stack_version: Name
    latency_unit: Literal["ms"] = "ms"
    reference_entries: list[Any] = Field(default_factory=list)
    rankings: list[Any]


class ReferenceLine(Row):
    username: Name
    latency_ms: Milliseconds | None = None
    sol_score: Finite | None = None


class Result(Row):
    """What a board's row and a submission have in common."""

    username: Text
    latency_ms: Finite | None
    sol_score: Finite | None
    avg_speedup: Finite | None = None
    fast_1_count: Whole | None = None
    fast_1_total: Whole | None = None
    submitted_at: Instant | None = None
    finished_at: Instant | None = None


class BoardRow(Result):
    unused = "user_id sol_score_diff is_reference"

    id: Whole = Field(alias="submission_id")
    rank: Annotated[Whole, Field(gt=0)]


class Submission(Result):
    unused = """type user_id kernel_id kernel_name kernel_title collection_id
        collection_title benchmark_results worker_id disqualification_source disqualified_at error_log
        original_filename submission_mode"""

    id: Whole
    collection_submission_id: Whole | None = None
    """The entry for a whole collection that this is part of. Boards show that id in place of `id`."""
    status: Literal[
        "QUEUED", "PENDING", "RUNNING", "EVALUATING", "PENDING_RESULT", "COMPLETED", "FAILED", "SYSTEM_ERROR"
    ]
    is_correct: bool | None
    is_disqualified: bool | None
    disqualification_reason: Text | None = None
    gpu_type: Gpu | None
    evaluation_stack_version: Name | None


class Page(Row):
    unused = "offset limit"

    submissions: list[Any]
    total: Whole

    def ids(self) -> set[str]:
        return {str(row.get("id", row) if isinstance(row, dict) else row) for row in self.submissions}
