"""A citation of one run: what it measured, where and when it was read, and on what terms."""

from urllib.parse import quote

from .. import markup
from ..model.addresses import without_folders
from ..storage.database import Database, Row
from . import run_details, wording

_FIELDS = """run_digest source publisher external_id benchmark title implementation status latency_ns
    statistic observed_at rank group_size licence credit is_sample time_ns suite_cases score_unit
    users_own"""


def citation(db: Database, name: str) -> Row:
    run = run_details.summary(db, name)
    # A real fetch or import, where there is one besides the sample.
    seen = min(run["provenance"], key=lambda sighting: sighting["route"] == "sample")
    return {field: run[field] for field in _FIELDS.split()} | {
        "score": run["ranked_score"],
        "url": without_folders(seen["url"]),
        "retrieved_at": seen["fetched_at"],
        "snapshot_id": seen["snapshot_id"],
        "export_checksum": db.export_checksum,
    }


def text(cited: Row) -> str:
    lines = [f"{cited['credit'] or cited['publisher']}. {_title(cited)}.", f"{cited['url']}", *_notes(cited)]
    return "\n".join(map(markup.terminal, lines))


def bibtex(cited: Row) -> str:
    fields = {
        # The inner braces keep BibTeX from splitting the name or changing the case.
        "author": f"{{{markup.latex(cited['credit'] or cited['publisher'])}}}",
        "title": f"{{{markup.latex(_title(cited))}}}",
        "year": f"{cited['observed_at'] or cited['retrieved_at']:%Y}",
        "url": quote(cited["url"], safe=":/?&=@%+,"),
        "urldate": f"{cited['retrieved_at']:%Y-%m-%d}",
        "note": markup.latex(" ".join(_notes(cited))),
    }
    return markup.bibtex(f"kernelhouse-{cited['run_digest'][7:19]}", fields)


def _title(cited: Row) -> str:
    figures, time = wording.figures(cited), markup.duration(cited["time_ns"])
    if time and (cited["statistic"] or cited["suite_cases"]):
        figures = figures.replace(
            time, f"{time} ({wording.statistic(cited['statistic'], cited['suite_cases'])})", 1
        )
    who = cited["implementation"] or cited["external_id"] or "A run"
    return f"{who} on {cited['benchmark']} ({cited['title']}): {figures or 'not timed'}"


def _notes(cited: Row) -> list[str]:
    place = f"Rank {cited['rank']} of {cited['group_size']}" if cited["rank"] else "Not ranked"
    origin = "the bundled sample, snapshot" if cited["is_sample"] else "snapshot"
    return [
        f"{place}. Retrieved {cited['retrieved_at']:%Y-%m-%d}, in {origin} {cited['snapshot_id']}.",
        f"Digest {cited['run_digest']}.",
        *(
            [f"From the Parquet snapshot with SHA-256 {cited['export_checksum']}."]
            * bool(cited["export_checksum"])
        ),
        f"Licence: {cited['licence'] or ('that of its owner' if cited['users_own'] else 'unknown')}.",
    ]
