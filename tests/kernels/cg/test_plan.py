from dataclasses import replace

import pytest

from kernelhouse.kernels.cg.cases import CASES, Device
from kernelhouse.kernels.cg.plan import plan
from kernelhouse.kernels.cg.presets import PRESETS, Grid


def test_default_preset_is_the_eight_fixtures() -> None:
    dense, csr = plan(PRESETS["default"].grids("cpu"), "cpu", seed=1)
    assert dense.name == "cpu-dense-f64-v1-standard-none-prepared-t1"
    assert [case.size for case in dense.cases] == [64, 256, 1024, 2048]
    assert [case.grid for case in csr.cases] == [8, 32, 64, 128]
    assert dense.candidates == ("native", "numpy-out", "numpy-dsymv", "torch-eager-out", "scipy-cg")
    assert csr.candidates == ("native", "scipy-out", "torch-eager-out", "scipy-cg")


@pytest.mark.parametrize(
    ("device", "scopes"), [("cpu", {"api", "prepared"}), ("cuda", {"api", "prepared", "session"})]
)
def test_full_preset_covers_the_method(device: Device, scopes: set[str]) -> None:
    configurations = plan(PRESETS["full"].grids(device), device, seed=1)
    assert {case.name for c in configurations for case in c.cases} == CASES.keys() - {"dense-16"}
    assert {c.scope for c in configurations} == scopes
    policies = {(c.options.algorithm, c.options.preconditioner) for c in configurations}
    assert policies == {("standard", "none"), ("standard", "jacobi"), ("explicit", "none")}


def test_only_the_fixed_work_case_lowers_the_update_limit() -> None:
    poisson, dense = plan(PRESETS["large"].grids("cpu"), "cpu", seed=1)
    assert (poisson.options.maxiter, dense.options.maxiter) == (500, 2000)
    poisson, dense = plan([Grid(suites=("csr-large", "dense"), maxiter=9000)], "cpu", seed=1)
    assert (poisson.options.maxiter, dense.options.maxiter) == (500, 9000)


def test_line_up_follows_threads_preconditioner_and_suite() -> None:
    grid = Grid(suites=("csr",), preconditioners=("jacobi",), threads=(2,))
    threaded, strategies = plan([grid, Grid(suites=("sparse-solvers",))], "cpu", seed=1)
    assert threaded.candidates == ("native", "native-1t", "scipy-out", "torch-eager-out", "scipy-pcg")
    assert " ".join(strategies.candidates) == (
        "native native-pcg scipy-cg scipy-pcg scipy-lu-total scipy-lu-reuse"
    )


def test_overlapping_grids_time_a_configuration_once() -> None:
    grid = Grid(suites=("smoke",), rounds=2)
    (only,) = plan([grid, replace(grid, rounds=9)], "cpu", seed=1)
    assert only.sampling.rounds == 2
