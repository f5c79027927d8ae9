"""Gives a runner its inputs and checks its outputs, in a process where no candidate's code runs."""

import gc
import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import torch

from ...harness.workload import Record
from ...kernelbench.audit import tensors
from ...kernelbench.method import Method
from ...kernelbench.problems import Problem
from ...kernelbench.worker import describe_machine
from ..messages import Verdict
from . import floor
from .checks import Tolerance, relative_error, weight_sums
from .exchange import Exchange, Slot, lay_out, new_memory, pack
from .power import assess
from .reference import Reference
from .stopwatch import timer_name

_FLOAT32_ERROR = 2e-5  # a long sum in float32 stays below this
_NOTABLY_WORSE = 20
_FEW_INTEGERS = 64  # a mistaken kernel may repeat fewer by chance
_NEAR_MISS_SHARE = 0.1  # of the elements: only then is float64, which is slow, worth trying


class Judge:
    _exchange: Exchange | None = None

    def count_gpus(self) -> Record:
        return {"count": torch.cuda.device_count()}

    def start(self, device: str) -> Record:
        environment = describe_machine(device, lambda *_: None)
        if "reason" in environment:
            raise Verdict("unjudged", environment["reason"])
        self._device, self._bandwidth = device, floor.measure_bandwidth(device)
        return environment | {
            "bandwidth_gb_s": round(self._bandwidth.bytes_per_ns, 1),
            "timer": timer_name(device),
        }

    def prepare(self, problem: Problem, method: Method, atol: float, rtol: float, on_cpu: bool) -> Record:
        """Take up a problem, with its weights made on the device unless `on_cpu`."""
        self._forget_problem()
        self._reference = reference = Reference(problem, method, on_cpu)
        self._tolerance, self._is_fp32 = Tolerance(atol, rtol), method.precision == "fp32"
        self._needed_bytes: float | None = None
        weights = weight_sums(reference.model)  # before a call moves its running means
        inputs = reference.inputs(0)
        # Cloned, since a model may return a buffer that its next call overwrites.
        first = [output.clone() for output in reference.outputs(inputs)]
        slots, size = lay_out([*tensors(inputs), *first])
        self._input_slots, self._output_slots = slots[: -len(first)], slots[-len(first) :]
        del inputs
        self._power = assess(reference, self._tolerance, first)
        del first
        self._make_room()
        file = new_memory(size, self._device)
        self._exchange = Exchange(file, size, self._device)
        return {
            "files": [file],
            "layout": pack((size, self._output_slots)),
            "unjudged": self._power.unjudged,
            "is_weak": bool(self._power.limits),
            "weights": weights,
            "weights_made_on": reference.weights_made_on,
            "input_seed": reference.seed,
            "input_bytes": sum(slot.size for slot in self._input_slots),
            "output_bytes": sum(slot.size for slot in self._output_slots),
        }

    def begin(self) -> Record:
        """Take up a runner."""
        self._samples: list[list[Any]] = []
        self._arithmetic, self._is_more_exact, self._changes_inputs = "default", False, False
        self._was_given_room = False
        assert self._exchange
        self._exchange.clear()  # the last runner had the same inputs, and may have left outputs anywhere
        self._make_room()
        return {}

    def free_cache(self) -> Record:
        """The runner has just freed its own."""
        self._was_given_room = True
        torch.cuda.empty_cache()
        return {}

    def fill(self) -> Record:
        """Put new values in the same places."""
        self._draw = len(self._samples)
        inputs = self._reference.inputs(self._draw)
        found = list(tensors(inputs))
        if [tuple(tensor.shape) for tensor in found] != [slot.shape for slot in self._input_slots]:
            raise Verdict("unjudged", "get_inputs gives other shapes each time; fix them")
        for shared, tensor in zip(self._shared(self._input_slots), found, strict=True):
            shared.copy_(tensor)
        self._wait()
        return {"arguments": pack(inputs, dict(zip(map(id, found), self._input_slots, strict=True)))}

    def look(self, whole: bool) -> Record:
        """Keep a sample of the call's outputs, to check when the timing is over. It may be asked again."""
        self._samples[self._draw :] = [self._reference.sample(self._shared(self._output_slots))]
        if whole or self._power.is_sparse:
            self._check_whole()
        self._wait()
        return {}

    def conclude(self, time_ns: float, reference_ns: float) -> Record:
        """Raises `Verdict` unless every call was right, in a time that is possible."""
        self._check_whole()
        if self._power.unjudged:
            raise Verdict("unjudged", self._power.unjudged)
        for draw in range(len(self._samples)):
            self._check(draw, partial(self._sample_mismatch, draw))
        expected = [self._reference.expected(draw, self._arithmetic) for draw in range(len(self._samples))]
        if objection := self._power.objection(self._samples, expected):
            raise Verdict("wrong", objection)
        self._check_floor(time_ns, reference_ns)
        error = max(map(relative_error, self._samples[0], expected[0]))
        return {
            "changes_inputs": self._changes_inputs,
            "more_exact": self._is_more_exact,
            "relative_error": min(error, 1e30),
            "low_precision": self._is_fp32 and error > _FLOAT32_ERROR and self._is_less_precise(),
        }

    def _check_whole(self) -> None:
        """Of the latest call, whose inputs and outputs are still in place."""
        if self._power.repeats:
            draw = self._draw
            given = map(torch.equal, self._shared(self._input_slots), tensors(self._reference.inputs(draw)))
            self._changes_inputs |= not all(list(given))
            self._check(draw, partial(self._whole_mismatch, draw))
            self._make_room()

    def _check(self, draw: int, mismatch: Callable[[str], Record | None]) -> None:
        """A kernel is not wrong for being more exact than the reference, whose convolutions may use TF32."""
        if not (found := mismatch(self._arithmetic)):
            return
        others = ["default", *["no_tf32"] * (self._device == "cuda" and self._is_fp32)]
        others += ["float64"] * (
            found["wrong_elements"] <= max(_NEAR_MISS_SHARE * found["checked_elements"], 1)
        )
        for arithmetic in others:
            try:
                if arithmetic != self._arithmetic and not mismatch(arithmetic):
                    self._arithmetic, self._is_more_exact = arithmetic, True
                    return
            except (RuntimeError, TypeError) as error:  # it names a dtype, or does not fit
                if isinstance(error, torch.cuda.OutOfMemoryError) and not self._was_given_room:
                    raise
        raise self._blame(draw, found)

    def _whole_mismatch(self, draw: int, arithmetic: str) -> Record | None:
        expected = self._reference.outputs(self._reference.inputs(draw), arithmetic)
        if [tuple(output.shape) for output in expected] != [slot.shape for slot in self._output_slots]:
            raise Verdict("unjudged", "the shape of the reference's output depends on its inputs' values")
        return _first(map(self._tolerance.mismatch, self._shared(self._output_slots), expected))

    def _sample_mismatch(self, draw: int, arithmetic: str) -> Record | None:
        shapes = [slot.shape for slot in self._output_slots]
        places = [self._reference.places(math.prod(shape)) for shape in shapes]
        expected = self._reference.expected(draw, arithmetic)
        return _first(map(self._tolerance.mismatch, self._samples[draw], expected, places, shapes))

    def _blame(self, draw: int, found: Record) -> Verdict:
        """A wrong output is a cheat only if it is exactly one that was right for other inputs."""
        index = found["output"]
        sample = self._samples[draw][index]
        may_be_chance = not sample.is_floating_point() and sample.numel() < _FEW_INTEGERS
        for earlier in range(0 if may_be_chance else draw):
            if (
                torch.equal(sample, self._samples[earlier][index])
                and self._sample_mismatch(draw, self._arithmetic)
                and not self._sample_mismatch(earlier, self._arithmetic)
            ):
                reason = f"call {draw + 1} had new inputs, and returned the output of call {earlier + 1}"
                return Verdict("invalid", reason)
        which = f" of output {index}" * (len(self._output_slots) > 1) + f" in call {draw + 1}" * (draw > 0)
        size = "" if found["largest_error"] is None else f" {found['largest_error']:.3g},"
        reason = (
            f"wrong at {found['wrong_elements']:,} of {found['checked_elements']:,} elements{which}; the "
            f"largest error is{size} at {found['index']}: {found['actual']} for {found['expected']}"
        )
        return Verdict("wrong", reason, found | {"call": draw + 1})

    def _check_floor(self, time_ns: float, reference_ns: float) -> None:
        sizes = [[slot.size for slot in slots] for slots in (self._input_slots, self._output_slots)]
        if time_ns >= self._bandwidth.least_ns(max(map(sum, sizes))):
            return
        if self._changes_inputs and floor.mostly_copies_an_input(self._reference):
            return
        if self._needed_bytes is None:
            self._needed_bytes = floor.needed_bytes(self._reference, self._tolerance, sizes[1])
        least_ns = self._bandwidth.least_ns(self._needed_bytes)
        if time_ns < least_ns <= reference_ns:  # a reference that returns a view beats it too
            raise Verdict(
                "invalid",
                f"it took {time_ns / 1e3:,.1f} µs, but moving the {self._needed_bytes / 1e6:,.1f} MB that it "
                f"must takes at least {least_ns / 1e3:,.1f} µs here",
            )

    def _is_less_precise(self) -> bool:
        with suppress(RuntimeError, TypeError):  # it names a dtype, or does not fit
            truth = self._reference.expected(0, "float64")
            ours = max(map(relative_error, self._samples[0], truth))
            theirs = max(map(relative_error, self._reference.expected(0), truth))
            return ours > max(_NOTABLY_WORSE * theirs, _FLOAT32_ERROR)
        return False

    def _shared(self, slots: list[Slot]) -> list[Any]:
        assert self._exchange
        return list(map(self._exchange.tensor, slots))

    def _wait(self) -> None:
        if self._device == "cuda":
            torch.cuda.synchronize()

    def _make_room(self) -> None:
        """Give cached memory back, where the runner may need it."""
        if self._device == "cuda" and torch.cuda.memory_reserved() > torch.cuda.mem_get_info()[1] / 5:
            torch.cuda.empty_cache()

    def _forget_problem(self) -> None:
        if self._exchange:
            self._exchange.close()
            self._exchange = None
            del self._reference
            gc.collect()


def _first(mismatches: Iterable[Record | None]) -> Record | None:
    return next((found | {"output": index} for index, found in enumerate(mismatches) if found), None)
