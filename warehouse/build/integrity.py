"""Checks of a published warehouse. Each returns the rows at fault, and nothing when all is well."""

import orjson

from ..model.canonical import digest
from ..model.manifest import comparison_key
from ..model.runs import group_key
from ..storage.database import Database, Row

MOST_REJECTS = 0.05
LEAST_OF_LAST_COUNT = 0.5


def wrong_digests(db: Database) -> list[Row]:
    """Manifests whose digest, and runs whose comparison key, do not recompute."""
    faults = []
    for claimed, text in db.sql("SELECT digest, manifest::VARCHAR FROM manifests").table()[1]:
        manifest = orjson.loads(text)
        if digest({part: manifest[part] for part in ("apiVersion", "kind", "spec")}) != claimed:
            faults.append({"digest": claimed, "fault": "its manifest has another digest"})
    unbacked = "SELECT run_digest FROM core.versions ANTI JOIN core.manifests m ON m.digest = run_digest"
    faults += [{"digest": claimed, "fault": "it has no manifest"} for claimed in db.sql(unbacked).column()]
    one_run_of_each_key = """
        SELECT v.run_digest, v.comparison_key, run.spec, workload.spec
        FROM (SELECT comparison_key, min(run_digest) AS run_digest FROM core.versions
              WHERE comparison_key IS NOT NULL GROUP BY comparison_key, group_key) v
        JOIN core.manifests run ON run.digest = v.run_digest
        JOIN core.manifests workload ON workload.digest = (run.spec ->> 'workloadDigest')"""
    for run_digest, key, run, workload in db.sql(one_run_of_each_key).table()[1]:
        if comparison_key(orjson.loads(run), orjson.loads(workload)) != key:
            faults.append({"digest": run_digest, "fault": "its manifests give another comparison key"})
    return faults


def mixed_groups(db: Database) -> list[Row]:
    """Groups whose key is not that of their facets, or whose runs' manifests tell of different set-ups."""
    groups = db.sql("""
        SELECT g.group_key, g.family, g.facets, g.missing_facets, min(r.run_key) AS run_key,
               count(DISTINCT r.run_key) AS runs,
               count(DISTINCT r.statistic) AS statistics,
               count(DISTINCT m.spec ->> 'environmentDigest') AS environments,
               count(DISTINCT m.spec ->> 'protocolDigest') AS protocols
        FROM runs r JOIN core.groups g USING (group_key) JOIN core.manifests m ON m.digest = r.run_digest
        GROUP BY ALL""").rows()
    faults = []
    for group in groups:
        reasons = [
            f"it mixes {kind}" for kind in ("statistics", "environments", "protocols") if group[kind] > 1
        ]
        if group["missing_facets"]:
            reasons += ["it lacks a facet, yet holds several runs"] if group["runs"] > 1 else []
        elif group_key(group["family"], group["facets"]) != group["group_key"]:
            reasons.append("its facets give another key")
        faults += [{"group_key": group["group_key"], "fault": reason} for reason in reasons]
    return faults


def too_many_rejects(db: Database) -> list[Row]:
    """The rejects of each source whose latest fetch could not read more than 5% of its rows."""
    return db.sql(
        """SELECT source, locator, reason FROM rejects
           WHERE snapshot_id IN (
               SELECT snapshot_id FROM snapshots WHERE mode = 'fetch' AND in_force
               QUALIFY number = max(number) OVER (PARTITION BY source)
                   AND rejects > $share * (runs + rejects))
           ORDER BY ALL""",
        share=MOST_REJECTS,
    ).rows()


def collapsed_sources(db: Database) -> list[Row]:
    """Sources whose latest complete fetch has under half the runs of the one before."""
    return db.sql(
        """SELECT source, snapshot_id, runs,
                  lag(runs) OVER (PARTITION BY source ORDER BY number) AS runs_before
           FROM snapshots WHERE mode = 'fetch' AND complete AND in_force
           QUALIFY number = max(number) OVER (PARTITION BY source) AND runs < $share * runs_before
           ORDER BY source""",
        share=LEAST_OF_LAST_COUNT,
    ).rows()
