"""What an import stores beside a user's file: the options given, and those that it inferred."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from ...warehouse.markup import printable
from ...warehouse.model import vocabulary
from ..base.git import Mirror
from ..base.reading import Document, UnreadableError, read_file, tidy
from ..base.source import FetchContext, FetchError, ImportOptions
from . import record_ids, run_folders, timings
from .repository import REPO, add_problems
from .run_folders import RunFolder


def annotate_baseline(document: Document, options: ImportOptions, context: FetchContext) -> None:
    """Store a baseline's mode, and give it the host of the evaluation beside it."""
    recorder, settings = context.recorder, timings.settings(document.read_past_head())
    mode, evidence = timings.mode(document.path.name), "name"
    if mode == "torch-eager" and settings.get("use_torch_compile") is True:
        parts = (settings.get(f"torch_compile_{part}") or "" for part in ("backend", "options"))
        mode, evidence = timings.mode("compile_{}_{}".format(*parts)), "own settings"
    recorder.options["mode"] = mode
    recorder.notes.append(f"Read as {mode}, by the file's {evidence}.")
    _add_options(document, options, context)
    if not options.precision and isinstance(stated := settings.get("precision"), str):
        stated = printable(vocabulary.precision(stated[:40]))
        recorder.notes.append(f"The file says {stated}. To record that, import with --precision {stated}.")
    folder = document.path.parent
    run = run_folders.read(folder) if options.level is None else None
    if run and any(map(_file_names_no_level, folder.glob(run_folders.EVALUATIONS))):
        _add_run_folder(run, document, options, context)


def annotate_evaluation(document: Document, options: ImportOptions, context: FetchContext) -> None:
    """Store an evaluation's level, from the options or else from its folder."""
    recorder, folder = context.recorder, document.path.parent
    names_no_level = _names_no_level(document.read_past_head())
    run = run_folders.require(document.path) if names_no_level and options.level is None else None
    _add_options(document, options, context)
    if run:
        recorder.options["level"] = run.level
        recorder.notes.append(f"Read as level {run.level}, by {run.evidence}.")
        _add_run_folder(run, document, options, context)
        if run.model and not options.name:
            recorder.options["model"] = printable(run.model)
    elif options.level is not None:
        recorder.options["level"] = options.level
        if names_no_level and (stated := run_folders.read(folder)) and stated.level != options.level:
            recorder.notes.append(
                f"Read as level {options.level}, but it is {stated.level} by {stated.evidence}."
            )
    prompted = vocabulary.precision(run_folders.configuration(folder).get("precision", ""))
    # KernelBench's evaluation has a precision of its own, so the generation's is only a hint.
    if prompted and prompted != recorder.options.get("precision", "fp32"):
        recorder.notes.append(
            f"Its kernels were generated for {prompted}, says {run_folders.CONFIG}. "
            f"If they were evaluated so too, import with --precision {prompted}."
        )


def _add_options(document: Document, options: ImportOptions, context: FetchContext) -> None:
    recorder = context.recorder
    recorder.options |= options.labels(document)
    if options.gpu:
        recorder.options["gpu"] = tidy(options.gpu)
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


def _add_run_folder(
    run: RunFolder, document: Document, options: ImportOptions, context: FetchContext
) -> None:
    """Name the file after its run. The runs that one import finds in a tree share a host."""
    recorder, root = context.recorder, document.root
    if not options.name:
        recorder.options["name"] = printable(run.name) or "unnamed"
    if not options.host and root and root.resolve() != document.path.parent.resolve():
        host = tidy(printable(run_folders.host_folder(run, root).name)) or "unnamed"
        recorder.options["host"] = host
        recorder.notes.append(
            f"The runs in this tree are taken to share the host {host}. --host overrides that."
        )


def _names_no_level(content: Any) -> bool:
    return all(ids.level is None for ids in record_ids.identify(record_ids.entries(content)))


def _file_names_no_level(path: Path) -> bool:
    with suppress(OSError, UnreadableError):
        return path.is_file() and _names_no_level(Document(path, read_file(path)).head)
    return False
