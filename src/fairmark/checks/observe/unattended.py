"""Running a student's code with nobody there to read what it prints, or to type."""

from __future__ import annotations

import builtins
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, cast

from .displays import displays_as_text
from .recording import Capture


def refuse_input(*_: object, **__: object) -> str:
    raise RuntimeError("input() cannot be used: nobody is there to type when a notebook is graded")


@contextmanager
def _diverted(stream: Any, to: Any) -> Iterator[None]:
    """For code that has kept the stream itself, as `def report(file=sys.stdout)` does."""
    members = getattr(stream, "__dict__", {})
    earlier = members.pop("write", None)
    members["write"] = to.write
    try:
        yield
    finally:
        members.pop("write", None)
        if earlier:
            members["write"] = earlier


@contextmanager
def captured(printed: Any, stdout: Any, *, shows_pictures: bool = False) -> Iterator[None]:
    """Give `printed` all that is printed or displayed. `stdout` is the notebook's own stream."""
    with (
        redirect_stdout(printed),
        _diverted(stdout, printed),
        displays_as_text(printed.keep, shows_text=False, shows_pictures=shows_pictures),
    ):
        yield


@contextmanager
def unattended() -> Iterator[None]:
    """Nobody types, and nobody reads warnings or standard error."""
    real_input = builtins.input
    builtins.input = refuse_input
    try:
        with redirect_stderr(cast(Any, Capture(0))), warnings.catch_warnings():
            warnings.showwarning = lambda *_, **__: None
            yield
    finally:
        builtins.input = real_input
