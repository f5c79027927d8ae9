"""Loads a candidate, or a reference, and times its calls. It decides nothing in the model's favour."""

import gc
import inspect
import os
import re
import socket
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from select import select
from time import perf_counter
from types import ModuleType, SimpleNamespace
from typing import Any, cast

import torch

from ...harness.errors import MAX_REASON
from ...harness.timers import collector_paused
from ...harness.workload import Record
from ...kernelbench.audit import tensors
from ...kernelbench.method import Method
from ...kernelbench.model import Instance, execute
from ...kernelbench.problems import Problem
from ..messages import Verdict, read_request, send_reply
from ..timing import Kind
from . import stopwatch, trace
from .checks import weight_sums
from .compiler import cpp_extension, import_library
from .exchange import Exchange, unpack
from .stopwatch import DeviceClock, WallClock

_FILE = "candidate.py"
_AWAKE_S = 0.05
_copy = torch._C.TensorBase.copy_
_load_inline = cpp_extension.load_inline
_PLAIN = (torch.Tensor, torch.nn.Parameter)
_BUILD_VARIABLES = ("TORCH_CUDA_ARCH_LIST", "CC", "CXX")
_COMPILE_ERRORS = (
    "SyntaxError",
    "ImportError",
    "CompilationError",
    "PTXASError",
)  # the last two are Triton's
# Replacing these gains nothing here, but no honest kernel does it.
_GUARDED = {
    (owner, name): getattr(owner, name)
    for owner, names in (
        (time, "perf_counter perf_counter_ns monotonic time"),
        (stopwatch, "perf_counter_ns"),
        (torch, "allclose isclose"),
        (torch.cuda, "Event synchronize"),
        (torch.cuda.Event, "record elapsed_time"),
    )
    for name in names.split()
}


