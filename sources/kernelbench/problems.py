"""A problem file as a `Problem`, and as manifests by the rules that give KernelIndex's digests."""

import ast
import hashlib
import re
import warnings
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from ...warehouse.model import specs
from ...warehouse.model.canonical import digest_bytes
from ...warehouse.model.details.kernelbench import ProblemDetails
from ...warehouse.model.manifest import OPERATION, WORKLOAD_CASE, Manifest, named
from ...warehouse.model.runs import Problem, Publisher
from ..base import placeholders
from .input_shapes import Inputs, Tensor, UnknownError, read_inputs

REPOSITORY = "https://github.com/ScalingIntelligence/KernelBench"
PUBLISHER = Publisher(
    name="kernelbench",
    title="KernelBench",
    url=REPOSITORY,
    licence="MIT",
    credit="KernelBench (ScalingIntelligence/KernelBench)",
)
MAX_PROBLEM_BYTES = 2**20
_CONVOLUTION = re.compile(r"(lazy)?conv(_?transpose)?[123]d", re.IGNORECASE)

# KernelIndex's guess from a file name's words. It is part of the digest, and too rough to show.
_FAMILIES = {
    **{
        name: name for name in ("attention", "layernorm", "rmsnorm", "groupnorm", "batchnorm", "instancenorm")
    },
    "normalization": "norm",
    "gemm": "matmul|matrix|gemm|linear|^b?mm$",
    "conv": "conv",
    "softmax": "softmax",
    "pooling": "pool",
    "cross-entropy": "crossentropy",
    "kl-divergence": "^kl",
    "cosine-similarity-loss": "cosine",
    "loss": "loss|mse|hinge|huber|triplet|smoothl1",
    "scan": "cumsum|cumprod|scan|exclusive",
    "reduction": "^(sum|mean|max|min|argmax|argmin|product|reduction|reduce)$",
    "activation": "elu|sigmoid|tanh|swish|silu|softplus|softsign|mish|swiglu|geglu",
}


@dataclass(frozen=True)
class Code:
    """What was parsed from a problem file."""

    digest: str
    """The code's digest, ignoring comments and docstrings."""
    inputs: Inputs | None = None
    why_unknown: str | None = None
    convolves: bool = False


@lru_cache(maxsize=2048)
def read_code(text: bytes) -> Code:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
        digest = hashlib.sha256(ascii(_code_tree(module)).encode()).hexdigest()[:16]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Code(hashlib.sha256(text).hexdigest()[:16], why_unknown="it is not Python that can be parsed")
    try:
        inputs = read_inputs(module)
    except UnknownError as error:
        return Code(digest, why_unknown=str(error))
    names = (getattr(node, "attr", None) or getattr(node, "id", "") for node in ast.walk(module))
    return Code(digest, inputs, convolves=any(map(_CONVOLUTION.fullmatch, names)))


