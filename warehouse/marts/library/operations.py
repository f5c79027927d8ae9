"""The operations of one layer of a model, as one of its GPUs runs them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ...errors import InputError
from ...model.library import MLA_HEAD, MLA_MODULE, value_bytes
from .models import Experts, Latent, Model

# No GEMM table has fewer columns.
_NARROWEST_GEMM = 32


@dataclass(frozen=True)
class Setup:
    phase: str
    batch: int
    context: int
    tp: int
    ep: int
    dtype: str
    kv_dtype: str
    distribution: str

    @property
    def tokens(self) -> int:
        return self.batch * (self.context if self.phase == "prefill" else 1)


class Operation(NamedTuple):
    name: str
    operation: str
    table: str | None
    """None if no table can hold it."""
    axes: Mapping[str, int]
    types: Mapping[str, str]
    """The other columns that a row must match."""
    in_block: bool = False
    """Whether the time of an MLA block includes it."""


def gemm(name: str, m: int, n: int, k: int, dtype: str) -> Operation:
    return Operation(name, "gemm", "gemm", {"m": m, "n": n, "k": k}, {"dtype": dtype})


def attention(phase: str, axes: Mapping[str, int], kv_dtype: str) -> Operation:
    """Latent attention, if the axes have no `head_dim`."""
    kind, operation = ("attention", "attention") if "head_dim" in axes else ("mla", "attention_mla")
    table = f"{'generation' if phase == 'decode' else 'context'}_{kind}"
    return Operation(
        "attention", operation, table, axes, {"phase": phase, "kv_dtype": kv_dtype, "dtype": "bf16"}
    )


def moe(axes: Mapping[str, int], dtype: str, distribution: str) -> Operation:
    return Operation("experts", "moe", "moe", axes, {"dtype": dtype, "distribution": distribution})


def of_layer(model: Model, setup: Setup) -> list[Operation]:
    if model.latent:
        first = [part._replace(in_block=True) for part in _latent_attention(model, model.latent, setup)]
    else:
        first = list(_grouped_attention(model, setup))
    if model.experts:
        second = list(_experts(model, model.experts, setup))
    else:
        second = _mlp("", model, model.intermediate_size, setup)
    return [*first, *_all_reduce("attn", model, setup), *second, *_all_reduce("mlp", model, setup)]


def mla_block(model: Model, setup: Setup) -> Operation | None:
    """Latent attention with its projections, norms and RoPE, which some frameworks time only as one."""
    sizes = {"hidden_size": model.hidden_size, **(model.latent._asdict() if model.latent else {})}
    if sizes != MLA_HEAD | MLA_MODULE:
        return None
    table = f"mla_{'generation' if setup.phase == 'decode' else 'context'}_module"
    core = attention(setup.phase, _sequences(model, setup), setup.kv_dtype)
    return Operation("mla_block", "block", table, core.axes, {**core.types, "weight_dtype": setup.dtype})


def untimed_bytes(model: Model, setup: Setup) -> dict[str, float]:
    """The least bytes that each operation without a table moves, in bf16."""
    tokens, hidden, heads = setup.tokens, model.hidden_size, model.heads // setup.tp
    elements: dict[str, float] = {"norms": 2 * (4 * tokens + 1) * hidden}
    if latent := model.latent:
        elements["norms"] += 2 * tokens * (latent.q_lora_rank + latent.kv_lora_rank)
        elements["rope"] = 2 * tokens * (heads + 1) * latent.qk_rope_head_dim
    else:
        elements["rope"] = 2 * tokens * (heads + _kv_heads(model, setup)) * model.head_dim
        elements["norms"] += elements["rope"] * model.has_qk_norm
    # The routed experts' time includes their activation.
    experts = model.experts
    if width := experts.shared * experts.intermediate_size if experts else model.intermediate_size:
        elements["activation"] = tokens * width / setup.tp * (2 + value_bytes(setup.dtype) / 2)
    if experts and experts.routed < _NARROWEST_GEMM:
        elements["router"] = tokens * hidden + (tokens + hidden) * experts.routed
    return {name: 2 * count for name, count in elements.items()}


def _grouped_attention(model: Model, setup: Setup) -> Iterator[Operation]:
    axes = _sequences(model, setup) | {"num_kv_heads": _kv_heads(model, setup), "head_dim": model.head_dim}
    if model.window and model.window < setup.context:
        axes["window_size"] = model.window
    queries, keys = axes["num_heads"] * model.head_dim, axes["num_kv_heads"] * model.head_dim
    yield gemm("qkv", setup.tokens, queries + 2 * keys, model.hidden_size, setup.dtype)
    yield attention(setup.phase, axes, setup.kv_dtype)
    yield gemm("output", setup.tokens, model.hidden_size, queries, setup.dtype)


def _latent_attention(model: Model, latent: Latent, setup: Setup) -> Iterator[Operation]:
    axes, tokens, dtype = _sequences(model, setup), setup.tokens, setup.dtype
    heads, (q_rank, kv_rank, plain, rope, value) = axes["num_heads"], latent
    is_tabled = MLA_HEAD.items() <= latent._asdict().items()

    def absorbed(step: str) -> Operation:
        sizes, types = {"num_tokens": tokens, "num_heads": heads}, {"step": step, "dtype": "bf16"}
        return Operation(f"absorb_{step}", "grouped_gemm", "mla_bmm" if is_tabled else None, sizes, types)

    # Each GPU holds the whole of the first projection.
    yield gemm("qkv_down" if q_rank else "kv_down", tokens, q_rank + kv_rank + rope, model.hidden_size, dtype)
    yield gemm("q_up" if q_rank else "q", tokens, heads * (plain + rope), q_rank or model.hidden_size, dtype)
    # Decoding never expands the cache: the weights that would are applied to the query and the output.
    is_decode, core = setup.phase == "decode", attention(setup.phase, axes, setup.kv_dtype)
    yield absorbed("query") if is_decode else gemm("kv_up", tokens, heads * (plain + value), kv_rank, dtype)
    yield core if is_tabled else core._replace(table=None)
    if is_decode:
        yield absorbed("output")
    yield gemm("output", tokens, model.hidden_size, heads * value, dtype)


def _mlp(prefix: str, model: Model, width: int, setup: Setup) -> list[Operation]:
    share = _split(width, "MLP columns", setup.tp)
    return [
        gemm(f"{prefix}gate_up", setup.tokens, 2 * share, model.hidden_size, setup.dtype),
        gemm(f"{prefix}down", setup.tokens, model.hidden_size, share, setup.dtype),
    ]


def _experts(model: Model, experts: Experts, setup: Setup) -> Iterator[Operation]:
    _split(experts.routed, "experts", setup.ep, "--ep")
    if experts.routed >= _NARROWEST_GEMM:
        # Checkpoints leave the router unquantized.
        yield gemm("router", setup.tokens, experts.routed, model.hidden_size, "bf16")
    axes = {
        "num_tokens": setup.tokens,
        "hidden_size": model.hidden_size,
        "intermediate_size": experts.intermediate_size,
        "topk": experts.topk,
        "num_experts": experts.routed,
        "tp_size": setup.tp // setup.ep,
        "ep_size": setup.ep,
    }
    yield moe(axes, setup.dtype, setup.distribution)
    if experts.shared:
        yield from _mlp("shared_", model, experts.shared * experts.intermediate_size, setup)


def _all_reduce(after: str, model: Model, setup: Setup) -> list[Operation]:
    axes = {"num_gpus": setup.tp, "message_size": setup.tokens * model.hidden_size}
    types = {"launch": "graph", "dtype": "bf16"}
    return [Operation(f"{after}_reduce", "all_reduce", "custom_allreduce", axes, types)] * (setup.tp > 1)


def _sequences(model: Model, setup: Setup) -> dict[str, int]:
    length = "context_len" if setup.phase == "decode" else "seq_len"
    heads = _split(model.heads, "attention heads", setup.tp)
    return {"batch_size": setup.batch, length: setup.context, "num_heads": heads}


def _kv_heads(model: Model, setup: Setup) -> int:
    """With more GPUs than KV heads, several hold a copy of one."""
    return 1 if setup.tp % model.kv_heads == 0 else _split(model.kv_heads, "KV heads", setup.tp)


def _split(count: int, what: str, gpus: int, option: str = "--tp") -> int:
    if count % gpus:
        raise InputError(f"{option} {gpus} does not divide the model's {count} {what}. Choose one that does.")
    return count // gpus
