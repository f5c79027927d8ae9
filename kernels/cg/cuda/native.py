"""Our solver: the whole of conjugate gradient in one kernel launch."""

import ctypes
from dataclasses import dataclass, replace

import cupy
import numpy as np

from .. import ordering
from ..method import Matrix, Options, Outcome, Solver, Task
from .arguments import MAILBOX_BYTES, MAX_DIAGONALS, STATUSES, Arguments, Report
from .device import Array, System, current_gpu, fence, upload
from .launch import run_setup, solve_launcher
from .plan import MAX_HALO, Gpu, Pattern, Plan, gains_from_reordering, plan_dense, plan_sparse


def prepare(task: Task, gpu: Gpu | None = None) -> Solver:
    """Sets up `task`. Passing a lesser `gpu` than the real one runs the kernels that such a GPU would."""
    gpu = gpu or current_gpu()
    system = upload(task)
    # Finding an order on the host takes longer than one solve saves by it.
    first = latest = Solve(
        system, task.options, gpu, to_reorder=task.matrix if task.scope == "prepared" else None
    )

    def set_up_and_solve() -> None:
        nonlocal latest
        latest = Solve(system, task.options, gpu, first.workspace if task.scope == "session" else None)
        latest.run()

    plan = first.plan
    return Solver(
        solve=first.run if task.scope == "prepared" else set_up_and_solve,
        outcome=lambda: latest.outcome(),
        fence=fence,
        setup={
            "storage": plan.storage,
            "team": plan.team.lower(),
            "blocks": plan.blocks,
            "threads": plan.threads,
            "reordered": bool(plan.shape.get("REORDERED")),
        },
    )


@dataclass(frozen=True)
class Workspace:
    """The memory that a solve needs besides its input and output."""

    scratch: Array
    mailbox: Array
    report: cupy.cuda.PinnedMemoryPointer  # the kernel writes it straight to the host

    @classmethod
    def allocate(cls, plan: Plan) -> "Workspace":
        return cls(
            cupy.empty(plan.scratch_doubles),
            cupy.zeros(MAILBOX_BYTES if plan.team == "Grid" else 0, np.uint8),
            cupy.cuda.alloc_pinned_memory(ctypes.sizeof(Report)),
        )


class Solve:
    """A planned launch and the arrays that it points to. `run` allocates nothing."""

    def __init__(
        self,
        system: System,
        options: Options,
        gpu: Gpu,
        workspace: Workspace | None = None,
        to_reorder: Matrix = None,
    ) -> None:
        """`to_reorder` is the matrix on the host, if there is time to look for a better order of its rows."""
        self._arrays: list[Array] = []
        self._arguments = arguments = Arguments(
            n=system.n,
            rtol=options.rtol,
            atol=options.atol,
            maxiter=min(options.maxiter, 2**30 - 1),
            refresh=min(options.restart_period, 2**30 - 1),
        )
        self._point(b=system.b, values=system.values)
        if not system.dense:
            self._point(row_starts=system.row_starts, columns=system.columns)
        if options.preconditioner == "jacobi":
            self._point(scale=run_setup("invert_diagonal", arguments, cupy.empty(system.n)))
        self.plan = plan = (
            plan_dense(system.n, gpu) if system.dense else self._store_sparse(system, gpu, to_reorder)
        )
        self.workspace = workspace or Workspace.allocate(plan)
        self._x = cupy.empty(system.n)
        self._point(x=self._x, scratch=self.workspace.scratch, mailbox=self.workspace.mailbox)
        arguments.report = self.workspace.report.ptr
        arguments.block_rows, arguments.halo = plan.block_rows, plan.halo
        self.run = solve_launcher(plan, plan.macros(gpu, options), arguments)

    def outcome(self) -> Outcome:
        report = Report.from_address(self.workspace.report.ptr)
        status = STATUSES[report.status]
        return Outcome(
            self._x.get(), status, report.iterations, report.matvecs, report.restarts, report.residual_norm
        )

    def _store_sparse(self, system: System, gpu: Gpu, to_reorder: Matrix) -> Plan:
        """Chooses the storage of a CSR matrix, and converts it on the GPU."""
        pattern = self._survey(system)
        if to_reorder is not None and gains_from_reordering(system.n, pattern, gpu):
            pattern = self._reorder(to_reorder, pattern)
        plan = plan_sparse(system.n, pattern, gpu)
        if plan.storage == "diagonals" and pattern.offsets:
            self._arguments.offsets = pattern.offsets
            diagonals = cupy.zeros((len(pattern.offsets), system.n))
            self._point(values=run_setup("store_diagonals", self._arguments, diagonals))
        elif plan.storage == "csr":
            self._arguments.long_row = plan.long_row
            if pattern.widest_row > plan.long_row:
                long_rows = cupy.zeros(1 + pattern.entries // plan.long_row, np.int32)
                self._point(long_rows=run_setup("list_long_rows", self._arguments, long_rows))
        return plan

    def _reorder(self, matrix: Matrix, pattern: Pattern) -> Pattern:
        """Gives the kernel a narrower order, if there is one. It reads A and b and writes x through it."""
        order = ordering.banded_order(matrix, np.max)
        if order is None:
            return pattern
        bandwidth = int(ordering.distances(matrix, order).max())
        if bandwidth > MAX_HALO:
            return pattern
        self._point(
            order=cupy.asarray(order, np.int32), position=cupy.asarray(ordering.inverse(order), np.int32)
        )
        return replace(pattern, bandwidth=bandwidth, offsets=None, reordered=True)

    def _survey(self, system: System) -> Pattern:
        survey = run_setup("survey", self._arguments, cupy.zeros(2 + MAX_DIAGONALS, np.int32))
        widest_row, bandwidth, *offsets = survey.get().tolist()
        few = 0 in offsets
        return Pattern(
            len(system.values), widest_row, bandwidth, tuple(sorted(set(offsets))) if few else None
        )

    def _point(self, **arrays: Array) -> None:
        """Gives the kernel these arrays, and keeps them alive for it."""
        for name, array in arrays.items():
            setattr(self._arguments, name, array.data.ptr)
            self._arrays.append(array)
