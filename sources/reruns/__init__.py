"""Reruns of published benchmarks: the result files of `kernelhouse rerun`, and the bundled ones."""

from . import kernelbench, pyc

KERNELBENCH = kernelbench.WORKLOAD.source()
PYC = pyc.WORKLOAD.source()
