"""Baseline files, and the timing statistics that they share with evaluations."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from ...warehouse.model import specs
from ...warehouse.model.details.kernelbench import Timed
from ...warehouse.model.manifest import PROTOCOL, Manifest, kebab, named, nanoseconds
from ...warehouse.model.runs import Family, Finding, Interval, interval
from ...warehouse.model.sink import Sink
from ..base import placeholders
from ..base.problems import inconsistent_statistics
from ..base.reading import REPEATED
from ..base.rows import Finite, Label, Milliseconds, Row, Whole, rejecting
from .problems import REPOSITORY, problem_number

LEVEL = re.compile(r"(?:level|lvl|l)?[ _-]?([0-9]{1,3})", re.IGNORECASE)
_SETTINGS_SECTIONS = ("meta", "metadata", "config", "settings")


def _none_if_nan(value: Any) -> Any:
    """A single trial has a deviation of NaN, but its mean is still valid."""
    return None if str(value).lower() == "nan" else value


class Timing(Row):
    """Milliseconds, which upstream rounds to three significant digits."""

    unused = "device median"

    mean: Milliseconds
    std: Annotated[Annotated[Finite, Field(ge=0, le=1e9)] | None, BeforeValidator(_none_if_nan)] = None
    min: Milliseconds | None = None
    max: Milliseconds | None = None
    num_trials: Annotated[Whole, Field(gt=0)] | None = None
    hardware: Label = None

    @property
    def latency_ns(self) -> int:
        return nanoseconds(self.mean)

    def confidence95(self) -> list[int] | None:
        if self.std is None or not self.num_trials:
            return None
        half = 1.96 * self.std / math.sqrt(self.num_trials)
        return [nanoseconds(max(self.mean - half, self.min or 0)), nanoseconds(self.mean + half)]

    def interval(self) -> Interval:
        """The 95% interval, widened to cover the rounding: 14.1 ms means ± 0.05 ms."""
        rounded = float(f"{self.mean:.3g}") == self.mean
        rounding_ns = 0.5e6 * 10 ** (math.floor(math.log10(self.mean)) - 2) if rounded else 0
        return interval(self.latency_ns, max(rounding_ns, 0.5), self.confidence95())

    def findings(self) -> list[Finding]:
        others = [None if ms is None else ms * 1e6 for ms in (self.min, self.max, self.std)]
        return inconsistent_statistics(self.mean * 1e6, *others)


def result(
    timing: Timing | None,
    status: specs.Status,
    observed_at: datetime | None,
    benchmark: str,
    external_id: str,
) -> specs.Result:
    described = placeholders.result("kernelbench", benchmark[:200], external_id, status, observed_at)
    if timing is None:
        return described
    figures = timing.model_dump(include={"mean", "std", "min", "max"}, exclude_none=True)
    described["sourceNative"]["metrics"] = {f"{name}_ms": value for name, value in figures.items()}
    latencies: specs.Latencies = {"mean": timing.latency_ns}
    if timing.min:
        latencies["minimum"] = nanoseconds(timing.min)
    if timing.max:
        latencies["maximum"] = nanoseconds(timing.max)
    if confidence := timing.confidence95():
        latencies["confidence95"] = list(confidence)
    described["timing"] = {"primaryStatistic": "mean", "latencyNs": latencies}
    if timing.num_trials:
        described["timing"]["samples"] = timing.num_trials
    if timing.std is not None:
        std_ns = nanoseconds(timing.std)
        described["measurements"] = [{"metric": "latency", "statistic": "std", "unit": "ns", "value": std_ns}]
    return described


def match_key(result: specs.Result) -> str | None:
    """Joins a timing to KernelIndex's record of it, by id and figures. Their commits may differ."""
    native = result.get("sourceNative")
    if not (native and (metrics := native.get("metrics"))):
        return None
    figures = ",".join(f"{name}={float(value)!r}" for name, value in sorted(metrics.items()))
    return f"{native['source']}/{native.get('externalId')}?{figures}"


def protocol(family: Family, notes: str) -> Manifest:
    spec: specs.BenchmarkProtocol = {
        "harness": {"name": "KernelBench timing scripts", "repository": REPOSITORY},
        "measurement": {"timer": "cuda_events", "primaryStatistic": "mean"},
        "comparability": {"family": family.name, "notes": notes},
    }
    return PROTOCOL(spec, named(family.name))


def mode(file_name: str) -> str:
    """`torch-eager`, or `torch-compile-<backend>[-<mode>]`, from a baseline file's name."""
    if not (compiled := re.search(r"compile(.*?)(?: ?\(\d+\))?(?:\.json.*)?$", file_name, re.IGNORECASE)):
        return "torch-eager"
    return kebab(f"torch-compile-{compiled[1]}").removesuffix("-default")[:100]


@dataclass(frozen=True)
class Baseline:
    level: int
    number: int
    file_name: str
    timing: Timing | None
    """None for a run that failed upstream."""
    locator: str

    @property
    def status(self) -> specs.Status:
        return "passed" if self.timing else "incomplete_evidence"

    @property
    def gpu(self) -> str | None:
        return self.timing.hardware if self.timing else None


def baselines(content: Any, url: str, sink: Sink) -> list[Baseline]:
    """The entries of `{level1: {"<n>_<Name>.py": timing or null}}`."""
    found = []
    for level, file_name, raw, locator in _entries(content, url, sink):
        with rejecting(sink, locator):
            timing = None if raw is None else Timing.read(raw, sink)
            found.append(Baseline(level, problem_number(file_name), file_name, timing, locator))
    if found and not any(baseline.timing for baseline in found):
        sink.notice("warning", f"All {len(found)} entries of {url} are null, so it ranks nothing.")
    return found


def settings(content: Any) -> dict[str, Any]:
    """What some tools write beside the levels, such as `{"meta": {"precision": "fp32"}}`."""
    found: dict[str, Any] = {}
    for name, value in content.items() if isinstance(content, dict) else ():
        if name.strip("_").lower() in _SETTINGS_SECTIONS and isinstance(value, dict):
            found |= value
        elif name in ("precision", "dtype", "use_torch_compile"):
            found[name] = value
    return {"precision": found["dtype"]} | found if "dtype" in found else found


def _entries(levels: Any, url: str, sink: Sink) -> Iterator[tuple[int, str, Any, str]]:
    if not isinstance(levels, dict):
        raise ValueError("it should be an object of levels")
    for name, entries in levels.items():
        if not (level := LEVEL.fullmatch(name.strip())):
            if not settings({name: entries}):
                sink.notice("drift", f"{url} has the unknown section {name!r}.")
        elif isinstance(entries, dict):
            for file_name, raw in entries.items():
                yield int(level[1]), file_name.strip(), raw, f"{url} {name}/{file_name}"
        else:
            problem = (
                "is given twice; merge the two" if entries is REPEATED else "should be an object of problems"
            )
            sink.reject(f"{url} {name}", f"the level {problem}")


def details(problem_id: int, timing: Timing | None, code: str | None) -> Timed:
    """The details that `score` needs, for a baseline or a sample."""
    return {"problem_id": problem_id, "mean_ms": timing.mean if timing else None, "code": code}


def columns(timing: Timing | None) -> dict[str, Any]:
    """A timing's fields of `Run`."""
    return (
        {"latency_ns": timing.latency_ns, "statistic": "mean", "interval": timing.interval()}
        if timing
        else {}
    )
