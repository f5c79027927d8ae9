"""Citations of a run, and of a Parquet snapshot by its checksum, as text or BibTeX."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from .. import markup
from ..errors import InputError
from ..model.addresses import without_folders
from ..queries import run_details, wording
from ..storage.database import Database, Row
from . import export_files

_RUN_FACTS = """run_digest source publisher external_id benchmark title implementation status latency_ns
    statistic observed_at rank group_size licence credit is_sample time_ns suite_cases score_unit
    users_own"""


class Citation(NamedTuple):
    facts: Row
    """What `--format json` prints."""
    text: str
    bibtex: str


def of_run(db: Database, name: str) -> Citation:
    """What the run measured, where and when it was read, and on what terms."""
    run = run_details.summary(db, name)
    # Prefer a real fetch or import to the sample.
    seen = min(run["provenance"], key=lambda sighting: sighting["route"] == "sample")
    facts: Row = {field: run[field] for field in _RUN_FACTS.split()}
    facts |= {
        "score": run["ranked_score"],
        "url": without_folders(seen["url"]),
        "retrieved_at": seen["fetched_at"],
        "snapshot_id": seen["snapshot_id"],
        "export_checksum": db.export_checksum,
    }
    author, title, notes = run["credit"] or run["publisher"], _run_title(facts), _run_notes(facts)
    fields = {
        "author": _verbatim(author),
        "title": _verbatim(title),
        "year": f"{run['observed_at'] or seen['fetched_at']:%Y}",
        "url": quote(facts["url"], safe=":/?&=@%+,"),
        "urldate": f"{seen['fetched_at']:%Y-%m-%d}",
    }
    return _citation(facts, run["run_digest"][7:19], [f"{author}. {title}.", facts["url"]], fields, notes)


def of_export(folder: Path) -> Citation:
    """It names no author, so that it suits a blind review. A damaged snapshot cannot be cited."""
    if fault := next(export_files.damage(folder), None):
        raise InputError(fault)
    manifest = export_files.read_manifest(folder)
    checksum, licences = manifest["checksum"], manifest["licences"]
    runs, names = manifest["tables"]["runs"]["rows"], manifest.get("names", [])
    title = f"A kernelhouse snapshot of {runs:,} kernel benchmark results"
    title += f": {', '.join(names)}" if names else ""
    credits = [f"Includes results of {source['credit']} ({source['licence']})." for source in licences]
    facts = {"checksum": checksum, "runs": runs, "names": names, "licences": licences}
    fields, notes = {"key": "kernelhouse", "title": _verbatim(title)}, [f"SHA-256 {checksum}.", *credits]
    return _citation(facts, f"snapshot-{checksum[:12]}", [f"{title}."], fields, notes)


def _citation(facts: Row, key: str, heading: list[str], fields: dict[str, str], notes: list[str]) -> Citation:
    """The text starts with `heading`, and the BibTeX entry with `fields`. Both end with the notes."""
    fields = fields | {"note": markup.latex(" ".join(notes))}
    body = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    text = "\n".join(map(markup.terminal, [*heading, *notes]))
    return Citation(facts, text, f"@misc{{kernelhouse-{key},\n{body}}}")


def _verbatim(text: str) -> str:
    """Braces keep BibTeX from splitting a name or changing the case."""
    return f"{{{markup.latex(text)}}}"


def _run_title(run: Row) -> str:
    figures, time = wording.figures(run), markup.duration(run["time_ns"])
    if time and (run["statistic"] or run["suite_cases"]):
        statistic = wording.statistic(run["statistic"], run["suite_cases"])
        figures = figures.replace(time, f"{time} ({statistic})", 1)
    who = run["implementation"] or run["external_id"] or "A run"
    return f"{who} on {run['benchmark']} ({run['title']}): {figures or 'not timed'}"


def _run_notes(run: Row) -> list[str]:
    place = f"Rank {run['rank']} of {run['group_size']}" if run["rank"] else "Not ranked"
    origin = "the bundled sample, snapshot" if run["is_sample"] else "snapshot"
    checksum = run["export_checksum"]
    return [
        f"{place}. Retrieved {run['retrieved_at']:%Y-%m-%d}, in {origin} {run['snapshot_id']}.",
        f"Digest {run['run_digest']}.",
        *([f"From the Parquet snapshot with SHA-256 {checksum}."] if checksum else []),
        f"Licence: {run['licence'] or ('that of its owner' if run['users_own'] else 'unknown')}.",
    ]
