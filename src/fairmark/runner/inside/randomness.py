"""Unseeded random numbers that repeat from run to run for one student, and differ between students.

Two things are seeded: the generators that `random`, NumPy and PyTorch keep for everyone's use, and
the entropy from which a new generator starts when it is given no seed.
"""

from __future__ import annotations

import hashlib
import importlib.util
import os
import random
import secrets
import sys
from collections.abc import Container, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_BITS = 128
_plain_seed = random.Random.seed


class _Entropy:
    """Each cell, and each child that it forks, has a stream of its own."""

    def __init__(self) -> None:
        self.seed = ""
        self.cell = self.draws = self.forks = 0
        self.lineage = ""
        self.installed = self.copying = False
        self.kind = int  # of what is drawn; shared opening cells use a subclass that tells them of it

    def named(self, purpose: str, bits: int = _BITS) -> int:
        return _number(f"{self.seed}/{purpose}", bits)

    def draw(self, bits: int) -> int:
        if _numpy_is_loading():
            return self.named("numpy")
        if line := _library_being_imported():  # the same whether or not it was loaded ahead
            return _number(line, bits)
        self.draws += 1
        return self.kind(self.named(f"{self.lineage}/{self.cell}/{self.draws}", bits))

    def before_fork(self) -> None:
        self.forks += not self.copying

    def in_child(self) -> None:
        # Workers of a pool must not all draw the same numbers.
        if not self.copying:
            self.lineage += f"/{self.cell}.{self.forks}"
            random.seed(self.named(self.lineage))


entropy = _Entropy()


def seed_all(seed: str, keep: Container[str] = ()) -> None:
    """`keep` names the modules whose generators the notebook has seeded itself already."""
    _install()
    entropy.seed = seed
    if "random" not in keep:
        random.seed(entropy.named("random"))
    if "numpy.random" not in keep and (numpy := sys.modules.get("numpy.random")):
        # The state that importing it now would give.
        numpy.set_state(numpy.MT19937(entropy.named("numpy")).state)
    if "torch" not in keep and (torch := sys.modules.get("torch")):
        torch.manual_seed(entropy.named("torch", 63))
    elif "torch" not in sys.modules and _TorchSeeder not in sys.meta_path:
        sys.meta_path.insert(0, _TorchSeeder)


class _TorchSeeder:
    """Seeds PyTorch when it is imported, where it was not loaded ahead."""

    @classmethod
    def find_spec(cls, name: str, *_: object) -> Any:
        if name != "torch":
            return None
        sys.meta_path.remove(cls)
        spec: Any = importlib.util.find_spec(name)
        sys.meta_path.insert(0, cls)
        if spec is None:
            return None
        load = spec.loader.exec_module

        def load_and_seed(module: Any) -> None:
            load(module)
            module.manual_seed(entropy.named("torch", 63))

        spec.loader.exec_module = load_and_seed
        return spec


def next_cell() -> None:
    entropy.cell += 1
    entropy.draws = entropy.forks = 0


@contextmanager
def same_in_child() -> Iterator[None]:
    entropy.copying = True
    try:
        yield
    finally:
        entropy.copying = False


def _install() -> None:
    if entropy.installed:
        return
    entropy.installed = True
    secrets.randbits = entropy.draw  # type: ignore[assignment]  # NumPy's source of entropy
    if generators := sys.modules.get("numpy.random.bit_generator"):
        generators.randbits = entropy.draw  # type: ignore[attr-defined]
    random.Random.seed = _seed  # type: ignore[method-assign]
    random.seed = random._inst.seed
    os.register_at_fork(before=entropy.before_fork, after_in_child=entropy.in_child)


def _seed(self: random.Random, a: Any = None, version: int = 2) -> None:
    if a is None and not _called_by_tempfile():
        a = int(drawn := entropy.draw(_BITS))
        getattr(drawn, "used", int)()
    _plain_seed(self, a, version)


def _called_by_tempfile() -> bool:
    """Names of temporary files stay unpredictable."""
    frame = sys._getframe(2).f_back
    return frame is not None and frame.f_globals.get("__name__") == "tempfile"


def _number(text: str, bits: int) -> int:
    return (
        int.from_bytes(hashlib.shake_128(text.encode(errors="replace")).digest(bits // 8 + 1), "big")
        % 2**bits
    )


def _library_being_imported() -> str:
    """The line of an installed module that is running because that module is being imported, if any."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    imported = frame and frame.f_back and "importlib" in frame.f_back.f_code.co_filename
    if frame and imported and "-packages/" in frame.f_code.co_filename:
        return f"{frame.f_globals.get('__name__')}:{frame.f_lineno}"
    return ""


def _numpy_is_loading() -> bool:
    return "numpy.random.mtrand" in sys.modules and not hasattr(sys.modules.get("numpy.random"), "mtrand")
