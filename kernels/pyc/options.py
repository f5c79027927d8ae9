"""The options of a PyC rerun."""

from dataclasses import dataclass
from pathlib import Path

from ..harness.checkout import RerunOptions
from ..harness.options import check_choices
from ..harness.workload import Plan
from .manifest import FOLDERS, read_kernels
from .workload import campaign_plan


@dataclass(frozen=True, kw_only=True)
class PycOptions(RerunOptions):
    """Which of PyC's kernels to compile and time."""

    workload = "pyc"
    upstream = "https://github.com/DarkStarStrix/PyC"

    kernel: tuple[str, ...] = ()
    """Names from the repository's manifest. Default: all."""

    def plan(self, scratch: Path) -> Plan:
        software = self.readable_software()
        checkout = self.check_out(FOLDERS, scratch)
        kernels = read_kernels(checkout)
        check_choices("kernel", self.kernel, [kernel.name for kernel in kernels])
        chosen = [kernel for kernel in kernels if not self.kernel or kernel.name in self.kernel]
        return campaign_plan(checkout, chosen, self.timeout, scratch, software)
