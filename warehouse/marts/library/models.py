"""A model's sizes, from its Hugging Face `config.json` or its name."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError
from ...model.model_names import model_name
from ...queries import lookup
from ...queries.search_terms import squash
from ...queries.wording import either
from ...storage.database import Database, literal

# Each architecture, by its `model_type`.
ARCHITECTURES = {
    "llama": "LlamaForCausalLM",
    "mistral": "MistralForCausalLM",
    "mixtral": "MixtralForCausalLM",
    "qwen2": "Qwen2ForCausalLM",
    "qwen3": "Qwen3ForCausalLM",
    "qwen3_moe": "Qwen3MoeForCausalLM",
    "deepseek_v3": "DeepseekV3ForCausalLM",
}
_MAX_CONFIG_BYTES = 16 * 2**20


class Experts(NamedTuple):
    routed: int
    topk: int
    intermediate_size: int
    shared: int
    dense_layers: int
    """How many of the model's layers have a plain MLP instead."""


class Latent(NamedTuple):
    """The sizes of multi-head latent attention."""

    q_lora_rank: int
    """0 if the query is projected in one step."""
    kv_lora_rank: int
    qk_nope_head_dim: int
    qk_rope_head_dim: int
    v_head_dim: int


@dataclass(frozen=True)
class Model:
    name: str
    layers: int
    hidden_size: int
    intermediate_size: int
    heads: int
    kv_heads: int
    head_dim: int
    window: int | None
    has_qk_norm: bool
    experts: Experts | None
    latent: Latent | None
    dtype: str | None
    """That of its weights. None if it is not known."""


def load(db: Database, model: str | os.PathLike[str]) -> Model:
    """`model` is a `config.json`, the folder that holds one, or a name."""
    path = Path(model).expanduser()
    path = path / "config.json" if os.path.isdir(path) else path  # noqa: PTH112, as a name may be too long
    if not (os.path.exists(path) or isinstance(model, os.PathLike) or path.suffix == ".json"):  # noqa: PTH110
        return named(db, str(model))
    config = _read(path)
    # NVIDIA's ModelOpt leaves config.json as it was, and states the quantization beside it.
    if not config.get("quantization_config") and (beside := path.with_name("hf_quant_config.json")).is_file():
        config["quantization_config"] = _read(beside).get("quantization")
    return from_config(str(path), config)


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            config = json.loads(file.read(_MAX_CONFIG_BYTES))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Name a config.json or a model.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}. Name a model's config.json.") from None
    return config if isinstance(config, dict) else {}


def named(db: Database, typed: str) -> Model:
    known = db.sql("SELECT model, architecture FROM library_models ORDER BY len(model), model").rows()
    names = [row["model"] for row in known]
    found = [name for name in names if _key(name) == _key(typed)]
    if not found:
        usable = [row["model"] for row in known if row["architecture"] in ARCHITECTURES.values()]
        family = re.sub(r"\d.*", "", _key(typed))
        near = sorted(usable, key=lambda name: (not _key(name).startswith(family), name))
        lead = f"No model is named {typed!r}. Give the path of its config.json"
        raise lookup.candidates(lead + (", or one of these:" if near else "."), near)
    quantized = _quantized(typed)
    name = next((name for name in found if _quantized(name) == quantized), found[0])
    [config] = db.sql(f"SELECT config FROM library_models WHERE model = {literal(name)}").column()
    is_copy = _quantized(name) != quantized
    model = from_config(typed if is_copy else name, config)
    # The name says how the weights are quantized, where a config may not. A quantized copy has the sizes
    # of the original, but does not say what type that has.
    if (quantized or is_copy) and (quantized, model.dtype) != ("fp8", "fp8_block"):
        return replace(model, dtype=quantized)
    return model


def _key(name: str) -> str:
    return squash(model_name(re.sub(r"(?i)-v0\.\d$", "", name)))


def _quantized(name: str) -> str | None:
    found = re.search(r"\b(fp8|nvfp4)\b", name.lower())
    return found[1] if found else None


def from_config(name: str, config: Mapping[str, Any]) -> Model:
    listed, kind = config.get("architectures"), str(config.get("model_type") or "")
    architecture = str(listed[0]) if listed and isinstance(listed, list) else ARCHITECTURES.get(kind, kind)
    if architecture not in ARCHITECTURES.values():
        what = f"has the architecture {architecture}" if architecture else "names no architecture"
        raise InputError(f"{name} {what}. `layer` needs {either(list(ARCHITECTURES.values()))}.")

    def size(*keys: str, default: int | None = None) -> int:
        key = next((key for key in keys if config.get(key) is not None), keys[0])
        if (value := config.get(key)) is None and default is not None:
            return default
        if type(value) is not int or not (default != 0) <= value < 2**31:
            raise InputError(f"{name}: {key} is {json.dumps(value)}. Give it as a whole number above 0.")
        return value

    hidden, heads, layers = size("hidden_size"), size("num_attention_heads"), size("num_hidden_layers")
    experts = latent = None
    if architecture == "MixtralForCausalLM":
        experts = Experts(
            size("num_local_experts"), size("num_experts_per_tok"), size("intermediate_size"), 0, 0
        )
    elif architecture in ("Qwen3MoeForCausalLM", "DeepseekV3ForCausalLM"):
        plain = config.get("mlp_only_layers")
        experts = Experts(
            size("num_experts", "n_routed_experts", "num_local_experts"),
            size("num_experts_per_tok"),
            size("moe_intermediate_size"),
            size("n_shared_experts", default=0),
            size("first_k_dense_replace", default=len(plain) if plain and isinstance(plain, list) else 0),
        )
    if architecture == "DeepseekV3ForCausalLM":
        latent = Latent(size("q_lora_rank", default=0), *map(size, Latent._fields[1:]))
    # Qwen's configs state a window that they do not use.
    slides = architecture in ("MistralForCausalLM", "MixtralForCausalLM")
    if config.get("use_sliding_window") and size("max_window_layers", default=0) < layers:
        raise InputError(f"{name} mixes layers with and without a sliding window, which `layer` cannot show.")
    return Model(
        name,
        layers,
        hidden,
        size("intermediate_size"),
        heads,
        size("num_key_value_heads", default=heads),
        size("head_dim", default=hidden // heads),
        (size("sliding_window", default=0) or None) if slides else None,
        architecture.startswith("Qwen3"),
        experts,
        latent,
        _dtype(config.get("quantization_config")),
    )


def _dtype(quantization: Any) -> str | None:
    if not quantization or not isinstance(quantization, dict):
        return "bf16"
    method = str(quantization.get("quant_algo") or quantization.get("quant_method")).lower()
    if method == "fp8":
        return "fp8_block" if quantization.get("weight_block_size") else "fp8"
    return method if method == "nvfp4" else None
