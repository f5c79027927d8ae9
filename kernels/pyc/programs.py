"""Compiling one kernel, running it, and reading what it prints."""

import math
import os
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..harness.checkout import Checkout
from ..harness.errors import WorkerError, one_line
from ..harness.processes import describe_exit, environment_without_secrets
from ..harness.sandbox import Access
from ..harness.worker import Worker
from ..harness.workload import Progress, Record
from . import nan_check, worker
from .manifest import FOLDERS, Kernel

RUNS = 3
# M N K warm-ups iterations skip_reference. At 4096³ the reference on the CPU would take minutes.
CHECK_ARGUMENTS = ("512", "512", "512", "1", "2", "0")
_PRECISIONS = ("bf16", "fp16", "tf32", "fp32")


class ProgramError(Exception):
    """A kernel did not compile, crashed, hung, or gave a wrong result."""


def find_nvcc() -> str | None:
    """The nvcc on PATH, or else the one under CUDA_HOME."""
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    found = shutil.which("nvcc") or (home and shutil.which("nvcc", path=Path(home) / "bin"))
    return str(Path(found).absolute()) if found else None


@dataclass(frozen=True)
class Output:
    """How a program ended, and what it printed."""

    status: int
    stdout: str
    stderr: str

    @property
    def values(self) -> dict[str, str]:
        """Its `key=value` pairs."""
        return dict(re.findall(r"(?<!\S)(\w+)=([!-~]{1,100})(?!\S)", self.stdout))

    def number(self, key: str) -> float | None:
        try:
            value = float(self.values[key])
        except (KeyError, ValueError):
            return None
        return value if math.isfinite(value) else None

    @property
    def complaint(self) -> str:
        lines = self.stderr.strip().splitlines()
        line = next((line for line in lines if "error" in line.lower()), lines[-1] if lines else "")
        return f"{describe_exit(self.status)}: {one_line(line)}".removesuffix(": ")


@dataclass(frozen=True)
class Toolchain:
    """Where programs are built, and the limits that they run under."""

    nvcc: str
    checkout: Checkout
    scratch: Path
    time_limit_s: int
    software: list[Path] | None  # what confined programs may read. None runs them unconfined
    _workers: set[Worker] = field(default_factory=set, init=False)

    def kill_all(self) -> None:
        """End the programs that other threads are waiting for."""
        for child in self._workers.copy():
            child.kill()

    def version(self) -> str | None:
        try:
            match = re.search(
                r"\bV(\d[\d.]*)", self._execute([self.nvcc, "--version"], self.scratch / "home").stdout
            )
        except ProgramError:
            return None
        return match[1] if match else None

    def build(self, kernel: Kernel) -> Path:
        """The one folder that this kernel's compiler and program can write to."""
        return self.scratch / "build" / kernel.name

    def compile(self, kernel: Kernel) -> None:
        (build := self.build(kernel)).mkdir(parents=True)
        nvcc, *arguments = kernel.compile_command(self.nvcc, build)
        if sys.platform == "linux":
            arguments = [*nan_check.nvcc_arguments(build), *arguments]
        sources = self.checkout.inside(*FOLDERS, kernel.source)
        output = self._execute([nvcc, *arguments], build, self.checkout.folder, sources)
        if output.status:
            raise ProgramError(f"it does not compile: nvcc {output.complaint}")
        # A confined linker cannot chmod. Its processes have ended, so none can swap the file.
        if (program := build / kernel.name).is_file() and not program.is_symlink():
            program.chmod(0o700)

    def measure(self, kernel: Kernel, progress: Progress) -> Record:
        """The measured fields of a compiled kernel's record."""
        build = self.build(kernel)
        command, outputs = kernel.run_command(build), []
        for run in range(RUNS):
            progress("timing", run / (RUNS + 1))
            outputs.append(self._run(command, build))
        checked = outputs[0]
        if skipped := checked.values.get("skip_reference") == "1":
            progress("checking", RUNS / (RUNS + 1))
            checked = self._run([command[0], *CHECK_ARGUMENTS], build, timed=False)
        values, difference = outputs[0].values, checked.number("max_abs_diff")
        was_checked = difference is not None and checked.values.get("skip_reference") != "1"
        check = {
            "shape": checked.values.get("shape"),
            "max_abs_diff": difference,
            "separate": skipped,
            "sees_nan": nan_check.covered_the_output(checked.values),
        }
        return {
            "shape": values.get("shape"),
            "precision": next((p for p in (values.get("lane"), *kernel.tags) if p in _PRECISIONS), None),
            "lane": values.get("lane"),
            "runs": [{"best_ms": output.number("best_ms"), "tflops": _tflops(output)} for output in outputs],
            "check": check if was_checked else None,
        }

    def _run(self, command: list[str], build: Path, timed: bool = True) -> Output:
        """Run a program. Raises `ProgramError` if it crashes or reports a wrong result."""
        output = self._execute(command, build)
        difference = output.values.get("max_abs_diff")
        if difference and (output.status == 1 or output.number("max_abs_diff") is None):  # nan or inf
            shape = output.values.get("shape", "its own shape")
            raise ProgramError(f"its result is wrong at {shape}: max_abs_diff is {difference}")
        if output.status:
            raise ProgramError(f"{'it' if timed else 'its check'} {output.complaint}")
        if timed and (output.number("best_ms") or 0) <= 0:
            raise ProgramError("it printed no best_ms above 0")
        return output

    def _execute(
        self, command: list[str], home: Path, cwd: Path | None = None, sources: Sequence[Path] = ()
    ) -> Output:
        access = None if self.software is None else Access([*self.software, *sources], [home])
        # The worker holds the time limit, and ends the program with us even if we are killed.
        # It is unconfined, so it stays out of folders whose libraries it might load.
        child = Worker(environment_without_secrets(home), self.scratch)
        self._workers.add(child)
        try:
            with child:
                reply = child.call(
                    worker.run_program,
                    worker.Program(command, cwd or home, access),
                    time_limit_s=self.time_limit_s,
                )
        except WorkerError as error:
            raise ProgramError(f"{Path(command[0]).name}: {error}") from error
        finally:
            self._workers.remove(child)
        return Output(reply["status"], reply["stdout"], reply["stderr"].replace(f"{self.scratch}/", ""))


def _tflops(output: Output) -> float | None:
    """The printed rate. It comes from the unrounded time, so it is more precise than `best_ms`."""
    gflops = output.number("gflops")
    return output.number("tflops") or (gflops and round(gflops / 1000, 6))
