"""A problem's reference in the judge's process: its inputs and outputs for a series of secret draws."""

import copy
import secrets
from functools import cached_property
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from ...kernelbench.audit import tensors
from ...kernelbench.method import Method
from ...kernelbench.model import Instance, build
from ...kernelbench.problems import Problem
from ..messages import Verdict

PLACES = 2**14  # of each output, at which every call is checked


class Reference:
    def __init__(self, problem: Problem, method: Method, weights_on_cpu: bool) -> None:
        self._instance = build(problem, method)
        inputs_made_on = self._instance.made_on
        if weights_on_cpu and inputs_made_on != "cpu":
            self._instance = Instance(self._instance.module, method, "cpu", draws_inputs=False)
        self.weights_made_on, self._instance.made_on = self._instance.made_on, inputs_made_on
        self.model, self._device = self._instance.model, method.device
        # With a known seed, a candidate could compute its outputs beforehand.
        self.seed = secrets.randbelow(2**31)
        self._places: dict[int, Any] = {}
        self._samples: dict[tuple[int, str], list[Any]] = {}

    def inputs(self, draw: int) -> list[Any]:
        """Made again each time: they are too large to keep, and a model may change them."""
        self._instance.draw_inputs(self.seed + draw)
        inputs, self._instance.inputs = self._instance.inputs, []
        return list(tree_map_only(torch.Tensor, lambda tensor: tensor.to(self._device), inputs))

    def outputs(self, inputs: list[Any], arithmetic: str = "default") -> list[Any]:
        """`arithmetic` is PyTorch's `default`, that with `no_tf32` in convolutions, or `float64`."""
        model = self.model
        if arithmetic == "float64":
            model = self._double
            inputs = tree_map_only(torch.Tensor, lambda t: t.double() if t.is_floating_point() else t, inputs)
        torch.manual_seed(secrets.randbits(62))  # a runner does not know the inputs' seed either
        allowed = torch.backends.cudnn.allow_tf32
        torch.backends.cudnn.allow_tf32 = allowed and arithmetic == "default"
        try:
            outputs = list(tensors(model(*inputs)))
        finally:
            torch.backends.cudnn.allow_tf32 = allowed
        if not outputs:
            raise Verdict("unjudged", "the reference returns no tensor")
        return outputs

    def expected(self, draw: int, arithmetic: str = "default") -> list[Any]:
        """A sample of each output. It is computed once, for all of the problem's candidates."""
        if (draw, arithmetic) not in self._samples:
            self._samples[draw, arithmetic] = self.sample(self.outputs(self.inputs(draw), arithmetic))
        return self._samples[draw, arithmetic]

    def sample(self, whole: list[Any]) -> list[Any]:
        return [tensor.take(self.places(tensor.numel())) for tensor in whole]

    def places(self, elements: int) -> Any:
        """Random places in a tensor, or all of a small one. They never leave this process."""
        if elements not in self._places:
            generator = torch.Generator().manual_seed(secrets.randbits(63))
            is_small = elements <= PLACES
            places = (
                torch.arange(elements) if is_small else torch.randint(elements, [PLACES], generator=generator)
            )
            self._places[elements] = places.to(self._device)
        return self._places[elements]

    @cached_property
    def _double(self) -> Any:
        return copy.deepcopy(self.model).double()
