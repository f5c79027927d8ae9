"""The table that a paper reports for KernelBench evaluations."""

import math
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from ...errors import InputError
from ...queries import lookup
from ...storage.database import Database, Row

_SQL = Path(__file__).with_name("sql")
THRESHOLDS = (0.0, 1.0, 2.0)
_FACETS = ("level", "host", "gpus", "revision", "precision")


def scores(
    db: Database, names: Sequence[str], thresholds: Sequence[float] = THRESHOLDS, best_of: int = 1
) -> list[Row]:
    """One row per evaluation and matching baseline. One with no baseline keeps its rates, and says why."""
    if not 1 <= best_of <= 10**6 or not thresholds or not all(0 <= p < math.inf for p in thresholds):
        raise InputError("Give p as numbers from 0 up, and the best of 1 sample or more.")
    known = db.sql("SELECT DISTINCT name FROM core.kernelbench_evaluations ORDER BY name").column()
    if not known:
        raise InputError("No evaluation is imported. Try `kernelhouse import FOLDER --level 1`.")
    if unknown := [name for name in names if name not in known]:
        raise lookup.candidates(f"No evaluation is named {unknown[0]!r}. These are imported:", known)
    thresholds = sorted(set(thresholds))
    rows = db.file(_SQL / "scores.sql", names=list(names or known), thresholds=thresholds, k=best_of).rows()
    return [_score(row, thresholds, best_of) for row in rows]


def duels(db: Database, scored: Sequence[Row], best_of: int = 1) -> list[Row]:
    """Paired wins and losses of each two evaluations of one level, or the facets that forbid them."""
    from scipy.stats import binomtest  # Slow to import, and only needed here.

    found = []
    for a, b in combinations({row["evaluation_id"]: row for row in scored}.values(), 2):
        if a["level"] != b["level"]:
            continue
        differing = [facet for facet in _FACETS if a[facet] != b[facet] or (facet == "gpus" and not a[facet])]
        duel: Row = {"a": a["name"], "b": b["name"], "level": a["level"]}
        duel |= {"a_id": a["evaluation_id"], "b_id": b["evaluation_id"]}
        duel |= dict.fromkeys(("wins", "losses", "ties", "win_share", "win_share_low", "win_share_high"))
        duel["why_not"] = (
            ", ".join(f"{f} ({a[f] or 'undeclared'} against {b[f] or 'undeclared'})" for f in differing)
            or None
        )
        if not differing:
            duel |= db.file(_SQL / "duel.sql", a=a["evaluation_id"], b=b["evaluation_id"], k=best_of).rows()[
                0
            ]
            if decided := duel["wins"] + duel["losses"]:
                low, high = binomtest(duel["wins"], decided).proportion_ci()
                duel |= {
                    "win_share": duel["wins"] / decided,
                    "win_share_low": float(low),
                    "win_share_high": float(high),
                }
        found.append(duel)
    return found


def _score(row: Row, thresholds: Sequence[float], best_of: int) -> Row:
    def shares(prefix: str) -> Row:
        values = row[f"{prefix}fast"] or [None] * len(thresholds)
        fast = {f"{prefix}fast_{p:g}": share for p, share in zip(thresholds, values, strict=True)}
        return fast | {f"{prefix}geomean_speedup": row[f"{prefix}geomean_speedup"]}

    return {
        **{name: row[name] for name in ("name", "level", "baseline")},
        "problems": row["scored_problems"],
        **{name: row[name] for name in ("samples", "compiled", "correct", "compile_rate", "correct_rate")},
        f"pass_at_{best_of}": row["pass_at_k"],
        **shares(""),
        **{name: row[name] for name in ("rejected", "unpaired", "suspects")},
        **shares("trusted_"),
        "findings": ["precision_unknown"] if row["baseline"] and not row["precision"] else [],
        **{
            name: row[name]
            for name in ("why_no_speedup", "host", "gpus", "revision", "precision", "evaluation_id")
        },
    }
