"""Keeping the judge and the student's process in step, where a test relies on their sharing one notebook."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable
from typing import Any, Protocol

from .. import wire
from ..proxy import Link, Message, Stopped, Student
from .key import CellKey

_UNBOUND = object()


class Shared(Protocol):
    def send(self, student: Student) -> None:
        """Pass on what the test has changed, before the student's code runs."""

    def fetch(self, student: Student) -> None:
        """Take in what the student's code has changed."""


class InStep:
    """A link that does that around each request, and remembers having been stopped."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._shared: list[Shared] = []
        self._busy = False
        self.stopped: Stopped | None = None

    def begin(self, student: Student, shared: list[Shared]) -> None:
        self._student, self._shared = student, shared

    def __call__(self, request: Message, on_call: Callable[[Message], Message]) -> Message:
        if self.stopped:  # the test may have caught it
            raise self.stopped
        outermost, self._busy = not self._busy, True
        shared = self._shared if outermost else []
        try:
            for each in shared:
                each.send(self._student)
            reply = self._link(request, on_call)
            for each in shared:
                each.fetch(self._student)
            return reply
        except Stopped as stopped:
            self.stopped = stopped
            raise
        finally:
            self._busy = not outermost


class Variables:
    """Globals that the student's functions read or change, and that the test also uses."""

    def __init__(self, key: CellKey, names: dict[str, Any]) -> None:
        self._key, self._names = key, names
        self._agreed = {name: self._state(name) for name in (*key.pushed, *key.pulled)}

    def send(self, student: Student) -> None:
        for name in self._key.pushed:
            if self._changed_here(name):
                if name in self._names:
                    student.bind({name: self._names[name]})
                else:
                    student.unbind([name])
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
        return value, repr(wire.encode(value, id)) if name in self._key.pushed else ""


class Seeds:
    """A test that calls `np.random.seed` means the student's code to draw from that generator too."""

    def __init__(self) -> None:
        self._sent = self._settings()

    def send(self, student: Student) -> None:
        settings = self._settings()
        for setting in settings - self._sent:
            student.run(setting)
        self._sent = settings

    def fetch(self, student: Student) -> None:
        """Nothing: if the student's draws moved the test's generator, its inputs would change."""

    def _settings(self) -> set[str]:
        settings = {f"__import__('random').setstate({random.getstate()!r})"}
        if numpy_random := sys.modules.get("numpy.random"):
            kind, words, *rest = numpy_random.get_state()
            settings.add(f"__import__('numpy').random.set_state({(kind, words.tolist(), *rest)!r})")
        return settings
