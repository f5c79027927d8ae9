"""KernelIndex: its catalog export, which brings GPU MODE and FlashInfer-Bench, and single run manifests."""

from ...warehouse.model.runs import Publisher
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Snapshot
from ..base.reading import Document
from ..base.source import Source
from . import catalog, lone_manifests

PUBLISHER = Publisher(
    name="kernelindex",
    title="KernelIndex",
    url="https://github.com/SamMausberg/KernelIndex",
    licence="Apache-2.0; its rows keep their upstream licences",
    credit="KernelIndex (SamMausberg/KernelIndex)",
)


def sniff(document: Document) -> str | None:
    if document.has("table", "row"):
        return catalog.FORMAT
    return lone_manifests.FORMAT if lone_manifests.is_manifest(document.head) else None


def normalize(snapshot: Snapshot, sink: Sink) -> None:
    reader = lone_manifests if snapshot.options.get("format") == lone_manifests.FORMAT else catalog
    for entry in snapshot.entries:
        if entry.name != "pointer":
            reader.read(snapshot.read(entry), entry.url, sink)


SOURCE = Source(
    publisher=PUBLISHER,
    # Each row's protocol names its family.
    families=(),
    fetch=catalog.fetch,
    formats=(catalog.FORMAT, lone_manifests.FORMAT),
    sniff=sniff,
    normalize=normalize,
)
