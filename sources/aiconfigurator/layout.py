"""Which files of the repository are wanted, and what their paths say."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...warehouse.model.library import SOURCE
from ...warehouse.model.snapshots import ArchivedFile, Snapshot

TABLE, METADATA, CONFIG = "_perf.parquet", "collection_meta.yaml", "_config.json"
# SYSTEM/FAMILY/FRAMEWORK/VERSION/FILE, wherever that lies. Earlier releases had no FAMILY.
_DATA = re.compile(
    r"(?P<root>(?:.*?/)??)(?P<path>(?!data/)[\w-]+/(?:[\w-]+/)?[\w-]+/\d[\w.+-]*/"
    r"(?:[a-z0-9_]+_perf\.parquet|collection_meta\.yaml))",
    re.ASCII,
)
_CONFIG = re.compile(r"(?:.*/)?(model_configs/[\w.-]+(?<!_hf_quant)_config\.json)", re.ASCII)


class Place(NamedTuple):
    """What a table's path claims. Its rows know better."""

    system: str
    framework: str
    version: str
    table: str


def wanted(paths: Iterable[str]) -> dict[str, str]:
    """The path that each wanted file is known by, by its path in the repository."""
    paths = list(paths)
    data = [found for path in paths if path.endswith((TABLE, METADATA)) and (found := _DATA.fullmatch(path))]
    # Tests' fixtures may have the same shape.
    roots = Counter(found["root"] for found in data if found[0].endswith(TABLE)).most_common(1)
    configs = {path: found[1] for path in paths if (found := _CONFIG.fullmatch(path))}
    return {found[0]: found["path"] for found in data if found["root"] in dict(roots)} | configs


def path_of(entry: ArchivedFile) -> str:
    """An entry is named `PATH@OBJECT`. Git's name of the object tells a later fetch if it has changed."""
    return entry.name.partition("@")[0]


def commit_of(entry: ArchivedFile) -> str:
    """The commit at which this content was first fetched."""
    return entry.url.rpartition("/blob/")[2].partition("/")[0]


def place_of(path: str) -> Place:
    system, *_, framework, version, name = path.split("/")
    return Place(system, framework, version, name.removesuffix(TABLE))


def identity(path: str) -> str:
    """A table is the same one after it has moved to another family's folder."""
    return "/".join(place_of(path)) if path.endswith(TABLE) else path


def held(in_force: Sequence[Snapshot]) -> dict[str, ArchivedFile]:
    """The files that count, by identity: the last complete snapshot's, and what later ones got."""
    own = [snapshot for snapshot in in_force if snapshot.source == SOURCE]
    last = max((place for place, snapshot in enumerate(own) if snapshot.complete), default=0)
    return {identity(path_of(entry)): entry for snapshot in own[last:] for entry in snapshot.entries}
