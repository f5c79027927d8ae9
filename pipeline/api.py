"""Changing a warehouse from Python. The commands and the Dagster assets call these too.

`home` is the folder that `KERNELHOUSE_HOME` names by default. Bad input raises `InputError`.
"""

# A function imports what it needs when it is called, so that importing this module is quick.

from __future__ import annotations

import os
import uuid
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..warehouse.errors import InputError, KernelhouseError
from ..warehouse.storage.database import Database
from ..warehouse.storage.home import Home

if TYPE_CHECKING:
    from ..kernels.api import WorkloadOptions
    from .health.doctor import Diagnosis
    from .ingest.imports import Import
    from .ingest.notes import Note
    from .ingest.reruns import Rerun
    from .ingest.withdrawals import Withdrawal
    from .orchestration.fleet.coordinator import FleetRerun
    from .regression.check import Check
    from .report.contents import Contents

PathLike = str | os.PathLike[str]


def refresh(*, only: Sequence[str] = (), sample: bool = False, home: PathLike | None = None) -> list[str]:
    """Fetch every source or `only` some, rerun the CG solvers and publish. Returns what failed."""
    from ..sources.registry import load_settings
    from .orchestration import launch

    load_settings()  # A bad setting is refused once, before any step meets it.
    return launch.run(Home(home), only, sample)


def bench(*, out: PathLike | None = None, home: PathLike | None = None, **options: Any) -> Rerun:
    """Time the CG solvers here, and publish. `options` are those of `kernelhouse bench`."""
    return rerun("cg", out=out, home=home, **options)


def evaluate(
    *paths: PathLike, out: PathLike | None = None, home: PathLike | None = None, **options: Any
) -> Rerun:
    """Check and time candidate kernels, and publish. `options` are those of `kernelhouse evaluate`.

    The result's `rows` have each candidate's verdict and speed-up. This executes the candidates' code.
    """
    return rerun("evaluate", out=out, home=home, paths=paths, **options)


def rerun(
    workload: str | WorkloadOptions,
    *,
    out: PathLike | None = None,
    home: PathLike | None = None,
    **options: Any,
) -> Rerun:
    """Time a workload here, archive its result file and publish. The result's `failures` say what failed.

    `workload` is a name, with the `options` of its command, or options from `kernelhouse.kernels.api`.
    `out` also keeps the result file there. After an interruption, the same call resumes the campaign.
    """
    from ..kernels.harness.errors import CampaignError, OptionError
    from .ingest import reruns
    from .ingest.publish import publish

    folder = Home(home)
    try:
        chosen = reruns.options_for(workload, options)
        outcome = reruns.time_here(folder, chosen, uuid.uuid4().hex, Path(out).expanduser() if out else None)
    except OptionError as error:
        raise InputError(str(error)) from error
    except CampaignError as error:
        raise KernelhouseError(str(error)) from error
    if not outcome.complete:
        return outcome
    try:
        unread = publish(folder).failures
    except KernelhouseError as error:  # The timings are archived, and still worth returning.
        return replace(outcome, failures=[*outcome.failures, str(error)])
    verdicts = reruns.verdicts(folder, outcome.workload, outcome.campaign)
    return replace(outcome, failures=[*outcome.failures, *unread], verdicts=verdicts)


def fleet_rerun(
    workload: str = "cg", *, pools: Sequence[str] = (), home: PathLike | None = None, **options: Any
) -> FleetRerun:
    """Time a workload on each of the fleet's pools, and publish. `options` are those of `fleet run`.

    It starts processes, so a script must call it under `if __name__ == "__main__"`.
    """
    from ..kernels.harness.errors import OptionError
    from .orchestration.fleet import services

    settings = services.checked_settings()
    from .orchestration.fleet import coordinator

    try:
        return coordinator.rerun(Home(home), settings, workload, pools, options)
    except OptionError as error:
        raise InputError(str(error)) from error


def import_files(
    *paths: PathLike,
    format: str | None = None,
    name: str | None = None,
    host: str | None = None,
    level: int | None = None,
    revision: str | None = None,
    precision: str | None = None,
    commit: str | None = None,
    gpu: str | None = None,
    unit: str | None = None,
    time_column: str | None = None,
    name_column: str | None = None,
    axis_columns: Sequence[str] | None = None,
    home: PathLike | None = None,
) -> Import:
    """Import files and folders, and publish. The options are `kernelhouse import`'s; `format` is `--as`.

    If a path is a file that is refused, nothing is imported. Other failures are in the result's `failures`.
    """
    from ..sources.base.source import ImportOptions
    from ..sources.registry import load_settings
    from .ingest import imports
    from .ingest.publish import publish

    axes = _names(axis_columns)
    options = ImportOptions(
        name, host, level, revision, precision, commit, gpu, unit, time_column, name_column, axes
    )
    files = [Path(path).expanduser() for path in paths]
    with (folder := Home(home)).writing():
        outcome = imports.import_paths(folder, files, options, load_settings(), uuid.uuid4().hex, format)
        outcome.failures += publish(folder).failures
        imports.add_published_notes(folder, outcome)
    return outcome


