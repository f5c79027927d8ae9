"""The catalog export: Zstandard-compressed JSON Lines of `{table, row}`, behind a pointer file."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any
from urllib.parse import urljoin

from pydantic import Field

from ...warehouse.model import manifest
from ...warehouse.model.addresses import public
from ...warehouse.model.manifest import Manifest
from ...warehouse.model.runs import Finding, Publisher, Run
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Snapshot
from ..base.http import Client, is_remote
from ..base.reading import lines, parse_reply
from ..base.rows import Name, Row, Text, rejecting, why
from ..base.settings import Setting
from ..base.source import FetchContext, FetchError
from . import titles
from .runs import KINDS, Indexed, expect, verified

URL = Setting(
    "kernelindex_url",
    "KernelIndex's latest.json: a URL or a path.",
    "https://raw.githubusercontent.com/SamMausberg/KernelIndex/main/registry/exports/latest.json",
    "location",
)
_TABLES = ("sources", "projects", "operations", "workloads", "implementations", "benchmark_runs")
_PERMISSIVE = ("Apache-2.0", "MIT", "BSD-2-Clause", "BSD-3-Clause", "CC0-1.0", "CC-BY-4.0")


class Pointer(Row):
    url: Text
    sha256: Text


class Line(Row):
    table: Name
    row: dict[str, Any]


class Policy(Row):
    url: Text | None = None
    license: Text = "not stated"
    attribution: Text | None = None


class CatalogSource(Row):
    slug: Name
    name: Name
    policy: Policy | None = None


class Described(Row):
    """A row of `projects`, `operations`, `workloads` or `implementations`."""

    name: Text | None = None
    tags: Sequence[Text] = ()
    operationId: Name | None = None
    projectId: Name | None = None


class CatalogRun(Row):
    id: Name
    runDigest: Name
    comparisonKey: Name
    sourceId: Name
    workloadId: Name
    implementationId: Name
    manifests: dict[str, Any] = Field(alias="manifest")
    retractedAt: Text | None = None
    retractionReason: Text | None = None


def fetch(context: FetchContext) -> None:
    with Client(context.settings) as client:
        setting = context.settings[URL]
        pointer_url, content = client.read_verbatim(setting)
        # The catalog's address may be signed.
        context.recorder.add("pointer", pointer_url, _unsigned(client.redacted(content)))
        try:
            pointer = Pointer.model_validate(parse_reply(content))
            location = urljoin(setting if is_remote(setting) else pointer_url, pointer.url)
        except ValueError as error:
            raise FetchError(f"{pointer_url} is not KernelIndex's latest.json: {why(error)}.") from None
        if is_remote(pointer_url) and not is_remote(location):
            raise FetchError(f"{pointer_url} points at {public(location)!r}, which is not a web address.")

        def check(catalog: bytes) -> None:
            if hashlib.sha256(catalog).hexdigest() != pointer.sha256.lower().removeprefix("sha256:"):
                raise ValueError("its SHA-256 is not the one that latest.json gives")

        context.recorder.add("catalog", *client.read(location, check))


def _unsigned(pointer: bytes) -> bytes:
    return re.sub(
        rb'"[^"]*[?@][^"]*"', lambda text: public(text[0].decode("latin-1")).encode("latin-1"), pointer
    )


def normalize(snapshot: Snapshot, sink: Sink, reserved: Collection[str]) -> None:
    for entry in snapshot.entries:
        if entry.name != "pointer":
            _read(snapshot.read(entry), entry.url, sink, reserved)


def _read(content: bytes, url: str, sink: Sink, reserved: Collection[str]) -> None:
    catalog = _Catalog(reserved)
    for number, text in lines(content):
        with rejecting(sink, f"{url} line {number}"):
            catalog.add(Line.model_validate(parse_reply(text)), number)
    if not catalog.runs:
        sink.reject(url, "it holds no row of benchmark_runs")
    runs: list[tuple[int, Run, Publisher]] = []
    # Superseded runs go first: a newer run may have the same key, and the last one added wins.
    for number, raw in sorted(catalog.runs, key=lambda run: str(run[1].get("id")) not in catalog.superseded):
        with rejecting(sink, f"{url} line {number}"):
            row = CatalogRun.model_validate(raw)
            publisher = catalog.publisher(row.sourceId)
            runs.append((number, catalog.run(row, publisher.name, url), publisher))
    titles.make_distinct([run for _, run, _ in runs])
    titles.name_providers([run for _, run, _ in runs])
    for number, run, publisher in runs:
        with rejecting(sink, f"{url} line {number}"):
            sink.run(run)
            sink.publisher(publisher)


class _Catalog:
    def __init__(self, reserved: Collection[str]) -> None:
        self._reserved = reserved
        self.runs: list[tuple[int, dict[str, Any]]] = []
        self._rows: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
        self.superseded: set[str] = set()
        self._manifest = cache(self._verified)

    def add(self, line: Line, number: int) -> None:
        if line.table == "benchmark_runs":
            self.runs.append((number, line.row))
            self.superseded.add(str(line.row.get("supersedesId")))
        elif line.table in _TABLES:
            self._rows[line.table][str(line.row.get("id"))] = line.row

    def publisher(self, source_id: str) -> Publisher:
        source = CatalogSource.model_validate(self._row("sources", source_id))
        policy = source.policy or Policy()
        credit = policy.attribution or source.name
        return Publisher(
            source.slug, source.name, policy.url, policy.license, credit, policy.license not in _PERMISSIVE
        )

    def run(self, row: CatalogRun, source: str, url: str) -> Run:
        operation_id = Described.model_validate(self._row("workloads", row.workloadId)).operationId
        project_id = Described.model_validate(self._row("implementations", row.implementationId)).projectId
        indexed = Indexed(
            run=verified(row.manifests.get("run"), manifest.RUN, claimed=[row.runDigest]),
            protocol=verified(row.manifests.get("protocol"), manifest.PROTOCOL),
            environment=verified(row.manifests.get("environment"), manifest.ENVIRONMENT),
            operation=self._manifest("operation", operation_id, "semanticDigest"),
            workload=self._manifest("workload", row.workloadId, "workloadDigest"),
            implementation=self._manifest("implementation", row.implementationId, "implementationDigest"),
        )
        operation = Described.model_validate(self._row("operations", operation_id))
        project = Described.model_validate(self._rows["projects"].get(str(project_id), {}))
        run = indexed.as_run(
            url, self._reserved, source, project.name, [*filter(None, [operation.name]), *operation.tags]
        )
        expect("comparison key", row.comparisonKey, str(run.record.comparison_key))
        if row.retractedAt:
            reason = f"KernelIndex retracted it: {row.retractionReason or 'no reason given'}"
            run.status, run.findings = "revoked", [*run.findings, Finding("retracted", reason)]
        if row.id in self.superseded:
            run.superseded = True
            run.findings = [*run.findings, Finding("superseded", "KernelIndex holds a newer record of it.")]
        return run

    def _row(self, table: str, row_id: str | None) -> dict[str, Any]:
        if (row := self._rows[table].get(str(row_id))) is None:
            raise ValueError(f"it refers to {row_id} in {table}, which the catalog lacks")
        return row

    def _verified(self, part: str, row_id: str | None, digest_field: str) -> Manifest:
        row = self._row(f"{part}s", row_id)
        return verified(row.get("manifest"), *KINDS[part], claimed=[row.get(digest_field)])
