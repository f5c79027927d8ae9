"""The names and sizes of the test problems, and the suites that group them."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Device: TypeAlias = Literal["cpu", "cuda"]
Layout: TypeAlias = Literal["dense", "csr"]

CONDITION_SCALE = 100.0


@dataclass(frozen=True)
class Case:
    """A recipe for one problem: a dense fixture, a Poisson grid, or the Matrix Market file at `path`."""

    name: str
    size: int
    layout: Layout = "dense"
    grid: int = 0
    dimensions: int = 2
    diagonal_scale: float = 1.0
    fixed_updates: int | None = None  # time this many updates, instead of running to convergence
    path: str | None = None

    def record(self) -> dict[str, str | int | float]:
        """The `case` object of a result file. It enters the input hash, so its keys are fixed."""
        record: dict[str, str | int | float] = {"name": self.name, "size": self.size}
        if self.path:
            record["origin"] = "matrix-market"
        else:
            record["condition_scale"] = CONDITION_SCALE
        if self.layout == "csr":
            record["storage"] = "csr"
        if self.grid:
            record["grid"] = self.grid
        if self.dimensions != 2:
            record["dimensions"] = self.dimensions
        if self.diagonal_scale != 1:
            record["diagonal_scale"] = self.diagonal_scale
        if self.fixed_updates:
            record["fixed_updates"] = self.fixed_updates
        return record


@dataclass(frozen=True)
class Suite:
    """Cases of one layout that a worker times one after another."""

    label: str  # the name in result files, with `{device}` to fill in
    cases: tuple[Case, ...]
    strategies: bool = False  # compares CG, Jacobi CG and LU, instead of implementations of one policy


def _dense(*sizes: int) -> tuple[Case, ...]:
    return tuple(Case(f"dense-{size}", size) for size in sizes)


def _poisson(name: str, grid: int, dimensions: int = 2, scale: float = 1.0) -> Case:
    return Case(name, grid**dimensions, "csr", grid, dimensions, scale)


SUITES = {
    "smoke": Suite("smoke-{device}-dense", _dense(16)),
    "dense": Suite("{device}-dense-f64-v1", _dense(64, 256, 1024, 2048)),
    "csr": Suite("{device}-csr-f64-v1", tuple(_poisson(f"poisson-{k}", k) for k in (8, 32, 64, 128))),
    "sparse-solvers": Suite(
        "sparse-solvers",
        (
            *(
                _poisson(f"scaled-poisson-{d}d-{k}", k, d, scale=20.0)
                for d, k in ((2, 16), (2, 32), (3, 6), (3, 10))
            ),
            _poisson("poisson-2d-16-neutral", 16),
        ),
        strategies=True,
    ),
    "sparse-solvers-large": Suite(
        "sparse-solvers-large",
        tuple(_poisson(f"poisson-{d}d-{k}-large", k, d) for d, k in ((2, 64), (2, 128), (3, 20), (3, 30))),
        strategies=True,
    ),
    "csr-large": Suite(
        "{device}-csr-large", (Case("poisson-1024", 1024**2, "csr", grid=1024, fixed_updates=500),)
    ),
    "dense-large": Suite("{device}-dense-large", _dense(16384)),
}

CASES = {case.name: case for suite in SUITES.values() for case in suite.cases}
