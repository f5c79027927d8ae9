"""The options of a CG campaign."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from ..harness.errors import OptionError
from ..harness.options import WorkloadOptions, check_choices, check_range
from ..harness.workload import Plan
from .candidates import ENTRIES
from .cases import CASES, SUITES, Device
from .plan import Configuration, plan
from .presets import PRESETS, Grid
from .problems import SEED
from .workload import campaign_plan

MAX_THREADS = 1024

# A suite may also be named as result files name it.
_SUITE_LABELS = {s.label.format(device=device): name for name, s in SUITES.items() for device in ENTRIES}


@dataclass(frozen=True, kw_only=True)
class CgOptions(WorkloadOptions):
    """A preset, and what overrides it. An empty tuple or None leaves the choice to the preset."""

    workload = "cg"

    preset: str = "default"
    device: str = "cpu"
    suite: tuple[str, ...] = ()
    case: tuple[str, ...] = ()
    matrix: tuple[Path, ...] = ()
    candidates: tuple[str, ...] = ()
    preconditioner: tuple[str, ...] = ()
    algorithm: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()
    threads: tuple[int, ...] = ()
    refresh: tuple[int, ...] = ()
    maxiter: int | None = None
    rounds: int | None = None
    warmups: int | None = None
    repetitions: int | None = None
    seed: int = SEED

    def validate(self) -> None:
        check_choices("preset", [self.preset], PRESETS)
        check_choices("device", [self.device], ENTRIES)
        check_choices("suite", self._suites, SUITES)
        check_choices("case", self.case, CASES)
        check_choices("preconditioner", self.preconditioner, ("none", "jacobi"))
        check_choices("algorithm", self.algorithm, ("standard", "explicit"))
        check_choices("scope", self.scope, ("prepared", "api", "session"))
        for threads in self.threads:
            check_range("threads", threads, 1, MAX_THREADS)
        for refresh in self.refresh:
            check_range("refresh", refresh, 0, 10**9)
        check_range("maxiter", self.maxiter, 1, 10**9)
        check_range("rounds", self.rounds, 1)
        check_range("warmups", self.warmups, 0)
        check_range("repetitions", self.repetitions, 1)
        check_range("seed", self.seed, 0)
        known = ENTRIES[cast(Device, self.device)]
        if unknown := [name for name in self.candidates if name not in known]:
            problem = f"there is no {unknown[0]!r} on {self.device}; choose from {', '.join(known)}"
            raise OptionError("candidates", problem)
        members = {case.name for suite in self._suites for case in SUITES[suite].cases}
        if self.suite and (stray := [case for case in self.case if case not in members]):
            raise OptionError("case", f"{stray[0]} is not in {','.join(self.suite)}; leave the suite out")
        if not self.matrix:
            self._configurations()

    def plan(self, scratch: Path) -> Plan:
        return campaign_plan(self._configurations(), self.preset)

    @property
    def _suites(self) -> tuple[str, ...]:
        return tuple(_SUITE_LABELS.get(suite, suite) for suite in self.suite)

    def _configurations(self) -> list[Configuration]:
        device = cast(Device, self.device)
        if found := plan(self._grids(device), device, self.seed, self.matrix, self.candidates):
            return found
        if device == "cpu" and set(self.scope) == {"session"}:
            raise OptionError("scope", "nothing is left to time, since session scope is for CUDA")
        if set(self.algorithm) == {"explicit"} and set(self.preconditioner) == {"jacobi"}:
            problem = "nothing is left to time, since the explicit algorithm takes no preconditioner"
            raise OptionError("preconditioner", problem)
        raise OptionError(
            "candidates",
            "nothing is left to time, since none suits a case "
            "(numpy-* are dense only, scipy-out and scipy-lu-* CSR only)",
        )

    def _grids(self, device: Device) -> list[Grid]:
        """The preset's grids, with the user's choices laid over them."""
        given: dict[str, Any] = {
            "preconditioners": self.preconditioner,
            "algorithms": self.algorithm,
            "scopes": self.scope,
            "threads": self.threads,
            "refreshes": self.refresh,
            "maxiter": self.maxiter,
            "warmups": self.warmups,
            "rounds": self.rounds,
            "repetitions": self.repetitions,
        }
        chosen = {name: value for name, value in given.items() if value not in (None, ())}
        if self.suite or self.case or self.matrix:
            chosen |= {"suites": self._suites or tuple(SUITES if self.case else ()), "cases": self.case}
        return [replace(grid, **chosen) for grid in PRESETS[self.preset].grids(device)]
