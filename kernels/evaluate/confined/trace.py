"""Watches one call, after the timing: the kernels that it launches, and the operators that it runs."""

import sys
from collections.abc import Callable, Collection
from typing import Any

import torch

from ...harness.workload import Record

_MOST_NAMES = 200
_PRODUCTS = (
    "aten::mm",
    "aten::bmm",
    "aten::addmm",
    "aten::baddbmm",
    "aten::addbmm",
    "aten::_addmm_activation",
)


def observe(call: Callable[[], object], device: str, extensions: Collection[str]) -> Record:
    returned = []

    def on_event(_: object, event: str, function: Any) -> None:
        if event == "c_return" and getattr(function, "__module__", None) in extensions:
            returned.append(function.__name__)

    # `torch.profiler` would import PyTorch's compiler, which takes seconds.
    profile = torch.autograd.profiler.profile(
        use_device="cuda" if device == "cuda" else None, use_kineto=True, record_shapes=True
    )
    with profile:
        sys.setprofile(on_event)
        try:
            call()
        finally:
            sys.setprofile(None)
    events = profile.kineto_results.events()
    operators = [event for event in events if event.device_type() == torch.autograd.DeviceType.CPU]
    kernels = [event.name() for event in events if event.device_type() != torch.autograd.DeviceType.CPU]
    custom = [e.name() for e in operators if "::" in e.name() and not e.name().startswith(("aten::", "prim"))]
    return {
        "kernels": [name[:200] for name in dict.fromkeys(kernels)][:_MOST_NAMES],
        "calls_extension": bool(returned or (extensions and custom)),
        "has_16_bit": any({"c10::Half", "c10::BFloat16"} & set(event.dtypes()) for event in operators),
        "tunes_cudnn": bool(torch.backends.cudnn.benchmark),
        "has_tf32_product": device == "cuda"
        and any(event.name() in _PRODUCTS and "float" in event.dtypes() for event in operators)
        and _allows_tf32(),
    }


def _allows_tf32() -> bool:
    try:
        return bool(torch.backends.cuda.matmul.allow_tf32)
    except RuntimeError:  # it used the newer switch, after which the older cannot be read
        return bool(torch.backends.cuda.matmul.fp32_precision == "tf32")
