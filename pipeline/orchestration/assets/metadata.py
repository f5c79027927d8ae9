"""What the UI shows on an asset. Rows go in as tables, never as Markdown, so their text stays text."""

import json
import logging
from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

from ....warehouse import markup, schema
from ....warehouse.model.canonical import digest
from ....warehouse.model.snapshots import Snapshot
from ...ingest.fetch import Staged

log = logging.getLogger(__name__)

# The most characters in a cell: of data, and of a message.
NARROW, WIDE = 300, 2000
MAX_ROWS = 50
_RAW = {
    "name": ("VARCHAR", "The reply or file, as its source names it."),
    "url": ("VARCHAR", "Where it came from."),
    "size": ("BIGINT", "Its size in bytes."),
    "sha256": ("VARCHAR", "Its name in the archive."),
}


def table(
    rows: Sequence[Mapping[str, Any]], columns: Sequence[str] = (), width: int = NARROW
) -> dg.MetadataValue[Any]:
    columns = columns or list(rows[0])
    records = [dg.TableRecord({name: _cell(row[name], width) for name in columns}) for row in rows[:MAX_ROWS]]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name, "any") for name in columns]))


def column_schema(view: str, types: Mapping[str, str]) -> dg.TableSchema:
    return dg.TableSchema(
        [dg.TableColumn(name, kind, schema.describe(view, name)) for name, kind in types.items()]
    )


def preview(rows: Sequence[Mapping[str, Any]], columns: Mapping[str, tuple[str, str]]) -> dict[str, Any]:
    """Metadata for rows that come from no view. `columns` gives each one's type and meaning."""
    described = [dg.TableColumn(name, kind, about) for name, (kind, about) in columns.items()]
    return {"dagster/column_schema": dg.TableSchema(described), "preview": table(rows, list(columns))}


def raw_result(key: dg.AssetKey, snapshots: Sequence[Snapshot], **more: Any) -> dg.MaterializeResult[Any]:
    entries = [entry for snapshot in snapshots for entry in snapshot.entries]
    is_sample = any(snapshot.mode == "sample" for snapshot in snapshots)
    return dg.MaterializeResult(
        asset_key=key,
        data_version=version([snapshot.content_id for snapshot in snapshots]),
        metadata={
            "dagster/row_count": len(entries),
            "snapshot": ", ".join(snapshot.id for snapshot in snapshots),
            "bytes": sum(entry.size for entry in entries),
            **preview([vars(entry) for entry in entries[:5]], _RAW),
            **({"sample": "This is the bundled sample. Nothing was fetched."} if is_sample else {}),
            **more,
        },
    )


def skipped_result(key: dg.AssetKey, reason: str) -> dg.MaterializeResult[Any]:
    """A raw asset that was skipped. The UI would show it in red after any failure if it were left out."""
    facts = {"skipped": reason, "dagster/row_count": 0, **preview([], _RAW)}
    return dg.MaterializeResult(asset_key=key, data_version=version([]), metadata=facts)


def sample_label(rows: int) -> dict[str, str]:
    return {"sample": f"{rows:,} of these rows are from the bundled sample."} if rows else {}


def materialization_in_run(
    dagster: dg.DagsterInstance, run_id: str, key: dg.AssetKey
) -> dg.AssetMaterialization | None:
    """The last materialization of an asset by one run."""
    events = dagster.all_logs(run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION)
    made = [event.asset_materialization for event in events]
    return next((one for one in reversed(made) if one and one.asset_key == key), None)


def logged_notes(context: dg.AssetExecutionContext, notes: Sequence[str]) -> dg.MetadataValue[Any]:
    """Log each note, and return them as a table."""
    for note in notes:
        context.log.info("%s", markup.terminal(note))
    return table([{"note": note} for note in notes], width=WIDE)


def log_staged(label: str, staged: Staged) -> None:
    rejected = f", {staged.reject_count:,} rejected (see the view `rejects`)" if staged.reject_count else ""
    log.info("%s: records read: %s%s.", label, f"{staged.records:,}", rejected)
    for note in [
        *staged.snapshot.notes,
        *(n["detail"] for n in staged.notices[:5] if n["kind"] != "ineligible"),
    ]:
        log.warning("%s: %s", label, markup.terminal(note))


def version(parts: Sequence[str]) -> dg.DataVersion:
    return dg.DataVersion(digest({"of": list(parts)})[7:23])


def _cell(value: Any, width: int) -> str | int | float | bool | None:
    if value is None or isinstance(value, int | float):
        return value
    text = (
        json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | list) else str(value)
    )
    return markup.terminal(text if len(text) <= width else text[:width] + "…")
