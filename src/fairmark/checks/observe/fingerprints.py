"""Short digests by which to tell whether a value has changed, or is the same as in another process."""

from __future__ import annotations

import hashlib
import pickle
import warnings
from contextlib import suppress
from types import ModuleType
from typing import Any

from ..values import wire
from ..values.handlers.generators import Generator
from ..values.kind import NOT_DATA, is_larger_than, kind_of
from . import files

_MOST_ITEMS = 200_000
_MOST_BYTES = 16 * 2**20


def sort_of(value: Any) -> str:
    """One of code, generator, data and object."""
    kind = kind_of(value)
    if isinstance(value, ModuleType | type) or (callable(value) and hasattr(value, "__name__")):
        return "code"
    if isinstance(kind, Generator):
        return "generator"
    return "object" if kind is NOT_DATA else "data"


def is_imported(value: Any) -> bool:
    return sort_of(value) == "code" and getattr(value, "__module__", None) != "__main__"


def of_value(value: Any) -> str:
    """Empty where it cannot be told cheaply, or at all."""
    if sort_of(value) == "code" or is_larger_than(value, _MOST_ITEMS):
        return ""
    digest = _Digest()
    with suppress(Exception), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            digest.write(repr(wire.encode(value)).encode(errors="replace"))
        except wire.WireError:
            pickle.dump(value, digest)  # only ever written
        return digest.text()
    return ""


def of_bytes(value: Any, room: float = _MOST_BYTES) -> str:
    """A quick one, of how the value lies in memory. Equal values may differ in it. Empty past `room`."""
    digest = _Digest(room)
    with suppress(Exception):
        pickle.dump(value, digest, protocol=4)
        return digest.text()
    return ""


def of_notebook(variables: dict[str, Any]) -> str:
    """A quick one, to compare only within this process. Empty if there is much to look at."""
    with suppress(Exception):
        if not any(is_larger_than(value, _MOST_ITEMS) for value in variables.values()):
            return of_bytes([variables, files.stamps()], _MOST_BYTES // 16)
    return ""


class _Digest:
    def __init__(self, room: float = _MOST_BYTES) -> None:
        self._hash, self._room = hashlib.sha256(), room

    def write(self, data: Any) -> None:
        self._room -= len(data)
        if self._room < 0:
            raise OverflowError
        self._hash.update(data)

    def text(self) -> str:
        return self._hash.hexdigest()[:24]
