"""The timings of a layer's shapes that are runs: leaderboards' kernels, and the user's own."""

from collections.abc import Collection, Iterator, Sequence

from ...model.dtypes import storage_width
from ...model.library import Peak, peak_of
from ...queries.axes import axis_value, compare
from ...queries.matching import Search, Word, gpu_filter
from ...queries.search_terms import gpu_words
from ...storage.database import Database, Row
from .operations import Operation
from .timings import known_peaks

MEASURED = "measured another way"
_COLUMNS = """operation, benchmark, source, axes, shapes, suite_cases, device, compute_dtypes, entrants,
    leader, leader_time_ns, leader_digest, leader_findings,
    family IN (SELECT family FROM core.families WHERE users_own) AS users_own"""


def candidates(db: Database, gpus: Collection[str]) -> dict[str, list[Row]]:
    """The leader of each group of one size, by GPU. A bare `H100` counts; another variant does not."""
    words = [Word("", ["op:gemm", "op:attention", "op:attention_mla", "op:moe"]), Word("", ["pass:forward"])]
    models = [next(word for word in gpu.split() if not word.isalpha()) for gpu in gpus]
    words.append(Word("", [term for model in models for word in gpu_filter(model) for term in word.terms]))
    rows = [
        row
        for row in (Search(words).query(db, _COLUMNS, "entrants DESC, group_key").rows() if gpus else ())
        if row["leader_time_ns"]
        and not row["suite_cases"]
        and not {"beats_peak", "beats_bound"} & set(row["leader_findings"])
    ]
    peaks, devices = known_peaks(db), {row["device"] for row in rows if row["device"]}
    own = {gpu: {device for device in devices if _is_on(device, gpu, peaks)} for gpu in gpus}
    return {gpu: [row for row in rows if row["device"] in own[gpu]] for gpu in gpus}


def of_shape(step: Operation, rows: Sequence[Row]) -> Iterator[Row]:
    """The leader of each source's fullest group, and each of the user's own. None is ranked."""
    seen = set()
    for row in rows:
        key = row["leader_digest"] if row["users_own"] else row["source"]
        if (
            key not in seen
            and row["operation"] == step.operation
            and _has_shape(row, step)
            and _has_dtype(row, step)
        ):
            seen.add(key)
            yield {
                "name": step.name,
                **{name: row[name] for name in ("users_own", "source", "benchmark", "device")},
                "implementation": row["leader"],
                "dtype": next(iter(row["compute_dtypes"] or ()), None),
                "time_ns": row["leader_time_ns"],
                "run_digest": row["leader_digest"],
                "measured": MEASURED,
            }


def _is_on(device: str, gpu: str, peaks: Sequence[Peak]) -> bool:
    if peak := peak_of(device, peaks):
        return peak.gpu == gpu and "MIG" not in device
    return set(gpu_words(device)) <= set(gpu_words(gpu))


def _has_shape(row: Row, step: Operation) -> bool:
    if step.operation == "gemm":
        is_batched = any(axis_value(row, name) not in (None, 1) for name in ("l", "batch_size"))
        return not is_batched and all(axis_value(row, name) == size for name, size in step.axes.items())
    # A kernel on one GPU need not say that it is not split.
    sizes = {
        name: size for name, size in step.axes.items() if (name, size) not in (("tp_size", 1), ("ep_size", 1))
    }
    return all(axis.has == axis.wanted for axis in compare(row, sizes))


def _has_dtype(row: Row, step: Operation) -> bool:
    """A user's own timing may name no type."""
    if not row["compute_dtypes"]:
        return bool(row["users_own"])
    has, wanted = row["compute_dtypes"][0], step.types.get("kv_dtype") or step.types["dtype"]
    # The 16-bit types run at one speed.
    has, wanted = (storage_width(dtype.replace("bf16", "fp16")) or dtype for dtype in (has, wanted))
    return bool(has == wanted)
