"""The result file of `kernelhouse evaluate`."""

from contextlib import suppress
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, cast

from pydantic import Field

from ...warehouse.errors import KernelhouseError
from ...warehouse.markup import printable
from ...warehouse.model import specs, vocabulary
from ...warehouse.model.canonical import digest, digest_bytes
from ...warehouse.model.details import evaluations as details
from ...warehouse.model.manifest import PROTOCOL, Conditions, named, token
from ...warehouse.model.runs import Family, Group, Problem, Publisher, Run, interval
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Snapshot
from ..base import placeholders
from ..base.reading import parse_file
from ..base.rows import Finite, Label, Name, Row, Text, Whole, tidy
from ..base.source import Format, Source, annotate_result_file
from ..kernelbench.run_folders import model_of
from . import result_files
from .kernelbench import Error, Nanoseconds
from .result_files import Origin, Workload

FAMILY = Family(
    name="evaluation",
    description="The median time of a candidate kernel that kernelhouse's harness checked and timed.",
    facets=("code", "precision", "atol", "rtol", "device", "hardware", "host", "timer", "method"),
    optional_facets=("level", "problem_id", "cpu", "software"),
    entrants="latest",
    users_own=True,
)
_STATUSES: dict[details.Verdict, specs.Status] = {
    "correct": "passed",
    "wrong": "incorrect_numerical",
    "invalid": "policy_violation",
    "compile_error": "compile_error",
    "runtime_error": "runtime_error",
    "timeout": "timeout",
    "unjudged": "invalid_reference",
}
Ratio = Annotated[Finite, Field(gt=0)]


class Method(Row):
    timer: Name
    warmups: Whole
    flush_bytes: Whole
    spin_cycles: Whole = 0


class ProblemId(Row):
    """A user's own reference has no level and no number."""

    level: Annotated[Whole, Field(le=999)] | None = None
    problem_id: Annotated[Whole, Field(lt=10**9)] | None = None
    code_digest: Annotated[Name, Field(max_length=100)]

    @property
    def ids(self) -> tuple[int | None, int | None, str]:
        return self.level, self.problem_id, self.code_digest


class Reference(ProblemId):
    file_name: Annotated[Text, Field(min_length=1)]


class Campaign(result_files.Campaign):
    precision: Annotated[Name, Field(max_length=20)]
    atol: Error
    rtol: Error
    device: Literal["cpu", "cuda"]
    torch: result_files.Version | None = None
    method: Method
    problems: list[Reference]
    level_sizes: dict[str, Annotated[Whole, Field(le=10**6)]] = Field(default_factory=dict)


class Claim(Row):
    correct: bool
    time_ns: Annotated[int, Field(ge=0)] | None = None
    hardware: Text | None = None


class Result(ProblemId):
    unused = """started_at reference_samples_ns mismatch kernels relative_error input_bytes output_bytes
        input_seed weights_made_on"""

    file: Annotated[Text, Field(min_length=1)]
    name: Annotated[Text, Field(min_length=1)]
    sample_id: Whole
    verdict: details.Verdict
    time_ns: Nanoseconds | None = None
    samples_ns: list[Nanoseconds] = Field(default_factory=list)
    reference_ns: Nanoseconds | None = None
    speedup_interval: tuple[Ratio, Ratio] | None = None
    speedup: Ratio | None = None
    flags: list[Name] = Field(default_factory=list)
    gpu: Label = None
    claim: Claim | None = None
    source_digest: Name
    # Checked by `_private`, since pydantic's message would quote them in a reject.
    source: Any
    reason: Any = None


