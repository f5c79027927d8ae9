"""The result file of `kernelhouse rerun kernelbench`."""

import math
from statistics import fmean
from typing import Annotated, Any, Literal, cast

from pydantic import Field

from ...warehouse.model import specs, vocabulary
from ...warehouse.model.canonical import digest
from ...warehouse.model.details import reruns as details
from ...warehouse.model.manifest import PROTOCOL, Conditions, named, token
from ...warehouse.model.runs import Family, Group, Problem, Run, interval
from ...warehouse.model.sink import Sink
from ..base import placeholders
from ..base.rows import Finite, Label, Name, Row, Text, Whole
from . import result_files
from .result_files import Origin, Workload, failure_status

FAMILY = Family(
    name="kernelbench_rerun",
    description="The mean forward time of a KernelBench reference model, timed by kernelhouse's harness.",
    facets=("level", "problem_id", "code", "precision", "host", "hardware", "method"),
    optional_facets=("cpu", "software"),
    entrants="latest",
    users_own=True,
)
Nanoseconds = Annotated[int, Field(gt=0, le=10**15)]
Error = Annotated[Finite, Field(ge=0)]


class Method(Row):
    timer: Name
    warmups: Whole
    flush_bytes: Whole
    tf32_variables: dict[
        Literal["TORCH_ALLOW_TF32_CUBLAS_OVERRIDE", "NVIDIA_TF32_OVERRIDE"], Literal["0", "1"]
    ] = Field(default_factory=dict)


class Campaign(result_files.Campaign):
    mode: Annotated[Name, Field(max_length=100)]
    precision: Annotated[Name, Field(max_length=20)]
    device: Literal["cpu", "cuda"]
    torch: result_files.Version | None = None
    method: Method


class Input(Row):
    name: Name
    shape: list[Whole]
    dtype: Name


class Work(Row):
    flops: Annotated[int, Field(gt=0, lt=2**63)] | None = None
    input_bytes: Whole
    parameter_bytes: Whole
    output_bytes: Whole


class Audit(Row):
    tolerance: Error
    zeros_pass: bool
    ignores_inputs: bool
    repeatable: bool
    zeros_error: Error | None = None
    other_inputs_error: Error | None = None
    tf32_speedup: Error | None = None


class Result(Row):
    unused = "started_at"

    level: Annotated[Whole, Field(le=999)]
    problem_id: Annotated[Whole, Field(lt=10**9)]
    file_name: Name
    code_digest: Annotated[Name, Field(max_length=100)]
    status: Literal["measured", "failed"]
    reason: Text | None = None
    inputs_made_on: Label = None
    inputs: list[Input] | None = None
    samples_ns: list[Nanoseconds] = Field(default_factory=list)
    stopped_by: Label = None
    host_ns: Whole | None = None
    waits_on_host: bool | None = None
    work: Work | None = None
    audit: Audit | None = None
    audit_failure: Text | None = None


