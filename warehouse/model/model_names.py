"""The neural networks that a problem was taken from, each in one spelling such as `llama-3-1-8b`."""

import re
from collections.abc import Iterable

_VERSION = r"[VR]?\d(?:\.\d)?"
_IN_PROSE = re.compile(
    r"\b(Llama|Qwen|DeepSeek|Gemma|Mixtral|Mistral|Phi|GLM)"
    rf"([ -]?)({_VERSION}(?:/{_VERSION})*\b)?"
    r"((?:[ -]?(?:Scout|Maverick|Next|Coder|VL|Air|(?:\d+x|A)?\d+(?:\.\d+)?[BE])\b)*)"
)
# Fine-tunes, dated releases and quantized copies have the kernels of the model that they come from.
SUFFIX = re.compile(r"(-(instruct|it|chat|base|pt|hf|think|thinking|preview|fp8|nvfp4|gguf|[02]\d{3}))+$")
# Sources name these with and without their active parameters.
IN_FULL = {"qwen3-235b": "qwen3-235b-a22b", "qwen3-30b": "qwen3-30b-a3b"}


def model_name(text: str) -> str:
    """`Qwen/Qwen3-30B-A3B-Instruct-2507` and `Qwen 3 30B A3B` are both `qwen3-30b-a3b`."""
    name = "-".join(re.findall(r"[a-z0-9]+", text[:200].lower().rpartition("/")[2]))
    name = SUFFIX.sub("", name.removeprefix("meta-").replace("qwen-3", "qwen3").replace("qwen-2", "qwen2"))
    return IN_FULL.get(name, name)


def models(tags: Iterable[str], description: str | None) -> list[str]:
    """The models in `model:` tags, and those that a description names with a version or size."""
    found = [tag.removeprefix("model:") for tag in tags if tag.startswith("model:")]
    for family, gap, versions, size in _IN_PROSE.findall((description or "")[:2000]):
        if versions or size:
            found += [f"{family}{gap}{version} {size}" for version in versions.split("/")]
    return sorted(set(filter(None, map(model_name, found))))
