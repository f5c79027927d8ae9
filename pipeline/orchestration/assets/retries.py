"""Letting a run publish after a step has failed, and letting the UI retry that step.

A step yields what it has, and then raises. Our executors start a step once its inputs exist, so publishing
goes on. "From failure" repeats the failed step and all that follows it. "From asset failure" needs `mark`.
"""

from collections.abc import Collection, Iterator

import dagster as dg
from dagster._core.execution.context.system import PlanOrchestrationContext
from dagster._core.execution.plan.plan import ExecutionPlan
from dagster._core.execution.retries import RetryMode
from dagster._core.execution.step_dependency_config import StepDependencyConfig
from dagster._core.executor.in_process import InProcessExecutor

AnyContext = dg.AssetExecutionContext | dg.AssetCheckExecutionContext | dg.OpExecutionContext


@dg.executor(name="in_process", config_schema=dg.in_process_executor.config_schema.as_field())
def one_step_at_a_time(_: dg.InitExecutorContext) -> InProcessExecutor:
    """One step at a time, so that nothing disturbs a timing."""
    return _Executor(RetryMode.ENABLED)


class _Executor(InProcessExecutor):
    def execute(self, context: PlanOrchestrationContext, plan: ExecutionPlan) -> Iterator[dg.DagsterEvent]:
        return InProcessExecutor(self.retries, when_steps_start(plan)).execute(context, plan)


def when_steps_start(plan: ExecutionPlan) -> StepDependencyConfig:
    """Start a step once its inputs exist, even if the step that made them then fails.

    If the user left out a step whose output is needed, use Dagster's own rule, or the run would hang.
    """
    inputs = [one for step in plan.get_steps_to_execute_in_topo_order() for one in step.step_inputs]
    needed = {output for one in inputs for output in one.get_step_output_handle_dependencies()}
    missing = {output for output in needed if output.step_key not in plan.step_keys_to_execute}
    earlier = plan.known_state.parent_state
    while earlier:
        missing, earlier = missing - earlier.produced_outputs, earlier.get_parent_state()
    return StepDependencyConfig(require_upstream_step_success=bool(missing))


def failure_stops_the_run(context: AnyContext) -> bool:
    """True under `execute_in_process`, which replaces our executor with Dagster's."""
    return context.job_def.executor_def.name == "execute_in_process_executor"


def steps(context: AnyContext) -> set[str]:
    """The steps of this run."""
    return set(context.run.step_keys_to_execute or (node.name for node in context.job_def.nodes))


def mark(context: AnyContext, failed: Collection[dg.AssetKey]) -> None:
    """Make a retry "From asset failure" repeat these assets, and those downstream of them in this run.

    That retry selects only assets that are missing or failed a blocking check, so we report such a check.
    Declaring one instead would stop this run from publishing.
    """
    layer = context.job_def.asset_layer
    in_run = [key for key in failed if layer.asset_graph.has(key)]
    affected = dg.AssetSelection.assets(*in_run).downstream().resolve(layer.asset_graph)
    for key in sorted(affected & {*layer.executable_asset_keys, *failed}):
        evaluation = dg.AssetCheckEvaluation(
            key, "run_complete", passed=False, severity=dg.AssetCheckSeverity.WARN, blocking=True
        )
        event = dg.DagsterEvent(
            dg.DagsterEventType.ASSET_CHECK_EVALUATION.value,
            context.job_def.name,
            event_specific_data=evaluation,
            message=f"A retry from asset failure will make {key.to_user_string()} again.",
        )
        context.instance.report_dagster_event(event, context.run.run_id)
