"""The tools that read. A docstring here is the description by which a model chooses its tool."""

import json
import sys
import threading
from collections import Counter
from typing import Annotated, Literal

import anyio
from pydantic import Field

from ...warehouse import InputError, KernelhouseError, Warehouse
from ...warehouse.marts.library import layer as layers
from ...warehouse.marts.library.best import part_of
from ...warehouse.marts.sol.standings import overall
from ...warehouse.storage.archive import Archive
from ...warehouse.storage.home import Home
from . import query as confined
from .replies import Reply, Row, brief, of_answer

SQL_LIMIT_S = 30
_QUERIES_AT_ONCE = 2  # Each has its own memory limit.

Gpu = Annotated[str | None, Field(description="Such as H100, H100 PCIe, B200 or hopper.")]
Source = Annotated[
    str | None, Field(description="Such as sol-execbench, kernelbench, flashinfer-bench or aiconfigurator.")
]
Dtype = Annotated[str | None, Field(description="Such as bf16, fp16, fp8 or nvfp4.")]
Axes = Annotated[
    dict[str, int | list[int]] | None,
    Field(description='Sizes, such as {"hidden_size": 4096} or {"m": [1, 64], "n": 6144, "k": 4096}.'),
]
Problem = Annotated[str, Field(description="A problem's name, a label such as L1/004, or a group_key.")]
Run = Annotated[
    str, Field(description="A run's digest from another reply, or an id such as submission/35829.")
]
Limit = Annotated[int, Field(ge=1, le=1000, description="The most rows. Fewer come if they do not fit.")]
Offset = Annotated[int, Field(ge=0, le=10**9, description="Rows to skip: the last reply's next_offset.")]

# Keys that repeat others, or that only join views. `sql` has them.
_KEYS = ("run_key", "comparison_key", "problem_key", "definition", "manifest", "first_seen_at")
_OF_GROUPS = (*_KEYS, "axes", "dtypes", "device", "family", "leader_latency_ns", "leader_replication_caveat")
_OF_RUNS = (*_KEYS, "latency_ns", "details", "family", "hardware", "replication_caveat")


