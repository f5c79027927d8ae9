"""Result files: a campaign of our harness, or one artifact of cgpy's `cgbench`."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations
from statistics import median
from typing import Annotated, Any, Literal

from pydantic import Field

from ...warehouse.model import specs
from ...warehouse.model.canonical import digest
from ...warehouse.model.details.cg import Work
from ...warehouse.model.runs import Finding, Publisher, Run, interval
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Recorder, Snapshot
from ..base.reading import parse_file
from ..base.rows import Finite, Instant, Name, Row, Text, Whole, rejecting
from ..base.source import SAMPLE
from .bootstrap import FEWEST_ROUNDS, MOST_ROUNDS, Bootstrap
from .runs import PUBLISHED_REFRESH, Contest, preconditioner

CAMPAIGN = "cg-campaign"
"""The id of the harness's format."""
FORMAT_VERSION = 1
PUBLISHER = Publisher(
    name="cg-local",
    title="Conjugate-gradient reruns",
    url=None,
    licence="That of whoever ran them; the bundled sample is Apache-2.0",
    credit="Whoever ran them",
)
_PUBLISHED_SEED = 20261017
Positive = Annotated[Whole, Field(gt=0)]


class Solver(Row):
    algorithm: Name = "standard"
    preconditioner: Name = "none"
    rtol: Finite = 1e-8
    atol: Finite = 1e-12
    maxiter: Whole = 2000
    residual_refresh: Whole = PUBLISHED_REFRESH


class Spec(Row):
    suite: Name
    scope: Name
    threads: Positive = 1
    seed: int | None = None
    device: Literal["cpu", "cuda"] = "cpu"
    solver: Solver


class Gpu(Row):
    name: Name | None = None
    torch: "Gpu | None" = None


class Environment(Row):
    cpu: Name | None = None
    cuda: Gpu | None = None
    revision: Name | None = None


class Sampling(Row):
    repetitions: Positive = 1


class Fixture(Row):
    name: Name
    size: Positive


class Case(Row):
    case: Fixture
    input_sha256: Name | None = None
    sampling: Sampling = Field(default_factory=lambda: Sampling())
    results: Annotated[list[Any], Field(max_length=100)]


class Result(Row):
    name: Name
    status: Literal["measured", "invalid", "ineligible"]
    reason: Text | None = None
    solver_status: Name | None = None
    preconditioner: Name | None = None
    threads: Positive | None = None
    iterations: Whole | None = None
    matvecs: Whole | None = None
    restarts: Whole | None = None
    true_residual_norm: float | None = None
    residual_threshold: float | None = None
    round_elapsed_ns: Annotated[Sequence[Positive], Field(max_length=MOST_ROUNDS)] = ()

    @property
    def work(self) -> Work:
        return {"iterations": self.iterations, "matvecs": self.matvecs, "restarts": self.restarts}


class Worker(Row):
    """One process's measurements, in `cgbench`'s schema."""

    schema_version: Annotated[int, Field(ge=1, le=1)]
    configuration: Name | None = None
    spec: Spec
    environment: Environment
    cases: list[Any]


class Campaign(Row):
    id: Name
    host: Name
    started_at: Instant | None = None
    complete: bool = True
    solver_digest: Name | None = None


class CampaignFile(Row):
    format_version: Annotated[int, Field(ge=1, le=FORMAT_VERSION)]
    campaign: Campaign
    workers: list[Any]


def sample(recorder: Recorder) -> None:
    recorder.add("results", "kernelhouse's bundled sample", (SAMPLE / "cg-h100.json").read_bytes())


def normalize(snapshot: Snapshot, sink: Sink) -> None:
    for entry in snapshot.entries:
        content = parse_file(snapshot.read(entry))
        if ours := "workers" in content:
            file = CampaignFile.model_validate(content)
            campaign, workers = file.campaign, file.workers
        else:
            campaign, workers = _campaign_of(Worker.model_validate(content)), [content]
        campaign.host = snapshot.options.get("host", campaign.host)
        if not campaign.complete:
            sink.notice("warning", f"Campaign {campaign.id} is unfinished. Resume it, and import it again.")

        # What each process measured, by configuration and case.
        measured: dict[Contest, list[tuple[Spec, Case, str]]] = defaultdict(list)
        for number, raw in enumerate(workers):
            locator = f"{entry.url} workers[{number}]" if ours else entry.url
            with rejecting(sink, locator):
                worker = Worker.model_validate(raw)
                for index, raw_case in enumerate(worker.cases):
                    with rejecting(sink, place := f"{locator} cases[{index}]"):
                        case = Case.model_validate(raw_case)
                        measured[_contest(campaign, worker, case, entry.url, ours)].append(
                            (worker.spec, case, place)
                        )
        for contest, processes in measured.items():
            with rejecting(sink, processes[0][2]):
                _add_runs(contest, processes, sink)


