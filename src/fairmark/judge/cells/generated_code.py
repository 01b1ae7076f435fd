"""Keeping a student's text from being run as code in the judge, which has no sandbox.

A library may do that unasked: `sympy.simplify` evaluates text. But libraries also generate code of their
own, so a test may run whatever it ran for the solution, and nothing else.
"""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any

from ...checks.cells.failure import JudgeFault

# Ours runs the test itself, and `namedtuple` accepts nothing but names.
_TRUSTED = (__name__.split(".")[0], "collections")


class GeneratedCode:
    """Notes what is run from text, for as long as this process lasts."""

    def __init__(self) -> None:
        self.digests: set[str] = set()
        self._allowed: set[str] | None = None
        sys.addaudithook(self._event)

    @contextmanager
    def only_known(self, more: Collection[str]) -> Iterator[None]:
        """Meanwhile, code that has not been noted and is not in `more` raises JudgeFault."""
        self._allowed = self.digests.union(more)
        try:
            yield
        finally:
            self._allowed = None

    def _event(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "exec" and not _is_trusted(sys._getframe(1)):
            digest = hashlib.sha256(repr(_parts(args[0])).encode()).hexdigest()
            if self._allowed is not None and digest not in self._allowed:
                raise JudgeFault("the test would run text as code, and that text may be the student's")
            self.digests.add(digest)


def _is_trusted(caller: FrameType) -> bool:
    frame: FrameType | None = caller
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None or str(caller.f_globals.get("__name__")).split(".")[0] in _TRUSTED


def _parts(code: CodeType) -> tuple[Any, ...]:
    return code.co_code, code.co_names, [_parts(c) if isinstance(c, CodeType) else c for c in code.co_consts]
