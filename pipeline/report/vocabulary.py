"""The commands' search vocabulary and wording, in the form that the page's script reads."""

from collections.abc import Iterable, Sequence
from typing import Any

from ...warehouse.marts.reruns import verdicts
from ...warehouse.model.gpus import ARCHITECTURE_OF
from ...warehouse.queries import wording
from ...warehouse.queries.matching import GPU_VARIANT, gpu_filter
from ...warehouse.queries.search_terms import AXES, VOCABULARY, gpu_words


def for_the_script(devices: Iterable[str]) -> dict[str, Any]:
    return {
        "spellings": VOCABULARY,
        "axes": AXES,
        "gpu_variant": GPU_VARIANT.pattern,
        "gpus": _gpu_choices(devices),
        "interval_bases": wording.BASES,
        "verdicts": verdicts.IN_WORDS,
    }


def _gpu_choices(devices: Iterable[str]) -> list[tuple[str, list[Sequence[str]]]]:
    """Each GPU model and each device, with its filter: a group must have a term of every list."""
    names = set(devices)
    models = {word.upper() for name in names for word in gpu_words(name)} & ARCHITECTURE_OF.keys()
    names |= {
        f"{'AMD' if ARCHITECTURE_OF[model].startswith('gfx') else 'NVIDIA'} {model}" for model in models
    }
    return [(name, [word.terms for word in gpu_filter(name)]) for name in sorted(names)]
