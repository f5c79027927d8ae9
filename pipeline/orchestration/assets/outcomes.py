"""Recording whether a fetch, import, rerun or publish failed, and the asset check that reports it."""

import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import dagster as dg

from ....kernels.harness.errors import CampaignError, OptionError
from ....warehouse import markup
from ....warehouse.errors import KernelhouseError
from . import metadata, retries

Context = dg.AssetExecutionContext | dg.OpExecutionContext
Rows = Sequence[Mapping[str, Any]]

RUNS_LAST = {"dagster/priority": "-1"}
_AT_FAULT = "at fault"
_ROWS_IN_A_MESSAGE = 3
_RECORDS_SEARCHED = 100


@dataclass(frozen=True)
class StepCheck:
    """An asset check that reports a step's last attempt. A run that attempts nothing keeps the verdict."""

    asset: dg.AssetKey
    name: str
    description: str
    on_failure: str
    """What a failure means. It holds no outside text, since the UI reads it as Markdown."""

    @property
    def op_name(self) -> str:
        return f"{self.asset.to_python_identifier()}_{self.name}"

    def record(self, context: Context, source: str, causes: Sequence[str], **facts: str | None) -> None:
        """Log each cause at ERROR, and record the attempt for a later step to read."""
        log_errors(context, source, causes)
        shown: dict[str, Any] = {name: value for name, value in facts.items() if value}
        shown |= {"check": self.name, "failures": len(causes)}
        if causes:
            shown[_AT_FAULT] = metadata.table([{"cause": cause} for cause in causes], width=metadata.WIDE)
        context.log_event(dg.AssetObservation(self.asset, metadata=shown))

    def fail(self, context: dg.AssetExecutionContext, causes: Sequence[str]) -> None:
        """Fail the step if there are causes. Call it after the step has yielded its assets."""
        if not causes:
            return
        retries.mark(context, context.selected_asset_keys)
        # Under `execute_in_process` a failed step stops publishing, so the check fails the run later.
        if not (retries.failure_stops_the_run(context) and self.op_name in retries.steps(context)):
            raise failure(self.on_failure, causes)

    def failed_before_retry(self, context: Context) -> bool:
        """True if this run is a retry of one in which the attempt failed."""
        earlier = filter(None, {context.run.parent_run_id, context.run.root_run_id})
        made = [attempt for run_id in earlier for attempt in attempts(context.instance, run_id)]
        return any(attempt["check"].value == self.name and rows(attempt) for attempt in made)

    def definition(self) -> dg.AssetChecksDefinition:
        spec = dg.AssetCheckSpec(self.name, asset=self.asset, description=self.description)

        # `can_subset` lets it give no result, which the UI shows as skipped.
        @dg.multi_asset_check(name=self.op_name, specs=[spec], can_subset=True, op_tags=RUNS_LAST)
        def check(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
            attempt = self._last_attempt(context)
            passed_through = materialized_in_this_run(context, self.asset)
            facts = attempt.asset_observation.metadata if attempt and attempt.asset_observation else {}
            if not attempt or "skipped" in facts:
                context.log.info("Nothing was run, so %s has nothing to check.", self.name)
                if passed_through:  # If another step fails, the UI shows a check with no result in red.
                    yield dg.AssetCheckResult(passed=True, description="Nothing was attempted.")
                return
            details: dict[str, Any] = {}
            if earlier := attempt.run_id != context.run.run_id:
                when = datetime.fromtimestamp(attempt.timestamp, UTC)
                details["attempted"] = f"{when:%Y-%m-%d %H:%M} UTC, in the run {attempt.run_id[:8]}"
            faults = rows(facts)
            if faults:
                details["count"] = facts["failures"]
            yield result(faults, self.on_failure, **details)
            # An earlier run's failure does not fail a run that materialized the asset with no attempt.
            if faults and not (earlier and passed_through):
                if earlier:
                    retries.mark(context, [self.asset])
                raise dg.Failure(explain(self.on_failure, faults), allow_retries=False)

        return check

    def _last_attempt(self, context: dg.AssetCheckExecutionContext) -> dg.EventLogRecord | None:
        """This run's attempt, even if another run has made a newer one. Otherwise the newest."""
        records = [
            record
            for record in context.instance.fetch_observations(self.asset, _RECORDS_SEARCHED).records
            if record.asset_observation
            and (name := record.asset_observation.metadata.get("check"))
            and name.value == self.name
        ]
        ours = [record for record in records if record.run_id == context.run.run_id]
        return next(iter(ours or records), None)


def attempts(instance: dg.DagsterInstance, run_id: str) -> list[Mapping[str, Any]]:
    """The metadata of every attempt that a run has recorded."""
    events = instance.all_logs(run_id, of_type=dg.DagsterEventType.ASSET_OBSERVATION)
    return [event.asset_observation.metadata for event in events if event.asset_observation]


@contextmanager
def catching(context: Context, causes: list[str]) -> Iterator[None]:
    """Add any exception of the block to `causes`, in words. Ctrl-C and cancelling pass through."""
    try:
        yield
    except (KernelhouseError, CampaignError, OptionError, OSError) as error:
        causes.append(str(error))
    except Exception as error:
        context.log.info("%s", markup.terminal(traceback.format_exc(), keep="\n"))
        causes.append(f"Unexpected {error!r}. The run's log in the Dagster UI has the traceback.")


def log_errors(context: Context, source: str, causes: Sequence[str]) -> None:
    for cause in causes:
        context.log.error("%s: %s", source, markup.terminal(cause, keep="\n"))


def materialized_in_this_run(context: dg.AssetCheckExecutionContext, asset: dg.AssetKey) -> bool:
    return metadata.materialization_in_run(context.instance, context.run.run_id, asset) is not None


def result(
    faults: Rows,
    on_failure: str,
    severity: dg.AssetCheckSeverity = dg.AssetCheckSeverity.ERROR,
    **details: Any,
) -> dg.AssetCheckResult:
    """A check's result, with the rows at fault."""
    if not faults:
        return dg.AssetCheckResult(passed=True, severity=severity, metadata=details)
    details = {"count": len(faults), _AT_FAULT: metadata.table(faults, width=metadata.WIDE), **details}
    return dg.AssetCheckResult(passed=False, severity=severity, description=on_failure, metadata=details)


def rows(facts: Mapping[str, Any]) -> Rows:
    """The rows at fault in the metadata of an attempt or of a check's result."""
    table = facts.get(_AT_FAULT)
    return [record.data for record in table.records] if isinstance(table, dg.TableMetadataValue) else []


def explain(headline: str, faults: Rows) -> str:
    """A headline, and under it the first few rows at fault."""
    lines = ["  ".join(map(str, row.values())) for row in faults[:_ROWS_IN_A_MESSAGE]]
    more = ["The Dagster UI lists more."] if len(faults) > len(lines) else []
    return markup.terminal("\n  ".join([headline, *lines, *more]), keep="\n")


def failure(headline: str, causes: Sequence[str]) -> dg.Failure:
    return dg.Failure(explain(headline, [{"cause": cause} for cause in causes]), allow_retries=False)
