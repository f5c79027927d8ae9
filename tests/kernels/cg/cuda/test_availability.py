"""Without CuPy or a GPU, every CUDA candidate steps aside and says why."""

import sys
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import numpy as np
import pytest

from kernelhouse.kernels.cg import cuda
from kernelhouse.kernels.cg.candidates import ENTRIES
from kernelhouse.kernels.cg.method import IneligibleError, Task


def cupy_that(count_devices):
    runtime = SimpleNamespace(getDeviceCount=count_devices)
    return SimpleNamespace(__spec__=ModuleSpec("cupy", None), cuda=SimpleNamespace(runtime=runtime))


def fails_without_a_driver():
    raise RuntimeError("cudaErrorInsufficientDriver")


@pytest.mark.parametrize(
    ("cupy", "reason"),
    [
        (None, "CuPy is not installed"),
        (cupy_that(fails_without_a_driver), "cannot reach a GPU: cudaErrorInsufficientDriver"),
        (cupy_that(lambda: 0), "no CUDA GPU"),
    ],
)
def test_every_candidate_is_ineligible_with_the_reason(monkeypatch, cupy, reason):
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    assert reason in cuda.unavailable()
    assert cuda.environment() == {}
    for candidate in ENTRIES["cuda"].values():
        with pytest.raises(IneligibleError, match=reason):
            candidate.set_up(Task(np.eye(2), np.ones(2)))