class Reader:
    """Turns the candidates of one campaign into runs."""

    def __init__(self, header: dict[str, Any], origin: Origin) -> None:
        self._campaign = campaign = Campaign.model_validate(header)
        self._origin, self._precision = origin, vocabulary.precision(campaign.precision)
        self._file_names = {problem.ids: problem.file_name for problem in campaign.problems}
        self._machine = campaign.gpu if campaign.device == "cuda" else campaign.cpu
        method = campaign.method
        how = f"{method.warmups} warm-ups, {method.flush_bytes} bytes flushed"
        how += f", a head start of {method.spin_cycles} cycles" * bool(method.spin_cycles)
        if campaign.device == "cpu":
            how += f", {campaign.environment.torch_threads} threads"
        self._protocol = PROTOCOL(
            {
                "harness": {"name": "kernelhouse evaluate"},
                "measurement": {
                    "timer": token(method.timer),
                    "warmupIterations": method.warmups,
                    "primaryStatistic": "median",
                },
                "correctness": {"comparator": "allclose"},
                "comparability": {
                    "family": FAMILY.name,
                    "notes": f"{how}, atol {campaign.atol}, rtol {campaign.rtol}",
                },
            },
            named(FAMILY.name),
        )
        self._facets = {
            "precision": self._precision,
            "atol": str(campaign.atol),
            "rtol": str(campaign.rtol),
            "device": campaign.device,
            "host": campaign.host,
            "timer": method.timer,
            "method": how,
            "cpu": campaign.cpu,
        }

    def __call__(self, raw: Any, sink: Sink) -> Run:
        campaign, origin, row = self._campaign, self._origin, Result.read(raw, sink)
        if row.verdict != "correct":
            row.time_ns = row.speedup_interval = None
        elif not (row.time_ns and row.reference_ns and row.samples_ns):
            raise ValueError("it is correct, but lacks time_ns, samples_ns or reference_ns")
        problem, status, id = self._problem(row), _STATUSES[row.verdict], f"{campaign.id}/{row.file}"
        result = origin.result(campaign, status, problem.benchmark, id[:500])
        if row.time_ns:
            result["timing"] = {
                "primaryStatistic": "median",
                "latencyNs": {
                    "median": row.time_ns,
                    "minimum": min(row.samples_ns),
                    "maximum": max(row.samples_ns),
                },
                "samples": len(row.samples_ns),
            }
        hardware = row.gpu or self._machine
        software, environment = result_files.torch_environment(hardware, campaign.torch, campaign.environment)
        operation, workload = placeholders.problem(f"Reference {row.code_digest} in {self._precision}", {})
        implementation = _implementation(row)
        program = placeholders.implementation(
            operation, implementation, row.source_digest, [token(self._precision)]
        )
        facets = {"code": row.code_digest, "hardware": hardware, "software": software}
        if row.level is not None:
            facets |= {"level": str(row.level), "problem_id": str(row.problem_id)}
        title = f"{campaign.host}, {hardware or 'unknown hardware'}, {self._precision}, atol {campaign.atol}"
        conditions = Conditions(operation, workload, self._protocol, environment)
        return Run(
            key=origin.key(id),
            record=conditions.record(program, result, named(implementation)),
            group=Group(FAMILY, facets | self._facets, problem, hardware, title),
            external_id=row.file,
            implementation=implementation,
            status=status,
            url=origin.url,
            latency_ns=row.time_ns,
            statistic="median" if row.time_ns else None,
            interval=interval(row.time_ns, 0.5, _median_range(row.samples_ns)) if row.time_ns else None,
            observed_at=campaign.started_at,
            evidence="controlled",
            details=self._details(row),
        )

    def _problem(self, row: Result) -> Problem:
        if row.ids not in self._file_names or (row.level is None) != (row.problem_id is None):
            raise ValueError("its level, problem_id and code_digest are not among the campaign's problems")
        folder = "" if row.level is None else f"level{row.level}/"
        return Problem(
            source=self._origin.source,
            benchmark=folder + self._file_names[row.ids],
            variant=digest([row.code_digest, self._precision]),
            aliases=[f"{folder}{row.problem_id}"] if folder else [],
        )

    def _details(self, row: Result) -> details.Evaluation:
        low, high = row.speedup_interval or (None, None)
        return {
            "campaign": self._campaign.id,
            "name": row.name,
            "model": model_of(row.name),
            "file": row.file,
            "sample_id": row.sample_id,
            "level_size": self._campaign.level_sizes.get(str(row.level)),
            "revision": self._campaign.commit,
            "machine": self._machine,
            "verdict": row.verdict,
            "reference_ns": row.reference_ns,
            "speedup": row.reference_ns / row.time_ns if row.time_ns and row.reference_ns else None,
            "speedup_low": low,
            "speedup_high": high,
            "flags": row.flags,
            "claim": cast(details.Claim, row.claim.model_dump()) if row.claim else None,
            "source_digest": row.source_digest,
            "harness_digest": self._campaign.harness_digest,
            "sandbox": self._campaign.sandbox,
            "private": _private(row),
        }


def names(snapshot: Snapshot) -> list[str]:
    """The runs in an archived result file. There are none in any other snapshot, or in an unreadable file."""
    if snapshot.source == SOURCE.name and snapshot.entries:
        with suppress(KernelhouseError, ValueError, LookupError, TypeError, MemoryError):
            results = parse_file(snapshot.read(snapshot.entries[0]))["results"]
            found = (raw.get("name") for raw in results if isinstance(raw, dict))
            return sorted({name for name in found if isinstance(name, str)})
    return []


def _implementation(row: Result) -> str:
    """`my-model/sample-0` in a run folder, and else the run's name with the file's."""
    stem = PurePosixPath(row.file).stem
    own = f"sample-{row.sample_id}" if stem.endswith(f"_sample_{row.sample_id}_kernel") else stem
    return row.name if own == row.name else f"{row.name}/{own}"


def _private(row: Result) -> details.Private:
    if not isinstance(row.source, str) or digest_bytes(row.source.encode()) != row.source_digest:
        raise ValueError("source does not match source_digest; import the file as the harness wrote it")
    return {"source_code": row.source, "reason": printable(str(row.reason)) if row.reason else None}


def _median_range(samples: list[int]) -> tuple[int, int]:
    """The order statistics that hold the median with 95% confidence, or the whole range of a few samples."""
    ordered = sorted(samples)
    outside = max(int(len(ordered) / 2 - 0.98 * len(ordered) ** 0.5) - 1, 0)
    return ordered[outside], ordered[-1 - outside]


FORMAT = Format(
    id="evaluation",
    title="Evaluated kernels (kernelhouse evaluate)",
    options=("host",),
    sniff=lambda document: tidy(document.head["format"]) == "kernelhouse-evaluation",
    annotate=annotate_result_file,
    normalize=Workload(name="evaluate", title="Evaluations", family=FAMILY, reader=Reader).normalize,
    next_step="score",
)
SOURCE = Source(
    publisher=Publisher(
        name="evaluate-local",
        title="Kernels that you evaluated",
        url=None,
        licence="That of whoever wrote them",
        credit="Whoever wrote them",
    ),
    families=(FAMILY,),
    formats=(FORMAT,),
)
