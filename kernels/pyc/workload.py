"""PyC as a workload: every kernel is compiled first, in parallel, and then each is one step."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ..harness.checkout import Checkout
from ..harness.errors import CampaignError, WorkerError
from ..harness.fingerprint import code_fingerprint, plan_digest
from ..harness.processes import environment_without_secrets
from ..harness.sandbox import Access
from ..harness.worker import Worker
from ..harness.workload import Fact, FileFormat, Plan, Progress, Record, Runner, Step
from . import summary, worker
from .manifest import Kernel, RefusedError
from .programs import CHECK_ARGUMENTS, RUNS, ProgramError, Toolchain, find_nvcc

FORMAT = FileFormat("kernelhouse-pyc-rerun", 1)

_METHOD = {"statistic": "min", "runs": RUNS, "check_arguments": " ".join(CHECK_ARGUMENTS)}
_UNMEASURED: Record = {"shape": None, "precision": None, "lane": None, "runs": [], "check": None}


def campaign_plan(
    checkout: Checkout,
    kernels: Sequence[Kernel],
    time_limit_s: int,
    scratch: Path,
    software: list[Path] | None,
) -> Plan:
    """The harness's plan. It asks for the GPU and nvcc's version, but compiles nothing.

    The compiler and the programs are confined, and can read `software`, unless that is None.
    """
    confined, home = software is not None, scratch / "home"
    access = None if software is None else Access(software, [home])
    try:
        with Worker(environment_without_secrets(home), home, access) as child:
            environment = child.call(worker.describe_machine, None, time_limit_s=120)
    except WorkerError as error:
        raise CampaignError(f"the GPU's driver did not answer: {error}") from error
    gpu, nvcc = environment["cuda"], find_nvcc()
    architecture = gpu and "sm{}{}".format(*gpu["compute_capability"])
    toolchain = Toolchain(nvcc, checkout, scratch, time_limit_s, software) if nvcc else None
    identities = [(kernel.name, kernel.code_digest) for kernel in kernels]
    return Plan(
        format=FORMAT,
        fingerprint=code_fingerprint(Path(__file__).parent),
        steps=[Step(kernel.name, {"kernel": kernel.name}, kernel) for kernel in kernels],
        step_noun="kernels",
        runner=partial(_runner, toolchain, architecture),
        failures=summary.failures,
        summary=summary.render,
        identity={
            **checkout.facts(confined),
            "gpu": Fact(gpu and gpu["name"], "another GPU"),
            "nvcc": Fact(toolchain and toolchain.version(), "another version of nvcc"),
            "plan_digest": Fact(plan_digest([identities, _METHOD]), "other kernels"),
        },
        header={
            "repository": checkout.repository,
            "arch": architecture,
            "method": _METHOD,
            "environment": environment,
        },
        notice=checkout.notice(f"{len(kernels)} PyC kernel{'s' * (len(kernels) != 1)}", confined),
    )


@contextmanager
def _runner(toolchain: Toolchain | None, architecture: str | None, steps: Sequence[Step]) -> Iterator[Runner]:
    """Compile everything before anything is timed, so that no compiler competes with a timing."""

    def prepare(step: Step) -> Record | None:
        """The record's status and reason, if the kernel cannot be timed."""
        kernel: Kernel = step.task
        if reason := _why_ineligible(kernel, toolchain, architecture):
            return {"status": "ineligible", "reason": reason}
        assert toolchain
        try:
            kernel.run_command(toolchain.build(kernel))
            toolchain.compile(kernel)
        except (RefusedError, ProgramError) as error:
            return {"status": "failed", "reason": str(error)}
        return None

    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        obstacles = dict(zip((step.title for step in steps), pool.map(prepare, steps), strict=True))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        if toolchain:
            toolchain.kill_all()  # Ctrl-C reaches only this thread
        pool.shutdown()

    def run(step: Step, progress: Progress) -> Record:
        kernel: Kernel = step.task
        record = {"code_digest": kernel.code_digest, "status": "measured", "reason": None, **_UNMEASURED}
        if obstacle := obstacles[step.title]:
            return record | obstacle
        assert toolchain
        try:
            return record | toolchain.measure(kernel, progress)
        except ProgramError as error:
            return record | {"status": "failed", "reason": str(error)}

    yield run


def _why_ineligible(kernel: Kernel, toolchain: Toolchain | None, architecture: str | None) -> str | None:
    if not kernel.run_cmd.strip():
        return "it has nothing to run"
    if toolchain is None:
        return "nvcc was not found on PATH or under CUDA_HOME"
    if architecture is None:
        return "no CUDA GPU was found"
    if kernel.architectures and architecture not in kernel.architectures:
        return f"it is built for {' and '.join(kernel.architectures)}, and this GPU is {architecture}"
    return None
