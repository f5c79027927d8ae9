"""Ready-made campaigns, each a few grids of suites and settings."""

from dataclasses import dataclass

from .cases import Device


@dataclass(frozen=True)
class Grid:
    """Settings to time in every valid combination. Each has the name of the option that overrides it.

    A preconditioner, refresh or maxiter that is left out takes the default for a fixture or for a file.
    """

    suite: tuple[str, ...] = ("dense", "csr")
    case: tuple[str, ...] = ()  # empty: every case of each suite
    preconditioner: tuple[str, ...] = ()
    algorithm: tuple[str, ...] = ("standard",)
    scope: tuple[str, ...] = ("prepared",)
    threads: tuple[int, ...] = (1,)
    refresh: tuple[int, ...] = ()
    maxiter: int | None = None
    warmups: int = 3
    rounds: int = 36
    repetitions: int = 1


@dataclass(frozen=True)
class Preset:
    """A campaign's grids on each device."""

    summary: str
    cpu: tuple[Grid, ...]
    cuda: tuple[Grid, ...] = ()  # empty: the same as on the CPU

    def grids(self, device: Device) -> tuple[Grid, ...]:
        return (device == "cuda" and self.cuda) or self.cpu


_BOTH = ("none", "jacobi")
_HOST_SCOPES = ("prepared", "api")
_LARGE = Grid(suite=("csr-large", "dense-large"), warmups=1, rounds=4)
_EXPLICIT = Grid(algorithm=("explicit",), rounds=12)

PRESETS = {
    "quick": Preset(
        "four small fixtures, to see that everything works",
        (Grid(case=("dense-64", "dense-256", "poisson-8", "poisson-32"), warmups=1, rounds=4),),
    ),
    "default": Preset(
        "the eight dense and Poisson fixtures: prepared, no preconditioner, one thread",
        (Grid(warmups=1, rounds=8),),
    ),
    "targets": Preset(
        "the eight at 36 rounds, with dense-2048 on two threads (CPU) or the large cases (CUDA)",
        cpu=(Grid(), Grid(case=("dense-2048",), threads=(2,))),
        cuda=(Grid(), _LARGE),
    ),
    "large": Preset("poisson-1024 (500 updates) and dense-16384", (_LARGE,)),
    "full": Preset(
        "every suite, preconditioner, scope and algorithm; on the CPU, one thread and two",
        cpu=(
            Grid(preconditioner=_BOTH, scope=_HOST_SCOPES, threads=(1, 2)),
            Grid(suite=("sparse-solvers",), scope=_HOST_SCOPES),
            Grid(suite=("sparse-solvers-large",), scope=_HOST_SCOPES, warmups=1, rounds=6),
            _EXPLICIT,
            _LARGE,
        ),
        cuda=(
            Grid(preconditioner=_BOTH, scope=(*_HOST_SCOPES, "session")),
            Grid(suite=("sparse-solvers", "sparse-solvers-large"), preconditioner=_BOTH, rounds=10),
            _EXPLICIT,
            _LARGE,
        ),
    ),
}
