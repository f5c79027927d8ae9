"""Looking an operation up in one GPU's tables. A time always comes from one file."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...markup import duration
from ...model import library
from ...model.library import FRAMEWORKS, Peak, peak_of
from ...queries import lookup, wording
from ...queries.scripts import constant
from ...queries.search_terms import gpu_words
from ...storage.database import Database, Row
from . import estimates, views
from .estimates import Estimate, Grid
from .operations import Operation

# The axes along which a time may be interpolated, outermost first. Any other must match.
_ALONG = {
    "gemm": ("m", "n", "k"),
    "attention": ("num_heads", "batch_size", "context_len", "seq_len"),
    "attention_mla": ("batch_size", "context_len", "seq_len"),
    "block": ("batch_size", "context_len", "seq_len"),
    "grouped_gemm": ("num_tokens",),
    "moe": ("num_tokens",),
    "all_reduce": ("message_size",),
}
_VIEWS = {"attention_mla": "mla", "grouped_gemm": "mla_bmm"}
NOT_FETCHED = (
    "There are no library timings. `kernelhouse run` fetches them, and `run --sample` loads a slice."
)


class Timing(NamedTuple):
    file: Row
    operation: Operation
    estimate: Estimate

    def row(self) -> Row:
        """The columns that `layer` and `best` share."""
        points, names = self.estimate.points, along(self.operation)
        is_measured = len(points) == 1
        return {
            "framework": self.file["framework"],
            "version": self.file["version"],
            "time_ns": round(self.estimate.time_ns),
            "basis": "measured" if is_measured else "interpolated",
            "error": self.estimate.error,
            "neighbours": [
                {"axes": dict(zip(names, point.sizes, strict=True)), "time_ns": round(point.time_ns)}
                for point in points
                if not is_measured
            ],
            "kernel": ", ".join(sorted({point.kernel for point in points if point.kernel})) or None,
            "path": self.file["path"],
            "caveats": list(self._caveats()),
        }

    def _caveats(self) -> Iterator[str]:
        name, points = label(self.file), self.estimate.points
        if self.file["partial"]:
            yield f"The table {self.file['table_name']} of {name} is partial."
        if self.file["flagged_rows"] > self.file["row_count"] / 100:
            share = self.file["flagged_rows"] / self.file["row_count"]
            yield f"{share:.0%} of {name}'s {self.file['table_name']} rows have findings, and are left out."
        if any(point.kernels > 1 for point in points):
            yield f"{name} timed {self.operation.name} with several kernels. The fastest is shown."
        times = max(
            (point.repeats for point in points), key=lambda times: (max(times) / min(times), len(times))
        )
        if len(times) > 1:
            spread = f"{len(times)} times, from {duration(min(times))} to {duration(max(times))}"
            yield f"{name} timed a shape of {self.operation.name} {spread}. The median is used."
        of, dtype = (self.file["framework"], self.operation.table), self.operation.types["dtype"]
        if of == ("vllm", "gemm") and dtype == "fp8_block":
            yield "vLLM's fp8_block GEMMs were timed without a CUDA graph, so they include their launch."
        if of == ("sglang", "gemm") and library.value_bytes(dtype) < 2:
            yield "SGLang's fp8 and fp4 GEMMs include quantizing the activation."


class Tables:
    """The files of one GPU, less those that repeat another's times."""

    def __init__(self, db: Database, gpu: str) -> None:
        views.existing_folder(db)
        self._db, self.gpu = db, gpu
        self._files = db.sql(
            f"""FROM core.library_files WHERE hardware = {constant(gpu)} AND copy_of IS NULL
                ORDER BY version_order DESC, is_misfiled, path"""
        ).rows()
        self.peaks = known_peaks(db)
        self.peak = next((peak for peak in self.peaks if peak.gpu == gpu), None)
        self._grids: dict[tuple[str, ...], Grid] = {}

    def frameworks(self) -> list[str]:
        return [name for name in FRAMEWORKS if any(file["framework"] == name for file in self._files)]

    def files(self, framework: str, table: str | None = None, version: str | None = None) -> list[Row]:
        """Newest first. A version may be named as its rows or its folder name it."""
        return [
            file
            for file in self._files
            if file["framework"] == framework
            and table in (None, file["table_name"])
            and version in (None, file["version"], file["path"].split("/")[-2])
        ]

    def timings(self, operation: Operation, framework: str, version: str | None = None) -> Iterator[Timing]:
        """From each file that has a time for it, newest first."""
        # With an fp8 cache, some frameworks compute only in fp8.
        choices = [operation]
        if operation.types.get("kv_dtype") == "fp8":
            choices.append(operation._replace(types={**operation.types, "dtype": "fp8"}))
        sizes = [operation.axes[name] for name in along(operation)]
        for file in self.files(framework, operation.table, version) if operation.table else ():
            for choice in choices:
                if found := estimates.estimate(self._grid(file, choice), sizes, tiled=choice.table == "gemm"):
                    yield Timing(file, choice, found)
                    break

    def why_none(self, operation: Operation, framework: str, version: str | None = None) -> str:
        """What the framework's newest file has instead."""
        if not operation.table:
            return "No table has MLA of these head sizes."
        if not (files := self.files(framework, operation.table, version)):
            others = sorted({label(f) for f in self._files if f["table_name"] == operation.table})
            have = f" These have: {wording.first_few(others, 6)}." if others else ""
            return f"It has no table {operation.table} on the {self.gpu}.{have}"
        # The newest may be a small addition for one model.
        file = next(f for f in files if 10 * f["row_count"] >= max(other["row_count"] for other in files))
        fixed, names = _fixed(operation), along(operation)
        tests = [*_tests(operation)]
        # For each column, its values among the rows that match those before it.
        before = len(tests) - len(fixed)
        lists = [
            f"list(DISTINCT {name}) FILTER ({' AND '.join(tests[: before + place])})"
            for place, name in enumerate([*fixed, *names])
        ]
        [found] = self._db.sql(f"SELECT {', '.join(lists)} FROM {_read(file)}").table()[1]
        for name, values in zip([*fixed, *names], found, strict=True):
            known = sorted(value for value in values or () if value)
            if name in fixed and fixed[name] not in (values or ()):
                listed = wording.either(list(map(str, known)), 8) if known else "none"
                return f"Its table has no {name}={fixed[name]} here, only {listed}."
            if name in names and known and not known[0] <= operation.axes[name] <= known[-1]:
                return f"Its table has {name} from {known[0]} to {known[-1]}, not {operation.axes[name]}."
        grid: Any = self._grid(file, operation)
        for name in names:
            if (size := operation.axes[name]) not in grid:
                known = sorted(grid)
                near = [*[v for v in known if v < size][-1:], *[v for v in known if v > size][:1]]
                listed = " and ".join(map(str, near))
                return f"No usable rows with these sizes surround {name}={size}. Nearest: {name}={listed}."
            grid = grid[size]
        return f"Its row has the finding {grid[0][1]}, and is not used."

    def bound_ns(self, operation: Operation) -> float | None:
        """The least time that the GPU's peaks allow. None where that depends on the data, or on the links."""
        if not (self.peak and operation.table):
            return None
        axes, types = {**operation.axes, "matrices": 3}, operation.types
        axes.setdefault("context_len", axes.get("seq_len", 0))
        view = f"library_{_VIEWS.get(operation.operation, operation.operation)}"
        work = library.work(view, types.get("phase"), axes, lambda name, of: of(types[name]), self.peak)
        if not work:
            return None
        moved = work.bytes
        if operation.table == "moe":
            # At most, each choice of each token reads another expert. A balanced load does so, and
            # so does a single token.
            read = min(axes["num_tokens"] * axes["topk"], axes["num_experts"]) / axes["ep_size"]
            expert = 3 * axes["hidden_size"] * axes["intermediate_size"] / axes["tp_size"]
            moved = read * expert * library.weight_bytes(types["dtype"])
            is_known = types["distribution"] == "balanced" or axes["num_tokens"] == 1
            if not is_known and moved / 1e3 / self.peak.bandwidth > work.compute_ns:
                return None
        return float(max(work.compute_ns, moved / 1e3 / self.peak.bandwidth))

    def _grid(self, file: Row, operation: Operation) -> Grid:
        """The rows at the operation's value of the outermost axis, or else at two on each side of it."""
        first, *_ = names = along(operation)
        rows = f"""SELECT {", ".join(names)}, latency_ns, finding, kernel FROM {_read(file)}
            WHERE {" AND ".join([*_tests(operation), *(f"{name} > 0" for name in names)])}"""
        size = operation.axes[first]
        if (key := (rows, str(size))) not in self._grids:
            around = f"""WITH matching AS MATERIALIZED ({rows}) FROM matching WHERE {first} IN (
                (SELECT DISTINCT {first} FROM matching WHERE {first} < {size} ORDER BY 1 DESC LIMIT 2)
                UNION ALL
                (SELECT DISTINCT {first} FROM matching WHERE {first} > {size} ORDER BY 1 LIMIT 2))"""
            with self._db.lock:
                self._grids[key] = estimates.grid_of(
                    self._db.sql(f"{rows} AND {first} = {size}").table()[1]
                ) or estimates.grid_of(self._db.sql(around).table()[1])
        return self._grids[key]


