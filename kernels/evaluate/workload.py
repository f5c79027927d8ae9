"""Evaluation as a workload: one step for each candidate."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from ..harness import machine
from ..harness.checkout import Checkout
from ..harness.errors import CampaignError, OptionError, WorkerError
from ..harness.fingerprint import code_fingerprint, plan_digest, source_digest
from ..harness.workload import Fact, FileFormat, Plan, Progress, Record, Runner, Step
from ..kernelbench import method as upstream
from ..kernelbench import problems
from ..kernelbench.downloads import cached_models
from ..kernelbench.problems import Problem, code_digest
from . import summary, timing
from .bench import START_LIMIT_S, Bench, Settings
from .builds import Builds
from .candidates import Candidate
from .children import Child, ForkServer
from .messages import Verdict
from .schedule import Schedule

FORMAT = FileFormat("kernelhouse-evaluation", 1)

_LEAST_BUILD_LIMIT_S = 600
_UNMEASURED: Record = {
    **dict.fromkeys(("verdict", "reason", "time_ns", "reference_ns", "speedup", "speedup_interval")),
    **{name: [] for name in ("flags", "samples_ns", "reference_samples_ns", "kernels")},
    **dict.fromkeys(("mismatch", "relative_error", "input_bytes", "output_bytes")),
    **dict.fromkeys(("input_seed", "weights_made_on")),
}


def campaign_plan(
    server: ForkServer,
    checkout: Checkout | None,
    work: Sequence[tuple[Problem, Candidate]],
    settings: Settings,
    remarks: Sequence[str],
) -> Plan:
    """The harness's plan. It starts the judges, to learn the GPUs, but runs no candidate or reference."""
    method, confined = settings.method, server.software is not None
    variables: dict[str, str] = {}
    if server.software is not None:
        models, variables = cached_models({problem for problem, _ in work})
        server.software += models
    benches, environments = _open_benches(server, settings, variables)
    environment = environments[0]
    capabilities = {".".join(map(str, e["cuda"]["compute_capability"])) for e in environments if e["cuda"]}
    architectures = os.environ.get("TORCH_CUDA_ARCH_LIST") or ";".join(sorted(capabilities))
    builds = Builds(
        server, _toolchain(environment), architectures, max(settings.timeout_s, _LEAST_BUILD_LIMIT_S)
    )
    for bench in benches:
        bench.variables |= builds.variables
    closing = ExitStack()
    for bench in benches:
        closing.callback(bench.close)

    results = {candidate.file: Future[Record]() for _, candidate in work}

    @contextmanager
    def runner(steps: Sequence[Step]) -> Iterator[Runner]:
        left: dict[Problem, list[Candidate]] = {}
        for step in steps:
            problem, candidate = step.task
            left.setdefault(problem, []).append(replace(candidate, source=candidate.code))
        schedule = Schedule(left, benches, builds, settings, results)
        try:
            yield lambda step, _: _record(step, results[step.title].result())
        finally:
            schedule.stop()
            server.close()
            schedule.join()

    def close() -> None:
        server.close()
        closing.close()

    described = _method(settings, environment)
    identities = [(c.file, c.name, _digest(c.source), code_digest(p.text)) for p, c in work]
    count = f"{len(work)} candidate{'s' * (len(work) != 1)}"
    origin = checkout and f"{checkout.origin}{f' at commit {checkout.commit}' * bool(checkout.commit)}"
    return Plan(
        format=FORMAT,
        fingerprint=plan_digest([code_fingerprint(Path(m).parent) for m in (__file__, upstream.__file__)]),
        steps=[Step(c.file, {"file": c.file}, (p, c)) for p, c in work],
        step_noun="candidates",
        runner=runner,
        next_step=partial(_first_to_finish, results),
        failures=lambda _: [],
        summary=summary.render,
        rows=summary.rows,
        exit_status=summary.exit_status,
        identity={
            "commit": Fact(checkout and checkout.commit, "another commit"),
            "sandbox": Fact(confined, f"the sandbox turned {'off' if confined else 'on'}"),
            "precision": Fact(method.precision, "another precision"),
            "atol": Fact(settings.atol, "another tolerance"),
            "rtol": Fact(settings.rtol, "another tolerance"),
            "device": Fact(method.device, "another device"),
            "gpu": Fact(benches[0].gpu, "another GPU"),
            "torch": Fact(environment["packages"]["torch"], "another version of PyTorch"),
            "plan_digest": Fact(plan_digest([identities, described]), "other options or candidates"),
        },
        header={
            "repository": checkout and checkout.repository,
            "method": described,
            "environment": environment,
            "problems": [_problem(p, c) for p, c in dict(work).items()],
            "level_sizes": _level_sizes(checkout, {p.level for p, _ in work}) if checkout else {},
        },
        notice=f"Evaluating {count} against {origin or work[0][0].file_name}. "
        f"This executes that code on this machine, {'in a sandbox' if confined else 'with no sandbox'}."
        + "".join(f" {remark}" for remark in remarks),
        close=close,
    )


