"""Upstream's tables and columns, and our names for them."""

from collections.abc import Mapping
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ...warehouse.model.library import VIEWS
from ...warehouse.model.sink import Sink
from ...warehouse.model.snapshots import Snapshot
from ..base.rows import rejecting
from . import layout

MAX_ROWS = 5_000_000


class Typed(NamedTuple):
    view: str
    columns: Mapping[str, str]
    """Upstream's name of each of ours that has another, or that `conversion` does not derive."""
    fixed: Mapping[str, str] = {}


_SEQUENCES = {"batch_size": "batch_size", "seq_len": "isl", "context_len": "step", "num_heads": "num_heads"}
_ATTENTION = _SEQUENCES | {
    "dtype": "attn_dtype",
    "kv_dtype": "kv_cache_dtype",
    "num_kv_heads": "num_key_value_heads",
    "head_dim": "head_dim",
    "window_size": "window_size",
}
_MLA = _SEQUENCES | {"dtype": "mla_dtype", "kv_dtype": "kv_cache_dtype", "tp_size": "tp_size"}
_MODULE = _MLA | {"weight_dtype": "gemm_type", "model": "model"}
_MOE = {name: name for name in ("distribution", "num_tokens", "hidden_size", "topk", "num_experts")} | {
    "dtype": "moe_dtype",
    "intermediate_size": "inter_size",
    "tp_size": "moe_tp_size",
    "ep_size": "moe_ep_size",
}
_COLLECTIVE = {"collective": "op_name", "num_gpus": "num_gpus", "message_size": "message_size"}
TYPED = {
    "gemm": Typed("library_gemm", {"dtype": "gemm_dtype", "m": "m", "n": "n", "k": "k"}),
    "context_attention": Typed("library_attention", _ATTENTION, {"phase": "prefill"}),
    "generation_attention": Typed("library_attention", _ATTENTION, {"phase": "decode"}),
    "context_mla": Typed("library_mla", _MLA, {"phase": "prefill", "scope": "kernel"}),
    "generation_mla": Typed("library_mla", _MLA, {"phase": "decode", "scope": "kernel"}),
    "mla_context_module": Typed("library_mla", _MODULE, {"phase": "prefill", "scope": "module"}),
    "mla_generation_module": Typed("library_mla", _MODULE, {"phase": "decode", "scope": "module"}),
    "mla_bmm": Typed(
        "library_mla_bmm",
        {"step": "op_name", "dtype": "bmm_dtype", "num_tokens": "num_tokens", "num_heads": "num_heads"},
    ),
    "moe": Typed("library_moe", _MOE),
    "custom_allreduce": Typed("library_collectives", _COLLECTIVE | {"dtype": "allreduce_dtype"}),
    "nccl": Typed("library_collectives", _COLLECTIVE | {"dtype": "nccl_dtype"}, {"launch": "eager"}),
    "oneccl": Typed("library_collectives", _COLLECTIVE | {"dtype": "nccl_dtype"}, {"launch": "eager"}),
}
OPTIONAL = {"window_size", "model"}
COMMON = {"kernel": "kernel_source", "power_w": "power", "power_limit_w": "power_limit"}
# Of a typed table, these say nothing that another column does not.
_RESTATED = "framework version device op_name latency beam_width architecture backend implementation"

# The other tables keep upstream's columns.
_OTHER_TABLES = """computescale dsa_context_module dsa_generation_module dsv4_csa_context_module
    dsv4_csa_generation_module dsv4_csa_topk_calib dsv4_hca_attn_module dsv4_hca_context_module
    dsv4_hca_generation_module dsv4_megamoe_module dsv4_paged_mqa_logits_module encoder_attention gdn
    glm5_dsa_attn_module glm5_mqa_logits_module glm5_topk_module kda mamba2 mhc_module msa_context_module
    msa_generation_module scale_matrix trtllm_alltoall wideep_context_mla wideep_context_mlp
    wideep_context_moe wideep_deepep_ll wideep_deepep_normal wideep_generation_mla wideep_generation_mlp
    wideep_generation_moe wideep_moe"""
_OTHER_COLUMNS = """attn_dtype avg_ms batch_size buffer_policy chunk_size combine_avg_t_us
    combine_bandwidth_gbps combine_notify_us combine_sms combine_transmit_us compress_ratio d_conv d_model
    d_state dispatch_avg_t_us dispatch_bandwidth_gbps dispatch_notify_us dispatch_sms dispatch_transmit_us
    distribution dp_num_tokens effective_num_max_tokens_per_rank gemm_type global_num_tokens hc_mult head_dim
    head_k_dim head_v_dim hidden_size includes_buffer_init includes_gate_topk includes_routed_scale inter_size
    intermediate_size isl k kernel_dtype kv_cache_dtype local_num_heads m mla_dtype model model_name moe_dtype
    moe_ep_size moe_kernel moe_tp_size n_groups nheads node_num num_experts num_fused_shared_experts num_heads
    num_k_heads num_max_tokens_per_rank num_sites num_slots num_token num_tokens num_topk num_v_heads phase
    pre_dispatch quant_dtype quant_type rank0_num_tokens routed_scaling_factor score_mode seq_len
    simulation_mode sinkhorn_iters source_policy step topk tp_size used_cuda_graph"""


def view_of(table: str) -> str:
    if table in TYPED:
        return TYPED[table].view
    is_taken = (view := f"library_{table}") in (*VIEWS, "library_files", "library_models")
    return f"{view}_table" if is_taken else view


def open_table(table: str, content: bytes) -> pq.ParquetFile:
    """Raises ValueError if the file cannot be converted."""
    try:
        schema = pq.read_schema(pa.BufferReader(content))
        text = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=text)
    except (pa.ArrowException, OSError):
        raise ValueError("It is not a Parquet file.") from None
    needed = {"latency", *TYPED[table].columns.values()} - OPTIONAL if table in TYPED else set()
    if lacking := sorted(needed - set(schema.names)):
        raise ValueError(f"It lacks the column {lacking[0]}.")
    if file.metadata.num_rows > MAX_ROWS:
        raise ValueError(f"It has more than the limit of {MAX_ROWS:,} rows.")
    return file


def normalize(snapshot: Snapshot, sink: Sink) -> None:
    """Report the files that cannot be read, and the tables and columns that are new."""
    for entry in snapshot.entries:
        if not (path := layout.path_of(entry)).endswith(layout.TABLE):
            continue
        table = layout.place_of(path).table
        with rejecting(sink, entry.url):
            columns = set(open_table(table, snapshot.read(entry)).schema_arrow.names)
            columns -= {*COMMON.values(), *_RESTATED.split()}
            if table in TYPED:
                for column in sorted(columns - set(TYPED[table].columns.values())):
                    sink.notice("drift", f"The table {table} has a new column, {column}, which is left out.")
            elif table in _OTHER_TABLES.split():
                for column in sorted(columns - set(_OTHER_COLUMNS.split())):
                    sink.notice("drift", f"The table {table} has a new column, {column}.")
            else:
                sink.notice("drift", f"The table {table} is new. It is the view {view_of(table)}.")
