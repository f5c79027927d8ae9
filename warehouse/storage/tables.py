"""The staged Parquet tables, and a writer that holds only one batch of each in memory."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

_TEXT, _NUMBER, _INTEGER, _FLAG = pa.string(), pa.float64(), pa.int64(), pa.bool_()
_TEXTS = pa.list_(_TEXT)
_BATCH_ROWS = 8192
_REPETITIVE = ["comparison_key", "group_key", "status", "evidence", "kind", "url", "endpoint"]


def _texts(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), _TEXT)


COLUMNS: dict[str, dict[str, Any]] = {
    "runs": {
        **_texts("run_key run_digest comparison_key group_key external_id implementation status evidence"),
        "latency_ns": _INTEGER,
        "statistic": _TEXT,
        "score": _NUMBER,
        "time_ns": _NUMBER,
        "low_ns": _NUMBER,
        "high_ns": _NUMBER,
        "interval_basis": _TEXT,
        "tflops": _NUMBER,
        "observed_at": pa.timestamp("us"),
        **_texts("code_url details findings url endpoint"),
        "superseded": _FLAG,
        "precedence": _INTEGER,
        "board_rank": _INTEGER,
    },
    "manifests": _texts("digest kind spec metadata"),
    "groups": _texts("group_key family problem_key hardware title facets") | {"missing_facets": _TEXTS},
    "families": {
        **_texts("family source description ranked_by entrants"),
        "facets": _TEXTS,
        "optional_facets": _TEXTS,
        "noise": _NUMBER,
    },
    "problems": {
        **_texts("problem_key source benchmark shapes axes details"),
        "aliases": _TEXTS,
        "keywords": _TEXTS,
        "dtypes": _TEXTS,
        "flops": _NUMBER,
        "precedence": _INTEGER,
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
    "blind_spots": _texts("endpoint reason"),
}


def write_empty(table: str, path: Path) -> None:
    pq.write_table(pa.schema(COLUMNS[table]).empty_table(), path)


class TableWriter:
    """Takes rows in the order of `COLUMNS[table]`. A table with no rows gets no file."""

    def __init__(self, table: str, path: Path) -> None:
        self._schema, self._path = pa.schema(COLUMNS[table]), path
        self._rows: list[tuple[Any, ...]] = []
        self._writer: Any = None

    def add(self, *row: Any) -> None:
        self._rows.append(row)
        if len(self._rows) >= _BATCH_ROWS:
            self._flush()

    def close(self) -> None:
        self._flush()
        if self._writer:
            self._writer.close()

    def _flush(self) -> None:
        if not self._rows:
            return
        batch = pa.RecordBatch.from_struct_array(pa.array(self._rows, pa.struct(self._schema)))
        self._writer = self._writer or pq.ParquetWriter(
            self._path, self._schema, compression="lz4", write_statistics=False, use_dictionary=_REPETITIVE
        )
        self._writer.write_batch(batch)
        self._rows.clear()
