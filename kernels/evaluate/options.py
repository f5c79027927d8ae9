"""The options of an evaluation."""

import math
import re
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from ..harness.checkout import Checkout, RerunOptions
from ..harness.errors import OptionError, one_line
from ..harness.options import check_choices
from ..harness.workload import Plan
from ..kernelbench import problems
from ..kernelbench.method import MODES, PRECISIONS, Method
from ..kernelbench.options import DEVICES, KernelBenchOptions
from ..kernelbench.problems import Problem
from . import candidates
from .bench import Settings
from .candidates import Candidate
from .children import ForkServer
from .timing import STOPPING
from .workload import campaign_plan

_PROBLEM = re.compile(r"(?:level)?([0-9]{1,3})/([0-9]{1,9})")


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(RerunOptions):
    """Which candidate kernels to check and time, and against what."""

    workload = "evaluate"
    upstream = KernelBenchOptions.upstream

    paths: tuple[Path, ...] = ()
    """KernelBench run folders, or files with a class ModelNew."""
    problem: str | None = None
    """Such as `1/19`. Default: the one in each file's name."""
    reference: Path | None = None
    """A file with Model and get_inputs, in place of a KernelBench problem."""
    precision: str = "fp32"
    atol: float | None = None
    """Default: KernelBench's for the precision."""
    rtol: float | None = None
    device: str = "cuda"
    name: str | None = None
    """The run's name in the results. Default: its folder's."""

    def validate(self) -> None:
        super().validate()
        check_choices("precision", [self.precision], PRECISIONS)
        check_choices("device", [self.device], DEVICES)
        if not self.paths:
            raise OptionError("paths", "name a run folder, or a file with a class ModelNew")
        if self._problem() and self.reference:
            raise OptionError("reference", "it stands in place of --problem; give only one of them")
        for option, value in (("atol", self.atol), ("rtol", self.rtol)):
            if value is not None and not 0 <= value < math.inf:
                raise OptionError(option, f"expected a number of at least 0, such as 1e-3, not {value}")
        if self.device == "cpu" and self.precision == "tf32":
            raise OptionError("precision", "tf32 needs a GPU; use fp32 on the CPU")

    def plan(self, scratch: Path) -> Plan:
        own = self._own_reference()
        found = candidates.find(self.paths, self._problem(), self.reference, self.name)
        if sys.platform == "win32":
            raise OptionError("device", "evaluating needs Linux or macOS; on Windows, use WSL")
        if find_spec("torch") is None:
            raise OptionError("device", "PyTorch is not installed; install the extra [torch]")
        server = ForkServer(scratch, self.readable_software())  # it imports PyTorch while we fetch
        try:
            checkout = None if own else self.check_out([problems.FOLDER], scratch)
            work = [(own, candidate) for candidate in found] if own else _with_problems(found, checkout)
            return campaign_plan(server, checkout, work, self._settings())
        except BaseException:
            server.close()
            raise

    def _settings(self) -> Settings:
        method = Method(self.device, MODES["eager"], self.precision, STOPPING, self.device, audit=True)
        usual = PRECISIONS[self.precision].tolerance
        atol, rtol = (usual if value is None else value for value in (self.atol, self.rtol))
        return Settings(method, atol, rtol, self.timeout)

    def _problem(self) -> tuple[int, int] | None:
        if self.problem is None:
            return None
        if not (match := _PROBLEM.fullmatch(self.problem)):
            raise OptionError("problem", f"expected a level and a number, such as 1/19, not {self.problem!r}")
        return int(match[1]), int(match[2])

    def _own_reference(self) -> Problem | None:
        if self.reference is None:
            return None
        text = candidates.read(self.reference, "reference")
        for name in ("Model", "get_inputs"):
            if not re.search(rf"\b{name}\b", text):
                raise OptionError("reference", f"{self.reference} has no {name}; it needs Model and get_inputs")
        return Problem(0, 0, one_line(self.reference.name), self.reference.read_bytes())


def _with_problems(found: list[Candidate], checkout: Checkout | None) -> list[tuple[Problem, Candidate]]:
    assert checkout
    chosen = {candidate.problem for candidate in found if candidate.problem}
    by_ids = {(problem.level, problem.number): problem for problem in problems.find(checkout, (), chosen)}
    return [(by_ids[candidate.problem], candidate) for candidate in found if candidate.problem]
