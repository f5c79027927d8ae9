"""`best`, with the libraries' times of the same operation beside the runs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ...errors import InputError
from ...model.library import FRAMEWORKS, SOURCE
from ...queries import best as runs
from ...queries import search, wording
from ...queries.answer import Answer
from ...queries.axes import Axes, Size, asked_sizes
from ...queries.search_terms import usual_axis
from ...storage.database import Database, Row
from . import layer, models, operations, timings
from .models import Model
from .operations import Operation, Setup
from .timings import Tables, between, label
from .views import MissingTablesError

# The axes that name one shape. Attention also takes seq_len in place of context_len, for prefill.
SHAPE_AXES = {
    "gemm": ("m", "n", "k"),
    "attention": ("batch_size", "context_len", "num_heads", "num_kv_heads", "head_dim"),
    "attention_mla": ("batch_size", "context_len", "num_heads"),
    "moe": ("num_tokens", "hidden_size", "intermediate_size", "topk", "num_experts"),
}
_NO_SHAPE = "For the libraries' times, name gemm, attention, mla or moe with its axes, or give --model."
_OTHER_WAY = "Library times are means of a few replays with a warm L2, and do not compare with a run's."


def part_of(row: Row) -> str:
    """Which part of `best`'s answer a row is in: sizes, suites or libraries."""
    if row["source"] == SOURCE:
        return "libraries"
    return "suites" if row["match"] == "suite" else "sizes"


def best(
    db: Database,
    text: str = "",
    model: str | None = None,
    axes: Axes | None = None,
    dtype: str | None = None,
    gpu: str | None = None,
    source: str | None = None,
    direction: str | None = None,
) -> Answer:
    """The runs, and then a row for each framework. Its `versions` has the shape's time in each version."""
    if not text.strip() and not model:
        raise InputError(
            "Name an operation, such as `best rmsnorm`, or a model, such as --model Llama-3.1-8B."
        )
    described = None
    if model:
        with suppress(InputError):
            described = models.named(db, model)
    sizes, wanted = asked_sizes(axes), search.search_for(db, text, gpu, source, dtype)
    found = runs.leaders(db, runs.narrowed(db, wanted, model, direction, any_model=bool(described)), sizes)
    found = replace(
        found, rows=[row | {"versions": None} for row in found.rows], added=[*found.added, "versions"]
    )
    if source not in (None, SOURCE) or direction not in (None, "forward") or (model and not described):
        return found
    notes: list[str] = []
    try:
        rows = list(_timed(db, text, described, sizes, dtype, gpu, notes))
    except (InputError, MissingTablesError) as error:
        rows, notes = [], [str(error)]
    if rows:
        blank = dict.fromkeys(found.columns())
        rows = [blank | _as_leader(row) for row in rows]
    if source == SOURCE:  # It has no runs, so there is no need to explain why none matched.
        caveats = [] if rows or notes else [_NO_SHAPE if timings.gpus(db) else timings.NOT_FETCHED]
    else:
        caveats = ["No run matches."] if rows and not found.rows else list(found.caveats)
    return replace(found, rows=found.rows + rows, caveats=[*caveats, *dict.fromkeys(notes)])


def _timed(
    db: Database,
    text: str,
    model: Model | None,
    sizes: Sequence[Size],
    dtype: str | None,
    gpu: str | None,
    notes: list[str],
) -> Iterator[Row]:
    """Adds to `notes` what would find more."""
    words = search.search_for(db, text).words
    kind = next((word.operation for word in words if word.operation), None)
    if any(word.kind not in ("op", "gpu", "dtype") for word in words) or not (kind in SHAPE_AXES or model):
        return
    gpu = gpu or " ".join(word.typed for word in words if word.kind == "gpu")
    dtype = dtype or next(
        (word.terms[0].removeprefix("dtype:") for word in words if word.kind == "dtype"), None
    )
    if not (known := timings.gpus(db)):
        return
    if not (gpus := timings.gpus_named(db, gpu) if gpu else known):
        notes.append(f"The library timings are of the {wording.either(known)}.")
    elif model and not gpu:
        notes.append("Add --gpu for the libraries' times of this model.")
        return
    for tables in (Tables(db, name) for name in gpus):
        for size in sizes:
            axes = {usual_axis(name): value for name, value in size.items()}
            if model:
                rows = [
                    row
                    for row in _of_model(tables, model, axes, dtype, notes)
                    if kind in (None, row["operation"])
                ]
            elif kind and (step := _operation(kind, axes, layer.our_dtype(dtype or "bf16"), notes)):
                rows = list(_across_versions(tables, step, bool(gpu), notes))
            else:
                return
            yield from (row | {"gpu": tables.gpu} for row in rows if row["time_ns"])


