"""The records that a source produces: publishers, families, problems, groups and runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple

from . import operations
from .canonical import digest
from .manifest import Record
from .specs import Status
from .work import Work, work_of

Facets = Mapping[str, str | None]


@dataclass(frozen=True)
class Publisher:
    """Who first published some numbers, and on what terms."""

    name: str
    title: str
    url: str | None
    licence: str
    credit: str
    restricted: bool = False


@dataclass(frozen=True)
class Family:
    """A harness and its rules: which facets must agree, and how agreeing runs are ranked."""

    name: str
    description: str
    facets: tuple[str, ...]
    optional_facets: tuple[str, ...] = ()
    ranked_by: Literal["time", "score"] = "time"
    """The lowest time leads, or the highest score."""
    entrants: Literal["every", "best", "latest", "none"] = "every"
    """Which of one implementation's runs are ranked, where the source publishes no board."""
    noise: float = 0.0
    """The variation between runs that the harness's authors state, as a share of the time."""
    users_own: bool = False
    """Its runs are a user's own measurements, so they take no publisher's licence or credit."""


@dataclass(frozen=True, kw_only=True)
class Problem:
    """What was computed, at which sizes."""

    source: str
    benchmark: str
    variant: str = ""
    """Tells apart problems that share a name, such as two sizes; a digest will do."""
    aliases: Sequence[str] = ()
    keywords: Sequence[str] = ()
    shapes: Mapping[str, Sequence[int | str]] | None = None
    dtypes: Sequence[str] = ()
    axes: Mapping[str, int | list[int]] | None = None
    flops: float | None = None
    """Set if counted, or averaged over a suite. Otherwise `work` computes them from the sizes."""
    output_dtypes: Sequence[str] = ()
    """The type of each tensor that it returns, where its source says."""
    description: str | None = None
    """The source's own words, which may name the models that it was taken from."""
    definition: str | None = None
    """Equal for problems that compute the same thing, whatever their source and sizes."""
    suite_cases: int | None = None
    """The number of cases, if a run's time is an average over a suite of them."""
    details: Mapping[str, Any] | None = None
    precedence: int = 0

    @property
    def key(self) -> str:
        return "/".join(
            filter(None, (self.source, self.benchmark, self.variant.removeprefix("sha256:")[:12]))
        )

    @property
    def operation(self) -> str:
        """Classified by name and inputs, or by the first keyword if the name only names a data set."""
        by_name = operations.classify(self.benchmark, tuple(self.shapes or ()))
        if by_name == "other" and self.keywords and not self.definition:
            return operations.classify(self.keywords[0])
        return by_name

    @property
    def direction(self) -> operations.Direction:
        return operations.direction(self.benchmark, tuple(self.shapes or ()))

    @cached_property
    def work(self) -> Work:
        if self.suite_cases or self.direction != "forward":
            return Work(self.flops)
        axes = {name.lower(): size for name, size in (self.axes or {}).items() if isinstance(size, int)}
        known = work_of(self.operation, self.benchmark, self.shapes, axes, self.dtypes, self.output_dtypes)
        return known._replace(flops=self.flops or known.flops)


def group_key(family: str, facets: Facets, lone_run: str | None = None) -> str:
    """The digest of the facets that are known. A run that lacks a required one is a group of its own."""
    known = {name: value for name, value in facets.items() if value is not None}
    return digest({"family": family, "facets": known} | ({"run": lone_run} if lone_run else {}))


@dataclass(eq=False)
class Group:
    """Runs that were measured the same way."""

    family: Family
    facets: Facets
    problem: Problem
    hardware: str | None
    title: str
    """Tells this group from the problem's others."""
    key: str = field(init=False)
    missing: list[str] = field(init=False)

    def __post_init__(self) -> None:
        named = self.family.facets + self.family.optional_facets
        if strays := set(self.facets) - set(named):
            raise TypeError(f"{self.family.name} has no facet {sorted(strays)}")
        self.facets = {name: self.facets.get(name) for name in named}
        self.missing = [name for name in self.family.facets if self.facets[name] is None]
        self.key = group_key(self.family.name, self.facets)


class Interval(NamedTuple):
    """The range of a run's true time, and what the range is based on."""

    low_ns: float
    high_ns: float
    basis: Literal["reported spread", "rounding"]
    processes: int = 1
    """How many processes were timed. One process cannot show how much the next would differ."""


def interval(
    time_ns: float, rounding_ns: float, spread: Sequence[float] | None = None, processes: int = 1
) -> Interval:
    """The reported `spread` (low, high), widened to ± `rounding_ns` where the source rounds more."""
    low, high = time_ns - rounding_ns, time_ns + rounding_ns
    if spread is None or (spread[0] >= low and spread[1] <= high):
        return Interval(low, high, "rounding", processes)
    return Interval(min(low, spread[0]), max(high, spread[1]), "reported spread", processes)


class Finding(NamedTuple):
    """A doubt about a run. It never alters the run."""

    code: str
    detail: str


@dataclass(slots=True, kw_only=True)
class Run:
    """One record of one result."""

    key: str | None
    """Identifies the result across versions and routes. With None, its digest is used."""
    match_key: str | None = None
    """Joins records of one result that came by different routes, with different keys."""
    key_is_provisional: bool = False
    """If True, the record takes the key of the run that has its `match_key`."""
    other_id: str | None = None
    """A second external id by which the run can be found."""
    record: Record
    group: Group
    external_id: str | None
    implementation: str | None
    status: Status
    url: str
    latency_ns: int | None = None
    statistic: str | None = None
    score: float | None = None
    time_ns: float | None = None
    """The time that ratios use, where that is not `latency_ns`."""
    interval: Interval | None = None
    tflops: float | None = None
    """Reported throughput; else it follows from the problem's `work`."""
    observed_at: datetime | None = None
    evidence: Literal["reported", "controlled"] = "reported"
    code_url: str | None = None
    details: Mapping[str, Any] | None = None
    findings: Sequence[Finding] = ()
    superseded: bool = False
    precedence: int = 0
    """Among records of one key the highest wins, and then the newest."""
    board_rank: int | None = None
    """The run's place, where this record is a row of the source's own board."""
