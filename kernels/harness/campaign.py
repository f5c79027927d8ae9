"""Runs a workload's steps, saving its result file as it goes."""

import hashlib
import json
import platform
import re
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from . import machine
from .errors import CampaignError, Interrupted, WorkerError
from .options import WorkloadOptions
from .progress import ProgressBar
from .result_file import ResultFile, now
from .workload import Document, Fact, Plan, Record, Step

# Short steps are saved together, or writing the file would take longer than they do.
_SAVE_EVERY_S = 1.0


@dataclass(frozen=True)
class Result:
    """The outcome of `start`."""

    path: Path
    document: Document = field(repr=False)
    complete: bool
    """Every step has its record, so the file can be imported. Otherwise the same call resumes it."""
    failures: list[str]
    """A line for each thing that failed. A complete campaign can have some."""
    summary: str
    """Plain text for a terminal."""
    rows: list[Record] | None
    """The results as a list, if the workload gives one."""
    exit_status: int
    """The command's exit status, unless there are failures."""


def _to_stderr(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def start(
    options: WorkloadOptions,
    *,
    out: Path | None = None,
    folder: Path | None = None,
    notify: Callable[[str], object] = _to_stderr,
) -> Result:
    """Run a campaign, or resume an unfinished one.

    The result file is `out`, or else a new one in the working directory. A caller that archives the
    file gives `folder` instead, and deletes the file afterwards. In that folder a campaign always gets
    the same file name, so a finished file that was never archived is returned without timing again.

    `notify` receives notices, and a line for each step unless a terminal shows the progress bar.
    Raises `OptionError` before anything is timed, and `CampaignError` or `Interrupted` afterwards.
    """
    options.validate()
    host = options.host or platform.node() or "unnamed"
    with ExitStack() as stack:
        scratch = stack.enter_context(TemporaryDirectory(prefix="kernelhouse-", ignore_cleanup_errors=True))
        plan = options.plan(Path(scratch))
        stack.callback(plan.close)
        identity = {
            **plan.identity,
            "host": Fact(host, "another host label"),
            "cpu": Fact(machine.cpu_model(), "another processor"),
            plan.format.fingerprint: Fact(plan.fingerprint, "another version of kernelhouse's timing code"),
        }
        in_folder = out is None and folder is not None
        if out is None:
            out = folder / _stable_name(options, identity) if folder else _new_name(options, host)
        file = ResultFile(out, plan.format, identity, plan.header)
        if not (in_folder and file.complete):
            file.check_resumable(identity)
        try:
            if not file.complete:
                _run_steps(plan, file, notify)
            if file.complete:
                plan.on_complete(file.document)
        except KeyboardInterrupt:
            raise Interrupted(out) from None
        except OSError as error:
            raise CampaignError(str(error)) from error
    document = file.document
    failures, rows = plan.failures(document), plan.rows(document) if plan.rows else None
    return Result(
        out, document, file.complete, failures, plan.summary(document), rows, plan.exit_status(document)
    )


def _run_steps(plan: Plan, file: ResultFile, notify: Callable[[str], object]) -> None:
    """Run the steps that the file lacks. A step whose worker dies is noted, and runs again on resuming."""
    left = [step for step in plan.steps if not _is_done(step, file)]
    if plan.notice:
        notify(plan.notice)
    if file.records:
        notify(f"Resuming {file.path} after {len(file.records)} finished {plan.step_noun}")
    file.campaign["failures"] = []
    saved_at = time.monotonic()
    try:
        with plan.runner(list(left)) as run, ProgressBar(len(plan.steps), notify) as bar:
            for index in range(len(plan.steps) - len(left), len(plan.steps)):
                if time.monotonic() - saved_at >= _SAVE_EVERY_S:
                    file.save()
                    saved_at = time.monotonic()
                step = plan.next_step(left, partial(bar.update, index))
                left.remove(step)
                label = {**step.key, "started_at": now()}
                bar.begin(index, step.title)
                try:
                    file.records.append(label | run(step, partial(bar.update, index)))
                except WorkerError as error:
                    file.campaign["failures"].append(label | {"reason": str(error)})
    finally:
        _sort_as_planned(file.records, plan.steps)
        if len(file.records) == len(plan.steps):
            file.campaign.update(complete=True, finished_at=now())
        file.save()


def _sort_as_planned(records: list[Record], steps: Sequence[Step]) -> None:
    places = {tuple(step.key.values()): place for place, step in enumerate(steps)}
    records.sort(key=lambda record: places.get(tuple(record.get(name, "") for name in steps[0].key), -1))


def _is_done(step: Step, file: ResultFile) -> bool:
    return any(step.key.items() <= record.items() for record in file.records)


def _stable_name(options: WorkloadOptions, identity: Mapping[str, Fact]) -> str:
    facts = json.dumps({key: fact.value for key, fact in identity.items()}, sort_keys=True)
    return f"{options.workload}-{hashlib.sha256(facts.encode()).hexdigest()[:16]}.json"


def _new_name(options: WorkloadOptions, host: str) -> Path:
    label = re.sub(r"[^\w.-]+", "-", host)
    return Path(f"{options.workload}-{label}-{datetime.now(UTC):%Y%m%d-%H%M%S}.json")
