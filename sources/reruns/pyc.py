"""The result file of `kernelhouse rerun pyc`."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ...warehouse.model import specs, vocabulary
from ...warehouse.model.details.reruns import PycRerun
from ...warehouse.model.manifest import Conditions, named, nanoseconds
from ...warehouse.model.runs import Family, Finding, Group, Run, interval
from ...warehouse.model.sink import Sink
from ..base import placeholders
from ..base.rows import Finite, Label, Milliseconds, Name, Row, Text
from ..pyc.problems import ROUNDING_MS, Gemm, Shape
from . import result_files
from .result_files import Gpu, Origin, Workload, failure_status

FAMILY = Family(
    name="pyc_rerun",
    description="The best time of a PyC GEMM kernel, in the median of several runs by kernelhouse's harness.",
    facets=("shape", "precision", "architecture", "host", "hardware"),
    optional_facets=("software",),
    entrants="latest",
    users_own=True,
)


class Campaign(result_files.Campaign):
    arch: Label = None
    nvcc: result_files.Version | None = None


class Timing(Row):
    """What one process printed."""

    best_ms: Milliseconds
    tflops: Annotated[Finite, Field(ge=0)] | None = None


class Check(Row):
    shape: Label = None
    max_abs_diff: Finite
    sees_nan: bool = False


class Result(Row):
    unused = "started_at lane"

    kernel: Name
    code_digest: Label = None
    status: Literal["measured", "failed", "ineligible"]
    reason: Text | None = None
    shape: Shape = None
    precision: Label = None
    runs: list[Timing] = Field(default_factory=list)
    check: Check | None = None


class Reader:
    """Turns the results of one campaign into runs."""

    def __init__(self, header: dict[str, Any], origin: Origin) -> None:
        self._campaign = campaign = Campaign.model_validate(header)
        self._origin = origin
        driver = (campaign.environment.cuda or Gpu()).driver
        software, self._environment = result_files.environment(
            campaign.gpu, {"nvcc": campaign.nvcc, "driver": driver}
        )
        family = origin.family.name
        self._protocol = placeholders.protocol(
            family, {"name": "kernelhouse rerun pyc"}, "harness_reported", "min", family
        )
        self._facets = {
            "architecture": campaign.arch and vocabulary.architecture(campaign.arch),
            "host": campaign.host,
            "hardware": campaign.gpu,
            "software": software,
        }

    def __call__(self, raw: Any, sink: Sink) -> Run | None:
        campaign, origin, row = self._campaign, self._origin, Result.read(raw, sink)
        if row.status == "ineligible":
            if not origin.bundled:  # nobody can act on those of the bundled rerun
                sink.notice("ineligible", f"{row.kernel} could not run on {campaign.host}: {row.reason}")
            return None
        if row.status == "measured" and not row.runs:
            raise ValueError("it is measured, but runs is empty")
        timings = row.runs if row.status == "measured" else []
        samples = [nanoseconds(timing.best_ms) for timing in timings]
        # A published time is one process's best, so compare it with the median of our processes' bests.
        middle = sorted(timings, key=lambda timing: timing.best_ms)[len(timings) // 2] if timings else None
        latency_ns = nanoseconds(middle.best_ms) if middle else None
        status: specs.Status = "passed" if middle else failure_status(row.reason)
        gemm = Gemm(row.shape, row.precision and vocabulary.precision(row.precision))
        problem, external_id = gemm.problem(origin.source), f"{campaign.id}/{row.kernel}"
        result = origin.result(campaign, status, problem.benchmark, external_id)
        if latency_ns:
            result["measurements"] = [
                {"metric": "latency", "statistic": "min", "unit": "ns", "value": latency_ns}
            ]
        conditions = Conditions(*gemm.manifests(), self._protocol, self._environment)
        program = placeholders.implementation(conditions.operation, row.kernel, row.code_digest)
        check = row.check if row.check and row.check.sees_nan else None
        details: PycRerun = {
            **origin.details(campaign, row.code_digest, row.reason, samples),
            "checked_at": check.shape if check else None,
            "max_abs_diff": check.max_abs_diff if check else None,
        }
        unchecked = Finding(
            "correctness_unchecked",
            "Its check would pass an output of NaN." if row.check else "It printed no check of its output.",
        )
        title = ", ".join(filter(None, (campaign.host, campaign.gpu, gemm.precision)))
        return Run(
            key=origin.key(external_id),
            record=conditions.record(program, result, named(row.kernel)),
            group=Group(origin.family, gemm.facets | self._facets, problem, campaign.gpu, title),
            external_id=external_id,
            implementation=row.kernel,
            status=status,
            url=origin.url,
            latency_ns=latency_ns,
            statistic="min" if latency_ns else None,
            interval=(
                interval(latency_ns, ROUNDING_MS * 1e6, (min(samples), max(samples)), len(samples))
                if latency_ns
                else None
            ),
            tflops=middle.tflops if middle else None,
            observed_at=campaign.started_at,
            evidence="controlled",
            details=details,
            findings=[unchecked] if middle and not check else [],
        )


WORKLOAD = Workload(name="pyc", title="PyC", family=FAMILY, reader=Reader)
