"""What each operation of a model's layer takes on a GPU, framework by framework."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral

from ...errors import InputError
from ...markup import duration
from ...model.dtypes import precision
from ...model.library import FRAMEWORKS
from ...queries import lookup
from ...queries.search_terms import squash
from ...queries.wording import either
from ...storage.database import Database, Row
from . import models, operations, other_kernels
from .models import Model
from .operations import Operation, Setup
from .timings import Tables, Timing, label, one_gpu

CONTEXT = 4096
# Upstream's own choice for most models. Real routers are not balanced.
DISTRIBUTION = "power_law_1.01"
NOT_RANKED = "Each framework was timed by its own script, so their times are not ranked."
_MOST_BATCHES = 32
_ALIASES = {"fp4": "nvfp4", "fp8_e4m3": "fp8"}
_NO_TIME = dict.fromkeys(("version", "time_ns")) | {"basis": "none", "error": None}


@dataclass(frozen=True)
class Layer:
    """One layer at one batch size. Its fields are the keys of `layer --format json`."""

    model: str
    layers: int
    gpu: str
    phase: str
    batch: int
    context: int
    tp: int
    ep: int
    dtype: str
    kv_dtype: str
    distribution: str | None
    total_ns: dict[str, int | None]
    """By framework. Null if one of its operations has no time."""
    operations: list[Row]
    """A row for each operation and framework."""
    not_covered: list[Row]
    """The `name` and `bound_ns` of what no table has, and so no total includes."""
    other_kernels: list[Row]
    """Leaderboards' and the user's own timings of the same shapes. They were measured another way."""
    caveats: list[str]


def layer(
    db: Database,
    model: str | os.PathLike[str],
    gpu: str,
    *,
    batch: int | Iterable[int] = 1,
    context: int = CONTEXT,
    phase: str = "decode",
    tp: int | None = None,
    ep: int = 1,
    dtype: str | None = None,
    kv_dtype: str = "bf16",
    distribution: str = DISTRIBUTION,
    frameworks: Sequence[str] = (),
) -> list[Layer]:
    """A layer for each batch size."""
    tables = Tables(db, one_gpu(db, gpu))
    described = models.load(db, model)
    batches = [_size("--batch", size) for size in (batch if isinstance(batch, Iterable) else [batch])]
    if not 0 < len(batches) <= _MOST_BATCHES:
        raise InputError(f"--batch takes from 1 to {_MOST_BATCHES} sizes.")
    if phase not in ("decode", "prefill"):
        raise InputError(f"The phase is decode or prefill, not {phase!r}.")
    ep = _size("--ep", ep)
    tp = ep if tp is None else _size("--tp", tp)
    if ep > 1 and not described.experts:
        raise InputError(f"{described.name} has no experts. Leave out --ep.")
    if tp % ep:
        raise InputError(f"--ep spreads the experts over the GPUs of --tp, so {ep} must divide {tp}.")
    weights = weights_dtype(described, dtype)
    setup = Setup(phase, 1, _size("--context", context), tp, ep, weights, our_dtype(kv_dtype), distribution)
    versions = _versions(tables, frameworks)
    others = other_kernels.candidates(db, [tables.gpu])[tables.gpu]
    return [
        with_other_kernels(
            at_setup(tables, described, replace(setup, batch=size), versions), described, others
        )
        for size in dict.fromkeys(batches)
    ]


def caveats(layers: Sequence[Layer]) -> list[str]:
    """Those of the layers and of their rows, each once."""
    of_rows = [caveat for one in layers for row in one.operations for caveat in row["caveats"]]
    return list(dict.fromkeys([*of_rows, *(caveat for one in layers for caveat in one.caveats)]))


def flat(layers: Sequence[Layer]) -> list[Row]:
    """Each operation's row, with what its layer says of it."""
    return [
        {"batch": one.batch, **row}
        | {name: value for name, value in vars(one).items() if name not in (*row, "operations")}
        | {"total_ns": one.total_ns[row["framework"]]}
        | {"other_kernels": [other for other in one.other_kernels if other["name"] == row["name"]]}
        for one in layers
        for row in one.operations
    ]


def our_dtype(typed: str) -> str:
    name = precision(typed).replace("-", "_")
    return _ALIASES.get(name, name)


def weights_dtype(model: Model, typed: str | None) -> str:
    """`fp8` is the model's own kind of fp8, if it has one."""
    if typed:
        return "fp8_block" if (our_dtype(typed), model.dtype) == ("fp8", "fp8_block") else our_dtype(typed)
    if not model.dtype:
        raise InputError(f"The type of the weights of {model.name} is not known. Give --dtype, such as fp8.")
    return model.dtype


def with_other_kernels(one: Layer, model: Model, candidates: Sequence[Row]) -> Layer:
    setup = Setup(**{field.name: getattr(one, field.name) for field in fields(Setup)})
    steps = operations.of_layer(model, setup)
    return replace(
        one, other_kernels=[row for step in steps for row in other_kernels.of_shape(step, candidates)]
    )


