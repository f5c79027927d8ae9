"""Importing files from the Dagster UI, as `kernelhouse import` does."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dagster import AssetCheckSpec, AssetExecutionContext, AssetSpec, Config, Failure, multi_asset
from pydantic import Field

from ...sources.base.source import ImportOptions
from ...warehouse import markup
from ...warehouse.errors import InputError
from ..importing import FORMATS, Import, import_paths
from . import metadata
from .resources import HomeResource, Upstreams
from .upstreams import keys

log = logging.getLogger(__name__)

RAW, STAGED = keys("your-files")


class ImportConfig(Config):
    """The options of `kernelhouse import`. The Launchpad would leave out one whose default is null."""

    paths: list[str] = Field(default=[], description="Files or folders on the machine that runs Dagster.")
    name: str | None = Field(default="", description="What to call the results. Default: the folder's name.")
    host: str | None = Field(
        default="", description="The machine that measured them. Default: the folder's name."
    )
    level: int | None = Field(
        default=0, description="The KernelBench level that an evaluation covers. 0 declares none."
    )
    revision: str | None = Field(default="", description="The KernelBench commit that was used.")
    precision: str | None = Field(default="", description="The precision that was used, such as fp32.")


@multi_asset(
    specs=[
        AssetSpec(
            RAW,
            description="Your own results. Launch the job `import_files` with their paths. It reads: "
            f"{markup.markdown('; '.join(FORMATS))}.",
            group_name="raw",
            kinds={"file"},
            skippable=True,
        ),
        AssetSpec(
            STAGED,
            deps=[RAW],
            description="The last import as validated, digested records.",
            group_name="staged",
            kinds={"parquet"},
        ),
    ],
    check_specs=[AssetCheckSpec("files_readable", asset=STAGED, description="Every file could be read.")],
)
def your_files(
    context: AssetExecutionContext, config: ImportConfig, house: HomeResource, upstreams: Upstreams
) -> Iterator[Any]:
    outcome = Import()
    if config.paths:
        declared = config.model_dump(exclude={"paths"})
        options = ImportOptions(**{name: value for name, value in declared.items() if value})
        paths = [Path(path).expanduser() for path in config.paths]
        try:
            outcome = import_paths(house.home, paths, options, upstreams.settings(), context.run.run_id)
        except InputError as error:
            raise Failure(str(error), allow_retries=False) from None
        yield metadata.raw_result(RAW, [file.staged.snapshot for file in outcome.files])
    for file in outcome.files:
        metadata.log_staged(file.path.name, file.staged)
    for path in outcome.passed_over:
        log.info("Passed over %s, which is of no known format.", path)
    note = None if config.paths else "No paths were given, so nothing was imported."
    yield metadata.staged_result(STAGED, [file.staged for file in outcome.files], note)
    yield metadata.verdict(
        [{"cause": failure} for failure in outcome.failures], "Some files could not be read."
    )
