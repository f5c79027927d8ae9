"""Runs a plan forward and then in reverse, saving the result file after every worker."""

import hashlib
import json
import os
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from ..harness.fingerprint import source_digest
from ..harness.progress import ProgressBar
from . import machine, worker
from .method import InputError
from .plan import Configuration

FORMAT = "kernelhouse-cg-campaign"
FORMAT_VERSION = 1

Document: TypeAlias = dict[str, Any]

# What must not change between two sittings of one campaign, and how to say that it did.
_IDENTITY = {
    "plan_digest": "other options or input files",
    "host": "another host label",
    "cpu": "another processor",
    "solver_digest": "another version of the solvers",
}


def open_campaign(path: Path, configurations: Sequence[Configuration], host: str, preset: str) -> Document:
    """Starts a campaign in a new file, or takes up the same unfinished one from an existing file."""
    identity = {
        "plan_digest": _plan_digest(configurations),
        "host": host,
        "cpu": machine.cpu_model(),
        "solver_digest": f"sha256:{source_digest()}",
    }
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file; give --out a file that can be written")
        if path.exists() and (content := path.read_bytes()):
            return _resume(path, content, identity)
        campaign = {
            **identity,
            "id": uuid.uuid4().hex,
            "preset": preset,
            "configurations": [configuration.name for configuration in configurations],
            "started_at": _now(),
            "finished_at": None,
            "complete": False,
            "failures": [],
        }
        document = {"format": FORMAT, "format_version": FORMAT_VERSION, "campaign": campaign, "workers": []}
        path.parent.mkdir(parents=True, exist_ok=True)
        _save(path, document)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; give --out a file that can be written") from error
    return document


def run_campaign(path: Path, document: Document, configurations: Sequence[Configuration]) -> None:
    """Runs the workers that `document` lacks. One that dies is noted, and left for the next sitting."""
    campaign, workers = document["campaign"], document["workers"]
    order = [(configuration, "forward") for configuration in configurations]
    order += [(configuration, "reverse") for configuration in reversed(configurations)]
    done = {(artifact["configuration"], artifact["direction"]) for artifact in workers}
    campaign["failures"] = []
    saved = path.read_bytes()
    with ProgressBar(len(order)) as bar:
        for index, (configuration, direction) in enumerate(order):
            if (configuration.name, direction) in done:
                continue
            label = {"configuration": configuration.name, "direction": direction, "started_at": _now()}
            bar.begin(index, f"{configuration.name} {direction}")
            try:
                workers.append(worker.launch(configuration, partial(bar.update, index)) | label)
            except worker.WorkerError as error:
                campaign["failures"].append(label | {"reason": str(error)})
            if len(workers) == len(order):
                campaign.update(complete=True, finished_at=_now())
            if path.exists() and path.read_bytes() != saved:
                raise InputError(f"another run is writing to {path}, so this one has stopped")
            saved = _save(path, document)


def _resume(path: Path, content: bytes, identity: dict[str, str]) -> Document:
    try:
        document: Document = json.loads(content)
        ours = (document["format"], document["format_version"]) == (FORMAT, FORMAT_VERSION)
        campaign = dict(document["campaign"])
    except (ValueError, KeyError, TypeError):
        ours = False
    if not ours:
        raise InputError(f"{path} exists and is not a campaign's result file; choose another --out")
    if campaign.get("complete"):
        raise InputError(f"{path} holds a finished campaign; choose another --out, or delete it")
    for key, difference in _IDENTITY.items():
        if campaign.get(key) != identity[key]:
            raise InputError(
                f"{path} holds an unfinished campaign with {difference}; "
                "resume it as it was started, or choose another --out"
            )
    return document


def _plan_digest(configurations: Sequence[Configuration]) -> str:
    digest = hashlib.sha256(json.dumps([c.spec() for c in configurations], sort_keys=True).encode())
    files = {case.name: Path(case.path) for c in configurations for case in c.cases if case.path}
    for file in files.values():
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return f"sha256:{digest.hexdigest()}"


def _save(path: Path, document: Document) -> bytes:
    """Replaces the file whole, so an interruption leaves the last good version. Returns what it wrote."""
    content = (json.dumps(document, sort_keys=True, indent=1, allow_nan=False) + "\n").encode()
    target = path.resolve()  # a link stays a link
    aside = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with aside.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        aside.replace(target)
    finally:
        aside.unlink(missing_ok=True)
    return content


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
