"""Dagster's Celery executor, extended to route steps to pools and to notice a lost worker.

The stock one routes a step by a tag fixed in the code, where we route by the run's partition. And it
waits for a task's result for ever, even if the worker has died or there is none. Nor does it go on
after a step that yielded its results and then failed.
"""

import logging
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import dagster as dg
from celery.exceptions import OperationalError
from dagster._core.execution.context.system import PlanOrchestrationContext
from dagster._core.execution.plan.objects import StepFailureData
from dagster._core.execution.plan.plan import ExecutionPlan
from dagster._core.execution.plan.state import KnownExecutionState
from dagster._core.execution.plan.step import ExecutionStep
from dagster._core.execution.retries import RetryMode
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import CeleryExecutor, _submit_task
from dagster_celery.tags import DAGSTER_CELERY_QUEUE_TAG
from dagster_shared.error import SerializableErrorInfo
from redis import RedisError

from .. import killed_runs
from ..assets.retries import when_steps_start
from .broker import Broker, celery_arguments, queue_of
from .settings import FleetSettings, load_settings

log = logging.getLogger(__name__)

# The tags of a step that a worker runs. The coordinator runs every other step itself.
ON_A_WORKER = {DAGSTER_CELERY_QUEUE_TAG: "pool"}
PARTITION_TAG = "dagster/partition"


@dg.executor(name="celery", requirements=dg.multiple_process_executor_requirements())
def fleet_executor(context: dg.InitExecutorContext) -> "FleetExecutor":
    """Takes no configuration, because Dagster stores that, and the broker's URL may hold a password."""
    return FleetExecutor(load_settings())


class FleetExecutor(CeleryExecutor):  # type: ignore[misc]
    def __init__(self, settings: FleetSettings) -> None:
        super().__init__(RetryMode.ENABLED, **celery_arguments(settings))
        self.queues = Broker(settings)
        self.patience_s = settings.patience_s

    def execute(self, context: PlanOrchestrationContext, plan: ExecutionPlan) -> Iterator[dg.DagsterEvent]:
        # dagster-celery registers its task anew for every step, and Celery remarks on it.
        warnings.filterwarnings("ignore", "Task name 'execute_plan' is already registered")
        with killed_runs.alive(context.instance, context.run_id):
            yield from core_celery_execution_loop(context, _PastFailures(*plan), self._submit)

    def _submit(
        self,
        app: Any,
        context: PlanOrchestrationContext,
        step: ExecutionStep,
        queue: str,
        priority: int,
        state: KnownExecutionState,
    ) -> Any:
        # An eager task runs in this process, so what writes the home cannot reach a worker.
        app.conf.task_always_eager = queue not in ON_A_WORKER.values()
        if app.conf.task_always_eager:
            return _submit_task(app, context, step, queue, priority, state)
        pool = context.dagster_run.tags[PARTITION_TAG]
        result = _submit_task(app, context, step, queue_of(pool), 0, state)
        return _WatchedResult(self, result, pool, context.for_step(step), state)


class _PastFailures(ExecutionPlan):
    """A plan whose steps start once their inputs exist, as on one machine."""

    def start(self, *arguments: Any, **options: Any) -> Any:
        options["step_dependency_config"] = when_steps_start(self)
        return super().start(*arguments, **options)


class _WatchedResult:
    """Wraps a task's `AsyncResult`. It fails the step if its worker dies, or its pool has no worker."""

    def __init__(
        self, executor: FleetExecutor, result: Any, pool: str, step: Any, state: KnownExecutionState
    ) -> None:
        self._executor, self._result, self._pool = executor, result, pool
        self._step, self._state = step, state
        self._queues, self._queue = executor.queues, queue_of(pool)
        self._last_served_at = time.monotonic()
        self._events: list[str] | None = None

    def ready(self) -> bool:
        if self._events is None:
            self._events = self._poll()
        return self._events is not None

    def get(self) -> list[str] | None:
        """The step's events, serialized."""
        return self._events

    def revoke(self) -> None:
        self._cancel()
        self._events = []

    def _poll(self) -> list[str] | None:
        with suppress(RedisError):  # A Redis outage counts as a missed heartbeat.
            if self._result.successful():
                return list(self._result.get())
            if self._result.ready():
                return self._end(f"A worker of the pool {self._pool} failed: {self._result.result!r}.")
            if self._is_served():
                self._last_served_at = time.monotonic()
        if time.monotonic() - self._last_served_at < self._executor.patience_s:
            return None
        if self._cancel():
            return self._end(
                f"The pool {self._pool} has had no worker for {self._executor.patience_s:g} s. "
                f"Start one with `kernelhouse fleet worker {self._pool}`.",
                retry=False,
            )
        return self._end(
            f"A worker of the pool {self._pool} died, or lost its connection, in the middle of the step."
        )

    def _is_served(self) -> bool:
        """True if a live worker has the task, or the task is queued in a pool with a live worker."""
        queues, task_id = self._queues, self._result.id
        return queues.is_served(task_id) or (
            queues.is_served(self._queue) and queues.waiting(self._queue, task_id) is not None
        )

    def _cancel(self) -> bool:
        """Stop the task wherever it is. Returns whether it was still in its queue."""
        with suppress(RedisError, OperationalError):
            if self._queues.withdraw(self._queue, self._result.id):
                return True
            self._result.revoke(terminate=True)
        return False

    def _end(self, reason: str, *, retry: bool = True) -> list[str]:
        error = SerializableErrorInfo(f"WorkerLost: {reason}", stack=[], cls_name="WorkerLost")
        if retry:
            event = self._executor.log_failure_or_retry_event_after_error(self._step, error, self._state)
            if event.is_step_up_for_retry:
                log.warning("%s The step goes back to its queue.", reason)
        else:
            failure = StepFailureData(error, None)  # type: ignore[no-untyped-call]
            event = dg.DagsterEvent.step_failure_event(self._step, failure)
        return [dg.serialize_value(event)]
