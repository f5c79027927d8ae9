"""Finding the run, problem or snapshot that a user names. An ambiguous name lists its candidates."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta

from ..errors import InputError
from ..storage.database import Database, Row
from .matching import Search, gpu_filter, parse
from .scripts import constant

_GROUP_COLUMNS = """source, benchmark, label, shapes, dtypes, axes, hardware, title, runs, entrants, family,
    problem_key, group_key, leader_digest, suite_cases, newer_stack"""
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_LISTED = 12


def candidates(lead: str, lines: Sequence[str]) -> InputError:
    more = [f"… and {len(lines) - _LISTED} more"] if len(lines) > _LISTED else []
    return InputError("\n  ".join([lead, *(line.replace("\n", " ") for line in lines[:_LISTED]), *more]))


def run_version(db: Database, name: str) -> int:
    """The version that a digest, a unique prefix of one or an external id names."""
    if not (name := name.strip()).removeprefix("sha256:"):
        raise InputError("Name a run by its digest, a unique prefix of that, or its external id.")
    versions = db.sql(f"FROM core.versions_named({constant(name)})").column()
    if not versions:
        # The last test takes a candidate's path as it was typed.
        part_of_a_name = """
            SELECT version FROM core.standing JOIN core.versions USING (version)
            WHERE regexp_matches(external_id, $pattern, 'i') OR implementation = $name
               OR ends_with(external_id, '.py') AND ends_with($name, '/' || external_id)"""
        # Never part of a number: an id that ends in 6871 is a typo, not a name for 68719.
        pattern = "(^|[^0-9])" * name[0].isdigit() + re.escape(name) + "($|[^0-9])" * name[-1].isdigit()
        versions = db.sql(part_of_a_name, name=name, pattern=pattern).column()
    if len(versions) == 1:
        return int(versions[0])
    if not versions:
        raise InputError(
            f"No run is named {name!r}. `kernelhouse find` and `leaderboard` show runs' digests."
        )
    described = """
        SELECT concat_ws('  ', run_digest[8:19], source, external_id, benchmark, implementation,
                         strftime(observed_at, '%Y-%m-%d %H:%M')) AS line
        FROM core.results WHERE version IN (SELECT unnest($versions)) ORDER BY source, benchmark, line"""
    lines = db.sql(described, versions=versions[:1000]).column()
    raise candidates(f"{name!r} names {len(versions)} runs. Choose one by its digest:", lines)


def one_problem(db: Database, text: str, gpu: str | None = None, source: str | None = None) -> list[Row]:
    """The groups of the one benchmark that `text` names. One with no runs has a row with no group."""
    search = Search([*parse(db, text, one_problem=True), *gpu_filter(gpu)], source)
    rows = search.query(db, _GROUP_COLUMNS).rows()
    if not rows:
        where = (f" on {gpu}" if gpu else "") + (f" in the source {source!r}" if source else "")
        raise InputError(f"No problem matches {text!r}{where}. Search with `kernelhouse find WORD`.")
    rows = [row for row in rows if row["entrants"]] or rows
    # Rows with one label are one problem, since an import may know it only by its number.
    if (
        len({row["label"] or row["benchmark"] for row in rows}) > 1
        and len({row["benchmark"] for row in rows}) > 1
    ):
        names = {(row["source"], row["benchmark"], row["label"] or "") for row in rows}
        lines = [
            f"{benchmark}  ({', '.join(filter(None, (label, source)))})"
            for source, benchmark, label in sorted(names)
        ]
        raise candidates(f"{text!r} matches {len(names)} problems. Name one:", lines)
    # The current stack's boards first, and then those with the most entrants.
    rows.sort(key=lambda row: (row["title"] or "", row["group_key"] or ""), reverse=True)
    return sorted(rows, key=lambda row: (bool(row["newer_stack"]), -(row["entrants"] or 0)))


def group_keys(groups: Sequence[Row]) -> list[str]:
    """The keys of `one_problem`'s rows. A problem with no runs has a row with no key."""
    return [group["group_key"] for group in groups if group["group_key"]]


def snapshot_number(db: Database, when: str | int, *, before: bool = False) -> int:
    """The snapshot with this number or id, or the last one by this UTC date, time or age, such as `7d`.

    A date means the end of that day. With `before` it means the start, and 0 is returned if none is so old.
    """
    if db.export_checksum:
        raise InputError("A Parquet snapshot holds no earlier boards. Ask the home that it came from.")
    text = str(when).strip()
    snapshots = db.sql(
        "SELECT number, snapshot_id, fetched_at, source FROM core.snapshots ORDER BY number"
    ).rows()
    found = [
        s
        for s in snapshots
        if text == str(s["number"]) or (len(text) >= 6 and s["snapshot_id"].startswith(text))
    ]
    if not found and (moment := _moment(text, time.min if before else time.max)):
        found = [s for s in snapshots if s["fetched_at"] <= moment]
        if before and not found:
            return 0
    if found:
        return int(found[-1]["number"])
    lines = [
        f"{s['number']}  {s['snapshot_id']}  {s['fetched_at']:%Y-%m-%d %H:%M:%S}  {s['source']}"
        for s in snapshots
    ]
    raise candidates(
        f"No snapshot matches {text!r}. Give a number, an id, a time or an age such as 7d:",
        lines[::-1],
    )


def _moment(text: str, time_of_a_date: time) -> datetime | None:
    try:
        if age := re.fullmatch(r"(\d+(?:\.\d+)?) ?([mhdw])", text):
            return datetime.now(UTC).replace(tzinfo=None) - timedelta(**{_UNITS[age[2]]: float(age[1])})
        moment = datetime.fromisoformat(text)
        if len(text) <= len("2026-01-01"):
            return datetime.combine(moment, time_of_a_date)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