def gpus(db: Database) -> list[str]:
    return db.sql(
        "SELECT DISTINCT hardware FROM core.library_files WHERE file IS NOT NULL ORDER BY 1"
    ).column()


def gpus_named(db: Database, typed: str) -> list[str]:
    """`H100` is the variant that has timings, but `H100 PCIe` is only that."""
    known = gpus(db)
    if peak := peak_of(typed.replace("_", " "), known_peaks(db)):
        return [gpu for gpu in known if gpu == peak.gpu]
    words = set(gpu_words(typed))
    return [gpu for gpu in known if words and words <= set(gpu_words(gpu))]


def one_gpu(db: Database, typed: str) -> str:
    if len(found := gpus_named(db, typed)) == 1:
        return found[0]
    if not (known := gpus(db)):
        raise lookup.candidates(NOT_FETCHED, [])
    lead = f"{typed!r} names several GPUs." if found else f"The GPU {typed!r} has no library timings."
    raise lookup.candidates(f"{lead} Choose from:", found or known)


def along(operation: Operation) -> list[str]:
    return [name for name in _ALONG[operation.operation] if name in operation.axes]


def label(row: Mapping[str, Any]) -> str:
    """Such as `vLLM 0.24.0`."""
    return f"{FRAMEWORKS.get(row['framework'], row['framework'])} {row['version'] or ''}".strip()


