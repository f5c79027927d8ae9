"""One spelling for each data type, architecture and GPU."""

import re

from . import specs
from .dtypes import DTYPES as DTYPES
from .dtypes import precision as precision
from .manifest import ENVIRONMENT, Manifest, named

_ARCHITECTURES = {
    "sm_70": "V100",
    "sm_75": "T4",
    "sm_80": "A100 A30 A800",
    "sm_86": "A10 A10G A40",
    "sm_89": "L4 L40 L40S",
    "sm_90": "H100 H200 H800 H20 GH200",
    "sm_100": "B100 B200 GB200",
    "gfx90a": "MI210 MI250 MI250X",
    "gfx942": "MI300X MI325X",
    "gfx950": "MI350X MI355X",
}
_ARCHITECTURE_OF = {model: name for name, models in _ARCHITECTURES.items() for model in models.split()}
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
        "architecture": next(
            (_ARCHITECTURE_OF[word] for word in words if word in _ARCHITECTURE_OF), "unknown"
        ),
    }
    if (match := re.fullmatch(r"(NVIDIA (\w+))[ -](.{1,100})", name or "")) and match[2] in _ARCHITECTURE_OF:
        described["product"], described["formFactor"] = match[1], match[3]
    return described


def environment(device: specs.Hardware, software: specs.Software | None = None) -> Manifest:
    return ENVIRONMENT({"hardware": device, "software": software or {}}, named(device["product"]))
