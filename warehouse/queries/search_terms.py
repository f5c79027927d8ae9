"""What the words of a search mean. The commands and the report share this vocabulary.

`build/views/90_search.sql` gives each group its terms, such as `op:rmsnorm`, `dtype:bf16` and `gpu:h100`.
A spelling stands for any of its terms, and the first of them is its plain meaning.
"""

import re

from ..model.dtypes import DTYPES, INFORMAL
from ..model.gpus import ARCHITECTURE_OF, ARCHITECTURES

# Each operation, and what else people call it.
OPERATIONS = {
    "gemm": "matmul mm bmm matrixmultiplication matrixmultiply sgemm hgemm",
    "gemv": "matvec matrixvector",
    "grouped_gemm": "groupgemm groupedmatmul",
    "conv": "convolution",
    "fused_gemm": "fusedmatmul",
    "fused_conv": "",
    "mlp": "ffn feedforward",
    "moe": "mixtureofexperts",
    "moe_routing": "routing router",
    "linear_solve": "solver",
    "attention": "attn sdpa mha fmha flashattention selfattention",
    "attention_mla": "mla mlaattention latentattention",
    "attention_mask": "",
    "linear_attention": "",
    "ssm": "statespace",
    "rope": "rotary rotaryembedding",
    "rope_table": "",
    "rmsnorm": "",
    "add_rmsnorm": "fusedaddrmsnorm residualrmsnorm",
    "layernorm": "",
    "groupnorm": "",
    "norm_other": "",
    "softmax": "",
    "cross_entropy": "crossentropyloss",
    "loss": "",
    "loss_fused_linear": "fusedlinearloss",
    "activation": "",
    "elementwise": "pointwise",
    "reduction": "reduce",
    "scan": "prefixsum",
    "sort": "",
    "pooling": "pool",
    "histogram": "",
    "quantize": "quantization quantise",
    "embedding": "",
    "block": "",
    "fused_other": "",
    "other": "",
}
# Near relatives, which `find` lists after the operation itself.
_RELATIVES = {
    "attention": "attention_mla linear_attention",
    "gemm": "grouped_gemm",
    "rmsnorm": "add_rmsnorm",
    "moe": "moe_routing",
    "rope": "rope_table",
    "loss": "cross_entropy loss_fused_linear",
}
_DTYPES = "fp4 nvfp4 mxfp4 fp6 fp8 mxfp8 fp8_e4m3 fp8_e5m2 bf16 fp16 tf32 fp32 fp64 int8"
_DTYPE_ALIASES = {"float4": "fp4", "float4_e2m1fn_x2": "fp4", "float8": "fp8", "e4m3": "fp8_e4m3"}
_GENERATIONS = {"volta": "sm_70", "ampere": "sm_80 sm_86", "hopper": "sm_90", "blackwell": "sm_100"}
BRANDS = ("nvidia", "amd", "geforce", "instinct", "tesla")
# The report's script runs these patterns too, so they use only what JavaScript also has.
GPU_GAP = re.compile(r"(?<=\d)(?=sxm|pcie|nvl)|(?<=rtx)(?=\d)|(?<=sxm)\d")
GPU_VARIANT = re.compile(r"sxm|pcie|nvl|hbm\de?|\d+gb")
DIGEST = re.compile(r"(?:sha256:|#)?([0-9a-f]{8,})")
LABEL = re.compile(r"([a-z]+(?:-[a-z]+)?)[ _-]?(\d?)[ ,/_:#-]+(?:problem[ _#-]*)?0*(\d+)")
# Matches before `1/19`, which is how `evaluate` and `rerun` name a KernelBench problem.
BARE_LEVEL = re.compile(r"^(?=\d/\d+$)")

# Axes that sources name differently.
AXES = {
    **dict.fromkeys(("hidden", "hidden_dim", "hiddendim", "dhidden", "d_model"), "hidden_size"),
    **dict.fromkeys(("batch", "batchsize", "bs", "rows"), "batch_size"),
    **dict.fromkeys(("seq", "seqlen", "sequence_length", "qseqlen"), "seq_len"),
    **dict.fromkeys(("tokens", "batch_seq_len", "total_q"), "num_tokens"),
    **dict.fromkeys(("context", "context_length", "kv_len", "kvseqlen"), "context_len"),
    **dict.fromkeys(
        ("heads", "n_head", "n_heads", "q_heads", "num_qo_heads", "num_attention_heads"), "num_heads"
    ),
    **dict.fromkeys(("kv_heads", "num_key_value_heads"), "num_kv_heads"),
    **dict.fromkeys(("experts", "nroutedexperts", "n_routed_experts"), "num_experts"),
    "vocab": "vocab_size",
    "intermediate": "intermediate_size",
}


def squash(text: str) -> str:
    """Letters and digits alone, in lower case: the form in which spellings are compared."""
    return re.sub(r"[\W_]", "", text.lower())


def gpu_words(text: str) -> list[str]:
    """The words that pick out a GPU: `h100` and `pcie` for `NVIDIA H100-PCIe`, and for `H100PCIe`."""
    words = re.findall(r"[^\W_]+", GPU_GAP.sub(" ", text.lower()))
    return [word for word in words if word not in BRANDS] or words


def label(text: str) -> str:
    """`l1/4` for `L1-004`, and `level1/42` for `level 1 problem 42` or `1/42`. Other text is lowered."""
    found = LABEL.fullmatch(BARE_LEVEL.sub("level", text.lower()))
    return found.expand(r"\1\2/\3") if found else text.lower()


def usual_axis(name: str) -> str:
    return AXES.get(name.lower(), name.lower())


def axis_spellings(name: str) -> list[str]:
    """Every name of an axis, this one first."""
    usual = usual_axis(name)
    return list(dict.fromkeys([name.lower(), usual, *(other for other in AXES if AXES[other] == usual)]))


def _vocabulary() -> dict[str, list[str]]:
    terms: dict[str, list[str]] = {}
    for operation, aliases in OPERATIONS.items():
        meant = [f"op:{name}" for name in (operation, *_RELATIVES.get(operation, "").split())]
        terms |= dict.fromkeys((operation, *aliases.split()), meant)
    # "single" and "float" are words of problems' names too.
    informal = {name: dtype for name, dtype in INFORMAL.items() if name not in ("single", "float")}
    for name, dtype in (
        {name: name for name in _DTYPES.split()} | DTYPES | informal | _DTYPE_ALIASES
    ).items():
        terms[name] = terms[f"torch{name}"] = [f"dtype:{dtype}"]
    for model, architecture in ARCHITECTURE_OF.items():
        # `only:` is the term of a group that names its architecture and no GPU.
        meant = [f"gpu:{model.lower()}", f"only:{architecture}"]
        vendor = "amd" if architecture.startswith("gfx") else "nvidia"
        terms |= dict.fromkeys((model, f"{vendor}{model}"), meant)
        if vendor == "amd" and model.endswith("X"):
            terms[model[:-1]] = [*terms.get(model[:-1], ()), *meant]
    for name, architectures in ({name: name for name in ARCHITECTURES} | _GENERATIONS).items():
        terms[name] = [f"arch:{architecture}" for architecture in architectures.split()]
    terms |= {f"{name}a": terms[name] for name in ("sm_90", "sm_100")}
    for name, abbreviation in (("forward", "fwd"), ("backward", "bwd")):
        terms[name] = terms[abbreviation] = [f"pass:{name}", "pass:both"]
    return {squash(spelling): meant for spelling, meant in terms.items()}


VOCABULARY = _vocabulary()