@dataclass(frozen=True)
class ProblemFile:
    """A problem at one commit. A user's file may give no more than its level and number."""

    level: int
    number: int
    file_name: str | None = None
    commit: str | None = None
    text: bytes | None = None

    @property
    def benchmark(self) -> str:
        return f"level{self.level}/{self.file_name or self.number}"

    @property
    def url(self) -> str | None:
        return f"{REPOSITORY}/blob/{self.commit}/KernelBench/{self.benchmark}" if self.text else None

    @property
    def code(self) -> Code | None:
        return read_code(self.text) if self.text else None

    @cached_property
    def problem(self) -> Problem:
        code = self.code
        inputs = code.inputs if code else None
        return Problem(
            source=PUBLISHER.name,
            benchmark=self.benchmark,
            variant=code.digest if code else "",
            aliases=[f"level{self.level}/{self.number}"],
            shapes={name: tensor.shape for name, tensor in inputs.tensors.items()} if inputs else None,
            dtypes=sorted({tensor.dtype for tensor in inputs.tensors.values()}) if inputs else (),
            axes={**_axes(inputs), **_whole_scalars(inputs)} if inputs else None,
            details=ProblemDetails(
                init_arguments=[value for _, value in inputs.init_arguments], convolves=code.convolves
            )
            if code and inputs
            else None,
        )

    @cached_property
    def manifests(self) -> tuple[Manifest, Manifest]:
        """Its operation and its workload."""
        if not (self.text and self.code and (inputs := self.code.inputs)):
            code = f" {self.code.digest}" if self.code else ""
            return placeholders.problem(f"KernelBench level{self.level}/{self.number}{code}", {})
        axes = _axes(inputs)
        operation = OPERATION(
            {
                "family": self._family(),
                "axes": {name: {"role": "variable", "type": "integer"} for name in [*axes, "out"]},
                "inputs": [
                    {"name": name, "tensor": {"shape": _symbolic(tensor, axes), "dtype": tensor.dtype}}
                    for name, tensor in inputs.tensors.items()
                ],
                "outputs": [{"name": "out", "tensor": {"shape": ["out"], "dtype": "float"}}],
                "semantics": {"mutation": "none", "determinism": "unspecified"},
                "reference": {
                    "language": "python",
                    "artifact": {"uri": self.url, "digest": digest_bytes(self.text)},
                },
            },
            named(self.benchmark),
        )
        case: specs.WorkloadCase = {
            "operationSpecDigest": operation.digest,
            "axes": axes,
            "tensors": {
                name: {"shape": list(t.shape), "dtype": t.dtype} for name, t in inputs.tensors.items()
            },
            "correctness": {"comparator": "not_asserted"},
        }
        if scalars := _scalars(inputs):
            case["scalars"] = {
                name: {"dtype": "int32" if value == int(value) else "fp32", "value": value}
                for name, value in scalars.items()
            }
        return operation, WORKLOAD_CASE(case, named(self.benchmark))

    def _family(self) -> str:
        if self.level == 3:
            return "model"
        words = re.findall(r"[a-z0-9]+", (self.file_name or "").removesuffix(".py").lower())
        return next(
            (f for word in words for f, pattern in _FAMILIES.items() if re.search(pattern, word)), "other"
        )


def problem_number(file_name: str) -> int:
    if not (match := re.match(r"([0-9]{1,9})_", file_name)) or len(file_name) > 180:
        raise ValueError("its name should be a problem's file name, such as 42_Max_Pooling_2D.py")
    return int(match[1])


def _is_token(name: str | None) -> bool:
    return bool(name and re.fullmatch(r"[a-z][a-z0-9_]*", name.lower()))


def _axes(inputs: Inputs) -> dict[str, int]:
    pairs = [
        pair for tensor in inputs.tensors.values() for pair in zip(tensor.axes, tensor.shape, strict=True)
    ]
    return {name.lower(): size for name, size in pairs if name and _is_token(name)}


def _symbolic(tensor: Tensor, axes: dict[str, int]) -> list[int | str]:
    pairs = zip(tensor.axes, tensor.shape, strict=True)
    return [name.lower() if name and axes.get(name.lower()) == size else size for name, size in pairs]


def _scalars(inputs: Inputs) -> dict[str, float]:
    axes = _axes(inputs)
    return {
        name.lower(): value
        for name, value in inputs.init_arguments
        if name and _is_token(name) and name.lower() not in axes and type(value) in (int, float)
    }


def _whole_scalars(inputs: Inputs) -> dict[str, int]:
    return {name: value for name, value in _scalars(inputs).items() if isinstance(value, int)}


def _code_tree(node: Any) -> Any:
    """The tree without docstrings. Unlike `ast.dump`, this is the same on every Python version."""
    if isinstance(node, list):
        return [_code_tree(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return node
    fields = [(name, _code_tree(value)) for name, value in ast.iter_fields(node)]
    return [type(node).__name__, *(field for field in fields if field[1] is not None and field[1] != [])]


def _is_docstring(node: Any) -> bool:
    return (
        isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Constant)
        and isinstance(node.value.value, str)
    )
