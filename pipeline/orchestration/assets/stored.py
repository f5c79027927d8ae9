"""Describing the staged assets. Each shows what the archive holds, even if this run added nothing."""

from collections.abc import Callable, Sequence
from typing import Any

import dagster as dg

from ....warehouse.errors import KernelhouseError
from ....warehouse.model.snapshots import Snapshot
from ....warehouse.storage.archive import Archive, in_force
from ....warehouse.storage.database import Database, Row, connect, read_parquet
from ....warehouse.storage.home import Home
from ....warehouse.storage.staging import series_name
from ...ingest import fetch
from . import metadata, outcomes, queries, retries

_COLUMNS = {
    "external_id": "VARCHAR",
    "implementation": "VARCHAR",
    "status": "VARCHAR",
    "latency_ns": "BIGINT",
    "score": "DOUBLE",
}


def stage(context: outcomes.Context, home: Home, label: str, snapshot: Snapshot) -> None:
    """Stage a snapshot and log what it holds. Raises if it is unreadable and no `publish` step follows."""
    staged = fetch.stage(home, snapshot)
    if not staged.failure:
        metadata.log_staged(label, staged)
    elif "publish" not in retries.steps(context):
        raise KernelhouseError(staged.failure)


def staged_result(
    context: outcomes.Context,
    home: Home,
    key: dg.AssetKey,
    select: Callable[[Sequence[Snapshot]], Sequence[Snapshot]],
    notes: Sequence[str] = (),
    **more: Any,
) -> dg.MaterializeResult[Any]:
    """Describe the snapshots that `select` picks from those in force. It never raises.

    A snapshot that cannot be staged is only counted here, since the step `publish` reports it.
    """
    staged: list[fetch.Staged] = []
    unreadable: list[str] = []
    new: list[Row] = []
    with outcomes.catching(context, unreadable), home.writing():
        snapshots = Archive(home.archive).snapshots()
        current = in_force(snapshots)
        # Loading the same sample twice adds no rows.
        chosen = list({s.content_id: s for s in select(current)}.values())
        counts = _published_counts(home) if len(chosen) > 1 else {}
        for snapshot in chosen:
            # Staging costs a query for each snapshot, and only the newest is previewed.
            if snapshot is not chosen[-1] and (row := counts.get(snapshot.id)):
                staged.append(fetch.Staged(snapshot, row["runs"], [], row["rejects"], [], []))
                continue
            with outcomes.catching(context, unreadable):
                staged.append(fetch.stage(home, snapshot))
                unreadable += filter(None, [staged[-1].failure])
        ours = select([snapshot for snapshot in current if snapshot.refresh == context.run.run_id])
        more["rows from this run"], new = _new_rows(home, snapshots, ours)
    with outcomes.catching(context, unreadable):
        if unreadable:
            notes = [*notes, f"Snapshots that could not be read, and are not counted: {len(unreadable)}."]
        facts = _describe(staged[::-1], new) | more | ({"note": " ".join(notes)} if notes else {})
        content = metadata.version([one.snapshot.content_id for one in staged])
        return dg.MaterializeResult(asset_key=key, data_version=content, metadata=facts)
    return dg.MaterializeResult(asset_key=key, metadata={"note": "Its rows could not be described."})


def _describe(newest_first: Sequence[fetch.Staged], new: Sequence[Row]) -> dict[str, Any]:
    """The preview is of the `new` rows, if this run brought any."""
    facts: dict[str, Any] = {
        "dagster/row_count": sum(one.records for one in newest_first),
        "dagster/column_schema": metadata.column_schema("runs", _COLUMNS),
        "rejects": sum(one.reject_count for one in newest_first),
        "preview": metadata.table(new or [r for one in newest_first for r in one.preview], list(_COLUMNS)),
        **metadata.sample_label(sum(one.records for one in newest_first if one.snapshot.mode == "sample")),
    }
    if rejects := [row for one in newest_first for row in one.rejects]:
        facts["first rejects"] = metadata.table(rejects)
    if notices := [row for one in newest_first for row in one.notices]:
        facts["notices"] = metadata.table(notices)
    return facts


def _new_rows(home: Home, archive: Sequence[Snapshot], ours: Sequence[Snapshot]) -> tuple[int, list[Row]]:
    """Count the runs that first appear in the snapshots `ours`, and list a few."""
    count, first = 0, list[Row]()
    with connect() as db:
        for snapshot in reversed(ours):
            name = series_name(snapshot)
            series = fetch.staging(home).stage(archive, only=name).get(name) if name else None
            if series and series.count("runs"):
                files = {table: read_parquet(series.files(table)) for table in ("runs", "spans")}
                sql = queries.text("new_rows").format_map(files)
                [(found, rows)] = db.execute(sql, {"number": snapshot.number}).fetchall()
                count, first = count + found, first + rows
    return count, first


def _published_counts(home: Home) -> dict[str, Row]:
    try:
        with Database(home) as db:
            return {row["snapshot_id"]: row for row in queries.query(db, "snapshot_counts").rows()}
    except KernelhouseError:  # Nothing is published yet, or an earlier release built it.
        return {}