def _of_model(tables: Tables, model: Model, axes: Size, dtype: str | None, notes: list[str]) -> list[Row]:
    batch = axes.get("batch_size") or axes.get("num_tokens") or axes.get("m") or 1
    is_prefill = axes.get("seq_len", 1) > 1
    context = axes["seq_len"] if is_prefill else axes.get("context_len", layer.CONTEXT)
    phase, weights = "prefill" if is_prefill else "decode", layer.weights_dtype(model, dtype)
    setup = Setup(phase, batch, context, 1, 1, weights, "bf16", layer.DISTRIBUTION)
    notes.append(
        f"The library rows are {phase} at batch {batch} and context {context}. `layer` adds them up."
    )
    return layer.at_setup(tables, model, setup, dict.fromkeys(tables.frameworks())).operations


def _operation(kind: str, given: Size, dtype: str, notes: list[str]) -> Operation | None:
    names, axes = list(SHAPE_AXES[kind]), dict(given)
    if is_prefill := "context_len" in names and axes.get("seq_len", 1) > 1:
        names[1] = "seq_len"
    if kind in ("gemm", "moe"):
        axes.setdefault(
            names[0], axes.get("num_tokens") or axes.get("batch_size", 0) * axes.get("seq_len", 1)
        )
    if not all(axes.get(name) for name in names):
        notes.append(f"For the libraries' times, give each of the axes {', '.join(names)}.")
        return None
    shape = {name: axes[name] for name in names}
    if kind == "gemm":
        return operations.gemm(kind, shape["m"], shape["n"], shape["k"], dtype)
    if kind == "moe":
        notes.append(f"The library rows have a {layer.DISTRIBUTION} load on the experts.")
        return operations.moe(
            shape | {name: axes.get(name) or 1 for name in ("tp_size", "ep_size")}, dtype, layer.DISTRIBUTION
        )
    return operations.attention("prefill" if is_prefill else "decode", shape, dtype)


def _across_versions(tables: Tables, step: Operation, of_one_gpu: bool, notes: list[str]) -> Iterator[Row]:
    """For all GPUs at once, only the newest version is read."""
    for framework in tables.frameworks():
        rows = [timing.row() for timing in islice(tables.timings(step, framework), None if of_one_gpu else 1)]
        if rows:
            versions = [
                {name: row[name] for name in ("version", "time_ns", "basis")} for row in reversed(rows)
            ]
            about = {"name": step.name, "operation": step.operation, "axes": dict(step.axes)}
            dtype = step.types.get("kv_dtype") or step.types["dtype"]
            yield rows[0] | about | {"dtype": dtype, "bound_ns": tables.bound_ns(step), "versions": versions}
        elif of_one_gpu:
            notes.append(f"{FRAMEWORKS[framework]} has no time. {tables.why_none(step, framework)}")


def _as_leader(row: Row) -> Row:
    is_measured = row["basis"] == "measured"
    return {
        "source": SOURCE,
        "benchmark": row["name"],
        "operation": row["operation"],
        "direction": "forward",
        **dict.fromkeys(("axes", "sizes"), row["axes"]),
        **dict.fromkeys(("hardware", "device"), row["gpu"]),
        "dtypes": [row["dtype"]],
        "compute_dtypes": [row["dtype"]],
        "leader": label(row),
        "leader_time_ns": row["time_ns"],
        "leader_latency_ns": row["time_ns"] if is_measured else None,
        "leader_statistic": "mean",
        "leader_peak_share": row["bound_ns"] and row["bound_ns"] / row["time_ns"],
        "leader_findings": [],
        "leader_replications": [],
        "match": "exact" if is_measured else "interpolated",
        "remarks": [] if is_measured else [f"±{row['error']:.0%}, between {between(row['neighbours'])}"],
        "caveats": [layer.NOT_RANKED, _OTHER_WAY, *row["caveats"]],
        "versions": row.get("versions"),
    }
