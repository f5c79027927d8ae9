"""Withdrawing snapshots. It needs the writer's lock; `api.withdraw` takes it, and publishes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ...sources.reruns import evaluations
from ...warehouse.errors import InputError
from ...warehouse.model.snapshots import Snapshot
from ...warehouse.queries import lookup
from ...warehouse.queries.wording import first_few
from ...warehouse.storage.archive import Archive, in_force, withdrawn_ids
from ...warehouse.storage.home import Home

_SHORTEST_ID = 6
_LISTED = 5


@dataclass
class Withdrawal:
    """What one withdrawal did."""

    id: str | None
    """Withdraw this to undo it. None if everything was withdrawn already."""
    withdrawn: list[Snapshot]
    already_withdrawn: list[Snapshot]
    failures: list[str] = field(default_factory=list)
    """Other snapshots that could not be published."""

    def as_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "withdrawn": list(map(_described, self.withdrawn)),
            "already_withdrawn": list(map(_described, self.already_withdrawn)),
            "failures": self.failures,
        }


def withdraw(home: Home, targets: Sequence[str], refresh_id: str) -> Withdrawal:
    """Withdraw snapshots by id, imports by name, path or their printed id, and evaluations by name."""
    if not targets:
        raise InputError("There is nothing to withdraw. Give an import's name, path or id.")
    archive = Archive(home.archive)
    snapshots = archive.snapshots()
    by_id = {snapshot.id: snapshot for snapshot in snapshots}
    runs_in = cache(lambda id: evaluations.names(by_id[id]))
    named = {s.id: s for target in targets for s in _named(target, targets, snapshots, runs_in)}.values()
    # Withdrawing again is no error: the first command may have been killed before it published.
    gone = withdrawn_ids(snapshots)
    chosen, already = [s for s in named if s.id not in gone], [s for s in named if s.id in gone]
    return Withdrawal(record_withdrawal(archive, chosen, refresh_id).id if chosen else None, chosen, already)


def record_withdrawal(archive: Archive, snapshots: Sequence[Snapshot], refresh_id: str) -> Snapshot:
    ids = sorted(snapshot.id for snapshot in snapshots)
    return archive.record(snapshots[0].source, "withdraw", refresh_id, snapshots=ids).commit()


def imports_in_force(snapshots: Sequence[Snapshot]) -> list[Snapshot]:
    return [snapshot for snapshot in in_force(snapshots) if snapshot.mode in ("import", "rerun")]


def _named(
    target: str, targets: Sequence[str], snapshots: Sequence[Snapshot], runs_in: Callable[[str], list[str]]
) -> list[Snapshot]:
    """`runs_in` gives the names of the runs that a snapshot evaluated."""
    imports = imports_in_force(snapshots)
    may_be_id = len(target) >= _SHORTEST_ID
    if may_be_id and (found := [s for s in snapshots if s.id.startswith(target)]):
        return found
    for snapshot in imports:
        if target in runs_in(snapshot.id) and (
            others := [n for n in runs_in(snapshot.id) if n not in targets]
        ):
            raise InputError(
                f"{target} was evaluated together with {first_few(others, _LISTED)}, and a campaign is "
                f"withdrawn whole. Name those too, or withdraw {snapshot.id}."
            )

    def by_name_or_path(among: Sequence[Snapshot]) -> list[Snapshot]:
        path = Path(target).expanduser() if target.startswith("~/") else Path(target)
        folder = f"{path.resolve().as_uri()}/"
        return [s for s in among if target in (s.options.get("name"), *runs_in(s.id))] or [
            s for s in among if target and f"{s.entries[0].url}/".startswith(folder)
        ]

    # Include the command's own withdrawals, so that the imports that it replaced come back.
    of_one_command = [
        s for s in snapshots if s.refresh.startswith(target) and s.mode in ("import", "withdraw")
    ]
    found = (
        by_name_or_path(imports)
        or (of_one_command if may_be_id else [])
        or by_name_or_path([s for s in snapshots if s.mode in ("import", "rerun")])
    )
    if found:
        return found
    lines = [
        f"{s.id}  {first_few(runs_in(s.id), _LISTED) or s.options.get('name', s.source)}  {s.entries[0].url}"
        for s in reversed(imports)
    ]
    lead = f"No import has the id, name or path {target!r}."
    raise lookup.candidates(f"{lead} These can be withdrawn:" if lines else f"{lead} There are none.", lines)


def _described(snapshot: Snapshot) -> dict[str, Any]:
    return {
        "snapshot_id": snapshot.id,
        "source": snapshot.source,
        "mode": snapshot.mode,
        "name": snapshot.options.get("name"),
        "url": snapshot.entries[0].url if snapshot.entries else None,
    }
