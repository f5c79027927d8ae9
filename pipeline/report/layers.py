"""`layer` for a few well-known models, in the command's own words."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

import orjson

from ...warehouse.errors import InputError
from ...warehouse.marts.library import layer, models, other_kernels, views
from ...warehouse.marts.library import layer_wording as words
from ...warehouse.marts.library.layer import Layer
from ...warehouse.marts.library.models import Model
from ...warehouse.marts.library.operations import Setup
from ...warehouse.marts.library.timings import Tables, gpus_named
from ...warehouse.model.library import FRAMEWORKS
from ...warehouse.storage.database import Database, Row
from ...warehouse.storage.durable import code_digest, write_file

# Each model, and how many GPUs share its layer.
MODELS = {"Llama-3.1-8B": 1, "Qwen3-32B": 1, "DeepSeek-V3": 8}
GPUS = ("H100", "H200", "B200")
LOADS = (("decode", 64), ("decode", 1), ("prefill", 1))


def for_the_script(db: Database, cache: Path | None) -> list[Row]:
    """A row for each model, GPU and load. The library's part takes seconds, so it is kept in `cache`."""
    if not (folder := views.folder_of(db)) or not folder.is_dir():
        return []
    known = dict(_known_models(db))
    inputs = f"{folder.name} {db.stamp.code} {code_digest(Path(__file__).parent)}"
    found = None
    with suppress(OSError, ValueError, LookupError):
        found = cache and orjson.loads(cache.read_bytes())[inputs]
    if not found:
        found = list(_from_the_library(db, known))
        if cache:
            with suppress(OSError):  # The home may be read-only.
                write_file(cache, orjson.dumps({inputs: found}))
    others = other_kernels.candidates(db, {fields["gpu"] for *_, fields in found})
    return [
        _in_words(model, gpu, layer.with_other_kernels(Layer(**fields), known[model], others[fields["gpu"]]))
        for model, gpu, fields in found
    ]


def _known_models(db: Database) -> Iterator[tuple[str, Model]]:
    for name in MODELS:
        with suppress(InputError):
            yield name, models.named(db, name)


def _from_the_library(db: Database, known: dict[str, Model]) -> Iterator[tuple[str, str, Row]]:
    tables = {gpu: Tables(db, names[0]) for gpu in GPUS if len(names := gpus_named(db, gpu)) == 1}
    for (name, model), gpu, (phase, batch) in product(known.items(), tables, LOADS):
        with suppress(InputError):
            ways, dtype = MODELS[name], layer.weights_dtype(model, None)
            setup = Setup(phase, batch, layer.CONTEXT, ways, ways, dtype, "bf16", layer.DISTRIBUTION)
            one = layer.at_setup(tables[gpu], model, setup, dict.fromkeys(tables[gpu].frameworks()))
            if any(one.total_ns.values()):
                yield name, gpu, vars(one)


def _in_words(model: str, gpu: str, one: Layer) -> Row:
    versions = words.versions(one)
    flags = f"--gpu {gpu} --phase {one.phase} --batch {one.batch}" + f" --ep {one.ep}" * (one.ep > 1)
    return {
        "model": model,
        "gpu": gpu,
        "load": f"{one.phase}-{one.batch}",
        "load_name": f"{one.phase.capitalize()}, batch {one.batch}",
        "command": f"kernelhouse layer {model} {flags}",
        "title": words.title(one),
        "setup": words.setup(one),
        "frameworks": [f"{FRAMEWORKS[name]} {version}".strip() for name, version in versions.items()],
        "lines": list(words.lines(one)),
        "totals": [words.total(one, name) for name in versions],
        "remarks": [words.left_out(one), words.LEGEND, *layer.caveats([one])],
    }
