"""What the warehouse can say about files that were just imported."""

from collections.abc import Sequence

from ..marts import MARTS
from ..storage.database import Database


def import_notes(db: Database, names: Sequence[str]) -> list[str]:
    """Each mart's remarks on the imports with these names, such as a missing baseline."""
    scripts = sorted(MARTS.glob("*/sql/import_notes.sql"))
    return [note for script in scripts for note in db.file(script, names=list(names)).column()]
