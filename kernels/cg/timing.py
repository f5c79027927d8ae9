"""Times candidates on one problem: gate, warm-ups, interleaved rounds, gate again."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from ..harness.errors import describe
from ..harness.schedule import whole_cycles, williams_cycle
from ..harness.timers import busy_wait, collector_paused, elapsed_ns
from .candidates import CandidateSpec
from .gate import Gate
from .method import IneligibleError, Outcome, Solver, Task
from .plan import Sampling

# Thread pools spin for a moment after their last job, on the cores that the next candidate needs.
POOL_SETTLING_S = 0.005


@dataclass
class _Trial:
    """One candidate's state and samples on one case. It stops at its first failure."""

    name: str
    task: Task
    gate: Gate
    status: Literal["measured", "invalid", "ineligible"] = "measured"
    reason: str | None = None
    raised: bool = False
    outcome: Outcome | None = None
    setup: dict[str, Any] = field(default_factory=dict)
    elapsed_ns: list[int] = field(default_factory=list)
    solver: Solver = field(init=False)

    @property
    def running(self) -> bool:
        return self.status == "measured"

    def start(self, entry: CandidateSpec) -> None:
        with self._catching_errors():
            self.solver = entry.set_up(self.task)
            self.solver.solve()
            self.solver.fence()
            self.setup = dict(self.solver.setup)
            self.check()

    def check(self) -> None:
        with self._catching_errors():
            outcome = self.solver.outcome()
            if self.gate.reference_norm is not None and outcome.restarts is None:
                raise IneligibleError("fixed work compares only solvers that restart as the reference does")
            earlier, self.outcome = self.outcome, outcome
            if objection := self.gate.objection(outcome, earlier):
                self.status = "invalid"
                self.reason = f"after the timing, {objection}" if earlier else objection

    def sample(self, repetitions: int, keep: bool) -> None:
        with self._catching_errors():
            elapsed = elapsed_ns(self.solver.solve, self.solver.fence, repetitions)
            if keep:
                self.elapsed_ns.append(elapsed)

    def record(self) -> dict[str, Any]:
        outcome = self.outcome
        return {
            "name": self.name,
            "status": self.status,
            "reason": self.reason,
            "preconditioner": self.task.options.preconditioner,
            "threads": self.task.threads,
            "solver_status": "error" if self.raised else outcome and outcome.status,
            "iterations": outcome and outcome.iterations,
            "matvecs": outcome and outcome.matvecs,
            "restarts": outcome and outcome.restarts,
            "true_residual_norm": outcome and _finite(self.gate.residual_norm(outcome)),
            "reported_residual_norm": outcome and _finite(outcome.residual_norm),
            "residual_threshold": _finite(self.gate.threshold),
            "reference_residual_norm": _finite(self.gate.reference_norm),
            "setup": self.setup,
            "round_elapsed_ns": self.elapsed_ns if self.running else [],
        }

    @contextmanager
    def _catching_errors(self) -> Iterator[None]:
        """Record a candidate's exception as its result, so that the other candidates go on."""
        try:
            yield
        except IneligibleError as error:
            self.status, self.reason = "ineligible", str(error)
        except Exception as error:
            self.status, self.raised = "invalid", True
            self.reason = describe(error)


def time_candidates(
    task: Task,
    entries: Mapping[str, CandidateSpec],
    sampling: Sampling,
    fixed_work: bool = False,
    progress: Callable[[float], object] = lambda _: None,
) -> dict[str, Any]:
    """The schedule and the results of one case. `progress` gets the share of rounds that is done."""
    with np.errstate(all="ignore"):  # a breakdown is reported as a result, not as a warning
        trials = _start(task, entries, fixed_work)
        eligible = [trial for trial in trials if trial.running]
        cycle = [[eligible[index] for index in row] for row in williams_cycle(len(eligible))]
        rounds = whole_cycles(sampling.rounds, len(cycle)) if eligible else 0
        with collector_paused():
            for done, index in enumerate(range(-sampling.warmups, rounds), start=1):
                for trial in cycle[index % len(cycle)]:
                    if task.threads > 1:
                        busy_wait(POOL_SETTLING_S)
                    if trial.running:
                        trial.sample(sampling.repetitions, keep=index >= 0)
                progress(done / (sampling.warmups + rounds))
        for trial in eligible:
            if trial.running:
                trial.check()
        return {
            "schedule": "williams",
            "cycle_rows": len(cycle),
            "sampling": asdict(replace(sampling, rounds=rounds)),
            "round_orders": [[trial.name for trial in cycle[i % len(cycle)]] for i in range(rounds)],
            "results": [trial.record() for trial in trials],
        }


def _start(task: Task, entries: Mapping[str, CandidateSpec], fixed_work: bool) -> list[_Trial]:
    gates: dict[str, Gate] = {}  # one per preconditioner, because each has its own reference residual
    trials = []
    for name, entry in entries.items():
        adapted = entry.adapt(task)
        preconditioner = adapted.options.preconditioner
        if preconditioner not in gates:
            gates[preconditioner] = Gate.for_fixed_work(adapted) if fixed_work else Gate(adapted)
        trials.append(_Trial(name, adapted, gates[preconditioner]))
        trials[-1].start(entry)
    return trials


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None