class Questions:
    def __init__(self, home: Home) -> None:
        self._home, self._lock = home, threading.Lock()
        self._open: tuple[object, Warehouse] | None = None
        self._queries = anyio.Semaphore(_QUERIES_AT_ONCE)

    def warehouse(self) -> Warehouse:
        """The latest publish. The one before closes when its last question is answered."""
        home = self._home
        file = (home.database if home.database.exists() else home.root).stat() if home.root.exists() else None
        state = file and (file.st_ino, file.st_ctime_ns, Archive(home.archive).digest())
        with self._lock:
            if not self._open or self._open[0] != state:
                self._open = state, Warehouse(home.root)
            return self._open[1]

    def find(
        self,
        text: str = "",
        axes: Axes = None,
        gpu: Gpu = None,
        dtype: Dtype = None,
        source: Source = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> Reply:
        """Search every leaderboard for problems, by operation, model, entrant, part of a name or label.

        Use it to learn what exists, or a problem's name. A row is one comparable group, with its leader.
        For the fastest kernel of an operation, use best.
        """
        (house := self.warehouse()).find(text, axes=axes, gpu=gpu, dtype=dtype, source=source)
        found = house.answer()
        rows = [*found.rows, *(row | {"match": "nearest size"} for row in found.related)]
        return of_answer(rows, found.caveats, limit=limit, offset=offset, without=_OF_GROUPS)

    def best(
        self,
        operation: Annotated[str, Field(description="Such as gemm, rmsnorm, attention or moe.")] = "",
        axes: Axes = None,
        gpu: Gpu = None,
        dtype: Dtype = None,
        model: Annotated[
            str | None, Field(description="Only this model's kernels, such as DeepSeek-V3.")
        ] = None,
        source: Source = None,
        direction: Literal["forward", "backward", "both"] | None = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> Reply:
        """The best known kernel for an operation at each size, and how near it is to the hardware's limit.

        A row is one group's leader: its time, its code's address, and leader_peak_share (1 is the GPU's
        peak) or bound_ns (the least possible time). match says if it has the sizes asked for, is the
        nearest below or above, or is a suite's average. Single sizes come first, then suites such as
        SOL-ExecBench's, then (with a whole shape) vLLM's, SGLang's and TensorRT-LLM's times: the summary
        has each part's offset. Never rank rows against each other.
        """
        (house := self.warehouse()).best(
            operation, model=model, axes=axes, dtype=dtype, gpu=gpu, source=source, direction=direction
        )
        found = house.answer()
        parts = list(map(part_of, found.rows))
        summary = {name: {"offset": parts.index(name), "total": n} for name, n in Counter(parts).items()}
        return of_answer(
            found.rows, found.caveats, limit=limit, offset=offset, without=_OF_GROUPS, summary=summary
        )

    def layer(
        self,
        model: Annotated[
            str, Field(description="Such as Qwen3-32B, or the path of a Hugging Face config.json.")
        ],
        gpu: Annotated[str, Field(description="Such as H100 or B200.")],
        batch: Annotated[int, Field(description="Sequences.")] = 1,
        context: Annotated[int, Field(description="Tokens of each sequence.")] = layers.CONTEXT,
        phase: Literal["decode", "prefill"] = "decode",
        tp: Annotated[int | None, Field(description="GPUs that share the layer. Default: ep.")] = None,
        ep: Annotated[int, Field(description="Of those, how many ways the experts are split.")] = 1,
        dtype: Annotated[str | None, Field(description="The weights' type. Default: the model's.")] = None,
        kv_dtype: Literal["bf16", "fp8"] = "bf16",
        distribution: Annotated[
            str, Field(description="Of tokens over experts: balanced, power_law_1.01 or power_law_1.2.")
        ] = layers.DISTRIBUTION,
        framework: Annotated[
            str, Field(description="Only these of vllm,sglang,trtllm. NAME=VERSION picks a version.")
        ] = "",
        offset: Offset = 0,
    ) -> Reply:
        """What each operation of an LLM's layer takes on a GPU, and so where a better kernel would pay.

        A row is one operation in one of vLLM, SGLang and TensorRT-LLM: its time, its share of the layer,
        the hardware's bound_ns, and headroom (time over bound). The most to save is time_ns less bound_ns,
        which may be greatest where headroom is small. All depend much on batch, context and phase.
        basis is measured, interpolated (an estimate, with its relative error) or none.
        The summary has one layer's totals, what they leave out, and any leaderboard's kernel of these shapes.
        """
        (house := self.warehouse()).layer(
            model,
            gpu=gpu,
            batch=batch,
            context=context,
            phase=phase,
            tp=tp,
            ep=ep,
            dtype=dtype,
            kv_dtype=kv_dtype,
            distribution=distribution,
            framework=framework.replace(",", " ").split(),
        )
        found = house.answer()
        [summary] = found.related
        rows = summary["operations"]
        return of_answer(
            rows,
            found.caveats,
            offset=offset,
            without=["path"],
            summary=summary | {"operations": None, "caveats": None},
        )

    def leaderboard(
        self,
        problem: Problem,
        gpu: Gpu = None,
        source: Source = None,
        as_of: Annotated[str | None, Field(description="A UTC date, or an age such as 7d.")] = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> Reply:
        """Every ranked entrant of one problem, group by group.

        within_noise says that a row's time ties with the leader's. A board that is ranked by score may have
        a lower time below its leader.
        A group's first row on a page also has its reference_times, such as the baseline and the bound.
        """
        (house := self.warehouse()).leaderboard(problem, gpu=gpu, source=source, as_of=as_of)
        found = house.answer()
        times: dict[str, dict[str, float]] = {}
        for line in found.related:
            times.setdefault(line["group_key"], {})[line["name"]] = line["latency_ns"]
        rows = found.rows[:offset]
        rows += [row | {"reference_times": times.pop(row["group_key"], None)} for row in found.rows[offset:]]
        return of_answer(rows, found.caveats, limit=limit, offset=offset, without=_OF_RUNS)

    def records(
        self, problem: Problem, gpu: Gpu = None, source: Source = None, limit: Limit = 50, offset: Offset = 0
    ) -> Reply:
        """Who led a problem's boards, and when. For the user's own benchmark, its time at each commit."""
        (house := self.warehouse()).records(problem, gpu=gpu, source=source)
        found = house.answer()
        return of_answer(found.rows, found.caveats, limit=limit, offset=offset, without=_KEYS)

    def show(self, run: Run) -> Reply:
        """All that is known of one run: figures, method, doubts, reruns, notes, origin, licence and code."""
        (house := self.warehouse()).show(run)
        found = house.answer()
        return of_answer(found.rows, found.caveats, without=_KEYS)

    def compare(self, a: Run, b: Run) -> Reply:
        """Whether run a is really faster than run b. Use this, and never divide two times yourself.

        The verdict is faster, slower, tie, or incomparable with the facets that differ. ratio is a's time
        over b's.
        """
        (house := self.warehouse()).compare(a, b)
        found = house.answer()
        runs = {side: brief(run, ["version"]) for side, run in zip("ab", found.related, strict=True)}
        return of_answer(found.rows, found.caveats, summary=runs)

    def target(
        self,
        kernel: Annotated[str | None, Field(description="A label such as L1/004, an id or a name.")] = None,
        user: Annotated[str | None, Field(description="Also give this entrant's rank and gap.")] = None,
        trace: Annotated[
            str | None, Field(description="An imported trace to set beside the targets.")
        ] = None,
        gpu: Gpu = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> Reply:
        """What rank 1 takes on a SOL-ExecBench board: the score to beat, and each case's target time.

        Without a kernel, it lists the boards that look easiest to take. is_open means no known entry.
        """
        house = self.warehouse()
        if kernel:
            house.target(kernel, user=user, gpu=gpu, trace=trace)
        elif trace:
            raise InputError("A trace needs a kernel, such as L1/004.")
        else:
            house.targets(user=user, gpu=gpu)
        found = house.answer()
        return of_answer(found.rows, found.caveats, limit=limit, offset=offset, without=_KEYS)

    def standings(
        self,
        user: Annotated[str | None, Field(description="List this entrant's boards instead.")] = None,
        vs: Annotated[str | None, Field(description="The user's wins and losses against this rival.")] = None,
        since: Annotated[str | None, Field(description="Also the state at this UTC date, or 7d ago.")] = None,
        stack: Annotated[str | None, Field(description="Such as v1.1. Stacks are never mixed.")] = None,
        collection: Annotated[str | None, Field(description="Such as L1.")] = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> Reply:
        """Who does best across SOL-ExecBench: each entrant's boards, firsts and mean score, best first."""
        (house := self.warehouse()).standings(
            user=user, vs=vs, since=since, stack=stack, collection=collection
        )
        found = house.answer()
        rows = found.rows
        summary: Row = {"heading": found.heading}
        if vs:
            rows = [{"stack": row["stack"], **board} for row in found.rows for board in row["boards"]]
            summary = {"stacks": [row | {"boards": None} for row in found.rows]}
        elif not user:
            rows = [row | {"collections": _by_collection(row)} for row in overall(found).rows]
        without = [*_KEYS, *([] if since else ["previous_boards", "previous_firsts"])]
        return of_answer(rows, found.caveats, limit=limit, offset=offset, without=without, summary=summary)

    def score(
        self,
        names: Annotated[tuple[str, ...], Field(description="Evaluations, or patterns such as gpt-*.")] = (),
        table: Annotated[
            Literal["scores", "by_level", "duels"],
            Field(description="by_level has 95% intervals, and duels paired wins and losses."),
        ] = "scores",
        p: Annotated[tuple[float, ...], Field(description="The speed-ups of fast_p.")] = (0, 1, 2),
        best_of: Annotated[int, Field(description="Take each problem's best of this many samples.")] = 1,
        baseline: Annotated[str | None, Field(description="Only eager, compile or best.")] = None,
        evaluated_only: Annotated[
            bool, Field(description="Leave missing problems out, instead of failing them.")
        ] = False,
        pool: Annotated[
            tuple[str, ...], Field(description="For by_level: patterns, each for the seeds of one model.")
        ] = (),
        metrics: Annotated[
            tuple[str, ...], Field(description="For by_level: compiled, correct, fast_P, pass@K or geomean.")
        ] = (),
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> Reply:
        """KernelBench scores of the user's imported or stored evaluations: fast_p, pass@k and the geomean."""
        house = self.warehouse()
        rules: Row = {"p": p, "best_of": best_of, "baseline": baseline, "evaluated_only": evaluated_only}
        if table == "by_level":
            house.score_by_level(*names, metrics=metrics, pool=pool, **rules)
        elif pool or metrics:
            raise InputError("pool and metrics need the table by_level.")
        elif table == "duels":
            house.duels(*names, best_of=best_of)
        else:
            house.score(*names, **rules)
        found = house.answer()
        return of_answer(found.rows, found.caveats, limit=limit, offset=offset)

    async def sql(self, query: str, limit: Limit = 100, offset: Offset = 0) -> Reply:
        """One DuckDB SELECT over the warehouse's views, for what no other tool answers.

        Start with runs, leaderboard, problems and library_gemm. SHOW TABLES lists the rest, and
        duckdb_columns() has a comment on each column. Rank or divide times only within one group_key.
        Digests are whole here, so match the other tools' with LIKE 'sha256:DIGITS%'. It reads no other
        file, and has 30 s and 2 GB.
        """
        db = (await anyio.to_thread.run_sync(self.warehouse))._db
        request = {
            "database": {
                "home": str(self._home.root),
                "converted_file": db.converted_file,
                "caveats": db.caveats,
            },
            "alarm_s": int(SQL_LIMIT_S) + 2,
            "sql": query,
            "limit": limit,
            "offset": offset,
        }
        try:
            async with self._queries:
                with anyio.fail_after(SQL_LIMIT_S):
                    done = await anyio.run_process(
                        [sys.executable, "-P", "-m", confined.__name__],
                        input=json.dumps(request).encode(),
                        check=False,
                        stderr=None,
                        pass_fds=[] if db.converted_file is None else [db.converted_file],
                    )
        except TimeoutError:
            raise InputError(
                f"The query took more than {SQL_LIMIT_S} s. Filter earlier, or join fewer rows."
            ) from None
        if done.returncode:
            raise KernelhouseError(f"The query crashed. Perhaps: {confined.OUT_OF_MEMORY}")
        outcome: Reply | str = json.loads(done.stdout)
        if isinstance(outcome, str):
            raise InputError(outcome)
        return outcome


def _by_collection(entrant: Row) -> Row:
    return {
        name: {key: line[key] for key in ("boards", "firsts", "mean_score")}
        for name, line in entrant["collections"].items()
        if line["boards"]
    }
