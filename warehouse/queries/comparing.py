"""Comparing two runs."""

from ..storage.database import Database
from . import lookup, wording
from .answer import Answer


def compare(db: Database, name_a: str, name_b: str) -> Answer:
    """One row, with the verdict on A. `related` has the two runs."""
    versions = lookup.run_version(db, name_a), lookup.run_version(db, name_b)
    runs = db.sql(f"""
        SELECT version, run_digest, implementation, benchmark, status, latency_ns, time_ns, score, statistic,
               suite_cases, facets, facets ->> 'unit' AS score_unit
        FROM core.versions JOIN core.groups USING (group_key) WHERE version IN {versions}""").rows()
    a, b = (next(run for run in runs if run["version"] == version) for version in versions)
    # Reading the manifests is slow, and is only needed to explain why two digests differ.
    pairs = [{value, b["facets"].get(name)} for name, value in a["facets"].items()]
    digests_differ = any(len(pair) == 2 and all(str(v).startswith("sha256:") for v in pair) for pair in pairs)
    query = db.sql(f"FROM core.{'compare_and_explain' if digests_differ else 'compare_versions'}{versions}")
    [row] = query.rows()
    caveats = []
    if row["verdict"] != "incomparable":
        basis = wording.BASES.get(row["interval_basis"], "nothing: the source gives no spread")
        caveats = [f"The interval is from {basis}."]
        if row["suite_cases"]:
            caveats.append("The ratio is over the suite; single cases may differ.")
    return Answer([row | {"caveats": caveats}], [], query, ["caveats"], related=[a, b])
