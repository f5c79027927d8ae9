"""How to get a baseline for an evaluation that has none. Commands and options are in backticks."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from ...storage.database import Row

EAGER = "torch-eager"
MODES = {
    "eager": EAGER,
    "compile": "torch-compile-inductor",
    "reduce-overhead": "torch-compile-inductor-reduce-overhead",
    "max-autotune": "torch-compile-inductor-max-autotune",
    "max-autotune-no-cudagraphs": "torch-compile-inductor-max-autotune-no-cudagraphs",
    "cudagraphs": "torch-compile-cudagraphs",
}
"""The baseline that each `--mode` of `rerun kernelbench` makes."""
_RERUN_PRECISIONS = (None, "fp32", "tf32", "bf16", "fp16")
_SETUP = ("host", "gpus", "revision", "precision")


def add(evaluations: Sequence[Row], baseline: str | None, former_hosts: Callable[[], list[Row]]) -> None:
    """Give each evaluation its `advice`. Those from one machine share one command for all their levels."""
    former_hosts = cache(former_hosts)
    # No other baseline can be added to what `evaluate` judged.
    lacking = [e for e in evaluations if e["why_no_speedup"] and e["method"] == "imported"]
    for evaluation in evaluations:
        levels = {other["level"] for other in lacking if all(other[f] == evaluation[f] for f in _SETUP)}
        if evaluation not in lacking:
            evaluation["advice"] = []
        elif not evaluation["gpus"] and evaluation["correct"]:
            evaluation["advice"] = [
                "Its records name no GPU. Import it again with --gpu and the baseline's name for it."
            ]
        else:
            near = [
                other
                for other in evaluation["nearest"]
                if other["same_gpu"] and baseline in (None, "best", other["baseline"])
            ]
            evaluation["advice"] = [
                *_declare(evaluation, near),
                *(() if near else _fetch_older(evaluation, former_hosts())),
                _rerun(evaluation, sorted(levels), baseline),
            ]


def _declare(evaluation: Row, near: Sequence[Row]) -> Iterator[str]:
    """How to match the nearest baseline on the same GPU, keeping any declared revision and precision."""
    for other in near:
        conflicts = [
            facet
            for facet in ("revision", "precision")
            if not other[f"same_{facet}"]
            and evaluation[facet]
            and (other[facet] or other["origin"] != "file")
        ]
        if (
            conflicts == ["revision"]
            and other["origin"] == "repository"
            and _is_commit(evaluation["revision"])
        ):
            host = (
                ""
                if other["same_host"]
                else f" If it ran on their host, {_move(evaluation, host=other['host'])}."
            )
            yield f"{_fetch(evaluation['revision'])} loads its revision's baselines.{host}"
            return
        if not conflicts:
            differing = [facet for facet in ("host", "revision", "precision") if not other[f"same_{facet}"]]
            steps = []
            if own := {facet: other[facet] for facet in differing if other[facet]}:
                steps.append(_move(evaluation, **own))
            if theirs := {facet: evaluation[facet] for facet in differing if not other[facet]}:
                steps.append(_import_again("the baseline", **theirs))
            what = " and ".join(", ".join(differing).rsplit(", ", 1))
            yield f"If it did share that baseline's {what}, {', and '.join(steps)}."
            return


def _fetch_older(evaluation: Row, former_hosts: Sequence[Row]) -> Iterator[str]:
    for former in former_hosts:
        gpus = [gpu for gpu in evaluation["gpus"] if gpu in former["gpus"]]
        if (
            gpus
            and evaluation["precision"] in (None, "fp32")
            and evaluation["revision"] in (None, former["revision"])
        ):
            revision = former["revision"]
            yield (
                f"Revision {revision[:12]} of the repository has baselines on {gpus[0]}, at its own problem "
                f"sizes. {_fetch(revision)} loads them. If the evaluation shared their host and revision, "
                f"{_move(evaluation, host=former['host'], revision=revision)}."
            )


def _rerun(evaluation: Row, levels: Sequence[int], baseline: str | None) -> str:
    host, revision, precision = (evaluation[facet] for facet in ("host", "revision", "precision"))
    mode = next((mode for mode, name in MODES.items() if name == baseline and name != EAGER), None)
    if precision not in _RERUN_PRECISIONS:
        flags = _flags(host=host, revision=revision, precision=precision)
        return f"Time the baselines on its machine, and import them with `{flags}`."
    flags = _flags(
        level=",".join(map(str, levels)),
        host=host,
        revision=revision or "HEAD",
        precision=precision,
        mode=mode,
    )
    text = f"To time the baselines, run this on its machine: `kernelhouse rerun kernelbench {flags}`."
    if not _is_commit(revision):
        # An imported baseline needs the revision too, or it would stop matching.
        has_file = any(other["origin"] == "file" and _matches(other) for other in evaluation["nearest"])
        what = "it and its baseline" if has_file else "it"
        text += f" Then {_import_again(what, revision=revision or 'HEAD')}."
    if not revision:
        text += " For HEAD, put the KernelBench commit that it used."
    return text


def _matches(baseline: Row) -> bool:
    return all(baseline[f"same_{facet}"] for facet in ("host", "gpu", "revision", "precision"))


def _fetch(revision: str) -> str:
    return f"`KERNELHOUSE_KERNELBENCH_REVISION={revision[:12]} kernelhouse run --only kernelbench`"


def _move(evaluation: Row, **options: str) -> str:
    """How to import it again. A new host makes a second import, so the first must be withdrawn."""
    ids = evaluation["imports_with_a_host"] if options.get("host") not in (None, evaluation["host"]) else []
    return (f"run `kernelhouse withdraw {' '.join(ids)}` and " if ids else "") + _import_again(**options)


def _import_again(what: str = "it", **options: str) -> str:
    return f"import {what} again, adding `{_flags(**options)}`"


def _flags(**options: str | None) -> str:
    return " ".join(
        f"--{name}{'=' if value[0] == '-' else ' '}{shlex.quote(value)}"
        for name, value in options.items()
        if value
    )


def _is_commit(revision: str | None) -> bool:
    """False for a revision that was kept as typed, because git could not reach it."""
    return bool(re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", revision or ""))
