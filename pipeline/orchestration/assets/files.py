"""Importing files from the Dagster UI, as `kernelhouse import` does."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field

from ....sources.base.source import ImportOptions, flag
from ....sources.registry import FORMATS
from ....warehouse import markup
from ....warehouse.errors import InputError
from ...ingest.imports import Import, import_paths
from . import metadata, outcomes, stored
from .resources import HomeResource, UpstreamsResource
from .upstreams import keys

JOB, _SOURCE = "import_files", "your-files"
RAW, STAGED = keys(_SOURCE)
FILES_READABLE = outcomes.StepCheck(
    STAGED,
    "files_readable",
    description="Every file of the last import could be read.",
    on_failure="Some files could not be imported.",
)
_IMPORTED = "imported"


def _text(description: str) -> Any:
    return Field(default="", description=description)  # The launchpad leaves out a default of null.


class ImportConfig(dg.Config):
    """The options of `kernelhouse import`."""

    paths: list[str] = Field(default=[], description="Files or folders on the machine that runs Dagster.")
    name: str | None = _text("What to call the results. Default: the folder's name.")
    host: str | None = _text("The machine that measured them. Default: the folder's name.")
    level: int | None = Field(default=0, description="The KernelBench level of an evaluation; 0 for none.")
    revision: str | None = _text("The KernelBench commit that was used.")
    precision: str | None = _text("The precision that was used, such as fp32.")
    commit: str | None = _text("The commit of your own code that was timed, in quotes.")
    gpu: str | None = _text("The GPU, for a file that does not name it.")
    unit: str | None = _text("The unit of the times, for a file that does not give it.")
    time_column: str | None = _text("The column of a table that holds the time.")
    name_column: str | None = _text("The column of a table that names the benchmark.")
    axis_columns: list[str] = Field(default=[], description="The columns of a table that are axes.")
    format: str | None = _text(f"As `import --as`: one of {', '.join(FORMATS)}. Default: detect it.")

    def options(self) -> ImportOptions:
        if not self.paths:
            raise InputError(
                "paths: there is nothing to import. List files or folders, such as [~/runs/my-run]."
            )
        if not all(path.strip() for path in self.paths):
            raise InputError("paths: one is empty. Remove it, or name a file or a folder.")
        declared = self.model_dump(exclude={"paths", "format"})
        return ImportOptions(**{name: value for name, value in declared.items() if value})


@dg.multi_asset(
    specs=[
        dg.AssetSpec(
            RAW,
            description="Your own results. Launch the job `import_files` with their paths. It reads: "
            f"{markup.markdown('; '.join(format.title for format in FORMATS.values()))}.",
            group_name="raw",
            kinds={"file"},
            skippable=True,
        ),
        dg.AssetSpec(
            STAGED,
            deps=[RAW],
            description="Every import as validated, digested records.",
            group_name="staged",
            kinds={"parquet"},
        ),
    ],
)
def your_files(
    context: dg.AssetExecutionContext, config: ImportConfig, house: HomeResource, upstreams: UpstreamsResource
) -> Iterator[Any]:
    home, outcome = house.home, Import()
    # "Materialize all" includes this step, and asks for no import.
    if asked := bool(config.paths) or context.job_name == JOB:
        with outcomes.catching(context, outcome.failures):
            options, paths = config.options(), [Path(path).expanduser() for path in config.paths]
            with home.writing():
                outcome = import_paths(
                    home, paths, options, upstreams.settings(), context.run.run_id, config.format or None
                )
    causes = list(map(in_launchpad_words, outcome.failures))
    if asked:
        FILES_READABLE.record(context, _SOURCE, causes)

    if outcome.files:
        yield metadata.raw_result(RAW, [file.staged.snapshot for file in outcome.files])
    elif not asked:
        yield metadata.skipped_result(RAW, "No paths were given.")
    yield stored.staged_result(
        context,
        home,
        STAGED,
        lambda snapshots: [snapshot for snapshot in snapshots if snapshot.mode == "import"],
        [] if asked else ["No paths were given, so this run imported nothing."],
        **_describe(context, outcome),
    )
    FILES_READABLE.fail(context, causes)


def imported_names(made: dg.AssetMaterialization) -> list[str]:
    """The names of the results that a materialization of `staged/your_files` imported."""
    table = made.metadata.get(_IMPORTED)
    return (
        [str(row.data["name"]) for row in table.records] if isinstance(table, dg.TableMetadataValue) else []
    )


def in_launchpad_words(message: str) -> str:
    """Spell the flags in a message as the launchpad's keys."""
    keys = {flag(name): f"`{name}`" for name in ImportConfig.model_fields} | {"--as": "`format`"}
    return re.sub(r"(?<![\w/-])--\w[\w-]*", lambda found: keys.get(found[0], found[0]), message)


def _describe(context: dg.AssetExecutionContext, outcome: Import) -> dict[str, Any]:
    """Log what became of each file, and return the same as metadata."""
    rows = []
    for file in outcome.files:
        metadata.log_staged(file.path.name, file.staged)
        notes = in_launchpad_words(" ".join(file.notes))
        if notes:
            context.log.info("%s", markup.terminal(f"{file.path.name}: {notes}"))
        name = file.name or ""
        rows.append({"file": str(file.path), "name": name, "runs": file.staged.records, "notes": notes})
    for path, reason in outcome.passed_over.items():
        context.log.info("%s", markup.terminal(f"Passed over {path}: {reason}."))
    described: dict[str, Any] = {_IMPORTED: metadata.table(rows, width=metadata.WIDE)} if rows else {}
    if notes_on_all := [in_launchpad_words(note) for note in outcome.notes]:
        described["import notes"] = metadata.logged_notes(context, notes_on_all)
    return described