def devices(server: ForkServer, device: str) -> list[dict[str, str]]:
    """For each visible GPU, the variable that hides the others."""
    if device == "cpu":
        return [{}]
    with Child(server, "judge", {}) as child:
        count = child.call("count_gpus", limit_s=START_LIMIT_S)["count"]
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",")[:count] if visible else map(str, range(count))
    return [{"CUDA_VISIBLE_DEVICES": name} for name in names] or [{}]


def _open_benches(
    server: ForkServer, settings: Settings, variables: dict[str, str]
) -> tuple[list[Bench], list[Record]]:
    try:
        benches = [
            Bench(server, settings, variables | own) for own in devices(server, settings.method.device)
        ]
        return benches, [bench.describe() for bench in benches]
    except (Verdict, WorkerError, CampaignError) as error:
        is_suspect = server.software and machine.driver_release()
        hint = ". If this works outside the sandbox, and you trust the code, give --no-sandbox"
        raise OptionError("device", f"{error}{hint if is_suspect else ''}") from error


def _toolchain(environment: Record) -> Record:
    """All that a library depends on beside its request. The CPU counts because of -march=native."""
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") or "/usr/local/cuda"
    tools = filter(None, map(shutil.which, ("c++", "gcc", "nvcc", f"{home}/bin/nvcc")))
    return {
        **{name: environment[name] for name in ("python", "cpu")},
        "torch": environment["packages"]["torch"],
        "compilers": [(tool, Path(tool).stat().st_size, Path(tool).stat().st_mtime) for tool in tools],
        "variables": {k: v for k, v in os.environ.items() if k.startswith(("NVCC_", "CPATH", "CUDAHOSTCXX"))},
        "ours": source_digest(Path(__file__).with_name("confined")),
    }


def _method(settings: Settings, environment: Mapping[str, object]) -> Record:
    on_gpu = settings.method.device == "cuda"
    return {
        "timer": environment["timer"],
        "statistic": "median",
        "flush_bytes": upstream.FLUSH_BYTES * on_gpu,
        "spin_cycles": timing.SPIN_CYCLES * on_gpu,
        "warmups": timing.WARMUPS,
        "least_calls": timing.LEAST_CALLS,
        "budget_s": timing.BUDGET_S[settings.method.device],
        "stopping": asdict(timing.STOPPING),
        "timeout_s": settings.timeout_s,
    }


def _problem(problem: Problem, candidate: Candidate) -> Record:
    level, number = candidate.problem or (None, None)
    return {
        "level": level,
        "problem_id": number,
        "file_name": problem.file_name,
        "code_digest": code_digest(problem.text),
        "source": problem.text.decode(errors="replace"),
    }


def _level_sizes(checkout: Checkout, levels: set[int]) -> dict[str, int]:
    """The denominators of a score, which differ among revisions."""
    sizes = {}
    for level in sorted(levels):
        with suppress(OptionError):  # a fault in another problem of the level must not stop these
            sizes[str(level)] = len(problems.find(checkout, [level], ()))
    return sizes


def _first_to_finish(results: Mapping[str, Future[Record]], left: Sequence[Step], progress: Progress) -> Step:
    """Results are saved as they come, so that an interrupt loses none. An error comes after them."""
    steps = {results[step.title]: step for step in left}
    while not (done := wait(steps, timeout=1, return_when=FIRST_COMPLETED).done):
        progress("judging" if len(left) == len(results) else "judging, after", 0.0)
    return steps[min(done, key=lambda result: result.exception() is not None)]


def _record(step: Step, measured: Record) -> Record:
    problem, candidate = step.task
    level, number = candidate.problem or (None, None)
    return {
        "name": candidate.name,
        "level": level,
        "problem_id": number,
        "sample_id": candidate.sample,
        "code_digest": code_digest(problem.text),
        **_UNMEASURED,
        **measured,
        "claim": candidate.claim,
        "source_digest": _digest(candidate.source),
        "source": candidate.source,
    }


def _digest(source: str) -> str:
    return f"sha256:{hashlib.sha256(source.encode()).hexdigest()}"
