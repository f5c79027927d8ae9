"""GPU models and their architectures. Their peak speeds are in `build/views/14_gpu_peaks.sql`."""

# Searching uses this module, so it imports nothing slow to load.
import re

ARCHITECTURES = {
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
ARCHITECTURE_OF = {model: name for name, models in ARCHITECTURES.items() for model in models.split()}


def architecture_of(device: str | None) -> str | None:
    """The architecture of the model that a device's name holds, if it is a known one."""
    words = re.findall(r"[A-Z0-9]+", (device or "").upper())
    return next((ARCHITECTURE_OF[word] for word in words if word in ARCHITECTURE_OF), None)