def between(neighbours: Sequence[Row]) -> str:
    """Such as `n=16384 and 51200`."""
    values = {name: sorted({point["axes"][name] for point in neighbours}) for name in neighbours[0]["axes"]}
    return ", ".join(f"{name}={v[0]} and {v[-1]}" for name, v in values.items() if len(v) > 1)


def _fixed(operation: Operation) -> Row:
    exact = {name: size for name, size in operation.axes.items() if name not in along(operation)}
    # The sizes first, so that a message names the types that this shape has.
    return exact | dict(operation.types)


def _tests(operation: Operation) -> Iterator[str]:
    yield "true"
    if operation.operation == "attention" and "window_size" not in operation.axes:
        yield "window_size IS NULL"
    if "seq_len" in operation.axes:
        yield "context_len = seq_len"
    elif "context_len" in operation.axes:
        yield "seq_len = 1"
    yield from (f"{name} = {constant(value)}" for name, value in _fixed(operation).items())


def _read(file: Row) -> str:
    # A file may hold rows of two GPUs.
    return f"(FROM {views.read(constant(file['file']))} WHERE hardware = {constant(file['hardware'])})"


def known_peaks(db: Database) -> list[Peak]:
    return [Peak(**row) for row in db.sql(f"SELECT {', '.join(Peak._fields)} FROM core.peaks").rows()]
