"""The staged Parquet tables, and a writer that holds only one batch of each in memory."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

_TEXT, _NUMBER, _INTEGER, _FLAG = pa.string(), pa.float64(), pa.int64(), pa.bool_()
_TEXTS = pa.list_(_TEXT)
_BATCH_ROWS = 8192
_REPETITIVE = [
    *("comparison_key", "group_key", "status", "evidence", "kind"),
    *("url", "endpoint", "first_number", "last_number"),
]


def _texts(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), _TEXT)


# What `Sink` writes, in its order.
_FROM_SOURCES: dict[str, dict[str, Any]] = {
    "runs": {
        **_texts("run_key run_digest comparison_key group_key external_id implementation status evidence"),
        "latency_ns": _INTEGER,
        "statistic": _TEXT,
        "score": _NUMBER,
        "time_ns": _NUMBER,
        "low_ns": _NUMBER,
        "high_ns": _NUMBER,
        "interval_basis": _TEXT,
        "processes": _INTEGER,
        "tflops": _NUMBER,
        "observed_at": pa.timestamp("us"),
        **_texts("code_url details findings other_id match_key"),
        "key_is_provisional": _FLAG,
        "superseded": _FLAG,
        "precedence": _INTEGER,
    },
    # A manifest uses the spans of the record `owner`: its run, or itself if runs share it.
    "manifests": _texts("digest kind spec metadata") | {"owner": _INTEGER},
    "groups": _texts("group_key family problem_key hardware title facets")
    | {"missing_facets": _TEXTS}
    | _texts("device architecture"),
    "families": {
        **_texts("family source description ranked_by entrants"),
        "facets": _TEXTS,
        "optional_facets": _TEXTS,
        "noise": _NUMBER,
        "users_own": _FLAG,
    },
    "problems": {
        **_texts("problem_key source benchmark shapes axes details"),
        "aliases": _TEXTS,
        "keywords": _TEXTS,
        "dtypes": _TEXTS,
        "flops": _NUMBER,
        "least_bytes": _NUMBER,
        "elements": _NUMBER,
        "read_bytes": _NUMBER,
        "suite_cases": _INTEGER,
        "precedence": _INTEGER,
        **_texts("operation direction definition"),
        "models": _TEXTS,
        "compute_dtypes": _TEXTS,
    },
    "cases": {
        **_texts("problem_key axes variable_axes"),
        "case_number": _INTEGER,
        "baseline_ns": _NUMBER,
        "bound_ns": _NUMBER,
    },
    "reference_lines": _texts("group_key name kind") | {"latency_ns": _INTEGER, "score": _NUMBER},
    "pairs": _texts("a_digest b_digest") | {"low": _NUMBER, "high": _NUMBER},
    "publishers": _texts("source title url licence credit") | {"restricted": _FLAG},
    "rejects": _texts("locator reason"),
    "notices": _texts("kind detail"),
    "blind_spots": _texts("endpoint reason") | {"expected": _FLAG},
}
COLUMNS: dict[str, dict[str, Any]] = {
    **{table: columns | {"record": _INTEGER} for table, columns in _FROM_SOURCES.items()},
    # Which snapshots held a record. A run has a span for each place where it was seen, and one for
    # its rank on a board. `checksum` identifies the record's content.
    "spans": {
        "checksum": pa.binary(),
        **_texts("endpoint url"),
        **dict.fromkeys(("board_rank", "record", "first_number", "last_number"), _INTEGER),
    },
}
SCHEMAS = {table: pa.schema(columns) for table, columns in COLUMNS.items()}


def to_arrow(table: str, rows: Sequence[tuple[Any, ...]]) -> pa.Table:
    return pa.Table.from_struct_array(pa.array(rows, pa.struct(SCHEMAS[table])))


class TableWriter:
    """Takes rows in the order of `COLUMNS[table]`. A table with no rows gets no file."""

    def __init__(self, table: str, path: Path, compression: str = "lz4") -> None:
        self._table, self._path, self._compression = table, path, compression
        self._rows: list[tuple[Any, ...]] = []
        self._converted: list[pa.Table] = []
        self._waiting = 0
        self._writer: Any = None

    def add(self, row: tuple[Any, ...]) -> None:
        self._rows.append(row)
        if len(self._rows) >= _BATCH_ROWS:
            self.convert()

    def convert(self) -> None:
        """Raises if a row that was added since the last call does not fit its table."""
        if self._rows:
            self.add_table(to_arrow(self._table, self._rows))
            self._rows.clear()

    def discard_unconverted(self) -> None:
        self._rows.clear()

    def add_table(self, rows: pa.Table) -> None:
        self._converted.append(rows)
        self._waiting += rows.num_rows
        if self._waiting >= _BATCH_ROWS:
            self._flush()

    def close(self) -> None:
        self.convert()
        self._flush()
        if self._writer:
            self._writer.close()

    def _flush(self) -> None:
        if self._waiting:
            self._writer = self._writer or pq.ParquetWriter(
                self._path,
                SCHEMAS[self._table],
                compression=self._compression,
                write_statistics=["record"],  # Lets a build skip the rows that it already has.
                use_dictionary=_REPETITIVE,
            )
            self._writer.write_table(pa.concat_tables(self._converted), row_group_size=8 * _BATCH_ROWS)
        self._converted, self._waiting = [], 0
