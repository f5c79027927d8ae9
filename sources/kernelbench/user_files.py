"""Users' own baselines and evaluations. The import's options say what the files do not."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ...warehouse.model import vocabulary
from ...warehouse.model.canonical import digest
from ...warehouse.model.details.kernelbench import SampleDetails, UserBaselineDetails
from ...warehouse.model.manifest import Conditions, named, token
from ...warehouse.model.runs import Family, Finding, Group, Run
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Snapshot
from ..base import placeholders
from ..base.reading import Document, parse_file
from ..base.rows import rejecting
from ..base.source import Format
from . import evaluations, record_ids, run_folders, timings
from .evaluations import Sample
from .import_options import annotate_baseline, annotate_evaluation
from .problems import PUBLISHER, ProblemFile
from .repository import ProblemFiles, mixed_hardware
from .timings import Baseline

FAMILY = Family(
    name="kernelbench_user_timing",
    description="A baseline or a generated kernel that a user timed with KernelBench's scripts.",
    facets=("level", "problem_id", "host", "gpu"),
    optional_facets=("revision", "precision"),
    users_own=True,
)
_PROTOCOL = timings.protocol(
    FAMILY, "Timed by a user. Comparable only on one host, GPU, revision and precision."
)


def is_evaluation(document: Document) -> bool:
    """True if some record has `compiled` and `correctness`, and a key or a field for its problem."""
    if document.has("format_version") and document.has("campaign"):
        return False  # A result file of `evaluate`, which has its authors' claims.
    return any(
        record_ids.is_record(entry.raw)
        and (entry.keys or entry.field("task_id") or entry.field("problem_id"))
        for entry in record_ids.entries(document.head)
    )


def is_baseline(document: Document) -> bool:
    """True if the file has levels of problem files, and no verdicts."""
    content = document.head if isinstance(document.head, dict) else {}
    levels = [v for k, v in content.items() if timings.LEVEL.fullmatch(k.strip()) and isinstance(v, dict)]
    return any(
        name.strip().endswith(".py")
        or (re.match("[0-9]+_", name) and isinstance(raw, dict) and "mean" in raw)
        for level in levels
        for name, raw in level.items()
    ) and not is_evaluation(document)


def normalize_baseline(snapshot: Snapshot, sink: Sink) -> None:
    entry, precision = snapshot.entries[0], snapshot.options.get("precision")
    content = parse_file(snapshot.read(entry))
    stated = timings.settings(content).get("precision")
    if precision and isinstance(stated, str) and (stated := vocabulary.precision(stated[:40])) != precision:
        sink.notice(
            "warning",
            f"The file says {stated}, but it was imported as {precision}. "
            f"If the file is right, import it again with --precision {stated}.",
        )
    _add_runs(timings.baselines(content, entry.url, sink), snapshot, sink)


def normalize_evaluation(snapshot: Snapshot, sink: Sink) -> None:
    entry, level = snapshot.entries[0], snapshot.options.get("level")
    _add_runs(
        evaluations.samples(evaluations.parse(snapshot.read(entry)), level, entry.url, sink), snapshot, sink
    )


def _add_runs(rows: Sequence[Baseline | Sample], snapshot: Snapshot, sink: Sink) -> None:
    options, problems = snapshot.options, ProblemFiles(snapshot)
    gpus = Counter(row.gpu for row in rows if row.gpu)
    for row in rows:
        with rejecting(sink, row.locator):
            sink.run(_run(row, snapshot, problems, mixed_hardware(row.gpu, options["host"], gpus)))


def _details(
    row: Baseline | Sample, file: ProblemFile, options: Mapping[str, Any], files_in_level: int
) -> UserBaselineDetails | SampleDetails:
    timed = timings.details(row.number, row.timing, file.code.digest if file.code else None)
    if isinstance(row, Baseline):
        return UserBaselineDetails(role="baseline", name=options["name"], **timed)
    return SampleDetails(
        role="sample",
        name=options["name"],
        model=options.get("model") or run_folders.model_of(options["name"]),
        sample_id=row.sample_id,
        compiled=row.compiled,
        correct=row.correct,
        level_size=files_in_level or None,
        **timed,
    )


def _run(row: Baseline | Sample, snapshot: Snapshot, problems: ProblemFiles, findings: list[Finding]) -> Run:
    options = snapshot.options
    name, host, revision, precision = (options.get(o) for o in ("name", "host", "revision", "precision"))
    gpu = row.gpu or options.get("gpu")
    file_names = problems.names(revision, row.level)
    if isinstance(row, Baseline):
        file_name: str | None = row.file_name
        implementation = options["mode"]
        findings = [*findings, *(row.timing.findings() if row.timing else ())]
    else:
        file_name, implementation = file_names.get(row.number), f"{name}/sample-{row.sample_id}"
        findings = [*findings, *row.findings]
    file = problems.file(revision, row.level, row.number, file_name)
    external_id = f"{host}/{implementation}/level{row.level}/{row.number}"
    result = timings.result(row.timing, row.status, None, f"{name}", external_id)
    conditions = Conditions(*file.manifests, _PROTOCOL, vocabulary.environment(vocabulary.hardware(gpu)))
    program = placeholders.implementation(
        conditions.operation, implementation, revision, [token(precision)] if precision else []
    )
    facets = {
        "level": str(row.level),
        "problem_id": str(row.number),
        "host": host,
        "gpu": gpu,
        "revision": revision,
        "precision": precision,
    }
    title = ", ".join(filter(None, (host, gpu or "not timed", revision and revision[:12], precision)))
    return Run(
        key=f"{PUBLISHER.name}/{external_id}#{digest([result, gpu, revision, precision])[7:23]}",
        record=conditions.record(program, result, named(external_id)),
        group=Group(FAMILY, facets, file.problem, gpu, title),
        external_id=external_id,
        implementation=implementation,
        status=row.status,
        url=snapshot.entries[0].url,
        details=_details(row, file, options, len(file_names)),
        findings=findings,
        **timings.columns(row.timing),
    )


BASELINE = Format(
    id="kernelbench-baseline",
    title="KernelBench baseline (baseline_time_torch*.json)",
    aliases=("KernelBench baseline (baseline_time_torch*.json)",),
    options=("name", "host", "revision", "precision", "gpu"),
    sniff=is_baseline,
    annotate=annotate_baseline,
    normalize=normalize_baseline,
)
EVALUATION = Format(
    id="kernelbench-eval",
    title="KernelBench evaluation (eval_results.json)",
    aliases=("KernelBench evaluation (eval_results.json)",),
    options=("name", "host", "level", "revision", "precision", "gpu"),
    sniff=is_evaluation,
    annotate=annotate_evaluation,
    normalize=normalize_evaluation,
    next_step="score {name}",
    companions=(run_folders.CONFIG,),
)
