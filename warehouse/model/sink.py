"""Where a source puts what it reads from one snapshot."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import orjson

from ..markup import printable
from ..storage.tables import COLUMNS, TableWriter
from .manifest import Manifest
from .runs import Group, Problem, Publisher, Run, group_key

EVERY_ENDPOINT = "*"
_NO_INTERVAL = (None, None, None)
_LONGEST_MESSAGE = 500


class Sink:
    """Writes one shard of each staged table, and each shared thing only once."""

    def __init__(self, folder: Path, shard: int = 0) -> None:
        self.endpoint = EVERY_ENDPOINT
        """The list that the next rows come from, for a source that has several."""
        self._tables = {name: TableWriter(name, folder / f"{name}-{shard:03d}.parquet") for name in COLUMNS}
        self._written: set[Hashable] = set()

    def run(self, run: Run) -> None:
        record, group = run.record, run.group
        key = self.group(group, run.key or record.run.digest)
        for manifest in record.shared:
            if manifest.digest not in self._written:
                self._written.add(manifest.digest)
                self._manifest(manifest)
        if record.implementation:
            self._manifest(record.implementation)
        self._manifest(record.run)
        flops = group.problem.flops
        self._tables["runs"].add(
            run.key,
            record.run.digest,
            record.comparison_key,
            key,
            run.external_id,
            run.implementation,
            run.status,
            run.evidence,
            run.latency_ns,
            run.statistic,
            run.score,
            run.time_ns or run.latency_ns,
            *(run.interval or _NO_INTERVAL),
            run.tflops or (flops / run.latency_ns / 1e3 if flops and run.latency_ns else None),
            run.observed_at,
            run.code_url,
            _json(run.details),
            _json([finding._asdict() for finding in run.findings]) if run.findings else None,
            run.url,
            self.endpoint,
            run.superseded,
            run.precedence,
            run.board_rank,
        )

    def group(self, group: Group, run_key: str | None = None) -> str:
        """Declare a group, and return its key. `run` does this itself."""
        family, problem = group.family, group.problem
        key = group_key(family.name, group.facets, run_key) if group.missing else group.key
        # Only the first description of a group counts, but a later one may bring a new problem.
        if self._first((key, problem.benchmark, problem.variant)):
            self.problem(problem)
            self._tables["groups"].add(
                key, family.name, problem.key, group.hardware, group.title, _json(group.facets), group.missing
            )
            if self._first(family):
                self._tables["families"].add(
                    family.name,
                    problem.source,
                    family.description,
                    family.ranked_by,
                    family.entrants,
                    family.facets,
                    family.optional_facets,
                    family.noise,
                )
        return key

    def problem(self, problem: Problem) -> None:
        if self._first(("problem", problem.key)):
            self._tables["problems"].add(
                problem.key,
                problem.source,
                problem.benchmark,
                _json(problem.shapes),
                _json(problem.axes),
                _json(problem.details),
                problem.aliases,
                problem.keywords,
                problem.dtypes,
                problem.flops,
                problem.precedence,
            )

    def case(
        self,
        problem: Problem,
        number: int,
        axes: Mapping[str, int],
        variable: Iterable[str],
        baseline_ns: float | None,
        bound_ns: float | None,
    ) -> None:
        """One case of a suite, with the times that its score is measured against."""
        varying = {name: axes[name] for name in variable if name in axes}
        self._tables["cases"].add(problem.key, _json(axes), _json(varying), number, baseline_ns, bound_ns)

    def reference_line(
        self,
        group: Group,
        name: str,
        kind: Literal["bound", "baseline", "reference"],
        latency_ns: int,
        score: float | None,
    ) -> None:
        """A time that a board shows beside its entrants. The first of a name counts."""
        if self._first(("line", group.key, name)):
            self._tables["reference_lines"].add(self.group(group), name, kind, latency_ns, score)

    def pair(self, a: Run, b: Run, ratio: Sequence[float]) -> None:
        """The interval of a's time over b's, from samples that were taken side by side."""
        self._tables["pairs"].add(a.record.run.digest, b.record.run.digest, *ratio)

    def publisher(self, p: Publisher) -> None:
        if self._first(p):
            self._tables["publishers"].add(p.name, p.title, p.url, p.licence, p.credit, p.restricted)

    def reject(self, locator: str, reason: str) -> None:
        """A row that cannot be read. It may be a known run, so none at this endpoint becomes unlisted."""
        self._tables["rejects"].add(_message(locator), _message(reason))
        self.blind_spot("some of its rows could not be read")

    def blind_spot(self, reason: str) -> None:
        """Say that a run's absence from this endpoint, in this snapshot, proves nothing."""
        if self._first(("blind", self.endpoint)):
            self._tables["blind_spots"].add(self.endpoint, reason)

    def notice(self, kind: Literal["drift", "ineligible", "warning"], detail: str) -> None:
        if self._first((kind, detail)):
            self._tables["notices"].add(kind, _message(detail))

    def close(self) -> None:
        for table in self._tables.values():
            table.close()

    def _manifest(self, manifest: Manifest) -> None:
        self._tables["manifests"].add(
            manifest.digest, manifest.kind, manifest.canonical_spec, _json(manifest.metadata)
        )

    def _first(self, thing: Hashable) -> bool:
        if thing in self._written:
            return False
        self._written.add(thing)
        return True


def _json(value: Any) -> str | None:
    # Decoding also frees the kilobyte that orjson reserves for even the smallest output.
    return None if value is None else orjson.dumps(value).decode()


def _message(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_MESSAGE else text[:_LONGEST_MESSAGE] + "…")
