"""Values as JSON trees: all that crosses between the judge and a student's process.

Only numbers, text, containers and numeric arrays travel. Any other object stays where it is and
is named by a handle. Decoding runs no code and trusts nothing about its input.
"""

from __future__ import annotations

import base64
import math
import sys
from collections.abc import Callable
from typing import Any

MAX_DEPTH = 32
MAX_ITEMS = 1_000_000
MAX_KEYS = 100_000
MAX_BYTES = 32 * 2**20

_CONTAINERS = {"list": list, "tuple": tuple, "set": set}
_DTYPES = {
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    *("bool", "float16", "float32", "float64", "complex64", "complex128"),
}


class WireError(Exception):
    """A value is too large, too deep or malformed."""


class _Budget:
    def __init__(self) -> None:
        self.items, self.size = MAX_ITEMS, MAX_BYTES

    def spend(self, depth: int, size: int = 0) -> None:
        self.items -= 1
        self.size -= size
        if depth > MAX_DEPTH:
            raise WireError(f"it is nested more than {MAX_DEPTH} deep")
        if self.items < 0 or self.size < 0:
            raise WireError(f"it is larger than {MAX_ITEMS:,} items or {MAX_BYTES >> 20} MiB")


def _refuse(value: Any) -> Any:
    raise WireError(f"a {type(value).__name__} is not data")


def encode(value: Any, name_object: Callable[[Any], Any] = _refuse) -> Any:
    """`name_object` gives the JSON that stands for anything that is not data."""
    budget = _Budget()
    np = sys.modules.get("numpy")  # there are no arrays without it, and a student's Python may lack it

    def array(value: Any, depth: int) -> Any:
        plain = np.asarray(value)  # type: ignore[union-attr]
        if plain.dtype.kind in "fc" and plain.dtype.name not in _DTYPES:
            plain = plain.astype("float64" if plain.dtype.kind == "f" else "complex128")
        if plain.dtype.name not in _DTYPES:
            budget.spend(depth, plain.size * MAX_BYTES // MAX_ITEMS)
            return walk(plain.tolist(), depth + 1)
        budget.spend(depth, plain.nbytes)
        data = plain.astype(plain.dtype.newbyteorder("<"), copy=False).tobytes()
        tag = "array" if isinstance(value, np.ndarray) else "scalar"  # type: ignore[union-attr]
        return [tag, plain.dtype.name, list(plain.shape), base64.b64encode(data).decode()]

    def walk(value: Any, depth: int) -> Any:
        budget.spend(depth, len(value) if isinstance(value, str | bytes) else 0)
        if np and isinstance(value, np.ndarray | np.number | np.bool_):
            return array(value, depth)
        if value is None or isinstance(value, bool):
            return value
        # The base classes' own methods, so that a subclass cannot send anything but its plain value.
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, float):
            return float.__float__(value)
        if isinstance(value, int):
            budget.spend(depth, int.bit_length(value) // 4)
            return int.__int__(value) if int.bit_length(value) < 64 else ["int", hex(value)]
        if isinstance(value, complex):
            return ["complex", value.real, value.imag]
        if isinstance(value, bytes):
            return ["bytes", base64.b64encode(value).decode()]
        if isinstance(value, dict):
            return ["dict", [[walk(k, depth + 1), walk(v, depth + 1)] for k, v in value.items()]]
        for tag, kinds in (("list", list | range), ("tuple", tuple), ("set", set | frozenset)):
            if isinstance(value, kinds):
                items = [walk(item, depth + 1) for item in value]
                return [tag, sorted(items, key=repr) if tag == "set" else items]
        return ["object", name_object(value)]

    return walk(value, 0)


def decode(tree: Any, find_object: Callable[[Any], Any] = _refuse) -> Any:
    budget = _Budget()

    def walk(node: Any, depth: int) -> Any:
        budget.spend(depth)
        if node is None or isinstance(node, bool | int | float | str):
            return node
        tag, *body = node
        if tag in ("set", "dict") and len(body[0]) > MAX_KEYS:  # keys can be chosen to collide
            raise WireError(f"it has more than {MAX_KEYS:,} keys")
        if tag in _CONTAINERS:
            return _CONTAINERS[tag](walk(item, depth + 1) for item in body[0])
        if tag == "dict":
            return {walk(key, depth + 1): walk(item, depth + 1) for key, item in body[0]}
        if tag in ("array", "scalar"):
            array = _decode_array(*body)
            budget.spend(depth, array.nbytes)
            return array if tag == "array" else array[()]
        if tag == "int":
            return int(body[0], 16)
        if tag == "complex":
            return complex(float(body[0]), float(body[1]))
        if tag == "bytes":
            return base64.b64decode(body[0], validate=True)
        if tag == "object":
            return find_object(body[0])
        raise WireError("it is of no known kind")

    try:
        return walk(tree, 0)
    except (TypeError, ValueError, LookupError, OverflowError) as error:
        raise WireError("it is malformed") from error


def _decode_array(dtype: str, shape: list[int], data: str) -> Any:
    import numpy as np

    # An empty array has no bytes to pay for its shape with.
    if dtype not in _DTYPES or min(shape, default=0) < 0 or math.prod(n or 1 for n in shape) > MAX_BYTES:
        raise WireError("it is malformed")
    flat = np.frombuffer(base64.b64decode(data, validate=True), np.dtype(dtype).newbyteorder("<"))
    return flat.astype(dtype).reshape(shape)
