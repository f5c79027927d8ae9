"""KernelIndex: its catalog export, which brings GPU MODE and FlashInfer-Bench, and single run manifests."""

from collections.abc import Collection
from functools import partial

from ...warehouse.model.runs import Publisher
from ..base.source import Format, Source
from . import catalog, manifest_files

PUBLISHER = Publisher(
    name="kernelindex",
    title="KernelIndex",
    url="https://github.com/SamMausberg/KernelIndex",
    licence="Apache-2.0; its rows keep their upstream licences",
    credit="KernelIndex (SamMausberg/KernelIndex)",
)


def source(reserved: Collection[str]) -> Source:
    """`reserved` is the other sources' family names. KernelIndex's runs are kept out of those families."""
    read_catalog = partial(catalog.normalize, reserved=reserved)
    return Source(
        publisher=PUBLISHER,
        # Each row's protocol names its family.
        families=(),
        settings=(catalog.URL,),
        fetch=catalog.fetch,
        normalize=read_catalog,
        formats=(
            Format(
                id="kernelindex-catalog",
                title="KernelIndex catalog (.jsonl.zst)",
                aliases=("KernelIndex catalog (.jsonl.zst)",),
                sniff=lambda document: document.has("table", "row"),
                normalize=read_catalog,
            ),
            Format(
                id="kernelindex-manifest",
                title="KernelIndex run manifest",
                aliases=("KernelIndex run manifest",),
                sniff=lambda document: manifest_files.is_manifest(document.head),
                normalize=partial(manifest_files.normalize, reserved=reserved),
            ),
        ),
    )
