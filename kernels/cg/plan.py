"""Turns a preset and the user's choices into the configurations of a campaign."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, cast

from scipy import sparse

from ..harness.errors import OptionError
from .candidates import ENTRIES, line_up
from .cases import SUITES, Case, Device, Suite
from .matrix_market import read_matrix
from .method import Options, Scope
from .presets import Grid

# Fixtures keep the published method. An ill-conditioned matrix needs many times the updates under it,
# or never converges, so a user's file gets Jacobi and no scheduled restarts.
FIXTURE_DEFAULTS = Options()
FILE_DEFAULTS = Options(preconditioner="jacobi", residual_refresh=0, maxiter=100_000)


@dataclass(frozen=True)
class Sampling:
    """Untimed rounds, timed rounds, and the solves that one sample covers."""

    warmups: int
    rounds: int
    repetitions: int


@dataclass(frozen=True)
class Configuration:
    """What one worker process times."""

    device: Device
    suite: str
    strategies: bool
    cases: tuple[Case, ...]
    candidates: tuple[str, ...]
    options: Options
    scope: Scope
    threads: int
    sampling: Sampling
    seed: int

    @property
    def name(self) -> str:
        """The configuration's name. It includes the refresh only if that differs from the published one."""
        suite = self.suite if self.device in self.suite else f"{self.device}-{self.suite}"
        options = self.options
        name = f"{suite}-{options.algorithm}-{options.preconditioner}-{self.scope}-t{self.threads}"
        published = options.residual_refresh == FIXTURE_DEFAULTS.residual_refresh
        return name if published else f"{name}-refresh{options.residual_refresh}"

    def spec(self) -> dict[str, Any]:
        """The `spec` object of a result file."""
        return {
            "suite": self.suite,
            "cases": [case.record() for case in self.cases],
            "implementations": list(self.candidates),
            "comparison": "solvers" if self.strategies else "implementations",
            "device": self.device,
            "scope": self.scope,
            "seed": self.seed,
            "threads": self.threads,
            "sampling": asdict(self.sampling),
            "solver": asdict(self.options),
        }


def plan(
    grids: Iterable[Grid],
    device: Device,
    seed: int,
    matrices: Sequence[Path] = (),
    candidates: Sequence[str] = (),
) -> list[Configuration]:
    """The distinct configurations of the grids, in order. Where two grids overlap, the first one holds."""
    files = _file_suites(matrices)
    found: dict[str, Configuration] = {}
    for grid in grids:
        for suite in (*_fixture_suites(grid), *files):
            for configuration in _configurations(grid, suite, device, seed, candidates):
                found.setdefault(configuration.name, configuration)
    return list(found.values())


def _fixture_suites(grid: Grid) -> Iterator[Suite]:
    for suite in map(SUITES.__getitem__, grid.suite):
        if cases := tuple(case for case in suite.cases if not grid.case or case.name in grid.case):
            yield replace(suite, cases=cases)


def _file_suites(paths: Sequence[Path]) -> list[Suite]:
    """Reads every file now, so that a bad one is refused before anything is timed."""
    cases: dict[str, Case] = {}
    for path in paths:
        if path.name in cases:
            raise OptionError(
                "matrix", f"two files are called {path.name}, which names their case; rename one"
            )
        matrix = read_matrix(path)
        cases[path.name] = Case(
            path.name, matrix.shape[0], "csr" if sparse.issparse(matrix) else "dense", path=str(path)
        )
    return [
        Suite(f"{{device}}-{layout}-files", members)
        for layout in ("dense", "csr")
        if (members := tuple(case for case in cases.values() if case.layout == layout))
    ]


def _configurations(
    grid: Grid, suite: Suite, device: Device, seed: int, chosen: Sequence[str]
) -> Iterator[Configuration]:
    first = suite.cases[0]
    strategies = suite.strategies and device == "cpu"
    for options, scope, threads in product(_policies(grid, first, chosen), grid.scope, grid.threads):
        if (device, scope) == ("cpu", "session"):
            continue
        names = chosen or line_up(device, strategies, options, threads)
        if suited := tuple(name for name in names if ENTRIES[device][name].layout in (None, first.layout)):
            yield Configuration(
                device=device,
                suite=suite.label.format(device=device),
                strategies=strategies,
                cases=suite.cases,
                candidates=suited,
                options=options,
                scope=cast(Scope, scope),
                threads=threads,
                sampling=Sampling(grid.warmups, grid.rounds, grid.repetitions),
                seed=seed,
            )


def _policies(grid: Grid, case: Case, chosen: Sequence[str]) -> Iterator[Options]:
    """The solver options that a grid asks for on cases of this kind."""
    defaults = FILE_DEFAULTS if case.path else FIXTURE_DEFAULTS
    maxiter = case.fixed_updates or grid.maxiter or defaults.maxiter
    # If either of these is chosen, `native` runs with no preconditioner, for comparison.
    plain = "scipy-cg" in chosen or "native-pcg" in chosen
    for algorithm in grid.algorithm:
        if algorithm == "explicit":  # It takes no preconditioner, and never restarts.
            if "none" in (grid.preconditioner or ("none",)):
                yield Options("explicit", maxiter=maxiter)
            continue
        for preconditioner, refresh in product(
            grid.preconditioner or ("none" if plain else defaults.preconditioner,),
            grid.refresh or (defaults.residual_refresh,),
        ):
            yield Options("standard", cast(Any, preconditioner), maxiter=maxiter, residual_refresh=refresh)
