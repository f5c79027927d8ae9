"""Users' own baselines and evaluations. The import's options say what the files do not."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ...warehouse.errors import InputError
from ...warehouse.model import specs, vocabulary
from ...warehouse.model.canonical import digest
from ...warehouse.model.manifest import UNKNOWN_INSTANT, Conditions, named, token
from ...warehouse.model.runs import Family, Finding, Group, Run
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Snapshot
from ..base import placeholders
from ..base.git import Mirror
from ..base.reading import Document, parse, utf8
from ..base.rows import rejecting
from ..base.source import FetchContext, FetchError, Format, ImportOptions
from . import evaluations, timings
from .evaluations import Sample
from .problems import PUBLISHER
from .repository import REPO, Texts, add_problems, mixed_hardware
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
    return any(
        evaluations.is_record(raw) and (key or "task_id" in raw)
        for key, _, raw in evaluations.records(document.head)
    )


def is_baseline(document: Document) -> bool:
    content = document.head if isinstance(document.head, dict) else {}
    levels = [v for k, v in content.items() if timings.LEVEL.fullmatch(k.strip()) and isinstance(v, dict)]
    return any(name.strip().endswith(".py") for level in levels for name in level) and not is_evaluation(
        document
    )


def annotate_baseline(document: Document, options: ImportOptions, context: FetchContext) -> None:
    context.recorder.options["mode"] = mode = timings.mode(document.path.name)
    context.recorder.notes.append(f"Read as {mode}, by the file's name.")
    _annotate(document, options, context)


def annotate_evaluation(document: Document, options: ImportOptions, context: FetchContext) -> None:
    if options.level is not None:
        context.recorder.options["level"] = options.level
    elif not any(
        isinstance(raw, dict) and raw.get("task_id") for *_, raw in evaluations.records(document.head)
    ):
        raise InputError(
            f"{document.path} does not say which level it evaluates. Add --level, such as --level 1."
        )
    _annotate(document, options, context)


def _annotate(document: Document, options: ImportOptions, context: FetchContext) -> None:
    recorder = context.recorder
    recorder.options |= options.labels(document)
    if options.precision:
        recorder.options["precision"] = vocabulary.precision(options.precision)
    if options.revision:
        recorder.options["revision"] = options.revision
        try:
            mirror = Mirror(context.settings[REPO], context.cache)
            recorder.options["revision"] = commit = mirror.resolve(options.revision)
            add_problems(mirror, commit, recorder)
        except FetchError as error:
            recorder.notes.append(f"The revision is kept as typed, and the problems have no shapes: {error}")


def normalize_baseline(snapshot: Snapshot, sink: Sink) -> None:
    entry = snapshot.entries[0]
    _emit(timings.baselines(snapshot.read(entry), entry.url, sink), snapshot, sink)


def normalize_evaluation(snapshot: Snapshot, sink: Sink) -> None:
    entry, level = snapshot.entries[0], snapshot.options.get("level")
    _emit(evaluations.samples(parse(utf8(snapshot.read(entry))), level, entry.url, sink), snapshot, sink)


def _emit(rows: Sequence[Baseline | Sample], snapshot: Snapshot, sink: Sink) -> None:
    options, texts = snapshot.options, Texts(snapshot)
    gpus = Counter(row.gpu for row in rows if row.gpu)
    for row in rows:
        with rejecting(sink, row.locator):
            sink.run(_run(row, snapshot, texts, mixed_hardware(row.gpu, options["host"], gpus)))


def _run(row: Baseline | Sample, snapshot: Snapshot, texts: Texts, findings: list[Finding]) -> Run:
    options = snapshot.options
    name, host, revision, precision = (options.get(o) for o in ("name", "host", "revision", "precision"))
    details: dict[str, Any]
    if isinstance(row, Baseline):
        file_name: str | None = row.file_name
        implementation, details = options["mode"], {"role": "baseline"}
        findings = [*findings, *(row.timing.findings() if row.timing else ())]
    else:
        file_name = texts.name_of(revision, row.level, row.number)
        implementation = f"{name}/sample-{row.sample_id}"
        details = {
            "role": "sample",
            "sample_id": row.sample_id,
            "compiled": row.compiled,
            "correct": row.correct,
        }
        findings = [*findings, *row.findings]
    file = texts.file(revision, row.level, row.number, file_name)
    external_id = f"{host}/{implementation}/level{row.level}/{row.number}"
    result: specs.Result = timings.result(row.timing, row.status, UNKNOWN_INSTANT, f"{name}", external_id)
    conditions = Conditions(*file.manifests, _PROTOCOL, vocabulary.environment(vocabulary.hardware(row.gpu)))
    program = placeholders.implementation(
        conditions.operation, implementation, revision, [token(precision)] if precision else []
    )
    facets = {
        "level": str(row.level),
        "problem_id": str(row.number),
        "host": host,
        "gpu": row.gpu,
        "revision": revision,
        "precision": precision,
    }
    title = ", ".join(filter(None, (host, row.gpu or "not timed", revision and revision[:12], precision)))
    return Run(
        key=f"{PUBLISHER.name}/{external_id}#{digest([result, row.gpu, revision, precision])[7:23]}",
        record=conditions.record(program, result, named(external_id)),
        group=Group(FAMILY, facets, file.problem, row.gpu, title),
        external_id=external_id,
        implementation=implementation,
        status=row.status,
        url=snapshot.entries[0].url,
        details=timings.details(
            row.number, row.timing, file.code.digest if file.code else None, name=name, **details
        ),
        findings=findings,
        **timings.columns(row.timing),
    )


BASELINE = Format(
    id="kernelbench-baseline",
    title="KernelBench baseline (baseline_time_torch*.json)",
    aliases=("KernelBench baseline (baseline_time_torch*.json)",),
    options=("name", "host", "revision", "precision"),
    sniff=is_baseline,
    annotate=annotate_baseline,
    normalize=normalize_baseline,
)
EVALUATION = Format(
    id="kernelbench-eval",
    title="KernelBench evaluation (eval_results.json)",
    aliases=("KernelBench evaluation (eval_results.json)",),
    options=("name", "host", "level", "revision", "precision"),
    sniff=is_evaluation,
    annotate=annotate_evaluation,
    normalize=normalize_evaluation,
    next_step="score {name}",
)
