"""Everything that is known about one run."""

from ..storage.database import Database, Row
from . import lookup, wording
from .answer import Answer
from .scripts import constant, script

# Flaws that a rerun can find in its problem's correctness check.
_WEAK_CHECKS = {"zeros_pass": "all zeros pass", "ignores_inputs": "the output for other inputs passes"}
_ELSEWHERE = "Other sources measure this operation in ways that cannot be compared with this run."


def summary(db: Database, name: str) -> Row:
    """A run's columns, with its publisher, `provenance` and other `versions`."""
    [run] = db.sql(script("run", version=lookup.run_version(db, name))).rows()
    sightings = db.sql(script("sightings", run_key=run["run_key"])).rows()
    # An imported file's `source` only names its format. The numbers are the user's.
    owner = (run["details"] or {}).get("name") if run["users_own"] else None
    work_tflops = run.pop("work_tflops")
    return run | {
        "tflops": run["tflops"] or work_tflops,
        "publisher": run["publisher"] or owner or ("Own measurement" if run["users_own"] else run["source"]),
        "provenance": [seen for seen in sightings if seen["run_digest"] == run["run_digest"]],
        "versions": [seen for seen in sightings if seen["run_digest"] != run["run_digest"]],
    }


def show(db: Database, name: str) -> Answer:
    """One row: the `summary`, with the run's `findings`, `replications`, `notes`, `manifest` and method."""
    run = summary(db, name)
    [attached] = db.sql(script("remarks", digest=run["run_digest"], run_key=run["run_key"])).rows()
    subject = {key: run[key] for key in ("source", "definition", "operation", "direction")}
    manifest = db.sql(
        f"SELECT manifest FROM manifests WHERE digest = {constant(run['run_digest'])}"
    ).column()[0]
    spec = manifest["spec"]
    protocol, code = (_spec(db, spec[name]) for name in ("protocolDigest", "implementationDigest"))
    licensing = code.get("licensing", {})
    marks = {
        "sample": run["is_sample"],
        "no longer listed": run["listed"] is False,
        "an old version": not run["is_current"],
    }
    row = {
        **run,
        **{kind: found or [] for kind, found in attached.items()},
        **_spread(spec),
        **_against_reference(spec),
        **_method(protocol),
        "correctness": _correctness(run, spec, protocol, attached["findings"] or []),
        "code_licence": licensing.get("concluded") or licensing.get("declared"),
        "elsewhere": db.sql(script("elsewhere", **subject)).rows(),
        "evaluation": _evaluation(db, run),
        "manifest": manifest,
        "remarks": [mark for mark, holds in marks.items() if holds],
        "weak_checks": [words for flaw, words in _WEAK_CHECKS.items() if (run["details"] or {}).get(flaw)],
        "caveats": wording.suite_caveats(run),
    }
    return Answer([row], [_ELSEWHERE] if row["elsewhere"] else [])


def _evaluation(db: Database, run: Row) -> Row | None:
    """The verdict and code of a kernel that `evaluate` judged."""
    if run["family"] != "evaluation":
        return None
    return next(iter(db.sql(script("evaluation", digest=run["run_digest"])).rows()), None)


def _spec(db: Database, digest: str) -> Row:
    """The manifest's spec. It is empty if a run's manifest was imported without the others that it names."""
    # One at a time, since for a list of digests DuckDB reads every spec.
    held = db.sql(f"SELECT spec::JSON FROM core.manifests WHERE digest = {constant(digest)}").column()
    return held[0] if held else {}


def _spread(spec: Row) -> Row:
    timing = spec.get("timing", {})
    # The format also allows a time as text, such as "14.1 ms".
    times = {name: ns for name, ns in timing.get("latencyNs", {}).items() if isinstance(ns, int)}
    for measured in spec.get("measurements", ()):
        if (measured["metric"], measured["unit"]) == ("latency", "ns"):
            times.setdefault(
                {"min": "minimum", "max": "maximum"}.get(s := measured["statistic"], s), measured["value"]
            )
    return {
        "samples": timing.get("samples"),
        "min_ns": times.get("minimum"),
        "max_ns": times.get("maximum"),
        "std_ns": times.get("std"),
    }


def _against_reference(spec: Row) -> Row:
    """The source's own comparison of the run with the problem's reference implementation."""
    metrics = spec.get("sourceNative", {}).get("metrics", {})
    return {
        "speedup_over_reference": metrics.get("avg_speedup", metrics.get("speedup_factor")),
        "cases_faster": metrics.get("fast_1_count"),
        "cases_compared": metrics.get("fast_1_total"),
    }


def _method(protocol: Row) -> Row:
    harness = protocol.get("harness", {})
    return {
        "harness": " ".join(filter(None, (harness.get("name"), harness.get("version")))) or None,
        "timer": protocol.get("measurement", {}).get("timer"),
    }


def _correctness(run: Row, spec: Row, protocol: Row, findings: list[Row]) -> str:
    """Whether and how the run's output was checked, in words."""
    checked = spec.get("correctness", {})
    comparator = checked.get("comparator") or protocol.get("correctness", {}).get("comparator")
    verdict = (run["details"] or {}).get("correct")
    if any(finding["code"] == "correctness_unchecked" for finding in findings):
        return "not checked"
    if run["status"] != "passed":
        return f"not established ({run['status']})"
    if comparator in (None, "not_asserted"):
        return "passed the harness's check" if verdict else "no check is recorded"
    errors = [
        f"{kind} error {checked[key]:.3g}"
        for kind in ("absolute", "relative")
        if (key := f"maximum{kind.title()}Error") in checked
    ]
    return f"passed {comparator}" + (f"; largest {', '.join(errors)}" if errors else "")
