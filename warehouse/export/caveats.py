"""What to know before sharing a Parquet snapshot."""

from collections.abc import Iterator
from pathlib import Path

from ..storage.database import Database, Row
from .parquet import personal_labels


def export_caveats(db: Database, folder: Path, manifest: Row) -> Iterator[str]:
    if labels := personal_labels(db, folder):
        yield (
            f"These labels hold your user or machine name: {', '.join(labels)}. For a blind review, "
            "withdraw them, and import or evaluate those files with another --name and --host."
        )
    for source in manifest["licences"]:
        if source["restricted"]:
            yield f"It holds {source['source']}, whose terms limit reuse: {source['licence']}."
