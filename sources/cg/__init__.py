"""Conjugate gradient: cgpy's published baseline, and result files of our harness and of `cgbench`."""

from ..base.source import Format, Source
from . import published, result_files
from .runs import FAMILY

_SPEEDUPS = 'sql "SELECT host, case_name, peer, speedup FROM cg_speedups"'
CAMPAIGN = Format(
    id=result_files.CAMPAIGN,
    title="CG result file (kernelhouse bench)",
    aliases=("CG result file (kernelhouse bench)",),
    options=("host",),
    sniff=lambda document: document.has("format_version", "campaign", "workers"),
    annotate=result_files.annotate,
    normalize=result_files.normalize,
    next_step=_SPEEDUPS,
)
ARTIFACT = Format(
    id="cgbench",
    title="CG result file (cgbench)",
    aliases=("CG result file (cgbench)",),
    options=("host",),
    sniff=lambda document: document.has("schema_version", "spec", "cases"),
    annotate=result_files.annotate,
    normalize=result_files.normalize,
    next_step=_SPEEDUPS,
)
BASELINE = Source(
    publisher=published.PUBLISHER,
    families=(FAMILY,),
    fetch=published.fetch,
    offline=True,
    normalize=published.normalize,
)
LOCAL = Source(
    publisher=result_files.PUBLISHER,
    families=(FAMILY,),
    sample=result_files.sample,
    normalize=result_files.normalize,
    formats=(CAMPAIGN, ARTIFACT),
)
