"""Which rows an export holds, and how it keeps local paths out of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .. import schema
from ..errors import InputError
from ..marts import MARTS
from ..model import addresses
from ..queries import lookup
from ..storage.database import Database, literal

_LINKS = {"url", "code_url"}
_MESSAGES = {"locator", "reason", "detail", "details", "errors", "notes", "options", "failure", "note"}
# The folders of a file URL or an absolute path, which starts a text or follows a space, quote or bracket.
_FOLDERS = r"""(^|[\s"'(=\[])(?:file://)?/(?:[^/\s"\\][^/"\\:;\n]*/)+"""
_NAMED_BY_CHOSEN_RUNS = """digest IN (
    WITH RECURSIVE named(digest) AS (
        SELECT run_digest FROM chosen
        UNION
        SELECT unnest(regexp_extract_all(m.spec, 'sha256:[0-9a-f]{64}'))
        FROM named JOIN core.manifests m USING (digest))
    FROM named)"""


@dataclass(frozen=True)
class Selection:
    sources: list[str] | None = None
    """Every row of these sources. None: no limit."""
    own_of: Sequence[str] = ()
    """Of these sources, only the user's own runs."""
    names: list[str] | None = None
    """Only the imports with these names, and the runs that they are scored against."""
    with_source: bool = False
    """Also the code of evaluated kernels, and the errors that may quote it."""

    def query(self, view: str, columns: Mapping[str, str]) -> str:
        """The SQL of a view's exported rows."""
        select = ", ".join(f'{_portable(column, kind)} AS "{column}"' for column, kind in columns.items())
        table = f'"{view}"'
        if not self.with_source and (private := schema.private_columns(view)):
            replaced = ", ".join(f'{sql} AS "{column}"' for column, sql in private.items())
            table = f"(SELECT * REPLACE ({replaced}) FROM {table})"
        if self.sources is None and self.names is None:
            return f"SELECT {select} FROM {table}"
        return (
            f"WITH chosen AS ({self._runs()}) SELECT {select} FROM {table} WHERE {self._rows(view, columns)}"
        )

    def _runs(self) -> str:
        keep = "true"
        if self.sources is not None:
            keep = f"({_among('source', self.sources)} OR (users_own AND {_among('source', self.own_of)}))"
        if self.names is not None:
            has_name = _among("(options ->> 'name')", self.names)
            named = f"""SELECT run_digest FROM core.versions JOIN core.sightings USING (version)
                WHERE series IN (SELECT series FROM core.snapshots WHERE {has_name})"""
            needed = (
                path.read_text(encoding="utf-8") for path in sorted(MARTS.glob("*/sql/scored_against.sql"))
            )
            more = (f"SELECT run_digest FROM ({sql}\n) WHERE {_among('name', self.names)}" for sql in needed)
            keep += f" AND run_digest IN ({' UNION '.join([named, *more])})"
        return f"SELECT run_digest, group_key, problem_key, family, source FROM core.results WHERE {keep}"

    def _rows(self, view: str, columns: Mapping[str, str]) -> str:
        if view == "manifests":
            return _NAMED_BY_CHOSEN_RUNS
        if view == "families":
            return "family IN (SELECT family FROM chosen)"
        if "rerun_digest" in columns:  # a row has figures of two runs, whose sources have their own terms
            return " AND ".join(
                f"{run} IN (SELECT run_digest FROM chosen)" for run in ("run_digest", "rerun_digest")
            )
        if self.sources is not None and not set(schema.sources_needed(view)) <= set(self.sources):
            return "false"
        of_the_sources = "true" if self.sources is None else _among("source", self.sources)
        if self.names is not None:
            if view == "sources":
                return "source IN (SELECT source FROM chosen)"
            if schema.is_of_a_mart(view) and "name" in columns:
                return f"{of_the_sources} AND {_among('name', self.names)}"
            return _of_chosen_runs(columns)
        # A mart's view may show its benchmark's figures beside a user's own.
        if self.own_of and not schema.is_of_a_mart(view) and view != "snapshots":
            return f"{of_the_sources} OR {_of_chosen_runs(columns)}"
        return of_the_sources


def select(
    db: Database, sources: Sequence[str] | None, unrestricted: bool, names: Sequence[str] | None
) -> Selection:
    """Check what was asked for. `unrestricted` leaves out the published rows whose terms limit reuse."""
    known = db.sql(
        "SELECT source FROM groups UNION SELECT source FROM library_files ORDER BY source"
    ).column()
    if unknown := [source for source in sources or () if source not in known]:
        raise lookup.candidates(f"No run has the source {unknown[0]!r}. Choose from:", known)
    chosen, own_of = None if sources is None else sorted(set(sources)), []
    if unrestricted:
        restricted = db.sql("SELECT source FROM sources WHERE restricted").column()
        with_own = db.sql("SELECT DISTINCT source FROM core.groups WHERE users_own").column()
        own_of = [source for source in chosen or known if source in restricted and source in with_own]
        chosen = [source for source in chosen or known if source not in restricted]
    if chosen == [] and not own_of:
        raise InputError("No source is left to export. The view `sources` says which are restricted.")
    return Selection(chosen, own_of, None if names is None else _imports_named(db, names))


def _imports_named(db: Database, patterns: Sequence[str]) -> list[str]:
    from fnmatch import fnmatchcase

    known = db.sql(
        """SELECT options ->> 'name' AS name FROM core.snapshots WHERE in_force
           UNION SELECT name FROM core.evaluations ORDER BY name"""
    )
    names, found = list(filter(None, known.column())), set()
    for pattern in patterns:
        matching = [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]
        if not matching:
            raise lookup.candidates(f"No import is named {pattern!r}. These are imported:", names)
        found.update(matching)
    return sorted(found)


def _of_chosen_runs(columns: Mapping[str, str]) -> str:
    if key := next((key for key in ("run_digest", "group_key", "problem_key") if key in columns), None):
        return f"{key} IN (SELECT {key} FROM chosen)"
    if "snapshot_id" in columns:
        return """snapshot_id IN (
            SELECT snapshot_id FROM core.dated_sightings JOIN core.versions USING (version)
            WHERE run_digest IN (SELECT run_digest FROM chosen))"""
    return "false"


def _among(expression: str, values: Sequence[str]) -> str:
    return f"list_contains([{', '.join(map(literal, values))}]::VARCHAR[], {expression})"


def _portable(column: str, kind: str) -> str:
    """A column's SQL for export: JSON becomes plain text, and local paths lose their folders."""
    value = f'"{column}"::VARCHAR' if kind == "JSON" else f'"{column}"'
    if column in _LINKS and kind == "VARCHAR":
        return f"regexp_replace({value}, {literal(addresses.FOLDERS)}, 'file:')"
    if column in _MESSAGES and kind in ("VARCHAR", "JSON"):
        return _without_folders(value)
    if column in _MESSAGES and kind == "VARCHAR[]":
        return f"list_transform({value}, lambda line: {_without_folders('line')})"
    return value


def _without_folders(text: str) -> str:
    return rf"regexp_replace({text}, {literal(_FOLDERS)}, '\1file:', 'g')"