def at_setup(tables: Tables, model: Model, setup: Setup, versions: dict[str, str | None]) -> Layer:
    """The layer as the library's tables alone give it."""
    steps, block = operations.of_layer(model, setup), operations.mla_block(model, setup)
    rows: list[Row] = []
    totals = {}
    for framework, version in versions.items():
        own = list(_rows(tables, steps, block, framework, version))
        times = [row["time_ns"] for row in own]
        totals[framework] = total = None if None in times else sum(times)
        rows += [row | {"share": total and row["time_ns"] / total} for row in own]
    # A block follows the operations that it stands for.
    order = [step.name for step in steps]
    order.insert(sum(step.in_block for step in steps), "mla_block")
    rows.sort(key=lambda row: order.index(row["name"]))
    settings: Row = vars(setup) | {"distribution": setup.distribution if model.experts else None}
    bandwidth = tables.peak and tables.peak.bandwidth
    return Layer(
        model.name,
        model.layers,
        tables.gpu,
        **settings,
        total_ns=totals,
        operations=rows,
        not_covered=[
            {"name": name, "bound_ns": bandwidth and round(moved / 1e3 / bandwidth)}
            for name, moved in operations.untimed_bytes(model, setup).items()
        ],
        other_kernels=[],
        caveats=list(_caveats(model, rows)),
    )


def _rows(
    tables: Tables, steps: Sequence[Operation], block: Operation | None, framework: str, version: str | None
) -> Iterator[Row]:
    def newest(step: Operation) -> Timing | None:
        return next(tables.timings(step, framework, version), None)

    def row(step: Operation, timing: Timing | None, bound_ns: float | None) -> Row:
        found = timing.row() if timing else {"framework": framework, **_NO_TIME, "neighbours": []}
        caveats = found.pop("caveats", [])
        if not timing:
            name = label({"framework": framework, "version": version})
            caveats = [f"{name} has no time for {step.name}. {tables.why_none(step, framework, version)}"]
        elif step.table == "moe" and tables.peak and not bound_ns:
            every = duration(tables.bound_ns(step._replace(types={**step.types, "distribution": "balanced"})))
            caveats.append(
                f"The experts have no bound, as a skewed load may skip some. A balanced load's is {every}."
            )
        elif step.table == "moe" and bound_ns and found["time_ns"] < bound_ns:
            # DeepSeek's router keeps half of its groups of experts, whatever load it is offered.
            caveats.append(f"{label(found)} is too quick to have read its experts, so it has no headroom.")
            bound_ns = None
        return {
            "name": step.name,
            "operation": step.operation,
            "axes": dict(step.axes),
            "dtype": (timing.operation if timing else step).types["dtype"],
            **found,
            **{name: found.get(name) for name in ("kernel", "path")},
            "bound_ns": bound_ns and round(bound_ns),
            "headroom": found["time_ns"] / bound_ns if timing and bound_ns else None,
            "caveats": caveats,
        }

    parts = [step for step in steps if step.in_block]
    if block and _needs_block(tables, block, parts, framework, version) and (whole := newest(block)):
        bounds = [tables.bound_ns(part) for part in parts]
        yield row(block, whole, sum(filter(None, bounds)) or None)
        steps = steps[len(parts) :]
    for step in steps:
        yield row(step, newest(step), tables.bound_ns(step))


def _needs_block(
    tables: Tables, block: Operation, parts: Sequence[Operation], framework: str, version: str | None
) -> bool:
    """The parts say more than the block, unless one has no time or the framework has stopped timing it."""
    if not (blocks := tables.files(framework, block.table, version)):
        return False
    [core] = [part for part in parts if part.operation == "attention_mla"]
    kernels = tables.files(framework, core.table, version)
    if not kernels or kernels[0]["version_order"] < blocks[0]["version_order"]:
        return True
    return not all(next(tables.timings(part, framework, version), None) for part in parts)


def _caveats(model: Model, rows: Sequence[Row]) -> Iterator[str]:
    yield NOT_RANKED
    if any(row["basis"] == "interpolated" for row in rows):
        yield "About nine estimates in ten are within their stated error."
    if model.experts and (dense := model.experts.dense_layers):
        yield f"This is a layer with experts. {dense} of the model's {model.layers} have a plain MLP instead."
    if any(row["name"] == "mla_block" for row in rows):
        yield "mla_block is attention with its projections, norms and RoPE, timed as one."
    if any((row["headroom"] or 1) < 1 for row in rows):
        yield "A time below its bound may have found its data in L2, which is not flushed between replays."


def _versions(tables: Tables, asked: Sequence[str]) -> dict[str, str | None]:
    """The version that was asked for of each framework to show. None stands for its newest."""
    known = tables.frameworks()
    spellings = {squash(text): name for name in known for text in (name, FRAMEWORKS[name])}
    chosen: dict[str, str | None] = {}
    for text in asked:
        typed, _, version = map(str.strip, text.partition("="))
        if not (name := spellings.get(squash(typed))):
            raise lookup.candidates(f"{typed!r} has no timings on the {tables.gpu}. These have:", known)
        if name in chosen:
            raise InputError(f"--framework names {name} twice. `best` shows a shape across versions.")
        if version and not tables.files(name, version=version):
            versions = list(dict.fromkeys(file["version"] for file in tables.files(name)))
            raise InputError(f"{name} has no version {version} on the {tables.gpu}, only {either(versions)}.")
        chosen[name] = version or None
    return chosen or dict.fromkeys(known)


def _size(option: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 0 < int(value) < 2**24:
        raise InputError(f"{option} takes whole numbers from 1 to {2**24 - 1}, not {value!r}.")
    return int(value)
