"""NVIDIA's SOL-ExecBench: the leaderboard's API, and the trace files of its command."""

from ..base.source import Source
from . import crawl, leaderboard, runs, traces
from .definitions import PUBLISHER

SOURCE = Source(
    publisher=PUBLISHER,
    families=(runs.FAMILY, traces.FAMILY),
    settings=(crawl.URL, crawl.TOKEN),
    fetch=crawl.fetch,
    sample=crawl.sample,
    normalize=leaderboard.normalize,
    formats=(traces.FORMAT,),
)
