"""Conjugate gradient: cgpy's published baseline, and result files of our harness and of `cgbench`."""

from ..base.source import Source
from . import published, result_files
from .runs import FAMILY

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
    formats=(result_files.CAMPAIGN, result_files.ARTIFACT),
    sniff=result_files.sniff,
    annotate=result_files.annotate,
    normalize=result_files.normalize,
)
