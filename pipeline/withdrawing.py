"""Withdrawing snapshots. It needs the writer's lock; `api.withdraw` takes it, and publishes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..warehouse.errors import InputError
from ..warehouse.model.snapshots import Snapshot
from ..warehouse.queries import lookup
from ..warehouse.storage.archive import Archive, in_force
from ..warehouse.storage.home import Home

_SHORTEST_ID = 6


@dataclass
class Withdrawal:
    """What one withdrawal did."""

    id: str
    """Withdraw this to undo it."""
    withdrawn: list[Snapshot]
    failures: list[str] = field(default_factory=list)
    """Other snapshots that could not be published."""

    def as_dict(self) -> dict[str, Any]:
        withdrawn = [
            {
                "snapshot_id": snapshot.id,
                "source": snapshot.source,
                "mode": snapshot.mode,
                "name": snapshot.options.get("name"),
                "url": snapshot.entries[0].url if snapshot.entries else None,
            }
            for snapshot in self.withdrawn
        ]
        return {"id": self.id, "withdrawn": withdrawn, "failures": self.failures}


def withdraw(home: Home, targets: Sequence[str], refresh_id: str) -> Withdrawal:
    """Take snapshots out of force by id, or imports by name, path or the id of the command that made them."""
    if not targets:
        raise InputError("There is nothing to withdraw. Give an import's name, path or id.")
    archive = Archive(home.archive)
    snapshots = archive.snapshots()
    chosen = list({s.id: s for target in targets for s in _named(target, snapshots)}.values())
    return Withdrawal(record_withdrawal(archive, chosen, refresh_id).id, chosen)


def record_withdrawal(archive: Archive, snapshots: Sequence[Snapshot], refresh_id: str) -> Snapshot:
    ids = sorted(snapshot.id for snapshot in snapshots)
    return archive.record(snapshots[0].source, "withdraw", refresh_id, snapshots=ids).commit()


def imports_in_force(snapshots: Sequence[Snapshot]) -> list[Snapshot]:
    return [snapshot for snapshot in in_force(snapshots) if snapshot.mode in ("import", "rerun")]


def _named(target: str, snapshots: Sequence[Snapshot]) -> list[Snapshot]:
    imports, uri = imports_in_force(snapshots), Path(target).resolve().as_uri()
    may_be_id = len(target) >= _SHORTEST_ID
    found = (
        [s for s in snapshots if may_be_id and s.id.startswith(target)]
        or [s for s in imports if s.options.get("name") == target]
        or [s for s in imports if target and f"{s.entries[0].url}/".startswith(f"{uri}/")]
        # With the command's own withdrawals, so that the imports that it replaced come back.
        or [
            s
            for s in snapshots
            if may_be_id and s.refresh.startswith(target) and s.mode in ("import", "withdraw")
        ]
    )
    if found:
        return found
    lines = [f"{s.id}  {s.options.get('name', s.source)}  {s.entries[0].url}" for s in reversed(imports)]
    lead = f"No import has the id, name or path {target!r}."
    raise lookup.candidates(f"{lead} These can be withdrawn:" if lines else f"{lead} There are none.", lines)
