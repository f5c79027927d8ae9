"""A CG result as a run, whichever harness measured it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal, Unpack

from ...warehouse.model import specs, vocabulary
from ...warehouse.model.details.cg import ResultDetails, RunDetails, Work
from ...warehouse.model.manifest import PROTOCOL, Conditions, named
from ...warehouse.model.runs import Family, Finding, Group, Interval, Problem, Run
from ..base import placeholders

FAMILY = Family(
    name="cg_time_to_solution",
    description="Wall time to solve one float64 SPD system: interleaved rounds in fresh processes, gated on "
    "the true residual.",
    facets=("campaign", "host", "configuration", "case"),
)
PUBLISHED_REFRESH = 50


@dataclass(frozen=True, kw_only=True)
class Contest:
    """One case under one configuration of one campaign: the runs that may be compared."""

    source: str
    harness: str
    evidence: Literal["reported", "controlled"]
    url: str
    campaign: str
    host: str
    hardware: str | None
    observed_at: datetime | None
    configuration: str
    case: str
    size: int
    input_sha256: str | None = None
    device: str
    scope: str
    algorithm: str
    refresh: int = PUBLISHED_REFRESH
    published_method: bool
    """Whether seed and tolerances are the published report's, so that work counts should agree."""
    version: str | None = None

    @cached_property
    def group(self) -> Group:
        problem = Problem(
            source=self.source,
            benchmark=self.case,
            variant=self.input_sha256 or "",
            keywords=["conjugate gradient", "cg"],
            shapes={"a": [self.size, self.size], "b": [self.size]},
            dtypes=["fp64"],
            axes={"n": self.size},
        )
        facets = {
            "campaign": self.campaign,
            "host": self.host,
            "configuration": self.configuration,
            "case": self.case,
        }
        return Group(
            FAMILY, facets, problem, self.hardware, f"{self.configuration} on {self.host} ({self.campaign})"
        )

    @cached_property
    def conditions(self) -> Conditions:
        name = " ".join(filter(None, ("solve A x = b:", self.case, self.input_sha256)))
        protocol = PROTOCOL(
            {
                "harness": {"name": self.harness},
                "measurement": {"timer": "wall_clock", "primaryStatistic": "median"},
                "correctness": {
                    "reference": "the true residual, computed independently",
                    "comparator": "residual_gate",
                },
                "comparability": {
                    "family": FAMILY.name,
                    "notes": f"{self.configuration} in campaign {self.campaign}",
                },
            },
            named(self.configuration),
        )
        environment = vocabulary.environment(vocabulary.hardware(self.hardware))
        return Conditions(
            *placeholders.problem(name, {"n": self.size}, "linear-solve"), protocol, environment
        )

    def run(
        self,
        candidate: str,
        status: specs.Status,
        latency_ns: int | None,
        interval: Interval | None,
        work: Work,
        findings: Sequence[Finding] = (),
        **given: Unpack[ResultDetails],
    ) -> Run:
        external_id = f"{self.campaign}/{self.configuration}/{self.case}/{candidate}"
        result = placeholders.result(self.source, self.case, external_id, status, self.observed_at)
        result["sourceNative"]["metrics"] = {name: n for name, n in work.items() if isinstance(n, int)}
        if latency_ns:
            result["timing"] = {"primaryStatistic": "median", "latencyNs": {"median": latency_ns}}
        implementation = placeholders.implementation(
            self.conditions.operation, candidate, self.version, ["fp64"]
        )
        details: RunDetails = {
            "device": self.device,
            "scope": self.scope,
            "algorithm": self.algorithm,
            "published_method": self.published_method,
            "is_native": self._is_native(candidate),
            "work": work,
            **given,
        }
        if self.refresh != PUBLISHED_REFRESH:
            details["refresh"] = self.refresh
        return Run(
            key=f"{self.source}/{external_id}",
            record=self.conditions.record(implementation, result, named(f"{self.case} {candidate}")),
            group=self.group,
            external_id=external_id,
            implementation=candidate,
            status=status,
            url=self.url,
            latency_ns=latency_ns,
            statistic="median" if latency_ns else None,
            interval=interval,
            observed_at=self.observed_at,
            evidence=self.evidence,
            findings=findings,
            details=details,
        )

    def _is_native(self, candidate: str) -> bool:
        if self.evidence == "controlled":
            # `cuda-cublas` is a peer in our harness, and so is our own solver on one thread.
            return candidate.startswith("native") and candidate != "native-1t"
        return candidate.startswith("native") or candidate in ("cuda-native", "cuda-cublas")


def preconditioner(candidate: str, configured: str) -> str:
    """In the solver-strategy suites the configuration says `none` while `*-pcg` uses Jacobi."""
    return "jacobi" if candidate.endswith("-pcg") else configured
