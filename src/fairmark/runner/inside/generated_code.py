"""Keeping a student's text from being run as code in the judge, where it could set a mark.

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

from ...checks.cells.run import JudgeFault

# Python's audit events for running what was text or bytes.
_EVENTS = {"exec", "pickle.find_class", "os.system", "os.exec", "os.posix_spawn", "subprocess.Popen"}
# Ours runs the test itself, and `namedtuple` accepts nothing but names.
_TRUSTED = ("fairmark", "collections")


class GeneratedCode:
    """Its hook lasts as long as the process."""

    def __init__(self) -> None:
        self._seen: set[str] | None = None
        self._allowed: Collection[str] | None = None
        sys.addaudithook(self._event)

    @contextmanager
    def only(self, allowed: Collection[str] | None) -> Iterator[set[str]]:
        """Gives the digests of what is run meanwhile. Any but `allowed` raises, unless that is None."""
        self._seen, self._allowed = set(), allowed
        try:
            yield self._seen
        finally:
            self._seen = None

    def _event(self, event: str, args: tuple[Any, ...]) -> None:
        if event not in _EVENTS or self._seen is None or _is_trusted(sys._getframe(1)):
            return
        what = _parts(args[0]) if isinstance(args[0], CodeType) else args[:2]
        digest = hashlib.sha256(repr(what).encode(errors="replace")).hexdigest()[:32]
        if self._allowed is not None and digest not in self._allowed:
            raise JudgeFault("the test would run text as code, and that text may be the student's")
        self._seen.add(digest)


def _is_trusted(caller: FrameType) -> bool:
    frame: FrameType | None = caller
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None or str(caller.f_globals.get("__name__")).split(".")[0] in _TRUSTED


def _parts(code: CodeType) -> tuple[Any, ...]:
    constants = [_parts(each) if isinstance(each, CodeType) else each for each in code.co_consts]
    return code.co_code, code.co_names, constants
