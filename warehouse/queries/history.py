"""What a refresh changed, and finding an entrant by name."""

from pathlib import Path

from ..errors import InputError
from ..storage.database import Database
from . import lookup
from .answer import Answer

_SQL = Path(__file__).with_name("sql")


def changes(db: Database, since: str | int | None = None, user: str | None = None) -> Answer:
    """What changed in the last refresh or after `since`. With `user`, the places that they won and lost."""
    if since is None:
        [number] = db.sql("SELECT coalesce(core.before_last_refresh(), 0)").column()
    else:
        number = lookup.snapshot_number(db, since, before=True)
    if user is not None:
        query = db.file(_SQL / "places.sql", user=entrant(db, user), since=number)
        return Answer.of(query, f"No place of {user} changed.")
    query = db.sql(f"""
        FROM changes_since({number:d})
        ORDER BY list_position(['new_leader', 'revised_bound', 'revised', 'unlisted', 'new'], change),
                 source, benchmark, title, external_id, detail""")
    return Answer.of(query, "Nothing changed.")


def entrants_named(db: Database, name: str, family: str | None = None) -> list[str]:
    """The implementations or users with this name, in any case; or else those whose names contain it."""
    found: list[str] = db.sql(
        """SELECT DISTINCT implementation FROM core.versions JOIN core.groups USING (group_key)
           WHERE family = coalesce($family, family) AND contains(lower(implementation), lower(trim($name)))
             AND trim($name) <> ''
           ORDER BY ALL""",
        name=name,
        family=family,
    ).column()
    whole = [other for other in found if other.strip().lower() == name.strip().lower()]
    return [name] if name in found else whole or found


def entrant(db: Database, name: str, family: str | None = None) -> str:
    """The one implementation or user that `name` matches."""
    found = entrants_named(db, name, family)
    if len(found) > 1:
        raise lookup.candidates(f"{name!r} matches {len(found)} entrants. Name one:", found)
    if not found:
        raise InputError(
            f"No entrant is named {name!r}. `kernelhouse standings` and `leaderboard` list them."
        )
    return found[0]
