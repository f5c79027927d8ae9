"""One device's turns: a problem's reference once, and then each of its candidates, alone on the device."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from ..harness.errors import CampaignError, WorkerError, one_line
from ..harness.workload import Record
from ..kernelbench.method import Method
from ..kernelbench.problems import Problem
from . import flags
from .builds import Builds
from .children import Child, ForkServer, TimeLimitError
from .messages import MALFORMED, Verdict
from .timing import Calls, speedup_interval, time_calls

START_LIMIT_S = 600  # loading PyTorch from a cold network disk can take minutes

_LEAST_JUDGE_LIMIT_S = 300
_CALLS_IN_A_LIMIT, _LEAST_GPU_LIMIT_S = 30, 10
_MOST_FREES = 8  # of one runner's cache
_GPU_IS_FULL = re.compile(r"out of memory|ALLOC(ATION)?_FAILED")


@dataclass(frozen=True)
class Settings:
    method: Method
    atol: float
    rtol: float
    timeout_s: int


@dataclass
class _Prepared:
    """A problem, as the judge holds it."""

    problem: Problem
    on_cpu: bool
    facts: Record
    memory: int  # an open file
    calls: Calls


class _WeightsDiffer(Exception):
    """The candidate has to make its weights on the CPU, as upstream does, to draw the reference's."""


class _GpuIsFull(Verdict):
    def __init__(self) -> None:
        super().__init__("runtime_error", "it leaves too little of the GPU's memory to check its outputs")


