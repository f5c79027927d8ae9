"""Sets the compiled loop up for a task: storage, workspace and threads."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from .. import ordering
from ..method import Outcome, Solver, Task, Vector
from . import loop, storage, team

# Below this many values per thread and update, handing work over costs more than it saves.
MIN_PART_COST = 60_000
_VECTOR_PASSES = 8


def native(task: Task) -> Solver:
    """Our solver as a candidate. In api scope, every solve converts the matrix and allocates afresh."""
    options = task.options
    rules = loop.Rules(
        options.algorithm == "explicit",
        options.algorithm == "standard" and options.preconditioner == "jacobi",
        float(options.rtol),
        float(options.atol),
        options.maxiter,
        options.restart_period,
    )
    helpers = ThreadPoolExecutor(max(task.threads - 1, 1), "cg")  # starts threads only when given work
    prepared = task.scope == "prepared"
    system = _System(task, rules, prepared)
    tally: loop.Tally

    def solve() -> None:
        nonlocal system, tally
        if not prepared:
            system = _System(task, rules, reused=False)
        tally = system.solve(helpers)

    def outcome() -> Outcome:
        status, iterations, matvecs, restarts, rr = tally
        return Outcome(system.x.copy(), loop.STATUSES[status], iterations, matvecs, restarts, math.sqrt(rr))

    setup = {"storage": storage.NAMES[system.matrix.kind], "conversion": "untimed" if prepared else "timed"}
    return Solver(
        solve, outcome, setup={**setup, "parts": system.parts, "reordered": system.order is not None}
    )


class _System:
    """A converted matrix with its vectors."""

    def __init__(self, task: Task, rules: loop.Rules, reused: bool) -> None:
        n = len(task.b)
        if task.matrix.shape != (n, n):  # the kernels check no bounds
            raise ValueError(f"a matrix of shape {task.matrix.shape} does not fit a b of length {n}")
        self.rules = rules
        matrix, order = storage.choose(task.matrix, reused, task.threads)
        self.matrix, self.order, self.b = matrix, order, np.asarray(task.b, np.float64)
        self.parts = max(1, min(task.threads, (matrix.cost() + _VECTOR_PASSES * n) // MIN_PART_COST))
        spacing = storage.spacing(n, matrix.halo)
        shares = self.parts - 1 if matrix.kind < storage.DIAGONALS else 0
        self.work = loop.Workspace(
            storage.aligned_zeros(matrix.halo + spacing * (loop.SHARES + shares)),
            spacing,
            matrix.split(self.parts),
            np.zeros(self.parts * team.SLOT, np.int64),
            np.zeros(self.parts * team.SLOT),
        )
        if order is None:
            self.vector(loop.B)[:] = task.b
            self.x = self.vector(loop.X)
        else:
            self.x, self.position = np.empty(n), ordering.inverse(order)
        if rules.jacobi:
            diagonal = task.matrix.diagonal()
            np.divide(
                1.0, diagonal if order is None else diagonal[order], out=self.vector(loop.INVERSE_DIAGONAL)
            )

    def vector(self, which: int) -> Vector:
        start = self.matrix.halo + which * self.work.spacing
        return self.work.vectors[start : start + self.matrix.size]

    def solve(self, helpers: ThreadPoolExecutor) -> loop.Tally:
        """Takes b and leaves x in the caller's numbering, so renumbering them is always timed."""
        if self.order is None:
            return self._run(helpers)
        self.b.take(self.order, out=self.vector(loop.B), mode="clip")  # the default mode copies twice
        tally = self._run(helpers)
        self.vector(loop.X).take(self.position, out=self.x, mode="clip")
        return tally

    def _run(self, helpers: ThreadPoolExecutor) -> loop.Tally:
        arguments = self.matrix, self.work, self.rules
        if self.parts == 1:
            return loop.solve(*arguments, 0)
        self.work.states.fill(team.IDLE)
        helping = []
        try:
            helping += [helpers.submit(loop.solve, *arguments, part) for part in range(1, self.parts)]
            return loop.solve(*arguments, 0)
        finally:
            self.work.states.fill(team.DISMISSED)
            for helper in helping:
                if not helper.cancel():
                    helper.result()
