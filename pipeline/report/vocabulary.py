"""The commands' search vocabulary and wording, in the form that the page's script reads."""

from collections.abc import Iterable
from typing import Any

from ...warehouse.marts.library.best import SHAPE_AXES
from ...warehouse.marts.reruns import audit, verdicts
from ...warehouse.marts.sol.standings import TALLY
from ...warehouse.model import model_names
from ...warehouse.model.dtypes import INFORMAL
from ...warehouse.model.gpus import ARCHITECTURE_OF
from ...warehouse.queries import axes, caveats, matching, search_terms, wording
from ...warehouse.queries.search_terms import VOCABULARY, gpu_words, squash


def for_the_script(devices: Iterable[str]) -> dict[str, Any]:
    return {
        "spellings": VOCABULARY,
        "distinctive": sorted({term for term, *_ in VOCABULARY.values() if matching.is_distinctive(term)}),
        "informal_dtypes": INFORMAL,
        "axes": search_terms.AXES,
        "brands": search_terms.BRANDS,
        "short_models": model_names.IN_FULL,
        "patterns": {
            "gpu_gap": search_terms.GPU_GAP.pattern,
            "gpu_variant": search_terms.GPU_VARIANT.pattern,
            "digest": search_terms.DIGEST.pattern,
            "label": search_terms.LABEL.pattern,
            "bare_level": search_terms.BARE_LEVEL.pattern,
            "model_suffix": model_names.SUFFIX.pattern,
        },
        "longest_phrase": matching.LONGEST_PHRASE,
        "shortest_id": matching.SHORTEST_ID,
        "most_sizes": axes.MOST_SIZES,
        "gpus": gpu_menu(devices),
        "library_axes": SHAPE_AXES,
        "caveats": {
            "not_ranked": caveats.NOT_RANKED,
            "past_peak": caveats.PAST_PEAK,
            "tokens": caveats.TOKENS,
            "tally": TALLY,
        },
        "notable_tf32_gain": audit.NOTABLE_TF32_GAIN,
        "interval_bases": wording.BASES,
        "verdicts": verdicts.IN_WORDS,
    }


def gpu_menu(devices: Iterable[str]) -> list[str]:
    """One name for each device, however it is spelled, and then for each model that covers several."""
    spellings = sorted(devices, key=lambda name: (len(name), name))
    names = {_device(name): name for name in spellings}
    models = {word.upper() for device in names for word in device} & ARCHITECTURE_OF.keys()
    brands = {model: "AMD" if ARCHITECTURE_OF[model].startswith("gfx") else "NVIDIA" for model in models}
    more = [f"{brand} {model}" for model, brand in brands.items() if _device(model) not in names]
    return [*sorted(names.values()), *sorted(more)]


def _device(name: str) -> frozenset[str]:
    return frozenset(map(squash, gpu_words(name)))