class Bench:
    def __init__(self, server: ForkServer, settings: Settings, variables: dict[str, str]) -> None:
        self._server, self._settings, self.variables = server, settings, variables
        self._device = settings.method.device
        self._limit_s = max(settings.timeout_s, _LEAST_JUDGE_LIMIT_S)
        self._prepared: _Prepared | None = None
        self._unjudged: tuple[Problem, Verdict] | None = None
        self._judge: Child | None = self._started("judge")
        self._spare: Child | None = None
        # On a GPU it is kept, since cuDNN takes a second to load. A CPU's allocator should start afresh.
        self._reference_runner = self._started("runner") if self._device == "cuda" else None
        self._is_reference_runner_new = True

    def describe(self) -> Record:
        """The machine. Raises `Verdict` or `WorkerError` if the device cannot be used."""
        assert self._judge
        environment = self._judge.receive(START_LIMIT_S)
        self.gpu: str | None = environment["cuda"] and environment["cuda"]["name"]
        return environment

    def evaluate(self, problem: Problem, source: str, builds: Builds) -> Record:
        """The fields of a candidate's record that are measured."""
        self._builds, record = builds, Record()
        try:
            if self._unjudged and self._unjudged[0] == problem:
                raise self._unjudged[1]
            was_on_cpu = bool(self._prepared and self._prepared.problem == problem and self._prepared.on_cpu)
            try:
                self._turn(self._prepare(problem, was_on_cpu), source, record)
            except _WeightsDiffer:
                self._turn(self._prepare(problem, on_cpu=True), source, record)
        except Verdict as found:
            record |= {"verdict": found.verdict, "reason": found.reason}
        except TimeLimitError:
            record |= {"verdict": "timeout", "reason": f"stopped after {self._settings.timeout_s} s"}
        except WorkerError as error:
            record |= {"verdict": "runtime_error", "reason": str(error)}
        return record

    def _turn(self, prepared: _Prepared, source: str, record: Record) -> None:
        facts, reference = prepared.facts, prepared.calls
        record |= {
            name: facts[name] for name in ("input_seed", "weights_made_on", "input_bytes", "output_bytes")
        }
        record |= {
            "reference_ns": reference.median_ns,
            "reference_samples_ns": reference.ns,
            "mismatch": None,
        }
        record["flags"] = ["weak_check"] * facts["is_weak"]
        with self._fresh_runner() as runner:
            ask = self._asker(runner, source, self._settings.timeout_s)
            try:
                calls = self._check_and_time(ask, prepared, source, record)
            finally:
                self._warm_up_spare()
            checked = self._ask_judge(ask, "conclude", calls.median_ns, reference.median_ns, record=record)
            trace = ask("trace", self._ask_judge(ask, "fill")["arguments"])
        try:
            found = flags.from_trace(trace, source, checked, self._settings.method.precision, self._device)
            kernels = [one_line(str(name)) for name in trace["kernels"]]
        except (KeyError, TypeError):
            raise WorkerError(MALFORMED) from None
        found += [flag for flag in ("changes_inputs", "more_exact", "low_precision") if checked[flag]]
        found += ["side_stream"] * calls.uses_side_stream
        found += ["waits_on_host"] * (calls.waits_on_host or reference.waits_on_host)
        found += ["other_layout"] * (calls.is_strided and not reference.is_strided)
        record |= {
            "verdict": "correct",
            "time_ns": calls.median_ns,
            "samples_ns": calls.ns,
            "speedup": reference.median_ns / calls.median_ns,
            "speedup_interval": speedup_interval(reference.ns, calls.ns),
            "flags": [flag for flag in flags.MEANINGS if flag in found + record["flags"]],
            "relative_error": checked["relative_error"],
            "kernels": kernels,
        }

    def _check_and_time(
        self, ask: Callable[..., Record], prepared: _Prepared, source: str, record: Record
    ) -> Calls:
        can_retry = prepared.facts["weights_made_on"] != "cpu"
        weights = self._load(ask, prepared, source).get("weights")
        if not isinstance(weights, list):
            raise (_WeightsDiffer if can_retry else WorkerError(MALFORMED))
        try:
            return self._time(ask, prepared.calls, record)
        except Verdict as found:
            is_first = (record["mismatch"] or {}).get("call") == 1
            if not is_first or all(weight in weights for weight in prepared.facts["weights"]):
                raise
            if can_retry:
                raise _WeightsDiffer from None
            hint = "Its weights differ from the reference's: make them in the same order"
            raise Verdict(found.verdict, f"{found.reason}. {hint}") from None

    def _load(self, ask: Callable[..., Record], prepared: _Prepared, source: str | None) -> Record:
        self._frees = 0
        self._call_judge("begin")
        made_on, layout = prepared.facts["weights_made_on"], prepared.facts["layout"]
        arguments = (prepared.problem, source, self._settings.method, made_on, layout)
        return ask("load", *arguments, files=[prepared.memory])

    def _time(self, ask: Callable[..., Record], reference: Calls | None, record: Record) -> Calls:
        # Waiting out the whole time limit would only keep the GPU from the other candidates.
        reference_s = reference.median_ns / 1e9 if reference else self._limit_s
        gpu_limit_s = max(self._settings.timeout_s / _CALLS_IN_A_LIMIT, _LEAST_GPU_LIMIT_S, 10 * reference_s)

        frees_seen = self._frees

        def call(calls: Calls, whole: bool) -> None:
            nonlocal frees_seen
            arguments = self._ask_judge(ask, "fill")["arguments"]
            started = time.perf_counter_ns()
            reply = ask("run", arguments, calls.kind, gpu_limit_s)
            if self._frees == frees_seen or calls.kind == "warmup":  # or it had to allocate its memory again
                calls.add(reply, time.perf_counter_ns() - started)
            frees_seen = self._frees
            self._ask_judge(ask, "look", whole, record=record)

        return time_calls(call, self._builds.paused, self._device, reference)

    def _prepare(self, problem: Problem, on_cpu: bool) -> _Prepared:
        """Have the judge take up the problem, and time its reference just as a candidate is timed."""
        if self._prepared and (self._prepared.problem, self._prepared.on_cpu) == (problem, on_cpu):
            return self._prepared
        self._forget_problem()
        if not self._judge:
            self._judge = self._started("judge")
            self._wait_for_start(self._judge)
        self._warm_up_spare()
        settings, files = self._settings, list[int]()
        try:
            self._judge.send("prepare", problem, settings.method, settings.atol, settings.rtol, on_cpu)
            facts = self._judge.receive(self._limit_s, files.append)
            self._prepared = prepared = _Prepared(problem, on_cpu, facts, files[0], Calls())
            with self._runner_for_reference() as runner:
                ask = self._asker(runner, "", self._limit_s)
                self._load(ask, prepared, None)
                prepared.calls = self._time(ask, None, {})
        except (Verdict, WorkerError) as error:
            self._restart_judge()
            reason = f"it took over {self._limit_s} s" if isinstance(error, TimeLimitError) else error
            self._unjudged = problem, Verdict("unjudged", f"the reference failed: {reason}")
            raise self._unjudged[1] from None
        return prepared

    @contextmanager
    def _runner_for_reference(self) -> Iterator[Child]:
        runner, self._reference_runner = self._reference_runner, None
        if not runner:
            runner, self._is_reference_runner_new = self._started("runner"), True
        try:
            if self._is_reference_runner_new:
                self._wait_for_start(runner)
                self._is_reference_runner_new = False
            assert self._spare
            self._spare.wait(START_LIMIT_S)  # starting CUDA would disturb the timing
            yield runner
            if self._device == "cuda":
                runner.call("unload", limit_s=self._limit_s)
                self._reference_runner = runner
        finally:
            if not self._reference_runner:
                runner.close()

    def _asker(self, runner: Child, source: str, limit_s: float) -> Callable[..., Record]:
        """Calls to a runner, which share one time limit. Builds do not count."""

        def ask(method: str, *arguments: object, files: tuple[int, ...] = ()) -> Record:
            nonlocal limit_s
            started = time.monotonic()
            runner.send(method, *arguments, files=files)
            try:
                reply, waited_s = self._builds.serve(runner, source, limit_s)
            except Verdict as found:  # `unjudged` would excuse it, so only the judge may say that
                raise Verdict(found.verdict.replace("unjudged", "runtime_error"), found.reason) from None
            limit_s -= time.monotonic() - started - waited_s
            return reply

        return ask

    def _ask_judge(
        self, ask: Callable[..., Record], method: str, *arguments: object, record: Record | None = None
    ) -> Record:
        """If the GPU is full, free the cache of `ask`'s runner, and ask once more."""
        try:
            return self._call_judge(method, *arguments, record=record)
        except _GpuIsFull:
            self._frees += 1
            if self._frees > _MOST_FREES:
                raise
        ask("free_cache")
        self._call_judge("free_cache")
        reply = self._call_judge(method, *arguments, record=record)
        self._call_judge("free_cache")
        return reply

    def _call_judge(self, method: str, *arguments: object, record: Record | None = None) -> Record:
        assert self._judge
        try:
            return self._judge.call(method, *arguments, limit_s=self._limit_s)
        except Verdict as found:
            if record is not None:
                record["mismatch"] = found.mismatch
            if found.verdict != "runtime_error":
                raise
            if _GPU_IS_FULL.search(reason := found.reason):
                raise _GpuIsFull from None
        except WorkerError as error:
            reason = str(error) or f"it took over {self._limit_s} s"
        self._restart_judge()
        raise Verdict("unjudged", f"the check failed: {reason}")

    def _started(self, role: str) -> Child:
        child = Child(self._server, role, self.variables)
        child.send("start", self._device)
        return child

    def _wait_for_start(self, child: Child) -> None:
        try:
            child.receive(START_LIMIT_S)
        except (Verdict, WorkerError) as error:  # no candidate is to blame
            raise CampaignError(f"a new process cannot use the device: {error}") from error

    def _fresh_runner(self) -> Child:
        runner, self._spare = self._spare, None
        if runner:
            try:
                self._wait_for_start(runner)
                return runner
            except CampaignError:  # it started beside the last candidate, which may have filled the GPU
                runner.close()
        self._wait_for_start(runner := self._started("runner"))
        return runner

    def _warm_up_spare(self) -> None:
        self._spare = self._spare or self._started("runner")

    def _forget_problem(self) -> None:
        if self._prepared:
            os.close(self._prepared.memory)
        self._prepared = None

    def _restart_judge(self) -> None:
        self._forget_problem()
        if self._judge:
            self._judge.close()
        self._judge = None

    def close(self) -> None:
        with suppress(OSError):
            self._forget_problem()
        for child in (self._judge, self._spare, self._reference_runner):
            if child:
                child.close()
