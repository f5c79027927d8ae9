"""Conjugate gradient: cgpy's published baseline, and result files of our harness and of `cgbench`."""

from ..base.source import Format, Source, annotate_result_file
from . import cgpy_baseline, result_files
from .runs import FAMILY


def _format(id: str, title: str, *keys: str) -> Format:
    return Format(
        id=id,
        title=title,
        aliases=(title,),
        options=("host",),
        sniff=lambda document: document.has(*keys),
        annotate=annotate_result_file,
        normalize=result_files.normalize,
        next_step='sql "SELECT host, case_name, peer, speedup FROM cg_speedups"',
    )


CAMPAIGN = _format(
    result_files.CAMPAIGN, "CG result file (kernelhouse bench)", "format_version", "campaign", "workers"
)
ARTIFACT = _format("cgbench", "CG result file (cgbench)", "schema_version", "spec", "cases")
BASELINE = Source(
    publisher=cgpy_baseline.PUBLISHER,
    families=(FAMILY,),
    fetch=cgpy_baseline.fetch,
    offline=True,
    normalize=cgpy_baseline.normalize,
)
LOCAL = Source(
    publisher=result_files.PUBLISHER,
    families=(FAMILY,),
    sample=result_files.sample,
    normalize=result_files.normalize,
    formats=(CAMPAIGN, ARTIFACT),
)
