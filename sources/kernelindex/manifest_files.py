"""One run's manifest, alone or in an object with the manifests that it names."""

from collections.abc import Collection
from typing import Any

from ...warehouse.model import manifest
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Snapshot
from ..base.reading import parse_file
from ..base.rows import rejecting
from .runs import KINDS, Indexed, verified


def is_manifest(content: Any) -> bool:
    run = content.get("run", content) if isinstance(content, dict) else None
    return isinstance(run, dict) and run.get("kind") == manifest.RUN.name


def normalize(snapshot: Snapshot, sink: Sink, reserved: Collection[str]) -> None:
    [entry] = snapshot.entries
    with rejecting(sink, entry.url):
        bundle = _whole_numbers(parse_file(snapshot.read(entry)))
        run = verified(bundle.get("run", bundle), manifest.RUN, claimed=[bundle.get("runDigest")])
        parts = {name: verified(bundle[name], *kinds) for name, kinds in KINDS.items() if name in bundle}
        sink.run(Indexed(run, **parts).as_run(entry.url, reserved))


def _whole_numbers(value: Any) -> Any:
    """Turn 128338.0 back into 128338. Some tools save it so, and the digest is the same."""
    if isinstance(value, dict):
        return {key: _whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_whole_numbers, value))
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