def withdraw(*targets: PathLike, home: PathLike | None = None) -> Withdrawal:
    """Withdraw imports by name, path or id, or any snapshot by its id, and publish."""
    from .ingest import withdrawals
    from .ingest.publish import publish

    with (folder := Home(home)).writing():
        outcome = withdrawals.withdraw(folder, [os.fspath(t) for t in targets], uuid.uuid4().hex)
        outcome.failures += publish(folder).failures
    return outcome


def check(
    file: PathLike,
    against: PathLike,
    *,
    tolerance: float | str = 0.05,
    allow_missing: bool = False,
    format: str | None = None,
    gpu: str | None = None,
    host: str | None = None,
    unit: str | None = None,
    time_column: str | None = None,
    name_column: str | None = None,
    axis_columns: Sequence[str] | None = None,
    name: str | None = None,
    commit: str | None = None,
    home: PathLike | None = None,
) -> Check:
    """Say whether the timings in `file` got slower. It stores nothing, and two files need no home.

    `against` is a file, or the name or commit of imported timings. `tolerance` is a fraction, or text such
    as `5%`. The result's `verdict` is `passed`, `regressed`, `incomparable` or `inconclusive`.
    """
    from .regression.check import check_file, parse_tolerance

    options = {"gpu": gpu, "host": host, "unit": unit, "name": name, "commit": commit}
    columns = {"time_column": time_column, "name_column": name_column, "axis_columns": _names(axis_columns)}
    return check_file(
        Path(file).expanduser(),
        against if isinstance(against, str) else Path(against),
        parse_tolerance(str(tolerance)),
        allow_missing,
        format,
        {option: value for option, value in {**options, **columns}.items() if value},
        Home(home),
    )


def note(run: str, text: str, *, kind: str = "comment", home: PathLike | None = None) -> Note:
    """Attach a note to a run, and publish. `kind` is reproduced, not-reproduced or comment."""
    from .ingest import notes
    from .ingest.publish import publish
    from .ingest.upgrade import open_home

    with open_home(folder := _with_archive(Home(home))) as db:
        options = notes.draft(db, run, text, kind)
    with folder.writing():
        written = notes.record(folder, options, uuid.uuid4().hex)
        written.failures += publish(folder).failures
    return written


def rebuild(*, home: PathLike | None = None) -> int:
    """Rebuild from the archive, offline, ignoring every cache. Returns the number of runs.

    If a snapshot cannot be read, the rest is published and `KernelhouseError` is raised.
    """
    from .ingest.publish import publish

    if failures := publish(folder := _with_archive(Home(home)), ignore_cache=True).failures:
        raise KernelhouseError("\n".join(failures))
    with Database(folder) as db:
        return int(db.sql("SELECT count(*) FROM core.standing").column()[0])


def verify(folder: PathLike | None = None) -> list[str]:
    """Check a home or a Parquet snapshot. Returns a line for each fault, with its remedy."""
    from ..warehouse.export import export_files
    from .health.verify import faults

    home = Home(folder)
    if folder is None or home.archive.exists():
        return list(faults(_with_archive(home)))
    if not any(home.root.glob("*.parquet")) and not (home.root / export_files.MANIFEST).exists():
        raise InputError(
            f"{folder} is not a Parquet snapshot. Name a folder that `kernelhouse export` wrote."
        )
    return list(export_files.damage(home.root))


def write_report(file: PathLike, *, home: PathLike | None = None) -> Contents:
    """Write the HTML report. It overwrites only an empty or HTML file. The result has `caveats()`."""
    from .ingest.upgrade import open_home
    from .report import page

    if (path := Path(file).expanduser()).exists():
        if not path.is_file():
            raise InputError(f"{path} is not a file. Name one, such as report.html.")
        with path.open("rb") as existing:
            start = existing.read(1024)
        if start and not start.lstrip(b"\xef\xbb\xbf \t\r\n").lower().startswith(
            (b"<!doctype html", b"<html")
        ):
            raise InputError(
                f"{path} exists and is not HTML, so it is left alone. Name another, such as report.html."
            )
    with open_home(folder := Home(home)) as db:
        return page.write(folder, db, path)


def doctor(*, home: PathLike | None = None) -> list[Diagnosis]:
    """What is configured, what is missing and how to fix it. It makes no network request."""
    from .health.doctor import examine

    return list(examine(Home(home)))


def _with_archive(home: Home) -> Home:
    if not home.archive.exists():
        raise InputError(
            f"There is no archive in {home.root}. Run `kernelhouse run`, or point KERNELHOUSE_HOME at yours."
        )
    return home


def _names(given: Sequence[str] | None) -> list[str] | None:
    return [given] if isinstance(given, str) else list(given or ()) or None
