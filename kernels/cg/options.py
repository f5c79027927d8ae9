"""The options of a CG campaign."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import cast

from ..harness.errors import OptionError
from ..harness.options import WorkloadOptions, check_choices, option
from ..harness.workload import Plan
from .candidates import ENTRIES
from .cases import CASES, SUITES, Device
from .plan import FILE_DEFAULTS, FIXTURE_DEFAULTS, Configuration, plan
from .presets import PRESETS, Grid
from .problems import SEED
from .workload import campaign_plan

MAX_THREADS = 1024

# A suite may also be named as result files name it.
_SUITE_LABELS = {s.label.format(device=device): name for name, s in SUITES.items() for device in ENTRIES}
_CANDIDATES = " ".join(f"On {device}: {', '.join(names)}." for device, names in ENTRIES.items())
_PRESETS = "\n".join(f"  {name:<8} {preset.summary}" for name, preset in PRESETS.items())
_EPILOG = f"""\
presets:
{_PRESETS}

examples:
  %(prog)s --preset quick
  %(prog)s --case dense-256 --threads 2 --scope api --candidates native,numpy-dsymv

examples that need the made-up files in a clone's docs/examples:
  %(prog)s --matrix docs/examples/chain.mtx

examples that need a GPU:
  %(prog)s --preset targets --device cuda --host h100 --out h100.json

exit status: 0 done; 1 a candidate or a worker failed; 2 bad usage or an unreadable input"""


def _defaults(name: str) -> str:
    return f"Default: {getattr(FIXTURE_DEFAULTS, name)}; for a matrix file, {getattr(FILE_DEFAULTS, name)}."


@dataclass(frozen=True, kw_only=True)
class CgOptions(WorkloadOptions):
    """Time conjugate-gradient solvers against each other, and write the samples to a file.

    The options override the preset. A LIST is comma-separated.
    """

    workload = "cg"
    epilog = _EPILOG
    views = "the views cg_runs and cg_speedups"

    preset: str = option("default", "A ready-made campaign.", choices=PRESETS)
    device: str = option("cpu", "Where the solvers run.", choices=ENTRIES)
    suite: tuple[str, ...] = option((), f"{', '.join(SUITES)}.")
    case: tuple[str, ...] = option((), "Fixtures by name, such as dense-1024 or poisson-64.", choices=CASES)
    matrix: tuple[Path, ...] = option(
        (), "A symmetric positive definite Matrix Market file, plain or gzipped. You can give several."
    )
    candidates: tuple[str, ...] = option((), _CANDIDATES)
    preconditioner: tuple[str, ...] = option(
        (), f"none, jacobi. {_defaults('preconditioner')}", choices=("none", "jacobi")
    )
    algorithm: tuple[str, ...] = option((), "standard, explicit.", choices=("standard", "explicit"))
    scope: tuple[str, ...] = option(
        (), "prepared, api, session (CUDA).", choices=("prepared", "api", "session")
    )
    threads: tuple[int, ...] = option((), "CPU threads, such as 1,2.", least=1, most=MAX_THREADS)
    refresh: tuple[int, ...] = option(
        (),
        f"Restart every N updates; with 0, only after a false convergence. {_defaults('residual_refresh')}",
        most=10**9,
    )
    maxiter: int | None = option(None, f"The most updates. {_defaults('maxiter')}", least=1, most=10**9)
    rounds: int | None = option(None, "Timed rounds, rounded up to whole Williams cycles.", least=1)
    warmups: int | None = option(None, "Untimed rounds before the timed ones.")
    repetitions: int | None = option(None, "Solves in one sample.", least=1)
    seed: int = option(SEED, "The seed of the problems.")

    def validate(self) -> None:
        super().validate()
        check_choices("suite", self._suites, SUITES)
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
        """The preset's grids, overridden by the options that were given."""
        given = {field.name: getattr(self, field.name) for field in fields(Grid)}
        chosen = {name: value for name, value in given.items() if value not in (None, ())}
        if self.suite or self.case or self.matrix:
            chosen |= {"suite": self._suites or tuple(SUITES if self.case else ())}
        return [replace(grid, **chosen) for grid in PRESETS[self.preset].grids(device)]
