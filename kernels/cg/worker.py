"""One configuration in a fresh process: both ends of the pipe.

The configuration goes in on stdin. JSON lines come back: progress, and last the artifact.
"""

import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from . import machine
from .candidates import ENTRIES
from .cases import Case
from .method import Task
from .plan import Configuration
from .problems import build
from .timing import time_candidates

# Hears the case that is running, and the share of the worker that is done.
Progress: TypeAlias = Callable[[str, float], object]


class WorkerError(Exception):
    """A worker process ended without a result."""


def launch(configuration: Configuration, progress: Progress) -> dict[str, Any]:
    """Runs `measure` in a new interpreter whose thread pools have the configuration's size."""
    artifact: dict[str, Any] | None = None
    with tempfile.TemporaryFile() as request, tempfile.TemporaryFile() as log:
        pickle.dump(configuration, request)
        request.seek(0)
        with subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.worker"],
            stdin=request,
            stdout=subprocess.PIPE,
            stderr=log,
            env=os.environ | machine.thread_environment(configuration.threads),
        ) as process:
            try:
                for line in process.stdout or ():
                    if not line.endswith(b"\n"):
                        break  # it died in mid-sentence
                    message = json.loads(line)
                    if "artifact" in message:
                        artifact = message["artifact"]
                    else:
                        progress(message["case"], message["share"])
            except BaseException:
                process.kill()
                raise
        if artifact is None:
            log.seek(0)
            raise WorkerError(_cause(process.returncode, log.read().decode(errors="replace")))
    return artifact


def _cause(status: int, log: str) -> str:
    if status < 0:
        return f"ended by signal {-status} ({signal.strsignal(-status)})"
    return log.strip().rpartition("\n")[2] or f"exited with status {status}"


def measure(configuration: Configuration, progress: Progress) -> dict[str, Any]:
    """Times every case here and now. Returns a `cgbench` schema-1 artifact."""

    def report(index: int, share: float) -> None:
        progress(configuration.cases[index].name, (index + share) / len(configuration.cases))

    cases = [
        _measure_case(configuration, case, partial(report, index))
        for index, case in enumerate(configuration.cases)
    ]
    return {
        "schema_version": 1,
        "metric": "sparse_solver_comparison" if configuration.strategies else "time_to_solution",
        "spec": configuration.spec(),
        "environment": machine.environment(configuration.device, configuration.threads),
        "cases": cases,
    }


def _measure_case(
    configuration: Configuration, case: Case, progress: Callable[[float], object]
) -> dict[str, Any]:
    progress(0.0)
    problem = build(case, configuration.seed)
    task = Task(problem.matrix, problem.b, configuration.options, configuration.scope, configuration.threads)
    entries = {name: ENTRIES[configuration.device][name] for name in configuration.candidates}
    return {
        "case": case.record(),
        "input_sha256": problem.sha256(),
        "dtype": "float64",
        "layout": "CSR" if case.layout == "csr" else "C",
        "nnz": int(problem.matrix.nnz) if case.layout == "csr" else None,
        "input_stored_bytes": problem.stored_bytes(),
        "input_storage_basis": "A, b and x0 as given to every candidate",
        **time_candidates(task, entries, configuration.sampling, bool(case.fixed_updates), progress),
    }


def _serve() -> None:
    configuration = pickle.load(sys.stdin.buffer)
    machine.pin(configuration.threads)
    # Whatever a library prints goes to the log, and cannot corrupt the messages.
    with suppress(BrokenPipeError), os.fdopen(os.dup(1), "w") as pipe:
        os.dup2(2, 1)

        def send(**message: object) -> None:
            print(json.dumps(message, allow_nan=False), file=pipe, flush=True)

        send(artifact=measure(configuration, lambda case, share: send(case=case, share=share)))


if __name__ == "__main__":
    _serve()
