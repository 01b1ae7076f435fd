"""Making a test's random inputs the same in every run, though its author gave no seed."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..answers import in_process
from ..proxy import Link, Message

# Where `default_rng()` gets its seed when it is given none.
_NUMPY_SEEDS: Any = np.random.bit_generator
_State = tuple[Any, Any, Any, Any]


def fix_chance(seed: str) -> None:
    source = random.Random(seed)
    random.seed(source.getrandbits(64))
    np.random.seed(source.getrandbits(32))
    _NUMPY_SEEDS.randbits = source.getrandbits


@contextmanager
def beside(namespace: dict[str, Any]) -> Iterator[Callable[[], Link]]:
    """Links to a notebook in this very process, which keeps its random state and its `__main__` apart."""
    theirs = [_state()]

    def swap() -> None:
        ours = _state()
        _restore(theirs.pop())
        theirs.append(ours)

    def connect() -> Link:
        link = in_process(namespace)

        def swapping(request: Message, on_call: Callable[[Message], Message]) -> Message:
            return swapped(link, request, lambda call: swapped(on_call, call))

        return swapping

    def swapped(function: Callable[..., Message], *args: Any) -> Message:
        swap()
        try:
            return function(*args)
        finally:
            swap()

    original = theirs[0]
    try:
        yield connect
    finally:
        _restore(original)


def _state() -> _State:
    seeds = getattr(_NUMPY_SEEDS, "randbits", None)
    return random.getstate(), np.random.get_state(legacy=False), seeds, sys.modules["__main__"]


def _restore(state: _State) -> None:
    random.setstate(state[0])
    np.random.set_state(state[1])
    _NUMPY_SEEDS.randbits, sys.modules["__main__"] = state[2:]
