"""One published table as the rows of its view. Text stays in dictionaries, so a name is mapped once."""

import hashlib
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from packaging.version import InvalidVersion, Version

from ...warehouse.model import library
from ...warehouse.model.library import FRAMEWORKS, VIEWS, Peak, peak_of
from . import tables
from .layout import Place, place_of

# Less than this may be found in L2, which the collectors do not flush.
_CACHED_BYTES = 200e6
# For rounding, and for clocks above the datasheet's.
_ALLOWANCE = 1.05
_FINDINGS = ["no_time", "empty_work", "borrowed", "beats_peak"]
_SIZES = ("m", "n", "k", "batch_size", "seq_len", "num_tokens", "message_size")
_NAMES = {"bfloat16": "bf16", "float16": "fp16", "half": "fp16", "sq": "int8"}
_NAMES |= {"mla_gen_pre": "query", "mla_gen_post": "output"}
_TEXT = pa.dictionary(pa.int32(), pa.string())
_TYPES = {"VARCHAR": _TEXT, "BIGINT": pa.int64(), "DOUBLE": pa.float64()}
# What setuptools-scm calls a build from a clone without tags.
_UNTAGGED = re.compile(r"0\.(0\.0|1)\.dev")


class Converted(NamedTuple):
    rows: pa.Table
    hardware: str
    """That of most rows, as is the version."""
    version: str
    times_id: str | None
    """Equal for files that have the same times. None if they are too few to tell a copy from chance."""
    is_misfiled: bool
    """Whether its rows name another GPU, framework or version than its folder does."""


def convert(path: str, content: bytes, peaks: Sequence[Peak], *, borrowed: bool = False) -> Converted:
    """Raises ValueError if the file cannot be converted."""
    place = place_of(path)
    try:
        given = tables.open_table(place.table, content).read(use_threads=False).combine_chunks()
        return _convert(path, place, _Columns(given), peaks, borrowed)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"It cannot be converted: {str(error).strip()}") from None


class _Columns:
    def __init__(self, table: pa.Table) -> None:
        self.table, self.count = table, table.num_rows

    def get(self, name: str | None, kind: pa.DataType) -> pa.Array:
        if name not in self.table.column_names or self.table[name].null_count == self.count:
            return pa.nulls(self.count, kind)
        return self.table[name].combine_chunks().cast(kind)

    def text(self, name: str | None, rename: Callable[[str], str], default: str | None = None) -> pa.Array:
        column = self.get(name, _TEXT)
        names = [*map(rename, column.dictionary.to_pylist()), default]
        distinct = [text for text in dict.fromkeys(names) if text is not None]
        places = pa.array([None if text is None else distinct.index(text) for text in names], pa.int32())
        indices = column.indices.fill_null(len(names) - 1) if column.null_count else column.indices
        return pa.DictionaryArray.from_arrays(
            places.take(indices), pa.array(distinct, pa.string()), safe=False
        )

    def constant(self, text: str) -> pa.Array:
        return pa.DictionaryArray.from_arrays(np.zeros(self.count, np.int32), [text], safe=False)


def _convert(path: str, place: Place, given: _Columns, peaks: Sequence[Peak], borrowed: bool) -> Converted:
    folders_gpu = _hardware(place.system.replace("_", " ").upper(), "", peaks)
    stated = _commonest(given.text("framework", str.lower), place.framework)
    # NCCL's rows name the framework whose image ran the test.
    is_anothers = stated != place.framework and place.framework in FRAMEWORKS
    milliseconds = given.get("avg_ms" if "avg_ms" in given.table.column_names else "latency", pa.float64())
    time_ns = np.rint(milliseconds.to_numpy(zero_copy_only=False) * 1e6)
    is_timed = np.abs(time_ns) < 2**62
    columns = {
        "hardware": given.text("device", lambda device: _hardware(device, folders_gpu, peaks), folders_gpu),
        "framework": given.constant(place.framework),
        "version": given.text(
            None if is_anothers else "version", lambda text: _version(text, place.version), place.version
        ),
        **(_typed(place, given) if place.table in tables.TYPED else {}),
        "latency_ns": pa.array(np.where(is_timed, time_ns, 0).astype(np.int64), mask=~is_timed),
        "kernel": given.text("kernel_source", str),
        "path": given.constant(path),
    }
    faults = dict.fromkeys(_FINDINGS, np.False_) | {"borrowed": np.bool_(borrowed)}
    if place.table in tables.TYPED or milliseconds.null_count < given.count:
        faults["no_time"] = ~(is_timed & (time_ns > 0))
    if typed := tables.TYPED.get(place.table):
        faults |= _impossible(typed, columns, time_ns, peaks)
    codes = np.select(
        [np.broadcast_to(fault, given.count) for fault in faults.values()], range(len(faults)), -1
    )
    columns["finding"] = pa.DictionaryArray.from_arrays(
        pa.array(codes, pa.int32(), mask=codes < 0), _FINDINGS
    )
    if typed:
        rows = {
            name: columns[name] if name in columns else given.get(tables.COMMON.get(name), _TYPES[kind])
            for name, kind in VIEWS[typed.view].items()
        }
    else:
        replaced = {*columns, "device", "latency", "avg_ms", "kernel_source"}
        own = {name: given.table[name] for name in given.table.column_names if name.lower() not in replaced}
        rows = {name: columns.pop(name) for name in ("hardware", "framework", "version")} | own | columns
    hardware, version = _commonest(rows["hardware"], folders_gpu), _commonest(rows["version"], place.version)
    times = np.sort(time_ns[is_timed])
    return Converted(
        pa.table(rows),
        hardware,
        version,
        hashlib.sha256(times.data).hexdigest()[:16] if np.count_nonzero(np.diff(times)) >= 9 else None,
        is_anothers or version != place.version or not hardware.startswith(folders_gpu.split()[0]),
    )


