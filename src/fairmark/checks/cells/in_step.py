"""Keeping the judge and the student's process in step, where a test relies on their sharing one notebook."""

from __future__ import annotations

import builtins
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Protocol

import numpy as np

from ..arguments import sketch
from ..proxy import Link, Message, Stopped, Student
from .key import CellKey

_UNBOUND = object()


class Shared(Protocol):
    def send(self, student: Student) -> None:
        """Pass on what the test has changed, before the student's code runs."""

    def fetch(self, student: Student) -> None:
        """Take in what the student's code has changed."""


class InStep:
    """A link that remembers having been stopped. Its `around` does that sending and fetching."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._shared: list[Shared] = []
        self._busy = False
        self.stopped: Stopped | None = None

    def begin(self, student: Student, shared: list[Shared]) -> None:
        self._student, self._shared = student, shared

    @contextmanager
    def around(self) -> Iterator[None]:
        """For a request, unless it is made during another."""
        outermost, self._busy = not self._busy, True
        shared = self._shared if outermost else []
        try:
            for each in shared:
                each.send(self._student)
            yield
            for each in shared:
                each.fetch(self._student)
        finally:
            self._busy = not outermost

    def __call__(self, request: Message, on_call: Callable[[Message], Message]) -> Message:
        if self.stopped:  # the test may have caught it
            raise self.stopped
        try:
            return self._link(request, on_call)
        except Stopped as stopped:
            self.stopped = stopped
            raise


class Variables:
    """Globals that the student's functions read or change, and that the test also uses."""

    def __init__(self, key: CellKey, names: dict[str, Any]) -> None:
        self._key, self._names = key, names
        self._agreed = {name: self._state(name) for name in (*key.pushed, *key.pulled)}
        self.sent: set[str] = set()

    def send(self, student: Student) -> None:
        for name in self._key.pushed:
            if self._changed_here(name):
                if name in self._names:
                    value = self._names[name]
                    student.bind({name: value}, in_place=value is self._agreed[name][0])
                else:
                    student.unbind([name])
                self.sent.add(name)
                self._agreed[name] = self._state(name)

    def fetch(self, student: Student) -> None:
        for name in self._key.pulled:
            if not self._changed_here(name):
                try:
                    self._names[name] = student.get(name)
                except NameError:
                    self._names.pop(name, None)
                self._agreed[name] = self._state(name)

    def _changed_here(self, name: str) -> bool:
        (was, content), (now, new_content) = self._agreed[name], self._state(name)
        return now is not was or content != new_content

    def _state(self, name: str) -> tuple[Any, str]:
        value = self._names.get(name, _UNBOUND)
        return value, repr(sketch(value)) if name in self._key.pushed else ""


class Guarded:
    """Variables that a test expects a call to leave alone. Only the student's process has seen the call."""

    def __init__(self, key: CellKey, student: Student, names: dict[str, Any]) -> None:
        self._student, self._at_start = student, {}
        for name in sorted(key.guarded):
            with suppress(NameError, ValueError):  # the student has none, or it cannot cross
                value = names.get(name) if name in key.students else student.get(name)
                self._at_start[name] = repr(sketch(value))

    def changed(self, names: Iterable[str]) -> dict[str, Any]:
        """The student's values of those that are no longer as they were when the cell began."""
        now = {name: self._student.get(name) for name in names if name in self._at_start}
        return {name: value for name, value in now.items() if repr(sketch(value)) != self._at_start[name]}


class Console:
    """A test that patches `input` or `print` means the student's code to call that too."""

    NAMES = ("input", "print")

    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names
        self._real = {name: getattr(builtins, name) for name in self.NAMES}
        self._sent = dict(self._real)

    def send(self, student: Student) -> None:
        for name, real in self._real.items():
            is_mock = type(own := self._names.get(name)).__module__ == "unittest.mock"  # for "__main__.print"
            if (now := own if is_mock else getattr(builtins, name)) is not self._sent[name]:
                self._sent[name] = now
                student.unbind([name]) if now is real else student.bind({name: now})

    def fetch(self, student: Student) -> None:
        """Nothing."""


class Settings:
    """A test that calls `np.errstate` or `np.random.seed` means that for the student's code too."""

    def __init__(self, with_seeds: bool) -> None:
        self._with_seeds = with_seeds
        self._sent = self._settings()

    def send(self, student: Student) -> None:
        settings = self._settings()
        for setting in settings - self._sent:
            student.run(setting)
        self._sent = settings

    def fetch(self, student: Student) -> None:
        """Nothing: if the student's draws moved the test's generator, its inputs would change."""

    def _settings(self) -> set[str]:
        """Each as the statement that makes it."""
        seeds = random_states() if self._with_seeds else []
        return {f"__import__('numpy').seterr(**{np.geterr()!r})", *seeds}


def random_states() -> list[str]:
    """The statements that put `random` and `np.random` where they are now."""
    statements = [f"__import__('random').setstate({random.getstate()!r})"]
    if numpy_random := sys.modules.get("numpy.random"):
        kind, words, *rest = numpy_random.get_state()
        statements.append(f"__import__('numpy').random.set_state({(kind, words.tolist(), *rest)!r})")
    return statements
