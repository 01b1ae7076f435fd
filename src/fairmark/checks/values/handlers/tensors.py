"""PyTorch's tensors and JAX's arrays.

One that is passed to a running process arrives as the real thing. One that is only to be compared arrives as
a `Tensor`, so that the judge needs neither library. It is then compared as the NumPy array that it holds.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..compare import difference
from ..fault import Fault, Problem
from ..kind import ARRAY, NUMBER, Kind, kind_of
from ..show import MOST_ITEMS, show
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, require
from .arrays import decode_array


@dataclass(eq=False)
class Tensor:
    numbers: Any  # a NumPy array. A dtype that NumPy lacks, such as bfloat16, is widened
    dtype: str
    epsilon: float  # of that dtype, or 0 for whole numbers
    needs_gradient: bool = False
    gradient: Any = None  # a NumPy array


class JaxArray(Tensor):
    pass


class Tensors(Kind):
    types = ("torch:Tensor", f"{__name__}:Tensor")
    tags = ("tensor", "jax array")

    def claims(self, cls: type) -> bool:
        return cls.__name__ == "ArrayImpl" and cls.__module__.startswith("jax")

    def holds(self, value: Any) -> bool:
        return not (getattr(value, "is_meta", False) or getattr(value, "is_nested", False))

    def normalise(self, value: Any) -> Tensor:
        if isinstance(value, Tensor):
            return value
        return _from_torch(value) if hasattr(value, "requires_grad") else _from_jax(value)

    def encode(self, value: Any, out: Encoder) -> Any:
        tensor = self.normalise(value)
        tag = "jax array" if isinstance(tensor, JaxArray) else "tensor"
        gradient = out.one(tensor.gradient) if out.live else None
        traits = [tensor.dtype, tensor.epsilon, tensor.needs_gradient]
        return [tag, out.live, out.one(tensor.numbers), *traits, gradient]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        is_live, numbers, dtype, epsilon, needs_gradient, gradient = body
        require(source.live or not is_live)
        require(type(dtype) is str and dtype.isidentifier() and len(dtype) < 30)
        numbers = decode_array(numbers, source)
        require(numbers.dtype.kind in "biufc")
        if gradient is not None:
            gradient = decode_array(gradient, source)
        if tag == "jax array":
            array = JaxArray(numbers, dtype, float(epsilon))
            return _to_jax(array) if is_live else array
        tensor = Tensor(numbers, dtype, float(epsilon), needs_gradient is True, gradient)
        return _to_torch(tensor) if is_live else tensor

    def numbers(self, value: Any) -> Any:
        return self.normalise(value).numbers

    def items(self, value: Any) -> Sequence[Any] | None:
        array = self.numbers(value)
        return kind_of(array).items(array)

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        wanted = self.normalise(expected)
        if kind_of(got) is self:
            given = self.normalise(got)
            if tolerance.exact_type and given.dtype != wanted.dtype:
                return Fault(Problem.DTYPE, given.dtype, wanted.dtype)
            got = given.numbers
        return difference(got, wanted.numbers, replace(tolerance, exact_type=False, epsilon=wanted.epsilon))

    def family(self, value: Any) -> str:
        return ARRAY if self.numbers(value).ndim else NUMBER

    def describe(self, value: Any) -> str:
        shape = self.numbers(value).shape
        return f"an array of shape {shape}" if shape else "a single number"

    def show(self, value: Any) -> str:
        tensor = self.normalise(value)
        if not 0 < tensor.numbers.size <= MOST_ITEMS:
            return f"<{tensor.dtype} tensor of shape {tensor.numbers.shape}>"
        items = show(tensor.numbers.tolist())
        if isinstance(tensor, JaxArray):
            return f"jnp.array({items})"
        if tensor.dtype in ("float32", "int64", "bool"):
            return f"torch.tensor({items})"
        return f"torch.tensor({items}, dtype=torch.{tensor.dtype})"

    def update(self, value: Any, changed: Any) -> bool:
        if not hasattr(value, "copy_") or type(changed) is JaxArray or value.shape != changed.shape:
            return False
        value.detach().copy_(changed.detach())
        value.grad = changed.grad
        return True


def _from_torch(value: Any) -> Tensor:
    torch = sys.modules["torch"]
    is_inexact = value.dtype.is_floating_point or value.dtype.is_complex
    gradient = value.grad if value.is_leaf else None
    numbers = _numbers_in(value)
    dtype = str(value.dtype).removeprefix("torch.")
    epsilon = torch.finfo(value.dtype).eps if is_inexact else 0.0
    if gradient is not None:
        gradient = _numbers_in(gradient)
    return Tensor(numbers, dtype, epsilon, value.requires_grad, gradient)


def _numbers_in(tensor: Any) -> Any:
    tensor = tensor.detach()
    tensor = tensor.dequantize() if tensor.is_quantized else tensor.to_dense()
    try:
        return tensor.numpy(force=True)
    except TypeError:  # NumPy has no such dtype
        wider = tensor.cfloat() if tensor.is_complex() else tensor.float()
        return wider.numpy(force=True)


def _to_torch(tensor: Tensor) -> Any:
    import torch

    dtype = getattr(torch, tensor.dtype)
    require(isinstance(dtype, torch.dtype))
    value = torch.from_numpy(tensor.numbers).to(dtype)
    # A test that calls the answer under `no_grad` expects a result that needs none.
    value.requires_grad = tensor.needs_gradient and torch.is_grad_enabled()
    if tensor.gradient is not None:
        value.grad = torch.from_numpy(tensor.gradient).to(dtype)
    return value


def _from_jax(value: Any) -> JaxArray:
    import jax.numpy as jnp
    import numpy as np

    numbers = np.asarray(value)
    is_inexact = jnp.issubdtype(value.dtype, jnp.inexact)
    if numbers.dtype.type.__module__ != "numpy":
        numbers = numbers.astype(np.float32 if is_inexact else np.int32)
    epsilon = float(jnp.finfo(value.dtype).eps) if is_inexact else 0.0
    return JaxArray(numbers, value.dtype.name, epsilon)


def _to_jax(array: JaxArray) -> Any:
    import jax.numpy as jnp

    return jnp.asarray(array.numbers, dtype=array.dtype)
