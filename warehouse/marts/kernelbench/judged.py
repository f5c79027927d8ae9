"""What a score says of kernels that `evaluate` judged: their flags, what was unjudged, and their claims."""

from collections.abc import Iterator, Sequence

from ...queries.wording import first_few
from ...storage.database import Row

_CLAIMS = {
    "not_correct": "not correct here",
    "slower": "over 10% slower than claimed on the same model of GPU",
    "time_unchecked": "timed on other hardware, so the times were not compared",
    "unchecked": "unjudged",
}


def columns(samples: Sequence[Row], best_of: int) -> Row:
    """`samples` are one evaluation's rows of `sql/judged.sql`."""
    claimed = [sample["verdict"] for sample in samples if sample["claimed_correct"]]
    return {
        "flags": sorted(_flagged(samples, best_of)),
        "unjudged_problems": _unjudged(samples),
        "claimed_correct": len(claimed),
        "claims_held": claimed.count("correct"),
    }


def remarks(samples: Sequence[Row], best_of: int, evaluated_only: bool) -> Iterator[str]:
    called = {sample["problem_id"]: sample["problem"] for sample in samples}  # A user's own has no number.
    for flag, flagged in sorted(_flagged(samples, best_of).items()):
        yield f"the speed-ups of {problems([called[id] for id in flagged])} are flagged {flag}."
    if replaced := [_label(sample) for sample in samples if sample["replaces_other_code"]]:
        yield (
            f"other code was evaluated under this name for {problems(replaced)}, and only the newest counts. "
            "To score both, give each its own --name."
        )
    if unjudged := [called[id] for id in _unjudged(samples)]:
        rule = "are left out" if evaluated_only else "count as missing. --evaluated-only leaves them out"
        yield f"the samples of {problems(unjudged)} are unjudged, as the problem cannot tell, and {rule}."
    if claimed := [sample for sample in samples if sample["claimed_correct"]]:
        held = sum(sample["verdict"] == "correct" for sample in claimed)
        parts = [f"{held} of the {len(claimed)} claims of a correct kernel in its eval_results.json held"]
        for claim, words in _CLAIMS.items():
            if which := [_label(sample) for sample in claimed if sample["claim"] == claim]:
                parts.append(f"{words}: {problems(which)}")
        yield "; ".join(parts) + "."


def problems(numbers: Sequence[int | str]) -> str:
    return f"problem{'s' * (len(numbers) > 1)} {first_few(numbers, 12)}"


def _label(sample: Row) -> str:
    return ("{problem} (sample {sample_id})" if sample["sample_id"] else "{problem}").format_map(sample)


def _unjudged(samples: Sequence[Row]) -> list[int]:
    return sorted({sample["problem_id"] for sample in samples if sample["verdict"] == "unjudged"})


def _flagged(samples: Sequence[Row], best_of: int) -> dict[str, list[int]]:
    """Each flag, with the problems whose scored sample has it."""
    scored = [sample for sample in samples if sample["speedup"] and sample["sample_id"] < best_of]
    best = {sample["problem_id"]: sample for sample in sorted(scored, key=lambda sample: sample["speedup"])}
    found: dict[str, list[int]] = {}
    for problem in sorted(best):
        for flag in best[problem]["flags"]:
            found.setdefault(flag, []).append(problem)
    return found
