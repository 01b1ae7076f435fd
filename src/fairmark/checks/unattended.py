"""Running a student's code with nobody there to read what it prints, or to type."""

from __future__ import annotations

import builtins
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from .displays import displays_as_text
from .requests import MOST_WARNINGS


def refuse_input(*_: object, **__: object) -> str:
    raise RuntimeError("input() cannot be used: nobody is there to type when a notebook is graded")


def noted_warnings() -> list[list[str]]:
    """A list that gains each warning, until `unattended` puts the settings back."""
    noted: list[list[str]] = []

    def note(message: Any, category: type, *_: Any, **__: Any) -> None:
        built_in = next(cls for cls in category.__mro__ if cls.__module__ == "builtins")
        noted.extend([[built_in.__name__, str(message)[:300]]] * (len(noted) < MOST_WARNINGS))

    warnings.simplefilter("always")
    warnings.showwarning = note
    return noted


@contextmanager
def diverted(stream: Any, to: Any) -> Iterator[None]:
    """For code that has kept the stream itself, as `def report(file=sys.stdout)` does."""
    members = getattr(stream, "__dict__", {})
    earlier = members.pop("write", None)
    members["write"] = to.write
    try:
        yield
    finally:
        members.pop("write", None)
        members.update({"write": earlier} if earlier else {})


@contextmanager
def unattended(printed: Any, errors: Any) -> Iterator[None]:
    """Prints could reveal scored inputs, so only the judge may have them. Warnings cost nothing."""
    real_input, builtins.input = builtins.input, refuse_input
    try:
        with (
            redirect_stdout(printed),
            redirect_stderr(errors),
            displays_as_text(printed.keep, shown=False),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            yield
    finally:
        builtins.input = real_input