def _typed(place: Place, given: _Columns) -> dict[str, pa.Array]:
    typed = tables.TYPED[place.table]
    kinds = VIEWS[typed.view]
    columns = {
        ours: given.text(theirs, lambda text: _NAMES.get(text, text))
        if kinds[ours] == "VARCHAR"
        else given.get(theirs, pa.int64())
        for ours, theirs in typed.columns.items()
    }
    # Upstream's `step` is what was cached before. vLLM's MLA module alone counts the new token in it.
    if "context_len" in columns and (place.framework, place.table) != ("vllm", "mla_generation_module"):
        columns["context_len"] = pc.add(columns["context_len"], columns["seq_len"])
    if "window_size" in columns:
        columns["window_size"] = pc.if_else(
            pc.greater(columns["window_size"], 0), columns["window_size"], None
        )
    if "launch" in kinds:
        columns["launch"] = given.text(
            "kernel_source", lambda kernel: "eager" if kernel.endswith("eager") else "graph", "graph"
        )
    return columns | {name: given.constant(value) for name, value in typed.fixed.items()}


def _impossible(
    typed: tables.Typed, columns: dict[str, pa.Array], time_ns: Any, peaks: Sequence[Peak]
) -> dict[str, Any]:
    axes = {
        name: columns[name].fill_null(0).to_numpy().astype(float)
        for name in typed.columns
        if VIEWS[typed.view][name] == "BIGINT"
    }
    empty = np.logical_or.reduce([axes[name] <= 0 for name in _SIZES if name in axes])
    too_fast = np.zeros(len(time_ns), bool)

    def each(name: str, function: Callable[[str], Any]) -> Any:
        values = np.array([*map(function, columns[name].dictionary.to_pylist()), function("")])
        return values[columns[name].indices.fill_null(-1).to_numpy()]

    for peak in peaks:
        if peak.gpu in columns["hardware"].dictionary.to_pylist():
            with np.errstate(all="ignore"):
                work = library.work(typed.view, typed.fixed.get("phase"), axes, each, peak)
            if work:
                memory_ns = (work.bytes > _CACHED_BYTES) * work.bytes / 1e3 / peak.bandwidth
                beaten = np.maximum(work.compute_ns, memory_ns) > _ALLOWANCE * time_ns
                too_fast |= beaten & each("hardware", peak.gpu.__eq__)
    return {"empty_work": empty, "beats_peak": too_fast}


def _hardware(device: str, folders_gpu: str, peaks: Sequence[Peak]) -> str:
    """The rows' own GPU. The folder adds the variant to a bare name such as H100."""
    if peak := peak_of(device, peaks):
        return peak.gpu
    name = device.removeprefix("NVIDIA ").strip()
    return folders_gpu if set(name.split()) <= set(folders_gpu.split()) else name


def _version(stated: str, folders: str) -> str:
    try:
        Version(stated)
    except InvalidVersion:
        return folders
    return folders if _UNTAGGED.match(stated) else stated


def _commonest(column: pa.Array, default: str) -> str:
    counts = np.bincount(column.indices.drop_null().to_numpy())
    return str(column.dictionary[counts.argmax()].as_py()) if len(counts) else default
