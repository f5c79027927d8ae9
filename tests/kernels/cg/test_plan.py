from dataclasses import replace
from pathlib import Path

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
    poisson, dense = plan([Grid(suite=("csr-large", "dense"), maxiter=9000)], "cpu", seed=1)
    assert (poisson.options.maxiter, dense.options.maxiter) == (500, 9000)


def test_line_up_follows_threads_preconditioner_and_suite() -> None:
    grid = Grid(suite=("csr",), preconditioner=("jacobi",), threads=(2,))
    threaded, strategies = plan([grid, Grid(suite=("sparse-solvers",))], "cpu", seed=1)
    assert threaded.candidates == ("native", "native-1t", "scipy-out", "torch-eager-out", "scipy-pcg")
    assert " ".join(strategies.candidates) == (
        "native native-pcg scipy-cg scipy-pcg scipy-lu-total scipy-lu-reuse"
    )


def test_overlapping_grids_time_a_configuration_once() -> None:
    grid = Grid(suite=("smoke",), rounds=2)
    (only,) = plan([grid, replace(grid, rounds=9)], "cpu", seed=1)
    assert only.sampling.rounds == 2


def test_refresh_is_part_of_the_configuration() -> None:
    grid = Grid(suite=("csr",), algorithm=("standard", "explicit"), refresh=(50, 0, 200))
    assert [(c.name, c.spec()["solver"]["residual_refresh"]) for c in plan([grid], "cuda", seed=1)] == [
        ("cuda-csr-f64-v1-standard-none-prepared-t1", 50),
        ("cuda-csr-f64-v1-standard-none-prepared-t1-refresh0", 0),
        ("cuda-csr-f64-v1-standard-none-prepared-t1-refresh200", 200),
        ("cuda-csr-f64-v1-explicit-none-prepared-t1", 50),
    ]


def test_a_file_has_its_own_defaults_and_a_fixture_the_published_ones(tmp_path: Path) -> None:
    file = tmp_path / "one.mtx"
    file.write_text("%%MatrixMarket matrix coordinate real symmetric\n1 1 1\n1 1 2\n")

    def policies(candidates=(), **settings):
        planned = plan([Grid(suite=("smoke",), **settings)], "cpu", 1, [file], candidates)
        return [(c.options.preconditioner, c.options.residual_refresh, c.options.maxiter) for c in planned]

    assert policies() == [("none", 50, 2000), ("jacobi", 0, 100_000)]
    assert policies(preconditioner=("none",), refresh=(50,), maxiter=9) == [("none", 50, 9)] * 2
    assert policies(algorithm=("explicit",))[1] == ("none", 50, 100_000)
    assert policies(["native", "scipy-cg"])[1] == ("none", 0, 100_000)
