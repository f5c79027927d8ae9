"""Where a source puts what it reads from one snapshot."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from hashlib import sha256
from typing import Any, Literal, Protocol

import orjson

from ..markup import printable
from .dtypes import compute_dtypes
from .gpus import architecture_of
from .manifest import Manifest
from .model_names import models
from .runs import Group, Problem, Publisher, Run, group_key

EVERY_ENDPOINT = "*"
ManifestRow = tuple[str, str, str, str]
_NO_INTERVAL = (None, None, None, None)
_LONGEST_MESSAGE = 500


class Rows(Protocol):
    """Takes rows in the column order of `storage.tables`."""

    def add(self, table: str, *row: Any) -> None: ...

    def add_manifest(self, manifest: ManifestRow) -> None: ...

    def add_run(
        self, row: tuple[Any, ...], manifests: Sequence[ManifestRow], checksum: bytes | None
    ) -> bytes:
        """Returns the run's checksum, which is made from its content unless one is given."""

    def has_run(self, checksum: bytes) -> bool: ...

    def add_sighting(self, checksum: bytes, endpoint: str, url: str, board_rank: int | None) -> None: ...


class Sink:
    """Turns runs and their descriptions into rows. If a thing is described twice, the first wins."""

    def __init__(self, rows: Rows) -> None:
        self.endpoint = EVERY_ENDPOINT
        """The list that the next rows come from, for a source that has several."""
        self._rows = rows
        self._written: set[Hashable] = set()

    def run(self, run: Run, checksum: bytes | None = None) -> None:
        """`checksum`, from `input_checksum`, lets the next fetch `repeat` the run."""
        record, group = run.record, run.group
        key = self.group(group, run.key or record.run.digest, record.shared)
        for manifest in record.shared:
            if manifest.digest not in self._written:
                self._written.add(manifest.digest)
                self._rows.add_manifest(_manifest_row(manifest))
        own = [_manifest_row(record.implementation)] if record.implementation else []
        own.append(_manifest_row(record.run))
        flops = group.problem.work.flops
        row = (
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
            run.other_id,
            run.match_key,
            run.key_is_provisional,
            run.superseded,
            run.precedence,
        )
        self._rows.add_sighting(
            self._rows.add_run(row, own, checksum), self.endpoint, run.url, run.board_rank
        )

    def can_repeat(self, checksum: bytes) -> bool:
        """True if the last fetch had the row with this checksum, or this one has already."""
        return self._rows.has_run(checksum)

    def repeat(self, checksum: bytes, url: str, board_rank: int | None = None) -> None:
        """List a run again without reading its row.

        Another run of its group must go through `run`, which declares the group and its manifests.
        """
        self._rows.add_sighting(checksum, self.endpoint, url, board_rank)

    def group(self, group: Group, run_key: str | None = None, shared: Sequence[Manifest] = ()) -> str:
        """Declare a group, and return its key. `run` does this itself."""
        family, problem = group.family, group.problem
        key = group_key(family.name, group.facets, run_key) if group.missing else group.key
        # Only the first description of a group counts, but a later one may bring a new problem.
        if self._is_new((key, problem.benchmark, problem.variant)):
            self.problem(problem)
            described = (group.hardware, group.title, _json(group.facets), group.missing)
            self._rows.add("groups", key, family.name, problem.key, *described, *_device(group, shared))
            if self._is_new(family):
                self._rows.add(
                    "families",
                    family.name,
                    problem.source,
                    family.description,
                    family.ranked_by,
                    family.entrants,
                    family.facets,
                    family.optional_facets,
                    family.noise,
                    family.users_own,
                )
        return key

    def problem(self, problem: Problem) -> None:
        if self._is_new(("problem", problem.key)):
            self._rows.add(
                "problems",
                problem.key,
                problem.source,
                problem.benchmark,
                _json(problem.shapes),
                _json(problem.axes),
                _json(problem.details),
                problem.aliases,
                problem.keywords,
                problem.dtypes,
                *problem.work,
                problem.suite_cases,
                problem.precedence,
                problem.operation,
                problem.direction,
                problem.definition,
                models(problem.keywords, problem.description),
                compute_dtypes(problem.benchmark, problem.dtypes),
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
        self._rows.add("cases", problem.key, _json(axes), _json(varying), number, baseline_ns, bound_ns)

    def reference_line(
        self,
        group: Group,
        name: str,
        kind: Literal["bound", "baseline", "reference"],
        latency_ns: int,
        score: float | None,
    ) -> None:
        """A time that a board shows beside its entrants."""
        if self._is_new(("line", group.key, name)):
            self._rows.add("reference_lines", self.group(group), name, kind, latency_ns, score)

    def pair(self, a: Run, b: Run, ratio: Sequence[float]) -> None:
        """The interval of a's time over b's, from samples that were taken side by side."""
        self._rows.add("pairs", a.record.run.digest, b.record.run.digest, *ratio)

    def publisher(self, p: Publisher) -> None:
        """A publisher whose rows come through a catalog. The registry's entry for it, if any, wins."""
        if self._is_new(p):
            self._rows.add("publishers", p.name, p.title, p.url, p.licence, p.credit, p.restricted)

    def reject(self, locator: str, reason: str) -> None:
        """A row that cannot be read. It may be a known run, so this endpoint's runs all stay listed."""
        self._rows.add("rejects", _message(locator), _message(reason))
        self.blind_spot("some of its rows could not be read")

    def blind_spot(self, reason: str, *, expected: bool = False) -> None:
        """Keep this endpoint's earlier runs listed, since this snapshot could not see all of it.

        Users get a notice unless it is `expected`, as for a list that serves only its newest rows.
        """
        if self._is_new(("blind", self.endpoint)):
            self._rows.add("blind_spots", self.endpoint, reason, expected)

    def notice(self, kind: Literal["drift", "ineligible", "warning"], detail: str) -> None:
        if self._is_new((kind, detail)):
            self._rows.add("notices", kind, _message(detail))

    def _is_new(self, thing: Hashable) -> bool:
        if thing in self._written:
            return False
        self._written.add(thing)
        return True


def _device(group: Group, shared: Sequence[Manifest]) -> tuple[str | None, str | None]:
    """The hardware's name with its variant, and its architecture, which may be known without a name."""
    stated: Mapping[str, str] = next(
        (m.spec["hardware"] for m in shared if m.kind == "ExecutionEnvironment"), {}
    )
    device = group.hardware
    # GPU MODE puts its runner's label where the variant belongs.
    if device and (variant := stated.get("formFactor", "")) not in device and ":" not in variant:
        device = f"{device} {variant}"
    architecture = stated.get("architecture", "unknown")
    return device, architecture_of(device) if architecture == "unknown" else architecture


def input_checksum(context: bytes, raw: Any) -> bytes | None:
    """Identifies an input row, with all else that its run depends on. None if it is not plain JSON."""
    try:
        return sha256(context + orjson.dumps(raw)).digest()[:16]
    except TypeError:
        return None


def _manifest_row(manifest: Manifest) -> ManifestRow:
    return manifest.digest, manifest.kind, manifest.canonical_spec, orjson.dumps(manifest.metadata).decode()


def _json(value: Any) -> str | None:
    # Decoding also frees the kilobyte that orjson reserves for even the smallest output.
    return None if value is None else orjson.dumps(value).decode()


def _message(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_MESSAGE else text[:_LONGEST_MESSAGE] + "…")
