"""Ready-made campaigns, each a few grids of suites and settings."""

from dataclasses import dataclass

from .cases import Device


@dataclass(frozen=True)
class Grid:
    """Every combination of these settings that the method defines.

    A preconditioner, refresh or maxiter that is left out takes the default for a fixture or for a file.
    """

    suites: tuple[str, ...] = ("dense", "csr")
    cases: tuple[str, ...] = ()  # none named means all of each suite
    preconditioners: tuple[str, ...] = ()
    algorithms: tuple[str, ...] = ("standard",)
    scopes: tuple[str, ...] = ("prepared",)
    threads: tuple[int, ...] = (1,)
    refreshes: tuple[int, ...] = ()
    maxiter: int | None = None
    warmups: int = 3
    rounds: int = 36
    repetitions: int = 1


@dataclass(frozen=True)
class Preset:
    """A campaign's grids on each device."""

    summary: str
    cpu: tuple[Grid, ...]
    cuda: tuple[Grid, ...] = ()  # none means the same as on the CPU

    def grids(self, device: Device) -> tuple[Grid, ...]:
        return (device == "cuda" and self.cuda) or self.cpu


_BOTH = ("none", "jacobi")
_HOST_SCOPES = ("prepared", "api")
_LARGE = Grid(suites=("csr-large", "dense-large"), warmups=1, rounds=4)
_EXPLICIT = Grid(algorithms=("explicit",), rounds=12)

PRESETS = {
    "quick": Preset(
        "four small fixtures, to see that everything works",
        (Grid(cases=("dense-64", "dense-256", "poisson-8", "poisson-32"), warmups=1, rounds=4),),
    ),
    "default": Preset(
        "the eight dense and Poisson fixtures: prepared, no preconditioner, one thread",
        (Grid(warmups=1, rounds=8),),
    ),
    "targets": Preset(
        "the eight at 36 rounds, with dense-2048 on two threads (CPU) or the large cases (CUDA)",
        cpu=(Grid(), Grid(cases=("dense-2048",), threads=(2,))),
        cuda=(Grid(), _LARGE),
    ),
    "large": Preset("poisson-1024 (500 updates) and dense-16384", (_LARGE,)),
    "full": Preset(
        "every suite, preconditioner, scope and algorithm; on the CPU, one thread and two",
        cpu=(
            Grid(preconditioners=_BOTH, scopes=_HOST_SCOPES, threads=(1, 2)),
            Grid(suites=("sparse-solvers",), scopes=_HOST_SCOPES),
            Grid(suites=("sparse-solvers-large",), scopes=_HOST_SCOPES, warmups=1, rounds=6),
            _EXPLICIT,
            _LARGE,
        ),
        cuda=(
            Grid(preconditioners=_BOTH, scopes=(*_HOST_SCOPES, "session")),
            Grid(suites=("sparse-solvers", "sparse-solvers-large"), preconditioners=_BOTH, rounds=10),
            _EXPLICIT,
            _LARGE,
        ),
    ),
}
