"""The caveats of `score`: missing baselines and samples, and suspect samples."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ...queries.wording import first_few
from ...storage.database import Row
from ..reruns.audit import WEAKNESSES
from . import judged
from .pairing import differences
from .scoring import Line, Rules

_DOUBTS = {
    **{flaw: f"prove nothing, as the audit found that {words}" for flaw, words in WEAKNESSES.items()},
    "beats_peak": "are suspect, as they are faster than the GPU can be",
    "excessive_speedup": "are suspect, with a speed-up over 10 or KernelBench's own flag",
    "stale_problem": "are suspect, as their baseline timed other code",
}
_UNCHECKED = {
    "unknown_sizes": "were not checked against the GPU's limits, as their sizes are unknown. To check them, "
    "import it and its baseline with --revision",
    "unknown_gpu": "were not checked against the GPU's limits, as its peaks are unknown",
    "unknown_work": "were not checked against the GPU's limits, as no least work is known for them",
    "bytes_only": "were checked against the GPU's bandwidth but not its FLOP/s, as algebra may save FLOPs",
}
_LISTED = 12


def notes(scored: Sequence[Line], duels: Sequence[Row], rules: Rules) -> list[str]:
    """Each remark once, after the names of all the evaluations that it is about."""
    lines_of: dict[str, list[Line]] = {}
    for line in scored:
        lines_of.setdefault(line.evaluation["evaluation_id"], []).append(line)
    names = [own[0].evaluation["label"] for own in lines_of.values()]
    about: dict[str, list[str]] = {}
    for name, own in zip(names, lines_of.values(), strict=True):
        level = f" (level {own[0].evaluation['level']})" if names.count(name) > 1 else ""
        for remark in _remarks(own, rules):
            about.setdefault(remark, []).append(name + level)
    found = [f"{first_few(who, _LISTED)}: {remark}" for remark, who in about.items()]
    label = dict(zip(lines_of, names, strict=True))
    unpaired = [
        f"{label[d['a_id']]} and {label[d['b_id']]} are not paired: they differ in {d['why_not']}."
        for d in duels
        if d["why_not"]
    ]
    found += list(dict.fromkeys(unpaired))[:_LISTED]
    evaluations = {id: own[0].evaluation for id, own in lines_of.items()}
    if any(_differ_only_in_host(evaluations[d["a_id"]], evaluations[d["b_id"]]) for d in duels):
        found.append("If they ran on one machine, withdraw them and import them again with the same --host.")
    return found


def _remarks(own: Sequence[Line], rules: Rules) -> Iterator[str]:
    evaluation = own[0].evaluation
    if evaluation["why_no_speedup"]:
        yield "\n  ".join([f"no speed-ups. {evaluation['why_no_speedup']}", *evaluation["advice"]])
    elif not evaluation["precision"]:
        matches = [other for other in evaluation["nearest"] if other["same_host"] and other["same_precision"]]
        what = "it and its baseline" if any(other["origin"] == "file" for other in matches) else "it"
        yield f"precision_unknown. If it was fp32, import {what} again, adding `--precision fp32`."
    if evaluation["judged"] and not evaluation["level"]:
        yield "level 0 stands for your own references."
    yield from judged.remarks(evaluation["judged"], rules.best_of, rules.evaluated_only)
    yield from sample_remarks([row for line in own for row in line.outcomes])
    if (unnumbered := own[0].missing - (evaluation["level_problems"] - evaluation["problems"])) > 0:
        yield (
            f"no sample is numbered below {rules.best_of} in {unnumbered} of its problems, which count as "
            "missing. A higher --best-of takes in later samples."
        )
    size = evaluation["level_problems"]
    if size > evaluation["problems"] and not (evaluation["revision"] or rules.evaluated_only):
        # `evaluate` counted them in its checkout.
        has = (
            "the level has"
            if evaluation["judged"]
            else "with no declared revision, the level is taken to have"
        )
        yield f"{has} {size} problems. For a subset, or problems of your own, add --evaluated-only."
    if evaluation["rejected"]:
        yield f"unreadable records are in no rate ({evaluation['rejected']}); see the view `rejects`."
    if len(evaluation["pass_at"]) < rules.best_of:
        yield f"some problem has fewer than {rules.best_of} samples, so there is no pass@{rules.best_of}."


def sample_remarks(outcomes: Sequence[Row]) -> Iterator[str]:
    """Which samples are suspect, unchecked or unpaired, from an evaluation's rows of `sql/outcomes.sql`."""

    def problems(rows: Iterable[Row]) -> str:
        return judged.problems(sorted({row["problem_id"] for row in rows}))

    for doubt, verdict in _DOUBTS.items():
        if suspect := [row for row in outcomes if doubt in row["doubts"]]:
            yield f"the correct samples of {problems(suspect)} {verdict}."
    trusted = [row for row in outcomes if row["trusted_speedup"]]
    for cause, verdict in _UNCHECKED.items():
        if unchecked := [row for row in trusted if row["unchecked"] == cause]:
            # Leaving out the problems' numbers lets many evaluations share one remark.
            which = "all trusted samples" if len(unchecked) == len(trusted) else problems(unchecked)
            yield f"the times of {which} {verdict}."
    if weak := [row for row in outcomes if row["weak_at_some_revision"]]:
        yield (
            f"at an audited revision, a wrong kernel passes {problems(weak)}. Its samples stay "
            "trusted, as their problems' code is unknown. To find out, import it and its baseline with "
            "--revision."
        )
    unpaired = [row for row in outcomes if row["unpaired"] and not row["missing"]]
    for baseline, rows in groupby(unpaired, lambda row: row["baseline"]):
        yield (
            f"correct samples count as failures against {baseline} on {problems(rows)}, "
            "as they or their baselines have no time on that GPU."
        )


def _differ_only_in_host(a: Row, b: Row) -> bool:
    return a["host"] != b["host"] and not differences(a, b | {"host": a["host"]})
