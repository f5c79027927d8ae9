"""The seven `kernelindex.dev/v1alpha1` specs, as far as kernelhouse writes or reads them.

They are typed dicts, so pydantic checks the very object that is digested. Fields not named here
pass through untouched, and still count in the digest.
"""

from typing import Annotated, Any, Literal, NotRequired, Required

from pydantic import Field, StringConstraints
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12.

Digest = Annotated[str, StringConstraints(pattern=r"^sha256:[0-9a-f]{64}$")]
Token = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]
Slug = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9-]*$", max_length=100)]
Text100 = Annotated[str, StringConstraints(max_length=100)]
Text200 = Annotated[str, StringConstraints(max_length=200)]
Text500 = Annotated[str, StringConstraints(max_length=500)]
Count = Annotated[int, Field(ge=0, lt=2**53)]
Positive = Annotated[int, Field(gt=0, lt=2**53)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Duration = Count | Annotated[str, StringConstraints(pattern=r"^[0-9]+(\.[0-9]+)?\s?(ns|us|µs|ms|s)$")]
Status = Literal[
    "passed",
    "incorrect_shape",
    "incorrect_dtype",
    "incorrect_numerical",
    "compile_error",
    "runtime_error",
    "timeout",
    "resource_exceeded",
    "invalid_reference",
    "policy_violation",
    "suspected_reward_hack",
    "incomplete_evidence",
    "revoked",
]


class Axis(TypedDict):
    role: Literal["variable", "constant", "derived"]
    type: Literal["integer"]
    value: NotRequired[int]
    expression: NotRequired[Annotated[Text200, StringConstraints(pattern=r"^[a-z0-9_+\-*%/() ]+$")]]


class Tensor(TypedDict):
    shape: Annotated[list[Count | Token], Field(min_length=1)]
    dtype: Token


class Scalar(TypedDict):
    dtype: Token
    value: NotRequired[Number]


class Argument(TypedDict):
    name: Token
    tensor: NotRequired[Tensor]
    scalar: NotRequired[Scalar]


class OperationSpec(TypedDict):
    family: Slug
    axes: dict[Token, Axis]
    inputs: Annotated[list[Argument], Field(min_length=1)]
    outputs: Annotated[list[Argument], Field(min_length=1)]
    semantics: dict[str, str]
    reference: NotRequired[dict[str, Any]]


class WorkloadCase(TypedDict):
    operationSpecDigest: Digest
    axes: dict[Token, int]
    tensors: dict[Token, Tensor]
    scalars: NotRequired[dict[Token, Scalar]]
    correctness: dict[str, Any]


class SuiteCase(TypedDict):
    externalId: Text200
    axes: dict[Token, int]


class WorkloadSuite(TypedDict):
    operationSpecDigest: Digest
    cases: Annotated[list[SuiteCase], Field(min_length=1)]
    correctness: dict[str, Any]
    aggregation: dict[str, Token]


class ProjectRevision(TypedDict, total=False):
    repository: str
    commit: str
    version: Text100
    treeDigest: Digest


class Callable(TypedDict, total=False):
    language: Required[Token]
    path: Text500
    symbol: Text200
    interface: Token


class Support(TypedDict):
    hardwareArchitectures: list[Token]
    dtypes: list[Token]
    productsTested: NotRequired[list[Text100]]


class SourceCode(TypedDict, total=False):
    contentDigest: Required[Digest]
    fileName: Text200
    sizeBytes: Positive


class ImplementationRevision(TypedDict):
    projectRevision: ProjectRevision
    operation: dict[str, str]
    callable: Callable
    support: Support
    source: NotRequired[SourceCode]
    licensing: dict[str, Any]


class Harness(TypedDict, total=False):
    name: Required[Text200]
    version: Text100
    repository: str


class Comparability(TypedDict):
    family: Token
    notes: NotRequired[str]


class BenchmarkProtocol(TypedDict):
    harness: Harness
    measurement: dict[str, Any]
    correctness: NotRequired[dict[str, str]]
    comparability: NotRequired[Comparability]


class Hardware(TypedDict):
    vendor: Token
    product: Text200
    architecture: Token
    formFactor: NotRequired[Text100]


class Software(TypedDict, total=False):
    operatingSystem: Text200
    driver: Text100
    libraries: dict[Token, Text100]


class ExecutionEnvironment(TypedDict):
    hardware: Hardware
    software: Software


class Latencies(TypedDict, total=False):
    mean: Duration
    median: Duration
    minimum: Duration
    maximum: Duration
    confidence95: Annotated[list[Duration], Field(min_length=2, max_length=2)]


class Timing(TypedDict):
    primaryStatistic: Token
    latencyNs: Latencies
    samples: NotRequired[Positive]


class Measurement(TypedDict):
    metric: Token
    unit: Token
    statistic: Token
    value: Number


class SourceNative(TypedDict, total=False):
    source: Required[Slug]
    benchmark: Text200
    externalId: Text500
    metrics: dict[Token, Number]


class Result(TypedDict, total=False):
    """The part of a run that is not a reference to another manifest."""

    status: Required[Status]
    observedAt: Required[str]
    timing: Timing
    measurements: list[Measurement]
    correctness: dict[str, Any]
    sourceNative: SourceNative


class BenchmarkRun(Result):
    implementationDigest: Digest
    workloadDigest: Digest
    protocolDigest: Digest
    environmentDigest: Digest
