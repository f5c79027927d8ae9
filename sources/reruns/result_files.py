"""What the result files of the workloads share: their header, their version, and the bundled copies."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from ...warehouse.model import specs, vocabulary
from ...warehouse.model.details.reruns import Rerun
from ...warehouse.model.manifest import Manifest, token
from ...warehouse.model.runs import Family, Publisher, Run
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Snapshot
from ..base import placeholders
from ..base.reading import parse_file, tidy
from ..base.rows import Instant, Label, Name, Row, Text, Whole, rejecting
from ..base.source import FetchContext, Format, Source, annotate_result_file

FORMAT_VERSION = 1
BUNDLED = Path(__file__).with_name("bundled")
Version = Annotated[str, Field(min_length=1, max_length=100)]


class Gpu(Row):
    driver: Version | None = None
    runtime: Version | None = None
    cudnn: Whole | None = None


class Environment(Row):
    packages: dict[str, Version | None] = Field(default_factory=dict)
    torch_threads: int | None = None
    cuda: Gpu | None = None


class Campaign(Row):
    """The header of a result file. Each workload adds its own fields."""

    id: Name
    host: Name
    cpu: Label = None
    gpu: Label = None
    repository: Annotated[Text, Field(max_length=2000)] | None = None
    commit: Annotated[str, Field(pattern="^[0-9a-f]{40}([0-9a-f]{24})?$")] | None = None
    harness_digest: Label = None
    sandbox: bool = False
    started_at: Instant | None = None
    complete: bool
    environment: Environment


class ResultFile(Row):
    format_version: Annotated[int, Field(ge=1, le=FORMAT_VERSION)]
    campaign: dict[str, Any]
    results: list[Any]


@dataclass(frozen=True)
class Origin:
    """The file that a campaign's rows come from, and whether it is bundled or a user's."""

    source: str
    family: Family
    url: str

    @property
    def bundled(self) -> bool:
        return not self.family.users_own

    def key(self, external_id: str) -> str:
        """A user's import of a bundled file is another run, so it has another key."""
        return f"{self.source}/{'bundled/' * self.bundled}{external_id}"

    def details(
        self, campaign: Campaign, code: str | None, reason: str | None, samples_ns: list[int]
    ) -> Rerun:
        return {
            "campaign": campaign.id,
            "bundled": self.bundled,
            "repository": campaign.repository,
            "revision": campaign.commit,
            "code": code,
            "harness_digest": campaign.harness_digest,
            "sandbox": campaign.sandbox,
            "reason": reason,
            "samples_ns": samples_ns,
        }

    def result(
        self, campaign: Campaign, status: specs.Status, benchmark: str, external_id: str
    ) -> specs.Result:
        return placeholders.result(self.source, benchmark[:200], external_id, status, campaign.started_at)


ReadResult = Callable[[Any, Sink], Run | None]
"""Turns one of a file's `results` into a run, or into none if nothing ran."""


@dataclass(frozen=True, kw_only=True)
class Workload:
    """One workload's result files, as a source."""

    name: str
    title: str
    family: Family
    """The family of users' reruns. Bundled reruns get their own copy, so the two never share a group."""
    reader: Callable[[dict[str, Any], Origin], ReadResult]
    """Validates a file's `campaign`, and returns the reader of its results."""

    def source(self) -> Source:
        format = Format(
            id=f"{self.name}-rerun",
            title=f"{self.title} rerun (kernelhouse rerun {self.name})",
            options=("host",),
            sniff=lambda document: tidy(document.head["format"]) == f"kernelhouse-{self.name}-rerun",
            annotate=annotate_result_file,
            normalize=self.normalize,
            next_step='sql "SELECT rerun_host, verdict, count(*) FROM replications GROUP BY ALL"',
        )
        return Source(
            publisher=Publisher(
                name=f"{self.name}-local",
                title=f"Reruns of {self.title}",
                url=None,
                licence="Apache-2.0",  # of the bundled reruns: a user's own take no licence or credit
                credit="kernelhouse",
            ),
            families=(self.family, self._bundled_family),
            fetch=self.fetch,
            offline=True,
            normalize=self.normalize,
            formats=(format,),
        )

    @property
    def _bundled_family(self) -> Family:
        return replace(
            self.family,
            name=f"{self.name}_bundled_rerun",
            description=f"{self.family.description} These reruns are bundled with kernelhouse.",
            users_own=False,
        )

    def fetch(self, context: FetchContext) -> None:
        """Archive the bundled reruns."""
        for path in sorted(BUNDLED.glob(f"{self.name}-*.json")):
            context.recorder.add(path.name, f"kernelhouse's bundled {path.name}", path.read_bytes())

    def normalize(self, snapshot: Snapshot, sink: Sink) -> None:
        family = self._bundled_family if snapshot.mode == "fetch" else self.family
        for entry in snapshot.entries:
            file = ResultFile.model_validate(parse_file(snapshot.read(entry)))
            if host := snapshot.options.get("host"):
                file.campaign["host"] = host
            read = self.reader(file.campaign, Origin(snapshot.source, family, entry.url))
            if not (campaign := Campaign.model_validate(file.campaign)).complete:
                sink.notice(
                    "warning", f"Campaign {campaign.id} is unfinished. Resume it, and import it again."
                )
            keys = set()
            for index, raw in enumerate(file.results):
                with rejecting(sink, f"{entry.url} results[{index}]"):
                    if run := read(raw, sink):
                        if run.key in keys:
                            raise ValueError(f"{run.external_id} is given twice; keep one")
                        keys.add(run.key)
                        sink.run(run)


def failure_status(reason: str | None) -> specs.Status:
    """The manifest's status for the harness's failure message."""
    signs: dict[str, specs.Status] = {
        "it does not compile": "compile_error",
        "its result is wrong": "incorrect_numerical",
        "stopped at the time limit": "timeout",
        "out of memory": "resource_exceeded",
        "MemoryError": "resource_exceeded",
        "can't allocate memory": "resource_exceeded",
    }
    return next((status for sign, status in signs.items() if sign in (reason or "")), "runtime_error")


def environment(hardware: str | None, versions: dict[str, str | None]) -> tuple[str | None, Manifest]:
    """The facet `software` and the manifest, from the same versions, so that a group has one environment."""
    known = {name: version for name, version in versions.items() if version}
    software: specs.Software = {"libraries": {token(n): v for n, v in known.items() if n != "driver"}}
    if "driver" in known:
        software["driver"] = known["driver"]
    facet = ", ".join(f"{name} {version}" for name, version in known.items())
    return facet or None, vocabulary.environment(vocabulary.hardware(hardware), software)


def torch_environment(
    hardware: str | None, torch: str | None, seen: Environment
) -> tuple[str | None, Manifest]:
    """`environment` of a workload that runs in PyTorch."""
    gpu = seen.cuda or Gpu()
    return environment(
        hardware,
        {
            "torch": torch,
            "triton": seen.packages.get("triton"),
            "CUDA": gpu.runtime,
            "cuDNN": str(gpu.cudnn or ""),
            "driver": gpu.driver,
        },
    )
