"""The random generators that a test shares with the answer, and keeping them in step with the solution's.

A comparison means something only if the student's code gets the inputs that the solution got. So a test
starts with the generators where the solution's stood. But an answer may draw from them too, as a quicksort
does for its pivot, and would then move the test's next input. `Chance.steady` takes such draws back.
"""

from __future__ import annotations

import importlib
import pickle
import random
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ..values import wire

Tree = Any


class _Python:
    module = "random"

    def state(self) -> Any:
        return random.getstate()

    def restore(self, state: Any) -> None:
        random.setstate(state)

    def leap(self) -> None:
        """Go to a state that depends only on the present one."""
        random.seed(random.getrandbits(64))


class _NumPy(_Python):
    module = "numpy.random"

    def state(self) -> Any:
        return sys.modules[self.module].get_state(legacy=False)

    def restore(self, state: Any) -> None:
        sys.modules[self.module].set_state(state)

    def leap(self) -> None:
        shared = sys.modules[self.module]
        shared.seed(shared.randint(2**31 - 1))


class _Torch(_Python):
    module = "torch"

    def state(self) -> Any:
        return sys.modules[self.module].get_rng_state().numpy()

    def restore(self, state: Any) -> None:
        torch = sys.modules[self.module]
        torch.set_rng_state(torch.from_numpy(state))

    def leap(self) -> None:
        torch = sys.modules[self.module]
        torch.default_generator.manual_seed(int(torch.randint(2**62, ())))


class _Seeds(_Python):
    """Where `default_rng()` gets its seed during a test, when it is given none."""

    module = "numpy.random"

    def __init__(self, name: str) -> None:
        self.source = random.Random(name)

    def install(self) -> None:
        self._owner: Any = sys.modules[self.module].bit_generator
        self._earlier = self._owner.randbits
        self._owner.randbits = self.source.getrandbits

    def remove(self) -> None:
        self._owner.randbits = self._earlier

    def state(self) -> Any:
        return self.source.getstate()

    def restore(self, state: Any) -> None:
        self.source.setstate(state)

    def leap(self) -> None:
        self.source.seed(self.source.getrandbits(64))


_SHARED = {generator.module: generator for generator in (_Python(), _NumPy(), _Torch())}
SEEDS = "seeds"


def states() -> dict[str, Tree]:
    """Those of the shared generators whose libraries are loaded."""
    return {generator.module: wire.encode(generator.state()) for generator in _loaded()}


def saved() -> bytes:
    """The same, quickly and small, for `restore`."""
    with suppress(Exception):  # a notebook can put anything in a library's place
        return pickle.dumps({generator.module: generator.state() for generator in _loaded()})
    return b""


def restore(states: bytes) -> None:
    for name, state in pickle.loads(states).items() if states else ():
        if name in sys.modules:
            _SHARED[name].restore(state)


def _loaded() -> list[_Python]:
    return [generator for generator in _SHARED.values() if generator.module in sys.modules]


def load(stored: dict[str, Tree]) -> None:
    for name, tree in stored.items():
        importlib.import_module(name)
        _SHARED[name].restore(wire.decode(tree))


def starting_points() -> dict[str, Tree]:
    """For a test that is tried on the solution, and so may use any generator."""
    importlib.import_module("numpy.random")
    return {**states(), SEEDS: None}


class Chance:
    """For one test. `start` has a state for each generator that the test used with the solution."""

    def __init__(self, name: str, start: dict[str, Tree]) -> None:
        self.start = start
        self._seeds = _Seeds(name)
        known = {**_SHARED, SEEDS: self._seeds}
        self._generators = {name: known[name] for name in start}
        for generator in self._generators.values():
            importlib.import_module(generator.module)
        self._before = [(generator, generator.state()) for generator in _loaded()]

        for name, tree in start.items():
            if tree:
                known[name].restore(wire.decode(tree))
        if SEEDS in start:
            self._seeds.install()
        self._last_seen: dict[str, Tree] = {}
        self.used: set[str] = set()

    def end(self, put_back: bool) -> None:
        if SEEDS in self.start:
            self._seeds.remove()
        if put_back:
            for generator, state in self._before:
                generator.restore(state)

    def look(self) -> bool:
        """Whether any generator has moved since the last look. Those that have are noted as `used`."""
        earlier = self._last_seen
        self._last_seen = self._now()
        moved = {name for name, state in earlier.items() if state != self._last_seen[name]}
        self.used |= moved
        return bool(moved)

    @contextmanager
    def steady(self, turn: int, drawing_turns: Collection[int]) -> Iterator[None]:
        """Around a use of the answer. Afterwards, it makes no difference how many numbers that drew."""
        before = self._saved()
        try:
            yield
        finally:
            self._settle(before, leap=turn in drawing_turns)

    @contextmanager
    def learning(self, turn: int, drawing_turns: list[int]) -> Iterator[None]:
        """The same around a use of the solution. If that draws, its turn is added to the list."""
        self.look()
        before = self._saved()
        seen = self._last_seen
        try:
            yield
        finally:
            self.look()
            if self._last_seen != seen:
                drawing_turns.append(turn)
                self._settle(before, leap=True)
                self._last_seen = self._now()

    def _now(self) -> dict[str, Tree]:
        return {name: wire.encode(generator.state()) for name, generator in self._generators.items()}

    def _saved(self) -> list[tuple[_Python, Any]]:
        return [(generator, generator.state()) for generator in self._generators.values()]

    def _settle(self, before: list[tuple[_Python, Any]], leap: bool) -> None:
        for generator, state in before:
            generator.restore(state)
            if leap:  # the answer is meant to be random, so its next use must get other numbers
                generator.leap()
