"""NVIDIA's aiconfigurator: what vLLM, SGLang and TensorRT-LLM take for each operation of an LLM.

These are tables, not runs. `normalize` only reports what is wrong with a file, or new in it. `conversion`
makes its rows, once.
"""

from ...warehouse.model import library
from ...warehouse.model.runs import Publisher
from ..base.source import Source
from . import repository, tables

SOURCE = Source(
    publisher=Publisher(
        library.SOURCE,
        "NVIDIA aiconfigurator",
        repository.REPOSITORY,
        "Apache-2.0",
        "NVIDIA's aiconfigurator",
    ),
    families=(),
    settings=(repository.REPO, repository.REVISION),
    fetch=repository.fetch,
    sample=repository.sample,
    normalize=tables.normalize,
)
