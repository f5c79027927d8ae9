"""Keeps every device busy: builds go ahead in parallel, and a problem's turn comes when its own are done."""

import queue
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from ..harness.errors import WorkerError
from ..harness.result_file import now
from ..harness.workload import Record
from ..kernelbench.problems import Problem
from .bench import Bench, Settings
from .builds import Builds, parallel_builds
from .candidates import Candidate
from .messages import Verdict

_LOOK_AHEAD_LIMIT_S = 20


class Schedule:
    """Puts each candidate's record in `results`, under its file."""

    def __init__(
        self,
        work: Mapping[Problem, Sequence[Candidate]],
        benches: Sequence[Bench],
        builds: Builds,
        settings: Settings,
        results: Mapping[str, Future[Record]],
    ) -> None:
        self._builds, self._settings, self._results = builds, settings, results
        self._ready: queue.SimpleQueue[tuple[Problem, Sequence[Candidate]] | None] = queue.SimpleQueue()
        self._pool = ThreadPoolExecutor(parallel_builds())
        self._lock, self._stopped = threading.Lock(), False
        # A problem stays on one GPU, where its reference is timed, unless that would leave others idle.
        shares = max(1, len(benches) // max(len(work), 1))
        for problem, candidates in work.items():
            for share in range(min(shares, len(candidates))):
                self._queue_when_built(problem, candidates[share::shares])
        self._threads = [threading.Thread(target=self._work, args=[bench], daemon=True) for bench in benches]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Start nothing more. What is running ends with the fork server."""
        self._stopped = True
        self._pool.shutdown(wait=False, cancel_futures=True)
        for _ in self._threads:
            self._ready.put(None)

    def join(self) -> None:
        self._pool.shutdown()
        for thread in self._threads:
            thread.join()

    def _queue_when_built(self, problem: Problem, candidates: Sequence[Candidate]) -> None:
        unbuilt = [candidate for candidate in candidates if "load_inline" in candidate.source]

        def build(candidate: Candidate) -> None:
            try:
                self._look_ahead(problem, candidate.source)
            finally:
                with self._lock:
                    unbuilt.remove(candidate)
                    if not unbuilt:
                        self._ready.put((problem, candidates))

        if not unbuilt:
            self._ready.put((problem, candidates))
        for candidate in list(unbuilt):
            self._pool.submit(build, candidate)

    def _look_ahead(self, problem: Problem, source: str) -> None:
        """Whatever goes wrong here does so again in the candidate's turn, and gets its verdict there."""
        with self._builds.in_background("runner") as runner, suppress(Verdict, WorkerError):
            runner.send("find_builds", problem, source, self._settings.method)
            self._builds.serve(runner, source, min(self._settings.timeout_s, _LOOK_AHEAD_LIMIT_S))

    def _work(self, bench: Bench) -> None:
        try:
            while turn := self._ready.get():
                problem, candidates = turn
                for candidate in candidates:
                    if self._stopped:
                        return
                    record: Record = {"started_at": now(), "gpu": bench.gpu}
                    record |= bench.evaluate(problem, candidate.source, self._builds)
                    with self._lock:
                        if not self._stopped:
                            self._results[candidate.file].set_result(record)
        except Exception as error:
            with self._lock:
                self._stopped = True
                for result in self._results.values():
                    if not result.done():
                        result.set_exception(error)
