"""The options of an evaluation."""

import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from ..harness.checkout import Checkout, RerunOptions
from ..harness.errors import OptionError, one_line
from ..harness.options import option
from ..harness.workload import Plan
from ..kernelbench import problems
from ..kernelbench.method import MODES, PRECISIONS, Method
from ..kernelbench.options import KernelBenchOptions
from ..kernelbench.problems import Problem
from . import candidates
from .bench import Settings
from .candidates import Candidate
from .children import ForkServer
from .timing import STOPPING
from .workload import campaign_plan

_PROBLEM = re.compile(r"(?:level)?([0-9]{1,3})/([0-9]{1,9})")
_EPILOG = """\
examples that need a GPU and the network:
  %(prog)s runs/my-model
  %(prog)s my_relu.py --problem 1/19

examples that need PyTorch and your own problems:
  %(prog)s my_kernel.py --reference my_op.py --device cpu

exit status: 0 all are correct; 4 some are not; 1 it failed itself; 2 bad usage, or no GPU"""


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(RerunOptions):
    """Check candidate kernels against their reference, and time both.

    This executes the candidates' code, and the reference's.
    """

    workload = "evaluate"
    epilog = _EPILOG
    views = "the view evaluations"
    upstream = KernelBenchOptions.upstream
    setting_prefix = KernelBenchOptions.setting_prefix

    paths: tuple[Path, ...] = option(
        (), "KernelBench run folders, or files with a class ModelNew.", positional=True
    )
    problem: str | None = option(None, "Such as 1/19. Default: the one in each file's name.")
    reference: Path | None = option(None, "A file with Model and get_inputs, in place of a problem.")
    precision: str = option("fp32", "Of the inputs and weights.", choices=PRECISIONS)
    atol: float | None = option(None, "The absolute tolerance. Default: 1e-4, or in 16 bits 1e-2.")
    rtol: float | None = option(None, "The relative tolerance, with the same default.")
    device: str = option("cuda", "Where they run. cuda uses every visible GPU.", choices=("cuda", "cpu"))
    name: str | None = option(None, "The run's name in the results. Default: its folder's.")
    timeout: int = option(300, "Seconds for one candidate, apart from its builds.", least=1, most=86400)

    def validate(self) -> None:
        super().validate()
        if not self.paths:
            raise OptionError("paths", "name a run folder, or a file with a class ModelNew")
        if self._problem() and self.reference:
            raise OptionError("reference", "it stands in place of --problem; give only one of them")
        if self.device == "cpu" and self.precision == "tf32":
            raise OptionError("precision", "tf32 needs a GPU; use fp32 on the CPU")

    def plan(self, scratch: Path) -> Plan:
        own = self._own_reference()
        remarks: list[str] = []
        found = candidates.find(self.paths, self._problem(), self.reference, self.name, remarks.append)
        if find_spec("torch") is None:
            raise OptionError("device", "PyTorch is not installed; install the extra [torch]")
        server = ForkServer(scratch, self.readable_software())  # it imports PyTorch while we fetch
        try:
            checkout = None if own else self.check_out([problems.FOLDER], scratch)
            work = [(own, candidate) for candidate in found] if own else _with_problems(found, checkout)
            return campaign_plan(server, checkout, work, self._settings(), remarks)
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
                raise OptionError(
                    "reference", f"{self.reference} has no {name}; it needs Model and get_inputs"
                )
        return Problem(0, 0, one_line(self.reference.name), self.reference.read_bytes())


def _with_problems(found: list[Candidate], checkout: Checkout | None) -> list[tuple[Problem, Candidate]]:
    assert checkout
    chosen = {candidate.problem for candidate in found if candidate.problem}
    by_ids = {(problem.level, problem.number): problem for problem in problems.find(checkout, (), chosen)}
    return [(by_ids[candidate.problem], candidate) for candidate in found if candidate.problem]
