"""What the files say of each other: partial tables, copies, the order of versions, and the models."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import yaml
from packaging.version import InvalidVersion, Version

from ...warehouse.model.snapshots import ArchivedFile
from . import layout

Read = Callable[[ArchivedFile], bytes]


def partial_tables(entries: Iterable[ArchivedFile], read: Read) -> set[str]:
    """The paths of the tables whose collection did not finish."""
    paths = set()
    for entry in entries:
        # Few are partial, and YAML is slow to parse.
        if (path := layout.path_of(entry)).endswith(layout.METADATA) and b"partial" in (text := read(entry)):
            with suppress(yaml.YAMLError, LookupError, TypeError, AttributeError):
                for table, facts in yaml.safe_load(text)["tables"].items():
                    if facts.get("status") == "partial":
                        paths.add(f"{path.removesuffix(layout.METADATA)}{table}.parquet")
    return paths


def models(entries: Iterable[ArchivedFile], read: Read) -> list[dict[str, str]]:
    """Each model's name, architecture and `config.json`, less the long lists in it."""
    found = []
    for entry in entries:
        if (path := layout.path_of(entry)).endswith(layout.CONFIG):
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                config = json.loads(read(entry), object_hook=_without_long_lists)
                name = path.rpartition("/")[2].removesuffix(layout.CONFIG).replace("--", "/")
                architecture = str(config["architectures"][0])
                found.append({"model": name, "architecture": architecture, "config": json.dumps(config)})
    return found


def originals(files: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """For each file that only repeats another's times, the path of that one."""
    alike = defaultdict(list)
    for file in files:
        if file["times_id"]:
            alike[file["table_name"], file["times_id"]].append(file)
    found: dict[str, str] = {}
    for group in alike.values():
        first, *copies = sorted(group, key=lambda f: (f["is_misfiled"], in_order(f["version"]), f["path"]))
        found |= {copy["path"]: first["path"] for copy in copies}
    return found


def in_order(version: str) -> Version:
    """Sorts versions as PEP 440 does. Those that it does not know come first."""
    try:
        return Version(version)
    except InvalidVersion:
        return Version("0.dev0")


def _without_long_lists(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if not isinstance(value, list) or len(value) <= 16}
