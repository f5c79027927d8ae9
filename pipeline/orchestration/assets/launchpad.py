"""A workload's options as Dagster run configuration."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from ....kernels.harness.options import Option, WorkloadOptions


def schema(options: type[WorkloadOptions]) -> dict[str, dg.Field]:
    return {name: field(option) for name, option in options.declared().items()}


def field(option: Option) -> dg.Field:
    # `WorkloadOptions.parse` checks lists and numbers. Text is typed, or YAML would read 0123 as a number.
    is_text = option.kind is str and not option.many
    kind: Any = bool if option.kind is bool else dg.Noneable(dg.StringSource) if is_text else Any
    # Empty, not null: the launchpad hides an option whose default is null.
    default = "" if option.default in (None, ()) else option.default
    choices = f" One of {', '.join(option.choices)}." if option.choices and not option.many else ""
    return dg.Field(kind, default_value=default, description=option.help + choices)


def defaults(step: str, fields: Mapping[str, dg.Field]) -> dict[str, Any]:
    """Run configuration that spells out every default, which a partitioned job's launchpad would omit."""
    return {"ops": {step: {"config": {name: field.default_value for name, field in fields.items()}}}}


def parse(options: type[WorkloadOptions], config: Mapping[str, Any]) -> WorkloadOptions:
    """Raises `OptionError`. Where 0 is not a valid value, it means the default."""
    declared = options.declared()
    return options.parse({n: value for n, value in config.items() if value != 0 or not declared[n].least})
