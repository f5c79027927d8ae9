"""KernelBench as a workload: one step for each problem, in a worker that is restarted if it crashes."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from statistics import median

from ..harness import machine
from ..harness.checkout import Checkout
from ..harness.errors import OptionError, WorkerError
from ..harness.fingerprint import code_fingerprint, plan_digest
from ..harness.processes import environment_without_secrets
from ..harness.sandbox import Access
from ..harness.worker import Worker
from ..harness.workload import Fact, FileFormat, Plan, Progress, Record, Step
from . import summary, worker
from .baseline import write_baseline
from .downloads import cached_models
from .method import Method
from .problems import Problem, code_digest

FORMAT = FileFormat("kernelhouse-kernelbench-rerun", 1)

_START_LIMIT_S = 600  # loading PyTorch from a cold network disk can take minutes
_IF_THE_SANDBOX = ". If this works outside the sandbox, and you trust the code, give --no-sandbox"
_UNMEASURED: Record = {
    "inputs_made_on": None,
    "inputs": None,
    "samples_ns": [],
    "stopped_by": None,
    "host_ns": None,
    "waits_on_host": None,
}


def campaign_plan(
    checkout: Checkout,
    problems: Sequence[Problem],
    method: Method,
    time_limit_s: int,
    scratch: Path,
    baseline: Path | None,
    software: list[Path] | None,
) -> Plan:
    """The harness's plan. It starts the worker, to learn the GPU, but runs no problem.

    The worker is confined, and can read `software`, unless that is None.
    """
    confined = software is not None
    identities = [(p.level, p.number, p.file_name, code_digest(p.text)) for p in problems]
    child = _worker(problems, method, scratch / "home", software)
    runner = _Runner(child, method, time_limit_s)
    try:
        environment = runner.start_worker()
    except WorkerError as error:
        # A PyTorch that is missing, or finds no GPU on a machine that has none, is not the sandbox's doing.
        is_suspect = confined and bool(machine.driver_release() or not str(error).startswith("PyTorch"))
        raise OptionError("device", f"{error}{_IF_THE_SANDBOX * is_suspect}") from error
    gpu = environment["cuda"] and environment["cuda"]["name"]
    what = f"{len(problems)} KernelBench problem{'s' * (len(problems) != 1)}"
    return Plan(
        format=FORMAT,
        fingerprint=code_fingerprint(Path(__file__).parent),
        steps=[Step(p.title, {"level": p.level, "problem_id": p.number}, p) for p in problems],
        step_noun="problems",
        runner=lambda _: nullcontext(runner.run),
        failures=summary.failures,
        summary=summary.render,
        identity={
            **checkout.facts(confined),
            "mode": Fact(method.mode.label, "another mode"),
            "precision": Fact(method.precision, "another precision"),
            "device": Fact(method.device, "another device"),
            "gpu": Fact(gpu, "another GPU"),
            "torch": Fact(environment["packages"]["torch"], "another version of PyTorch"),
            "plan_digest": Fact(plan_digest([identities, method.record()]), "other options or problems"),
        },
        header={"repository": checkout.repository, "method": method.record(), "environment": environment},
        notice=" ".join(
            [checkout.notice(what, confined), *summary.tf32_notes(method.record(), method.precision)]
        ),
        on_complete=partial(write_baseline, baseline) if baseline else lambda _: None,
        close=child.close,
    )


def _worker(problems: Sequence[Problem], method: Method, home: Path, software: list[Path] | None) -> Worker:
    environment = environment_without_secrets(home) | method.tf32_variables
    if software is None:
        return Worker(environment, home)
    models, variables = cached_models(problems)
    # Inductor's pool of compilers would need /dev/shm, where other programs keep their data.
    variables["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    return Worker(environment | variables, home, Access([*software, *models], [home]))


class _Runner:
    """Runs problems in the worker. A crash or a timeout becomes that problem's record."""

    def __init__(self, child: Worker, method: Method, time_limit_s: int) -> None:
        self._child, self._method, self._time_limit_s = child, method, time_limit_s

    def start_worker(self) -> Record:
        """Load PyTorch, outside any problem's time limit. Returns the environment."""
        reply = self._child.call(worker.describe_machine, self._method.device, time_limit_s=_START_LIMIT_S)
        if "reason" in reply:
            self._child.close()
            raise WorkerError(reply["reason"])
        return reply

    def run(self, step: Step, progress: Progress) -> Record:
        problem: Problem = step.task
        progress("timing", 0.0)
        timing = self._call(worker.time_problem, worker.Request(problem, self._method))
        record = {
            "file_name": problem.file_name,
            "code_digest": code_digest(problem.text),
            "status": "failed" if "reason" in timing else "measured",
            "reason": None,
            **_UNMEASURED,
            **timing,
            "work": None,
            "audit": None,
            "audit_failure": None,
        }
        if self._method.audit and record["status"] == "measured":
            progress("auditing", 0.5)
            # A call of its own, so that an audit that crashes does not cost the timing.
            request = worker.Request(problem, self._method, median(timing["samples_ns"]))
            audit = self._call(worker.audit_problem, request)
            record |= {"audit_failure": audit["reason"]} if "reason" in audit else audit
        return record

    def _call(
        self, function: Callable[[worker.Request, Progress], Record], request: worker.Request
    ) -> Record:
        if not self._child.running:
            # If this fails, the problem is not to blame, and runs again on resuming.
            self.start_worker()
        try:
            if function is worker.audit_problem:
                self._child.call(worker.load_audit, None, time_limit_s=_START_LIMIT_S)
            reply = self._child.call(function, request, time_limit_s=self._time_limit_s)
        except WorkerError as error:
            return {"reason": str(error)}
        if reply.pop("restart", False):
            self._child.close()
        return reply