class Reader:
    """Turns the results of one campaign into runs."""

    def __init__(self, header: dict[str, Any], origin: Origin) -> None:
        self._campaign = campaign = Campaign.model_validate(header)
        self._origin, self._precision = origin, vocabulary.precision(campaign.precision)
        self._hardware = campaign.gpu if campaign.device == "cuda" else campaign.cpu
        environment, method = campaign.environment, campaign.method
        software, self._environment = result_files.torch_environment(
            self._hardware, campaign.torch, environment
        )
        how = f"{method.timer}, {method.warmups} warm-ups, {method.flush_bytes} bytes flushed"
        if campaign.device == "cpu":
            how += f", {environment.torch_threads} threads"
        if self._precision != "tf32":  # `tf32` already implies these variables.
            how += "".join(f", {name}={value}" for name, value in sorted(method.tf32_variables.items()))
        self._protocol = PROTOCOL(
            {
                "harness": {"name": "kernelhouse rerun kernelbench"},
                "measurement": {
                    "timer": token(method.timer),
                    "warmupIterations": method.warmups,
                    "primaryStatistic": "mean",
                },
                "comparability": {"family": origin.family.name, "notes": how},
            },
            named(origin.family.name),
        )
        self._facets = {
            "precision": self._precision,
            "host": campaign.host,
            "hardware": self._hardware,
            "method": how,
            "cpu": campaign.cpu,
            "software": software,
        }

    def __call__(self, raw: Any, sink: Sink) -> Run:
        campaign, origin, row = self._campaign, self._origin, Result.read(raw, sink)
        if row.status == "measured" and not row.samples_ns:
            raise ValueError("it is measured, but samples_ns is empty")
        samples = row.samples_ns if row.status == "measured" else []
        status: specs.Status = "passed" if samples else failure_status(row.reason)
        problem, name = self._problem(row), f"level{row.level}/{row.problem_id}"
        external_id = f"{campaign.id}/{campaign.mode}/{name}"
        result = origin.result(campaign, status, problem.benchmark, external_id)
        mean_ns, spread = (round(fmean(samples)), _confidence95(samples)) if samples else (None, None)
        if mean_ns:
            latencies: specs.Latencies = {"mean": mean_ns, "minimum": min(samples), "maximum": max(samples)}
            if spread:
                latencies["confidence95"] = list(spread)
            result["timing"] = {"primaryStatistic": "mean", "latencyNs": latencies, "samples": len(samples)}
        operation, workload = placeholders.problem(
            f"KernelBench {name} {row.code_digest} in {self._precision}", {}
        )
        program = placeholders.implementation(
            operation, campaign.mode, campaign.commit, [token(self._precision)]
        )
        conditions = Conditions(operation, workload, self._protocol, self._environment)
        facets = {"level": str(row.level), "problem_id": str(row.problem_id), "code": row.code_digest}
        title = f"{campaign.host}, {self._hardware or 'unknown hardware'}, {self._precision}"
        return Run(
            key=origin.key(external_id),
            record=conditions.record(program, result, named(external_id)),
            group=Group(origin.family, facets | self._facets, problem, self._hardware, title),
            external_id=external_id,
            implementation=campaign.mode,
            status=status,
            url=origin.url,
            latency_ns=mean_ns,
            statistic="mean" if mean_ns else None,
            interval=interval(mean_ns, 0.5, spread) if mean_ns else None,
            observed_at=campaign.started_at,
            evidence="controlled",
            details=self._details(row, samples, mean_ns),
        )

    def _problem(self, row: Result) -> Problem:
        return Problem(
            source=self._origin.source,
            benchmark=f"level{row.level}/{row.file_name}",
            variant=digest([row.code_digest, self._precision]),
            aliases=[f"level{row.level}/{row.problem_id}"],
            shapes={tensor.name: tensor.shape for tensor in row.inputs} if row.inputs else None,
            dtypes=sorted({vocabulary.precision(tensor.dtype) for tensor in row.inputs or ()}),
            flops=float(row.work.flops) if row.work and row.work.flops else None,
            # A later rerun that failed, or skipped the audit, knows less of the problem.
            precedence=bool(row.inputs) + bool(row.work),
        )

    def _details(self, row: Result, samples: list[int], mean_ns: int | None) -> details.KernelBenchRerun:
        return {
            **self._origin.details(self._campaign, row.code_digest, row.reason, samples),
            **cast(details.Work, row.work.model_dump() if row.work else {}),
            **cast(details.Audit, row.audit.model_dump() if row.audit else {}),
            "role": "baseline",
            "problem_id": row.problem_id,
            "file": row.file_name,
            "mean_ms": mean_ns / 1e6 if mean_ns else None,
            "stopped_by": row.stopped_by,
            "inputs_made_on": row.inputs_made_on,
            "host_ns": row.host_ns,
            "waits_on_host": row.waits_on_host,
            "audit_failure": row.audit_failure,
        }


def _confidence95(samples: list[int]) -> tuple[int, int] | None:
    """The mean's 95% interval, within the range of the samples. One sample has none."""
    if not (freedom := len(samples) - 1):
        return None
    mean = fmean(samples)
    error = math.sqrt(sum((sample - mean) ** 2 for sample in samples) / freedom / len(samples))
    # Student's t from its series, within 2% from five samples on. The result is in the run's digest.
    half = (1.96 + 2.372 / freedom + 2.823 / freedom**2) * error
    return max(math.floor(mean - half), min(samples)), min(math.ceil(mean + half), max(samples))


WORKLOAD = Workload(name="kernelbench", title="KernelBench", family=FAMILY, reader=Reader)