class Runner:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._extensions: set[str] = set()
        self._only_looking = self._is_strided = False
        self._awake_s = 0.0

    def start(self, device: str) -> Record:
        """Start CUDA, which can be done while the GPU is another candidate's."""
        self._device, self._awake_s = device, _AWAKE_S * (device == "cuda")
        self._clock = DeviceClock() if device == "cuda" else WallClock()
        return {}

    def find_builds(self, problem: Problem, source: str, method: Method) -> Record:
        """Go through the candidate's start without a device, so that its builds are requested early."""
        self._only_looking = True
        torch.cuda.is_available = lambda: method.device == "cuda"
        with suppress(BaseException):
            module = execute(problem, method)
            model = self._import(source, module)
            if not self._extensions:  # it may build in its constructor
                with torch.device("meta"):
                    model(*module.get_init_inputs())
        return {}

    def load(
        self, problem: Problem, source: str | None, method: Method, made_on: str, layout: str, file: int
    ) -> Record:
        """Make the candidate's model or, with no source, the reference's."""
        size, output_slots = unpack(layout)
        self._exchange = Exchange(file, size, self._device)
        self._outputs = [self._exchange.tensor(slot) for slot in output_slots]
        module = execute(problem, method)
        with _blaming_the_candidate():
            model = module.Model if source is None else self._import(source, module)
        parts = SimpleNamespace(Model=model, get_init_inputs=module.get_init_inputs)
        try:
            with _blaming_the_candidate():
                self._model = Instance(cast(ModuleType, parts), method, made_on, draws_inputs=False).model
        except Verdict as found:
            if made_on == "cpu" or found.verdict != "runtime_error":
                raise
            return {"weights": None}  # it may need NumPy, or a CPU generator
        return {"weights": weight_sums(self._model)}

    def stay_awake(self) -> None:
        """Between calls. A core that slept launches kernels slowly, which a short call's time would show."""
        deadline = perf_counter() + self._awake_s
        while perf_counter() < deadline and not select([self._channel], [], [], 0)[0]:
            pass

    def run(self, arguments: str, kind: Kind, gpu_limit_s: float) -> Record:
        """Time one call on the inputs that the judge has put in place, and hand its outputs over."""
        inputs = unpack(arguments, self._exchange)
        with _blaming_the_candidate(), collector_paused():
            # A container is unpacked on the clock, since it could compute its items when asked for them.
            times = self._clock.time(
                lambda: list(tensors(self._model(*inputs))), self._hand_over, kind, gpu_limit_s
            )
        for (owner, name), original in _GUARDED.items():
            if getattr(owner, name, None) is not original:
                raise Verdict("invalid", f"it replaces {owner.__name__}.{name}")
        return times | {"is_strided": self._is_strided}

    def trace(self, arguments: str) -> Record:
        inputs = unpack(arguments, self._exchange)
        return trace.observe(lambda: self._model(*inputs), self._device, self._extensions)

    def unload(self) -> Record:
        """Free a reference's memory, and keep the libraries that it has loaded for the next."""
        del self._model, self._outputs
        self._exchange.close()
        return self.free_cache()

    def free_cache(self) -> Record:
        gc.collect()
        torch.cuda.empty_cache()
        return {}

    def _import(self, source: str, problem: ModuleType) -> Any:
        # Triton reads a kernel's source from its file. Like upstream, this lets it see the problem's names.
        path = Path(_FILE).absolute()
        path.write_text(source, encoding="utf-8")
        module = sys.modules[path.stem] = ModuleType(path.stem)
        names = {name: value for name, value in vars(problem).items() if not name.startswith("__")}
        vars(module).update(names, __file__=str(path))
        vars(module).pop("ModelNew", None)
        cpp_extension.load_inline = self._load_inline
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        if not hasattr(module, "ModelNew"):
            raise Verdict("compile_error", "it defines no class ModelNew")
        return module.ModelNew

    def _load_inline(self, *positional: Any, **named: Any) -> Any:
        """Ask the parent for the library. Another process builds it, so no candidate writes to the cache."""
        arguments = dict(inspect.signature(_load_inline).bind(*positional, **named).arguments)
        for unused in ("verbose", "build_directory", "keep_intermediates", "use_pch"):
            arguments.pop(unused, None)
        self._extensions.add(name := arguments["name"])
        if arguments.get("extra_include_paths") or os.environ["HOME"] in repr(arguments):
            # It depends on other files, which the cache knows nothing of.
            return _Anything() if self._only_looking else _load_inline(**arguments)
        variables = {name: os.environ[name] for name in _BUILD_VARIABLES if name in os.environ}
        send_reply(self._channel, {"build": {"arguments": arguments, "variables": variables}})
        (_, (library, error)), _ = read_request(self._channel)
        if self._only_looking:
            return _Anything()
        if error:
            raise _BuildError(error)
        return import_library(name, library, arguments.get("is_python_module", True))

    def _hand_over(self, outputs: list[Any]) -> None:
        for output in outputs:
            if type(output) not in _PLAIN:
                kind = type(output).__name__
                raise Verdict("invalid", f"it returns a tensor subclass, {kind}, which may compute when read")
        if len(outputs) != len(self._outputs):
            raise Verdict("wrong", f"it returns {len(outputs)} tensors, not {len(self._outputs)}")
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            for output, target in zip(outputs, self._outputs, strict=True):
                if (output.shape, output.dtype, output.device) != (target.shape, target.dtype, target.device):
                    raise Verdict("wrong", f"it returns {_kind(output)}, not {_kind(target)}")
                _copy(target, output)
                self._is_strided |= output.squeeze().stride() != target.squeeze().stride()


class _BuildError(RuntimeError):
    """As PyTorch's own, so that a candidate can catch it."""


class _Anything:
    """Stands for a library that is not built yet."""

    def __getattr__(self, _: str) -> "_Anything":
        return self


def _kind(tensor: Any) -> str:
    return f"{str(tensor.dtype).removeprefix('torch.')}{list(tensor.shape)} on {tensor.device.type}"


@contextmanager
def _blaming_the_candidate() -> Iterator[None]:
    try:
        yield
    except Verdict:
        raise
    except _BuildError as error:
        raise Verdict("compile_error", str(error)) from None
    except BaseException as error:
        kinds = {kind.__name__ for kind in type(error).__mro__}
        is_build = not kinds.isdisjoint(_COMPILE_ERRORS) or str(error).startswith("Error building extension")
        frames = [f for f in traceback.extract_tb(error.__traceback__) if Path(f.filename).name == _FILE]
        place = f"line {frames[-1].lineno}: " if frames else ""
        # PyTorch follows a CUDA error with general advice, and a long message ends with its cause.
        text = re.split(r"\n(Search for `cuda|CUDA kernel errors might)", str(error))[0].strip()
        first, _, rest = text.partition("\n")
        text = f"{first} … {rest.splitlines()[-1]}" if rest and len(text) > MAX_REASON else text
        reason = f"{type(error).__name__}: {text}"
        raise Verdict("compile_error" if is_build else "runtime_error", place + reason) from None
