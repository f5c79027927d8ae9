"""Which operation a problem computes, from its name and the names of its input tensors.

Sources' own tags are not used: they are too often wrong. An operation helps people find results.
It is never part of a group key.
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Direction = Literal["forward", "backward", "both"]


class _Rule(NamedTuple):
    operation: str
    name: str
    """Must match whole words of the name."""
    inputs: str = ""
    """Must match somewhere in the inputs' names, which are joined by spaces."""


_PRODUCT = r"gemm|[shd]gemm|matmul|b?mm|matrix multipl\w+"
_CONV = r"\w*conv(olution|transpose)?(\d\w*)?"
_ATTENTION = r"\w*attention|attn|sdpa|f?mha|gqa|mqa"
_ACTIVATION = r"\w*(elu|glu|sigmoid|tanh|swish)|silu|mish|softplus|softsign|activation"
_WEIGHTS = r"weight|proj|\bw_|\bw\d"

# The first rule that matches decides, so composites come before their parts.
_RULES = (
    # KernelBench's level 2 is one product or convolution with an epilogue, and level 3 whole networks.
    _Rule("fused_conv", rf"^level2 \d+ ({_CONV})"),
    _Rule("fused_gemm", rf"^level2 \d+ ({_PRODUCT})"),
    _Rule("mlp", r"^level3 \d+ (shallowwide|deepnarrow)?mlp"),
    _Rule("attention", r"^level3 \d+ \w*attention"),
    _Rule("ssm", r"^level3 \d+ mamba\w*"),
    _Rule("block", r"^level3 \d+ \w+"),
    _Rule("loss_fused_linear", r"loss|cross entropy|jsd", r"^(x|student_input) .*weight"),
    _Rule("loss_fused_linear", r"fused linear .*(loss|cross ?entropy|jsd)"),
    _Rule("cross_entropy", r"cross ?entropy(loss)?"),
    _Rule("loss", r"\w*loss|jsd|tvd|kl ?div\w*"),
    _Rule("moe_routing", r"moe .*(load balancing and|radix sort|group score)"),
    _Rule("moe_routing", r"expert output weighted"),
    _Rule("mlp", r"shared expert mlp"),
    _Rule("moe", r"moe|experts?", r"expert_\w*(proj|weights)|(up|down)_(proj|weight)|gemm1"),
    _Rule("moe_routing", r"routing|router"),
    _Rule("moe", r"moe|mixture of experts|experts?"),
    _Rule("attention", r"vae attention block"),
    _Rule("block", r"(de|en)coder (complete )?layer|transformer|layer stack"),
    _Rule("block", r"(?<!fp8 )block(?! (scale|size|sparse))"),
    _Rule("block", r"convnext\w* layer|final layer|feature pyramid|vae encoder|prenorm attention ffn"),
    _Rule("linear_attention", r"linear attention|delta ?(net|rule)|gla|time decay"),
    _Rule("gemm", r"mamba\d? (in|out) projection"),
    _Rule("fused_gemm", r"ssm output projection"),
    _Rule("ssm", r"mamba\d?|ssm|selective scan|hyena gating"),
    _Rule("attention_mask", r"attention mask|mask preparation"),
    _Rule("softmax", r"softmax", r"^(attn_weights|grad_output p_attn .*)$"),
    _Rule("rope_table", r"rope|rotary", r"^(position_ids|grad_cos)\b"),
    _Rule("fused_other", r"patch embed to"),
    # One step of an attention layer is not attention.
    _Rule("fused_gemm", r"projection with (residual|normalization|rope)|qkv (rope|with)|final norm to"),
    _Rule("fused_gemm", r"kv (compression|expansion)|latent attention qkv|gate up projection|dual gemm"),
    _Rule("gemm", r"(output|value|qkv|context|reshape and|lm head) projection|linear layer"),
    _Rule("gemm", r"(?<!dropout )(attention|qk|weights|value) matmul(?! scale)"),
    _Rule("attention_mla", r"mla"),
    _Rule("attention", _ATTENTION),
    _Rule("mlp", r"mlp|ffn|feed ?forward|linear gelu grn linear"),
    _Rule("mlp", r"swiglu|geglu", _WEIGHTS),
    _Rule("rope_table", r"rope .*(frequency|position)|cos sin|rotary position embedding generation"),
    _Rule("rope", r"rope|rotary"),
    _Rule("fused_conv", rf"({_CONV}) .*(groupnorm|gate|gated|projection)|with conv projection"),
    _Rule("conv", _CONV),
    _Rule("fused_other", r"post norm residual|ada(ptive)? layer ?norm|altup|hypernetwork"),
    _Rule("fused_other", r"embedding with .*norm|multimodal fusion|r?fft|projection chain"),
    _Rule("fused_gemm", r"(embedding|statistics|with|guidance) projection|concatenated sequence"),
    _Rule("add_rmsnorm", r"(add|residual) rms ?norm"),
    _Rule("add_rmsnorm", r"rms ?norm", r"\bresidual\b"),
    _Rule("rmsnorm", r"rms ?norm"),
    _Rule("layernorm", r"layer ?norm"),
    _Rule("groupnorm", r"group ?norm"),
    _Rule("norm_other", r"\w*norm|normali[sz]ation"),
    _Rule("elementwise", r"matrix scalar|diagonal matrices"),
    _Rule("grouped_gemm", rf"group(ed)? ({_PRODUCT})"),
    _Rule("gemv", r"[shd]?gemv|matvec|matrix vector"),
    _Rule("fused_gemm", rf"({_PRODUCT}|linear) .*({_ACTIVATION}|softmax|bias)"),
    _Rule("gemm", rf"{_PRODUCT}|linear(?! solve)"),
    _Rule("softmax", r"(log)?softmax|sparsemax"),
    _Rule("elementwise", r"residual add"),
    _Rule("activation", _ACTIVATION),
    _Rule("pooling", r"\w*pool(ing|\dd)?"),
    _Rule("scan", r"cumsum|cumprod|prefix ?sum|scan"),
    _Rule("sort", r"sort|top ?k"),
    _Rule("histogram", r"histogram"),
    _Rule("quantize", r"(de)?quant(i[sz]\w+)?"),
    _Rule("embedding", r"embedding"),
    _Rule("reduction", r"reduc(e|tion)|arg(max|min)|(vector)?sum"),
    _Rule("elementwise", r"elementwise|(vector)?add|grayscale|[sd]?axpy|copy"),
    _Rule("linear_solve", r"conjugate gradient|cg|cholesky|solve"),
)


@lru_cache(maxsize=4096)
def classify(name: str, inputs: tuple[str, ...] = ()) -> str:
    """The operation of a problem with this name and these input tensors; `other` if no rule knows it."""
    spaced, tensors = words(name), " ".join(inputs).lower()
    for rule in _RULES:
        if re.search(rf"\b(?:{rule.name})\b", spaced) and re.search(rule.inputs, tensors):
            return rule.operation
    return "other"


def direction(name: str, inputs: tuple[str, ...] = ()) -> Direction:
    """Which pass is timed. Liger-Kernel calls both together `full`."""
    spaced = words(name)
    takes_gradients = any(tensor.startswith("grad_") for tensor in inputs)
    if name.endswith("/full") or (
        re.search(r"\b(forward backward|fwd bwd)\b", spaced) and not takes_gradients
    ):
        return "both"
    return "backward" if takes_gradients or re.search(r"\b(backward|bwd)\b", spaced) else "forward"


def words(name: str) -> str:
    """A name in lower case, with a space for each run of punctuation."""
    return " ".join(re.findall(r"[a-z0-9]+", name[:300].lower().removesuffix(".py")))
