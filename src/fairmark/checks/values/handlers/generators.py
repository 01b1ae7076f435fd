"""Random generators. One that is sent goes on from where it was, so both sides draw the same numbers."""

from __future__ import annotations

import random
from typing import Any

from ..fault import Fault, Problem
from ..kind import Kind
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, encode, require

_BIT_GENERATORS = ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")


class Generator(Kind):
    def state(self, value: Any) -> Any:
        raise NotImplementedError

    def encode(self, value: Any, out: Encoder) -> Any:
        return [self.tags[0], out.one(self.state(value)) if out.states else None]

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        if type(got) is not type(expected):
            return Fault(Problem.TYPE, got, expected)
        if encode(got) == encode(expected):
            return None
        return Fault(Problem.OTHER_DRAWS, got, expected)

    def describe(self, value: Any) -> str:
        return "a random generator"

    def show(self, value: Any) -> str:
        return "<a random generator>"


def _bit_generator(state: dict[str, Any]) -> Any:
    import numpy as np

    require(state["bit_generator"] in _BIT_GENERATORS)
    # NumPy uses these as positions in a buffer without checking them.
    require(0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4)
    bits = getattr(np.random, state["bit_generator"])(0)
    bits.state = state
    return bits


class NumpyGenerator(Generator):
    types = ("numpy.random:Generator",)
    tags = ("generator",)

    def state(self, value: Any) -> Any:
        return value.bit_generator.state

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        import numpy as np

        source.spend(items=100)
        return np.random.Generator(_bit_generator(source.one(body[0])))

    def update(self, value: Any, changed: Any) -> bool:
        if type(value.bit_generator) is not type(changed.bit_generator):
            return False
        value.bit_generator.state = self.state(changed)
        return True


class NumpyRandomState(Generator):
    types = ("numpy.random:RandomState",)
    tags = ("random state",)

    def state(self, value: Any) -> Any:
        return value.get_state(legacy=False)

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        import numpy as np

        source.spend(items=100)
        state = source.one(body[0])
        value = np.random.RandomState(_bit_generator(state))
        value.set_state(state)
        return value

    def update(self, value: Any, changed: Any) -> bool:
        if self.state(value)["bit_generator"] != self.state(changed)["bit_generator"]:
            return False
        value.set_state(self.state(changed))
        return True


class PythonRandom(Generator):
    types = ("random:Random",)
    tags = ("random",)

    def holds(self, value: Any) -> bool:
        return not isinstance(value, random.SystemRandom)

    def state(self, value: Any) -> Any:
        return value.getstate()

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        value = random.Random(0)
        value.setstate(source.one(body[0]))
        return value

    def update(self, value: Any, changed: Any) -> bool:
        value.setstate(changed.getstate())
        return True
