"""Evaluations against each other, problem by problem."""

from collections.abc import Sequence
from itertools import combinations

from ...storage.database import Database, Row
from . import intervals
from .scoring import FACETS, SQL, Line, Rules, evaluations_of

_COUNTS = ("wins", "losses", "ties", "undecided", "suspect_wins", "suspect_losses")
_FIGURES = (*_COUNTS[:3], "win_share", "win_share_low", "win_share_high", *_COUNTS[3:])


def duels(db: Database, scored: Sequence[Line], rules: Rules) -> list[Row]:
    """Paired wins and losses of each two evaluations of one level, or why the two cannot be paired."""
    evaluations = sorted(evaluations_of(scored), key=lambda evaluation: evaluation["level"])
    found = {
        (a["evaluation_id"], b["evaluation_id"]): {
            **{"a": a["name"], "b": b["name"], "level": a["level"]},
            **{"a_id": a["evaluation_id"], "b_id": b["evaluation_id"]},
            **dict.fromkeys(_FIGURES),
            "why_not": differences(a, b),
        }
        for a, b in combinations(evaluations, 2)
        if a["level"] == b["level"]
    }
    if paired := [ids for ids, duel in found.items() if not duel["why_not"]]:
        a_ids, b_ids = map(list, zip(*paired, strict=True))
        query = db.file(
            SQL / "duel.sql", a=a_ids, b=b_ids, k=rules.best_of, evaluated_only=rules.evaluated_only
        )
        for ids in paired:  # Two subsets may have no problem in common.
            found[ids] |= dict.fromkeys(_COUNTS, 0)
        for row in query.rows():
            found[row["a_id"], row["b_id"]] |= row | _win_share(row["wins"], row["losses"])
    return list(found.values())


def columns_for(evaluation_id: str, all_duels: Sequence[Row]) -> Row:
    """The column `pairs`: an evaluation's duels, from its side. A single duel is also given as columns."""
    pairs = []
    for duel in all_duels:
        if not duel["why_not"] and evaluation_id in (duel["a_id"], duel["b_id"]):
            side = {"against": duel["b"]} | {name: duel[name] for name in _FIGURES}
            if evaluation_id == duel["b_id"]:
                side |= {"against": duel["a"], "wins": duel["losses"], "losses": duel["wins"]}
                side |= {"suspect_wins": duel["suspect_losses"], "suspect_losses": duel["suspect_wins"]}
                side |= _win_share(side["wins"], side["losses"])
            pairs.append(side)
    return (pairs[0] if len(pairs) == 1 else dict.fromkeys(("against", *_FIGURES))) | {"pairs": pairs}


def _win_share(wins: int, losses: int) -> Row:
    low, high = intervals.of_share(wins, wins + losses)
    share = wins / (wins + losses) if wins + losses else None
    return {"win_share": share, "win_share_low": low, "win_share_high": high}


def differences(a: Row, b: Row) -> str | None:
    """Why two evaluations do not pair. One GPU in common is enough, as each problem is judged alone."""
    found = [f"{f} ({a[f] or 'undeclared'} against {b[f] or 'undeclared'})" for f in FACETS if a[f] != b[f]]
    if a["gpus"] and b["gpus"] and not set(a["gpus"]) & set(b["gpus"]):
        found.append(f"GPU ({' and '.join(a['gpus'])} against {' and '.join(b['gpus'])})")
    return ", ".join(found) or None
