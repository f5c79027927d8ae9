"""The options of a KernelBench rerun."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ..harness.checkout import RerunOptions
from ..harness.errors import OptionError
from ..harness.options import check_choices, option
from ..harness.timers import StoppingRule
from ..harness.workload import Plan
from . import problems
from .method import MODES, NVIDIA_TF32, PRECISIONS, Method, Mode, tf32_variables
from .workload import campaign_plan

DEVICES = ("cuda", "cpu")
INPUTS = ("device", "cpu")

_MODE_ALIASES = {mode.label: name for name, mode in MODES.items()} | {"default": "compile"}
_PROBLEMS = re.compile(r"(?:(?:level)?([0-9]{1,3})/)?([0-9]{1,9})(?:-([0-9]{1,4}))?")
_EPILOG = """\
examples that need a GPU and the network:
  %(prog)s --level 1 --host my-h100
  %(prog)s --revision 423217d --problem 1/42,2/1-10 --mode compile --precision bf16

examples that need PyTorch and your own problems:
  %(prog)s --repo ~/my-problems --device cpu --baseline results/timing/my-box

exit status: 0 done; 1 a problem failed; 2 bad usage, an unreadable repository, or no GPU"""


@dataclass(frozen=True, kw_only=True)
class KernelBenchOptions(RerunOptions):
    """Time KernelBench's reference models here, and audit its check.

    This executes the repository's Python code.
    """

    workload = "kernelbench"
    epilog = _EPILOG
    views = "the views replications and kernelbench_audit"
    upstream = "https://github.com/ScalingIntelligence/KernelBench"
    setting_prefix = "KERNELHOUSE_KERNELBENCH"

    level: tuple[int, ...] = option((), "Such as 1,2. Default: all but level 4.", most=999)
    problem: tuple[str, ...] = option((), "Such as 1/42,2/1-10. With one level, the number is enough.")
    mode: str = option("eager", f"{', '.join(MODES)}.")
    precision: str = option("fp32", "fp32 becomes tf32 if a variable turns TF32 on.", choices=PRECISIONS)
    trials: int | None = option(
        None, "A fixed count; upstream's is 100. Default: until the mean is steady.", least=1, most=10_000
    )
    device: str = option("cuda", "Where the models run.", choices=DEVICES)
    inputs: str = option(
        "device", "Where to make inputs and weights. cpu gives upstream's values, slowly.", choices=INPUTS
    )
    audit: bool = option(True, "Audit each problem and count its FLOPs and bytes.")
    baseline: Path | None = option(
        None, "Also write upstream's baseline_time_torch.json to this folder or file."
    )

    def validate(self) -> None:
        super().validate()
        check_choices("mode", [_MODE_ALIASES.get(self.mode, self.mode)], MODES)
        self._chosen()
        if self.device == "cpu" and self.precision == "tf32":
            raise OptionError("precision", "tf32 needs a GPU; use fp32 on the CPU")
        if self.device == "cpu" and self._mode.backend == "cudagraphs":
            raise OptionError("mode", "cudagraphs needs a GPU; use eager or compile on the CPU")

    def method(self) -> Method:
        """How this machine will time it."""
        variables = tf32_variables() if self.device == "cuda" else {}
        if self.precision == "tf32" and "0" in variables.values():
            raise OptionError("precision", f"{NVIDIA_TF32}=0 turns TF32 off; unset it, or choose fp32")
        return Method(
            device=self.device,
            mode=self._mode,
            precision="tf32" if self.precision == "fp32" and "1" in variables.values() else self.precision,
            stopping=StoppingRule(self.trials, self.trials) if self.trials else StoppingRule(),
            inputs_made_on="cpu" if self.inputs == "cpu" else self.device,
            audit=self.audit,
            tf32_variables=variables,
        )

    def plan(self, scratch: Path) -> Plan:
        method, baseline, software = self.method(), self._baseline_file(), self.readable_software()
        checkout = self.check_out([problems.FOLDER], scratch)
        found = problems.find(checkout, self.level, self._chosen())
        return campaign_plan(checkout, found, method, self.timeout, scratch, baseline, software)

    @property
    def _mode(self) -> Mode:
        return MODES[_MODE_ALIASES.get(self.mode, self.mode)]

    def _chosen(self) -> list[tuple[int, int]]:
        chosen: list[tuple[int, int]] = []
        for text in self.problem:
            match = _PROBLEMS.fullmatch(text)
            numbers = match and range(int(match[2]), int(match[3] or match[2]) + 1)
            if not (match and numbers and (match[1] or len(self.level) == 1)):
                raise OptionError(
                    "problem", f"expected a level and a number, such as 1/42 or 2/1-10, not {text!r}"
                )
            level = int(match[1] or self.level[0])
            if self.level and level not in self.level:
                raise OptionError("problem", f"{text} is not in the levels that are named; leave those out")
            chosen += [(level, number) for number in numbers]
        return chosen

    def _baseline_file(self) -> Path | None:
        if self.baseline is None:
            return None
        is_folder = os.path.isdir(self.baseline) or self.baseline.suffix != ".json"  # noqa: PTH112
        path = self.baseline / self._mode.baseline_name if is_folder else self.baseline
        if os.path.lexists(path):
            raise OptionError("baseline", f"{path} exists; delete it, or name another")
        nearest = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise OptionError(
                "baseline", f"{path} cannot be written; name a folder, or a file ending in .json"
            )
        return path
