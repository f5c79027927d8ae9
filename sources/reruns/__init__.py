"""The result files of `kernelhouse rerun` and `kernelhouse evaluate`, and the bundled reruns."""

from . import evaluations, kernelbench, pyc

KERNELBENCH = kernelbench.WORKLOAD.source()
PYC = pyc.WORKLOAD.source()
EVALUATIONS = evaluations.SOURCE
