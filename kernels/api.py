"""Running a workload from Python, with no warehouse.

options = CgOptions(case=("dense-64",))   # or CgOptions.parse({"case": "dense-64,poisson-8"})
options.validate()                        # quick; raises OptionError
result = start(options, out=Path("cg.json"))
"""

from .cg.options import CgOptions
from .evaluate.options import EvaluateOptions
from .harness.campaign import Result, start
from .harness.errors import CampaignError, Interrupted, OptionError
from .harness.options import WorkloadOptions
from .kernelbench.options import KernelBenchOptions
from .pyc.options import PycOptions

__all__ = [
    "CampaignError",
    "CgOptions",
    "EvaluateOptions",
    "Interrupted",
    "KernelBenchOptions",
    "OptionError",
    "PycOptions",
    "Result",
    "WorkloadOptions",
    "start",
]
