"""Which GPUs the repository's history has baselines for, so that `score` can name a revision to fetch."""

import re
from collections import defaultdict
from typing import TypedDict

from ..base.git import Mirror
from ..base.reading import MAX_BYTES
from ..base.source import FetchError

TIMINGS = "results/timing"
TIMING_FILE = re.compile(rf"{TIMINGS}/(?!old/)([^/]+)/(baseline_time_torch[^/]*\.json)")
_HARDWARE = re.compile(rb'"hardware": *"([ !#-\[\]-~]{1,200})"')
_MOST_COMMITS = 100


class FormerHost(TypedDict):
    """A host whose baselines the fetched revision no longer has."""

    host: str
    gpus: list[str]
    revision: str
    """The last commit to the timings that still has this host."""


def former_hosts(mirror: Mirror, revision: str) -> list[FormerHost]:
    """The hosts that only earlier revisions have, newest first."""
    seen = set(_files_by_host(mirror, revision))
    found: list[FormerHost] = []
    commit = mirror.last_change(revision, TIMINGS)[0]
    for _ in range(_MOST_COMMITS):
        try:
            commit = mirror.last_change(f"{commit}^", TIMINGS)[0]
        except FetchError:  # The first commit has no parent.
            break
        if not commit:
            break
        for host, files in _files_by_host(mirror, commit).items():
            if host not in seen:
                seen.add(host)
                gpus = {
                    gpu for text in mirror.read(files, MAX_BYTES) for gpu in _HARDWARE.findall(text or b"")
                }
                found.append({"host": host, "gpus": sorted(gpu.decode() for gpu in gpus), "revision": commit})
    return found


def _files_by_host(mirror: Mirror, commit: str) -> dict[str, list[str]]:
    files = defaultdict(list)
    for path, name in mirror.files(commit, TIMINGS).items():
        if match := TIMING_FILE.fullmatch(path):
            files[match[1]].append(name)
    return files
