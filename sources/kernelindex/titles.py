"""Names that tell a benchmark's groups and implementations apart, where the catalog's own do not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...warehouse.model.manifest import primary_metric
from ...warehouse.model.runs import Run


def make_distinct(runs: Sequence[Run]) -> None:
    """Where groups share a title, append what they differ in until each title is unique."""
    by_title: dict[tuple[str, str, str], dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        group = run.group
        by_title[group.problem.source, group.problem.benchmark, group.title][group.key].append(run)
    for groups in by_title.values():
        if len(groups) == 1:
            continue
        traits = {key: dict(_traits(members[0])) for key, members in groups.items()}
        chosen: dict[str, tuple[str, ...]] = dict.fromkeys(groups, ())
        for name in dict.fromkeys(name for found in traits.values() for name in found):
            longer = {key: (*chosen[key], traits[key].get(name, "")) for key in groups}
            if len(set(longer.values())) > len(set(chosen.values())):
                chosen = longer
        is_enough = len(set(chosen.values())) == len(groups)
        for key, members in groups.items():
            title = ", ".join(
                filter(None, (members[0].group.title, *chosen[key], "" if is_enough else key[7:15]))
            )
            for run in members:
                run.group.title = title


def name_providers(runs: Sequence[Run]) -> None:
    """Append the provider to a Liger-Kernel implementation's name, where several share the name."""
    by_name: dict[tuple[str, str | None], list[tuple[Run, str]]] = defaultdict(list)
    for run in runs:
        # Its ids are kernel/pass/provider/GPU/sizes/time.
        if (
            run.group.family.name == "liger_kernel_bench"
            and len(parts := (run.external_id or "").split("/")) > 2
        ):
            by_name[run.group.problem.benchmark, run.implementation].append((run, parts[2]))
    for named in by_name.values():
        if len({provider for _, provider in named}) > 1:
            for run, provider in named:
                run.implementation = f"{run.implementation} ({provider})"


def _traits(run: Run) -> Iterator[tuple[str, str]]:
    """What groups may differ in, most useful first, as (name, text for the title)."""
    shared = {manifest.kind: manifest.spec for manifest in run.record.shared}
    software = shared.get("ExecutionEnvironment", {}).get("software", {})
    yield "dtypes", "/".join(run.group.problem.dtypes)
    yield "metric", "not timed" if primary_metric(run.record.run.spec) == "none" else ""
    framework = software.get("framework", {})
    yield "framework", " ".join(filter(None, (framework.get("name"), framework.get("version"))))
    for name, version in software.items():
        if isinstance(version, str):
            yield name, f"{name} {version}"
    for library, version in software.get("libraries", {}).items():
        yield f"library {library}", f"{library} {version}"
    for name, scalar in shared.get("WorkloadCase", {}).get("scalars", {}).items():
        yield f"scalar {name}", f"{name}={scalar.get('value')}"
    yield "statistic", run.statistic or ""
