"""The tools that give a problem and judge a kernel. Their docstrings are what a model reads."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import anyio
from filelock import AsyncFileLock
from mcp.server.mcpserver import Context
from pydantic import Field

from ...kernels import __main__ as harness
from ...kernels.api import EvaluateOptions
from ...kernels.evaluate import flags, summary
from ...kernels.harness import sandbox
from ...kernels.harness.checkout import MAX_FILE_BYTES
from ...kernels.kernelbench import problems
from ...warehouse import InputError, KernelhouseError, Warehouse
from ...warehouse.storage.home import Home
from .. import api
from .replies import Reply, Row, of_answer

_PROGRESS_EVERY_S = 2
STOPPING_S = 10
_PROBLEM = Field(
    pattern=r"^(level)?\d{1,3}/\d{1,9}$", description="KernelBench's label, such as level1/19 or 1/19."
)
_REFUSED = "The sandbox keeps code from the user's files and the network."
_INTERNAL = ("file", "started_at", "claim", "code_digest", "input_seed", "sample_id")


def problem(problem: Annotated[str, _PROBLEM]) -> Reply:
    """A KernelBench problem's reference code in PyTorch: the Model that a kernel must match, and its inputs.

    find with source kernelbench gives the problems' labels. The code is fetched, not run.
    """
    level, number = map(int, problem.removeprefix("level").split("/"))
    return of_answer([_problem(level, number)])


@cache
def _problem(level: int, number: int) -> Row:
    with TemporaryDirectory(prefix="kernelhouse-") as scratch:
        checkout = EvaluateOptions().check_out([problems.FOLDER], Path(scratch))
        [found] = problems.find(checkout, (), [(level, number)])
    return {"problem": found.title, "commit": checkout.commit, "code": found.text.decode(errors="replace")}


class Judge:
    def __init__(self, home: Home) -> None:
        self._home, self._one_at_a_time = home, anyio.Lock()

    async def evaluate(
        self,
        context: Context[Any, Any],
        source: Annotated[
            str,
            Field(
                max_length=MAX_FILE_BYTES,
                description="A Python file with a class ModelNew, in PyTorch, Triton or load_inline.",
            ),
        ],
        problem: Annotated[str | None, _PROBLEM] = None,
        reference: Annotated[
            str | None,
            Field(
                max_length=MAX_FILE_BYTES,
                description="In place of a problem: code with Model and get_inputs.",
            ),
        ] = None,
        device: Literal["cuda", "cpu"] = "cuda",
        precision: Literal["fp32", "tf32", "fp16", "bf16"] = "fp32",
        timeout: Annotated[int, Field(ge=1, le=3600, description="Seconds, apart from building.")] = 300,
        store_as: Annotated[
            str | None,
            Field(
                pattern=r"^\w[\w.-]{0,79}$", description="Keep the result in the warehouse, under this name."
            ),
        ] = None,
    ) -> Reply:
        """Check a kernel against its reference and time both, in a sandbox. It may take a minute.

        The verdict is correct, wrong, invalid (it broke a rule of the measurement), compile_error,
        runtime_error, timeout or unjudged, and reason says what to mend. Only a correct kernel has a
        speedup, over the reference on this machine. Do not compare its time with a leaderboard's.
        """
        if (problem is None) == (reference is None):
            raise InputError("Give either a problem, such as 1/19, or a reference.")
        if reason := sandbox.unavailable():
            raise KernelhouseError(f"This server runs code only in a sandbox, and has none: {reason}.")
        with TemporaryDirectory(prefix="kernelhouse-", ignore_cleanup_errors=True) as scratch:
            kernel, own, out = (Path(scratch, name) for name in ("kernel.py", "reference.py", "result.json"))
            kernel.write_text(source, encoding="utf-8")
            own.write_text(reference or "", encoding="utf-8")
            options: Row = {"device": device, "precision": precision, "timeout": timeout, "out": out}
            options |= {"problem": problem.removeprefix("level")} if problem else {"reference": own}
            arguments = [f"--{name}={value}" for name, value in options.items()]
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(_report_progress, context)
                failure = await self._run(
                    [str(kernel), f"--name={store_as or 'kernel'}", *arguments], scratch
                )
                tasks.cancel_scope.cancel()
            if failure:
                raise KernelhouseError(failure.replace(f"{scratch}/", ""))
            document = json.loads(out.read_bytes())
            [row], campaign = summary.rows(document), document["campaign"]
            caveats = [f"{flag}: {flags.MEANINGS[flag]}." for flag in row["flags"]]
            caveats += [_REFUSED] * ("PermissionError" in (row["reason"] or ""))
            if store_as:
                row["run_digest"], problems_storing = await anyio.to_thread.run_sync(
                    self._store, out, campaign
                )
                caveats += problems_storing
        setup = {key: campaign[key] for key in ("gpu", "cpu", "precision", "atol", "rtol", "commit")}
        return of_answer([row], caveats, without=_INTERNAL, summary=setup | {"stored": "run_digest" in row})

    async def _run(self, arguments: Sequence[str], scratch: str) -> str | None:
        """Run `evaluate` as on a bare machine, which stores nothing. Returns its error, if it failed."""
        command = [sys.executable, "-P", "-m", harness.__name__, "evaluate", *arguments]
        # The home's reruns take this lock too, so that no timing disturbs another.
        lock = Path(self._home.reruns if self._home.reruns.is_dir() else scratch, "timing.lock")
        with Path(scratch, "log").open("w+", errors="replace") as log:
            async with self._one_at_a_time, AsyncFileLock(lock):
                # Its files go with ours, even if a signal kills it.
                variables = os.environ | {"TMPDIR": scratch}
                process = await anyio.open_process(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=variables
                )
                try:
                    status = await process.wait()
                finally:
                    await _stop(process)
            log.seek(0)
            last_line = "".join(log.readlines()[-1:]).strip()
        # The tool's arguments have the names of the flags.
        last_line = last_line.removeprefix("error: ").removeprefix("--")
        return None if status in (0, summary.NOT_ALL_CORRECT) else last_line or f"It ended with {status}."

    def _store(self, result: Path, campaign: Row) -> tuple[str | None, list[str]]:
        """The stored run's digest, and what failed. A verdict is worth returning even if it is not stored."""
        try:
            failures = api.import_files(result, home=self._home.root).failures
            with Warehouse(self._home.root) as house:
                found = house.sql("SELECT run_digest FROM evaluations WHERE campaign = ?", [campaign["id"]])
        except (KernelhouseError, OSError) as error:
            return None, [f"Storing it failed: {error}"]
        return next(iter(found["run_digest"]), None), failures


async def _report_progress(context: Context[Any, Any]) -> None:
    started = time.monotonic()
    while True:
        seconds = time.monotonic() - started
        await context.report_progress(seconds, message=f"Building, checking and timing: {seconds:.0f} s")
        await anyio.sleep(_PROGRESS_EVERY_S)


async def _stop(process: anyio.abc.Process) -> None:
    """If the call was cancelled, interrupt the harness, so that it ends its own children."""
    if process.returncode is None:
        process.send_signal(signal.SIGINT)
        with anyio.move_on_after(STOPPING_S, shield=True):
            await process.wait()
    await process.aclose()
