"""Figures and caveats in words, written once for every command."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..markup import duration

BASES = {
    "paired bootstrap": "a 95% bootstrap over the rounds that they shared",
    "reported spread": "the spread that the source reports",
    "rounding": "the source's rounding",
    "stated noise": "the noise that the harness's authors state",
    "assumed noise": "an assumed noise of 5%, as the source does not show how much runs differ",
}


def score(value: float | None, latency_ns: float | None, time_ns: float | None) -> float | None:
    """A run's score, unless it is only its time in seconds, as GPU MODE's is."""
    return None if time_ns and not latency_ns else value


def figures(run: Mapping[str, Any]) -> str:
    """A run's time and score, and its status if it did not pass."""
    points = score(run["score"], run["latency_ns"], run["time_ns"])
    unit = run.get("score_unit")
    parts = (
        None if run["status"] == "passed" else run["status"],
        duration(run["time_ns"]),
        None if points is None else rate(points, unit) if unit else f"score {points:g}",
    )
    return ", ".join(filter(None, parts))


def statistic(name: str | None, suite_cases: int | None) -> str:
    """Which statistic a time is: `median`, or `geometric mean over a suite of 16 cases`."""
    name = "geometric mean" if name == "geomean" else name
    if not suite_cases:
        return name or "statistic not stated"
    return f"{name or 'aggregate'} over a suite of {count(suite_cases, 'case')}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def either(choices: Sequence[str], most: int = 20) -> str:
    """Such as `a, b or c`, or `a, b or 3 more`."""
    if len(choices) > most:
        choices = [*choices[: most - 1], f"{len(choices) - most + 1} more"]
    return " or ".join(filter(None, (", ".join(choices[:-1]), choices[-1])))


def first_few(items: Iterable[object], most: int) -> str:
    """Such as `a, b and 3 more`."""
    texts = list(map(str, items))
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")


def rate(value: float | None, unit: str) -> str:
    """A throughput, with four significant digits or as a whole number."""
    return "" if not value else f"{value:,.0f} {unit}" if value >= 1000 else f"{value:.4g} {unit}"


def share(value: float | None) -> str:
    return "" if value is None else "<0.1%" if value < 0.001 else f"{value:.1%}"


def listed(sizes: Mapping[str, int], separator: str = " ") -> str:
    return separator.join(f"{name}={value}" for name, value in sizes.items())


def old_stack(newer: str) -> str:
    return f"A board of an old stack does not compare with one of {newer}, the current stack."


def suite_caveats(run: Mapping[str, Any]) -> list[str]:
    """A sentence if the run's figures are averages over a suite."""
    if not run["suite_cases"]:
        return []
    figure = "time and TFLOP/s" if run.get("tflops") else "time"
    return [f"Each {figure} is the {statistic(run['statistic'], run['suite_cases'])}."]


def rerun_caveats(reasons: str | None) -> list[str]:
    """A sentence for each reason why a rerun may differ."""
    sentences = {part.rstrip(".") for part in reasons.split(". ")} if reasons else ()
    return [f"Where a rerun differs: {sentence}." for sentence in sorted(sentences)]
