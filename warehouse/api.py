"""The warehouse as a Python object."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, Unpack

from .errors import InputError
from .export import citation
from .marts.kernelbench import scorecard, scoring
from .marts.library import best
from .marts.library import layer as layers
from .marts.sol import standings, targets
from .opening import open_database
from .queries import boards, comparing, history, records, run_details, search
from .queries.answer import Answer, Page
from .queries.axes import Axes
from .storage.home import Home

if TYPE_CHECKING:
    import polars as pl


class Paging(TypedDict, total=False):
    limit: int | None
    offset: int


class Warehouse:
    """A read-only view of the warehouse as it was when opened. Open another to see a later refresh.

    `home` is the folder that `KERNELHOUSE_HOME` names by default, or a Parquet snapshot. Threads may
    share one. A run is named by its digest, a unique prefix of that, or its external id. A name that is
    unknown or ambiguous raises `InputError`. `**page` stands for `limit` (at most this many rows) and
    `offset` (skip this many first).
    """

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self._home = Home(home)
        self._db = open_database(self._home)
        self._last = threading.local()

    def caveats(self) -> list[str]:
        """The caveats of this thread's last answer, which the command prints on stderr.

        If it had no rows, they say why. A caveat about one row is a column of that row.
        """
        return list(self.answer().caveats)

    def answer(self) -> Answer:
        """This thread's last answer as the command has it: `rows` of plain values, `caveats`, and the
        `related` rows that its table also shows. After `sql` it has only the caveats."""
        last: Answer = getattr(self._last, "answer", Answer([]))
        return replace(last, caveats=[*last.caveats, *self._db.caveats])

    def sql(
        self, query: str, parameters: Mapping[str, Any] | Sequence[Any] = (), **page: Unpack[Paging]
    ) -> pl.DataFrame:
        """Any read-only query, with `?` or `$name` parameters. What it creates or sets ends with it."""
        with self._db.users_sql(query, parameters) as checked:
            return self._page(checked.frame(), Answer([]), **page)

    def find(
        self,
        text: str = "",
        *,
        axes: Axes | None = None,
        gpu: str | None = None,
        source: str | None = None,
        dtype: str | None = None,
        **page: Unpack[Paging],
    ) -> pl.DataFrame:
        """Matching problems from every source: a row for each of their groups, with its leader.

        Where `suite_cases` is set, the leader's figures are averages over a suite, whatever `axes` asks for.
        """
        return self._frame(search.find(self._db, text, axes, gpu, source, dtype), **page)

    def best(
        self,
        operation: str = "",
        *,
        model: str | None = None,
        axes: Axes | None = None,
        dtype: str | None = None,
        gpu: str | None = None,
        source: str | None = None,
        direction: Literal["forward", "backward", "both"] | None = None,
        **page: Unpack[Paging],
    ) -> pl.DataFrame:
        """Each group's leader for an operation, by size, or one for each kernel of a `model`.

        `match` says whether a row has the `axes` exactly, is the nearest below or above, or is a suite.
        An axis may have a list of values. `remarks` and `caveats` qualify each row.
        Library rows come last. Their `match` may be interpolated, and `versions` has each version's time.
        """
        found = best.best(self._db, operation, model, axes, dtype, gpu, source, direction)
        return self._frame(found, **page)

    def layer(
        self,
        model: str | os.PathLike[str],
        *,
        gpu: str,
        batch: int | Iterable[int] = 1,
        context: int = layers.CONTEXT,
        phase: Literal["decode", "prefill"] = "decode",
        tp: int | None = None,
        ep: int = 1,
        dtype: str | None = None,
        kv_dtype: str = "bf16",
        distribution: str = layers.DISTRIBUTION,
        framework: str | Sequence[str] = (),
    ) -> pl.DataFrame:
        """What one layer takes: a row for each batch size, operation and framework.

        `basis` is measured, interpolated or none. `total_ns` is the framework's, less `not_covered`.
        """
        found = layers.layer(
            self._db,
            model,
            gpu,
            batch=batch,
            context=context,
            phase=phase,
            tp=tp,
            ep=ep,
            dtype=dtype,
            kv_dtype=kv_dtype,
            distribution=distribution,
            frameworks=[framework] if isinstance(framework, str) else framework,
        )
        answer = Answer(layers.flat(found), layers.caveats(found), related=list(map(vars, found)))
        return self._page(answer.frame(("axes", "neighbours", "not_covered", "other_kernels")), answer)

    def leaderboard(
        self,
        text: str,
        *,
        gpu: str | None = None,
        source: str | None = None,
        as_of: str | int | None = None,
        **page: Unpack[Paging],
    ) -> pl.DataFrame:
        """The boards of one problem, group by group. `as_of` is a snapshot's number or id, or a UTC time."""
        return self._frame(boards.leaderboard(self._db, text, gpu, source, as_of), **page)

    def records(
        self, text: str, *, gpu: str | None = None, source: str | None = None, **page: Unpack[Paging]
    ) -> pl.DataFrame:
        """The succession of leaders in each group of one problem."""
        return self._frame(records.records(self._db, text, gpu, source), **page)

    def changes(
        self, *, since: str | int | None = None, user: str | None = None, **page: Unpack[Paging]
    ) -> pl.DataFrame:
        """What the last refresh brought, or all since a snapshot or `7d`. With `user`, their places."""
        return self._frame(history.changes(self._db, since, user), **page)

    def show(self, run: str) -> pl.DataFrame:
        """One row: the run, with its facets, findings, provenance, other versions and manifest."""
        found = run_details.show(self._db, run)
        return self._page(found.frame(as_json=("details", "facets", "shapes", "manifest")), found)

    def compare(self, a: str, b: str) -> pl.DataFrame:
        """One row: the `verdict`, and either the `ratio` of a's time over b's or the `differences`."""
        return self._frame(comparing.compare(self._db, a, b))

    def cite(self, run: str | None = None, *, format: Literal["text", "bibtex"] = "text") -> str:
        """A citation of the run; or, with none, of the Parquet snapshot that was opened."""
        if run is None and not self._db.export_checksum:
            raise InputError("Name a run to cite, or export a snapshot and open that.")
        cited = citation.of_export(self._home.root) if run is None else citation.of_run(self._db, run)
        self._last.answer = Answer([])
        return {"text": cited.text, "bibtex": cited.bibtex}[format]

    def targets(
        self, *, user: str | None = None, gpu: str | None = None, **page: Unpack[Paging]
    ) -> pl.DataFrame:
        """The current SOL-ExecBench boards that `user` does not lead, easiest first."""
        return self._frame(targets.easiest_targets(self._db, user, gpu), **page)

    def target(
        self, kernel: str, *, user: str | None = None, gpu: str | None = None, trace: str | None = None
    ) -> pl.DataFrame:
        """One row: a SOL board's `score_to_beat`, the `user`'s place, and each case's target time."""
        return self._frame(targets.target(self._db, kernel, user, gpu, trace))

    def standings(
        self,
        *,
        user: str | None = None,
        vs: str | None = None,
        since: str | int | None = None,
        stack: str | None = None,
        collection: str | None = None,
        **page: Unpack[Paging],
    ) -> pl.DataFrame:
        """Our tally of SOL-ExecBench's entrants; with `user`, their boards; with `vs`, against a rival."""
        return self._frame(standings.standings(self._db, user, vs, since, stack, collection), **page)

    def score(
        self,
        *names: str,
        p: Sequence[float] = scoring.THRESHOLDS,
        best_of: int = 1,
        baseline: str | None = None,
        evaluated_only: bool = False,
        **page: Unpack[Paging],
    ) -> pl.DataFrame:
        """fast_p and the geometric mean of the KernelBench evaluations that `names` match, or of all."""
        rules = scoring.Rules(p, best_of, baseline, evaluated_only)
        return self._frame(scorecard.scorecard(self._db, names, rules).answer(), **page)

    def score_by_level(
        self,
        *names: str,
        metrics: Sequence[str] = (),
        limit: int | None = None,
        offset: int = 0,
        **rules: Any,
    ) -> pl.DataFrame:
        """A row for each metric, model and level (null: overall), with its interval.

        `rules` are those of `score`, and `pool`: a list of patterns, each for the seeds of one model.
        """
        card = scorecard.scorecard(self._db, names, scoring.Rules(**rules), metrics=metrics)
        return self._frame(card.answer(), limit, offset)

    def score_table(
        self,
        *names: str,
        format: Literal["latex", "markdown"] = "latex",
        by_level: bool = False,
        metrics: Sequence[str] = (),
        pairs: bool = False,
        **rules: Any,
    ) -> str:
        """The tables that `kernelhouse score` prints. `rules`: as `score`."""
        blocks = metrics if by_level or metrics else None
        card = scorecard.scorecard(self._db, names, scoring.Rules(**rules), metrics=blocks, pairs=pairs)
        self._last.answer = Answer(card.rows, card.notes)
        return card.text(format)

    def score_plot(self, path: str | os.PathLike[str], *names: str, **rules: Any) -> None:
        """Write the fast_p curves as SVG, PDF or PNG, by the path's suffix. `rules`: as `score`."""
        scorecard.plot(self._db, Path(path).expanduser(), names, scoring.Rules(**rules))
        self._last.answer = Answer([])

    def duel(self, a: str, b: str, *, best_of: int = 1) -> pl.DataFrame:
        """Paired wins and losses of two evaluations, level by level."""
        return self.duels(a, b, best_of=best_of)

    def duels(self, *names: str, best_of: int = 1) -> pl.DataFrame:
        """Paired wins and losses of each two evaluations of one level that `names` match, or of all."""
        card = scorecard.scorecard(self._db, names, scoring.Rules(best_of=best_of), pairs=True)
        found = Answer(card.duels, card.answer().caveats)
        return self._page(found.frame(), found)

    def export(
        self,
        folder: str | os.PathLike[str],
        *,
        sources: Sequence[str] | None = None,
        unrestricted: bool = False,
        names: Sequence[str] | None = None,
        with_source: bool = False,
    ) -> dict[str, Any]:
        """Write a Parquet snapshot: of everything, of some `sources`, or of the imports with these `names`.

        `unrestricted` leaves out published rows whose terms limit reuse. `with_source` adds the code of
        evaluated kernels. Returns the manifest.
        """
        from .export.caveats import export_caveats
        from .export.parquet import export

        folder = Path(folder).expanduser()
        manifest = export(self._db, folder, sources, unrestricted, names, with_source)
        self._last.answer = Answer([], list(export_caveats(self._db, folder, manifest)))
        return manifest

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _frame(self, answer: Answer, limit: int | None = None, offset: int = 0) -> pl.DataFrame:
        if not answer.rows:
            logging.getLogger(__name__).warning("%s", " ".join(answer.caveats))
        return self._page(answer.frame(), answer, limit, offset)

    def _page(
        self, frame: pl.DataFrame, answer: Answer, limit: int | None = None, offset: int = 0
    ) -> pl.DataFrame:
        """Cut from the whole frame, so that every page has the same types."""
        page = Page(range(len(frame)), limit, offset)
        if limit or offset:
            frame = frame.slice(offset, sum(1 for _ in page))
        rows = answer.rows[offset : offset + len(frame)]
        self._last.answer = replace(answer, rows=rows, caveats=[*answer.caveats, *page.caveats])
        return frame
