"""One spelling for each architecture and GPU, and the manifests that name them."""

import re

from . import specs
from .dtypes import DTYPES as DTYPES
from .dtypes import precision as precision
from .gpus import ARCHITECTURE_OF
from .manifest import ENVIRONMENT, Manifest, named

_VENDORS = {"nvidia": "nvidia", "tesla": "nvidia", "amd": "amd", "intel": "intel", "mtt": "moore_threads"}


def architecture(text: str) -> str:
    """`sm90`, `SM_90` and `9.0` are all `sm_90`."""
    name = text.strip().lower()
    match = re.fullmatch(
        r"(?:sm|compute)?[ _-]?(\d\d?)\.?(\d[a-z]?)", f"{name}.0" if len(name) == 1 else name
    )
    return f"sm_{match[1]}{match[2]}" if match else name


def hardware(name: str | None) -> specs.Hardware:
    """A device's name split as KernelIndex splits it, with `unknown` for what it does not say."""
    words = re.findall(r"[A-Za-z0-9]+", name or "")
    described: specs.Hardware = {
        "vendor": next((_VENDORS[word.lower()] for word in words if word.lower() in _VENDORS), "unknown"),
        "product": name or "unknown",
        "architecture": next((ARCHITECTURE_OF[word] for word in words if word in ARCHITECTURE_OF), "unknown"),
    }
    if (match := re.fullmatch(r"(NVIDIA (\w+))[ -](.{1,100})", name or "")) and match[2] in ARCHITECTURE_OF:
        described["product"], described["formFactor"] = match[1], match[3]
    return described


def environment(device: specs.Hardware, software: specs.Software | None = None) -> Manifest:
    return ENVIRONMENT({"hardware": device, "software": software or {}}, named(device["product"]))
