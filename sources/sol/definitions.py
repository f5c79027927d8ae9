"""A kernel's definition as manifests, by the rules that give KernelIndex's digests."""

import hashlib
import json
import re

from ...warehouse.model import specs
from ...warehouse.model.details.sol import KernelDetails
from ...warehouse.model.manifest import OPERATION, WORKLOAD_SUITE, Manifest, kebab, named
from ...warehouse.model.runs import Problem, Publisher
from ...warehouse.model.vocabulary import DTYPES
from ..base.problems import describe
from .api_replies import Argument, Axis, Definition

PUBLISHER = Publisher(
    name="sol-execbench",
    title="NVIDIA SOL-ExecBench",
    url="https://research.nvidia.com/benchmarks/sol-execbench",
    licence="NVIDIA's site terms, which have a non-commercial clause",
    credit="NVIDIA's SOL-ExecBench leaderboard and its entrants",
    restricted=True,
)
COLLECTIONS = ("L1", "L2", "Quant", "FlashInfer-Bench")


def operation(definition: Definition) -> Manifest:
    topics = [tag for tag in definition.tags if tag not in COLLECTIONS and not tag.startswith("model:")]
    spec: specs.OperationSpec = {
        "family": kebab(definition.op_type or next(iter(topics), "")) or "uncategorized",
        "axes": {name.lower(): _axis(axis) for name, axis in definition.axes.items()},
        "inputs": [_argument(*item) for item in definition.inputs.items()],
        "outputs": [_argument(*item) for item in definition.outputs.items()],
        "semantics": {"mutation": "none", "determinism": "unspecified"},
    }
    return OPERATION(spec, named(definition.name))


def suite(definition: Definition, operation: Manifest) -> Manifest:
    spec: specs.WorkloadSuite = {
        "operationSpecDigest": operation.digest,
        "cases": [
            {"externalId": _case_id(case.axes), "axes": lowered(case.axes)} for case in definition.workloads
        ],
        "aggregation": {"metric": "latency", "statistic": "mean"},
        "correctness": {
            "comparator": "sol_execbench_eval",
            "description": "Correctness must pass on every case in the SOL evaluation stack.",
        },
    }
    return WORKLOAD_SUITE(spec, named(f"{definition.name} suite"))


def problem(
    definition: Definition, operation: Manifest, suite: Manifest, submission_count: int | None
) -> Problem:
    """People write a kernel as `L1/004`: the number in its name is not its id, and not unique."""
    collection = next((tag for tag in definition.tags if tag in COLLECTIONS), None)
    aliases, label = [f"kernel/{definition.id}"], None
    if collection and (number := re.match(r"[0-9]+", definition.name)):
        label = f"{collection}/{number[0]}"
        aliases = [label, *aliases, f"{collection}/{int(number[0])}", f"{collection}/{definition.name}"]
    return describe(
        PUBLISHER.name,
        definition.name,
        operation,
        suite,
        aliases=aliases,
        keywords=definition.tags,
        details=KernelDetails(
            kernel_id=definition.id,
            collection=collection,
            label=label,
            gpus=[product(gpu) for gpu in definition.gpu_types],
            submission_count=submission_count,
        ),
        precedence=1,
    )


def product(gpu_type: str) -> str:
    return f"NVIDIA {gpu_type}"


def lowered(axes: dict[str, int]) -> dict[str, int]:
    return {name.lower(): value for name, value in axes.items()}


def _case_id(axes: dict[str, int]) -> str:
    # The order of JavaScript's localeCompare: no regard to case, and `_` before digits and letters.
    ordered = dict(sorted(axes.items(), key=lambda item: item[0].lower().replace("_", " ")))
    return hashlib.sha256(json.dumps(ordered, separators=(",", ":")).encode()).hexdigest()[:12]


def _axis(axis: Axis) -> specs.Axis:
    if axis.type == "var":
        return {"role": "variable", "type": "integer"}
    if axis.type == "const" and axis.value is not None:
        return {"role": "constant", "type": "integer", "value": axis.value}
    if axis.type == "expr" and axis.expression:
        return {"role": "derived", "type": "integer", "expression": axis.expression.lower()}
    raise ValueError(f"an axis of type {axis.type} has no value")


def _argument(name: str, argument: Argument) -> specs.Argument:
    dtype = DTYPES.get(argument.dtype, argument.dtype)
    if not argument.shape:
        return {"name": name.lower(), "scalar": {"dtype": dtype}}
    shape: list[int | str] = [
        int(size) if str(size).isdigit() else str(size).lower() for size in argument.shape
    ]
    return {"name": name.lower(), "tensor": {"shape": shape, "dtype": dtype}}