def _campaign_of(artifact: Worker) -> Campaign:
    """A `cgbench` file has no campaign id, so make one from a digest of its samples."""
    samples = []
    for raw in artifact.cases:
        try:
            samples += [
                Result.model_validate(result).round_elapsed_ns for result in Case.model_validate(raw).results
            ]
        except ValueError:
            continue  # It becomes a reject when it is read.
    name = f"cgbench-{digest([artifact.spec.suite, [list(s) for s in samples]])[7:19]}"
    return Campaign(id=name, host=artifact.environment.cpu or "unknown")


def _contest(campaign: Campaign, worker: Worker, case: Case, url: str, ours: bool) -> Contest:
    spec, environment, solver = worker.spec, worker.environment, worker.spec.solver
    gpu = (environment.cuda.torch or environment.cuda).name if environment.cuda else None
    defaults = Solver(algorithm=solver.algorithm, preconditioner=solver.preconditioner)
    return Contest(
        source=PUBLISHER.name,
        harness="kernelhouse bench" if ours else "cgbench",
        evidence="controlled" if ours else "reported",
        url=url,
        campaign=campaign.id,
        host=campaign.host,
        hardware=gpu if spec.device == "cuda" else environment.cpu,
        observed_at=campaign.started_at,
        configuration=worker.configuration or f"{spec.suite}-{solver.preconditioner}-{spec.scope}",
        case=case.case.name,
        size=case.case.size,
        input_sha256=case.input_sha256,
        device=spec.device,
        scope=spec.scope,
        algorithm=solver.algorithm,
        refresh=solver.residual_refresh,
        published_method=spec.seed == _PUBLISHED_SEED and solver == defaults,
        version=campaign.solver_digest or environment.revision,
    )


def _add_runs(contest: Contest, processes: list[tuple[Spec, Case, str]], sink: Sink) -> None:
    results: dict[str, list[Result]] = defaultdict(list)
    samples: dict[str, list[list[float]]] = defaultdict(list)
    for _, case, place in processes:
        for index, raw in enumerate(case.results):
            with rejecting(sink, f"{place}.results[{index}]"):
                result = Result.model_validate(raw)
                if result.status == "ineligible":
                    sink.notice(
                        "ineligible", f"{result.name} could not run on {contest.host}: {result.reason}"
                    )
                    continue
                if result.status == "measured" and not result.round_elapsed_ns:
                    raise ValueError("it is measured, but round_elapsed_ns is empty")
                results[result.name].append(result)
                samples[result.name].append(
                    [ns / case.sampling.repetitions for ns in result.round_elapsed_ns]
                )
    timed = {name: s for name, s in samples.items() if all(r.status == "measured" for r in results[name])}
    # Only candidates that shared every round can be paired.
    rounds = max(([len(process) for process in s] for s in timed.values()), key=sum, default=[0])
    paired = {name: s for name, s in timed.items() if [len(process) for process in s] == rounds}
    bootstrap = Bootstrap(paired) if min(rounds) >= FEWEST_ROUNDS else None

    runs = {}
    for name in results:
        spread = bootstrap.time(name) if bootstrap and name in paired else None
        runs[name] = _run(contest, processes[0][0], results[name], timed.get(name), spread)
        sink.run(runs[name])
    if bootstrap:
        for a, b in permutations(paired, 2):
            sink.pair(runs[a], runs[b], bootstrap.ratio(a, b))


def _run(
    contest: Contest,
    spec: Spec,
    results: list[Result],
    samples: list[list[float]] | None,
    spread: tuple[float, float] | None,
) -> Run:
    # A failure in either process fails the result.
    result = next((r for r in results if r.status != "measured"), results[0])
    raised = result.solver_status in (None, "error")
    status: specs.Status = "passed" if samples else "runtime_error" if raised else "incorrect_numerical"
    latency_ns = max(1, round(median(map(median, samples)))) if samples else None
    if samples and not spread:
        spread = min(map(min, samples)), max(map(max, samples))
    residuals = [
        r.true_residual_norm / r.residual_threshold
        for r in results
        if r.true_residual_norm is not None and r.residual_threshold
    ]
    findings = []
    if samples and any(r.work != result.work for r in results):
        findings.append(Finding("inconsistent_statistics", "Its processes disagree on the work counts."))
    return contest.run(
        result.name,
        status,
        latency_ns,
        interval(latency_ns, 0.5, spread, len(results)) if latency_ns else None,
        result.work,
        findings,
        preconditioner=result.preconditioner or preconditioner(result.name, spec.solver.preconditioner),
        threads=result.threads or spec.threads,
        residual_over_tolerance=max(filter(math.isfinite, residuals), default=None),
        solver_status=result.solver_status,
        reason=result.reason,
        samples_ns=samples,
    )
