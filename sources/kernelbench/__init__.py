"""KernelBench: the baseline timings in its repository, and users' own baselines and evaluations."""

from ..base.source import Source
from . import repository, user_files
from .problems import PUBLISHER

SOURCE = Source(
    publisher=PUBLISHER,
    families=(repository.FAMILY, user_files.FAMILY),
    settings=(repository.REPO, repository.REVISION),
    fetch=repository.fetch,
    sample=repository.sample,
    normalize=repository.normalize,
    formats=(user_files.BASELINE, user_files.EVALUATION),
)
