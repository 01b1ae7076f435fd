"""The judge's view of a student's names. Every reply is untrusted data."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from . import wire
from .show import shorten

Message = dict[str, Any]
# Sends a request and returns the reply. Its second argument answers the student's calls to stand-ins.
Link = Callable[[Message, Callable[[Message], Message]], Message]


class Stopped(Exception):
    """The student's code ran out of time or memory, or its process died. The message says which."""


class Wrong(Exception):
    """Raised by a property check to fail an answer, with the reason and perhaps a mistake's id."""

    def __init__(self, message: str, mistake: str = "") -> None:
        super().__init__(message)
        self.mistake = mistake


@dataclass
class Outcome:
    """What came of reading a name or calling a function."""

    value: Any = None
    raised: str = ""  # the exception's class
    text: str = ""
    unknown_name: str = ""  # a name that was needed and is not defined
    mutated: bool = False
    library: str = ""  # a forbidden library that was used
    steps: int = 0  # lines of Python run, when counted
    bases: str = ""  # the exception's classes, with spaces between

    @property
    def error(self) -> str:
        return f"{self.raised}: {self.text}" if self.text else self.raised


class Handle:
    """An object that stays in the student's process. Use it as if it were here."""

    def __init__(self, student: Student, number: int, kind: str) -> None:
        self._student, self._number, self._kind = student, number, kind

    def __repr__(self) -> str:
        return f"an object of type {self._kind}"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return _value_of(self._student.call(self, args, kwargs), f"Calling your {self._kind}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _value_of(self._student.read(name, self), f"Reading `.{name}` of your {self._kind}")

    def __len__(self) -> int:
        length = self._apply("len")
        if type(length) is not int or not 0 <= length <= sys.maxsize:
            raise Wrong(f"Your {self._kind} has no usable length.")
        return length

    def __bool__(self) -> bool:
        return self._apply("truth") is True

    def __getitem__(self, key: Any) -> Any:
        return self._apply("getitem", key)

    def __contains__(self, item: Any) -> bool:
        return self._apply("contains", item) is True

    def __iter__(self) -> Iterator[Any]:
        items = self._apply("list")
        return iter(items if isinstance(items, list) else [])

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("not data")  # or NumPy would fetch it item by item

    def _apply(self, operation: str, *args: Any) -> Any:
        return _value_of(
            self._student.apply(operation, self, *args), f"Using your {self._kind} ({operation})"
        )


def _value_of(outcome: Outcome, action: str) -> Any:
    if outcome.raised == "NotImplementedError":
        raise Wrong("Not attempted yet.", "not-attempted")
    if outcome.raised:
        raise Wrong(f"{action} raised {outcome.raised}.")
    return outcome.value


class Student:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._stand_ins: dict[str, Callable[..., Any]] = {}
        self.stood_in: set[str] = set()  # the stand-ins that the student's code called

    def read(self, name: str, owner: Handle | None = None, *, as_data: bool = False) -> Outcome:
        return self._ask({"op": "read", "name": name, "owner": self._encode(owner), "as_data": as_data})

    def call(
        self, target: str | Handle, args: tuple[Any, ...], kwargs: dict[str, Any], **options: Any
    ) -> Outcome:
        """Options: `as_data` to convert array-like results, `watch` with a list of forbidden libraries."""
        arguments = self._encode([args, kwargs])
        return self._ask({"op": "call", "target": self._encode(target), "arguments": arguments, **options})

    def apply(self, operation: str, *operands: Any) -> Outcome:
        return self._ask({"op": "apply", "operation": operation, "operands": self._encode(operands)})

    def evaluate(self, name: str, points: list[dict[str, Any]]) -> Outcome:
        """A symbolic expression's values at the given values of its symbols."""
        return self._ask({"op": "evaluate", "name": name, "points": self._encode(points)})

    def stand_in(self, functions: dict[str, Callable[..., Any]], *, rerun: bool) -> None:
        """Until `finish`, these names call back to the judge. `rerun` runs the answer's cell again."""
        self._stand_ins = functions
        self._ask({"op": "stand_in", "names": list(functions), "rerun": rerun})

    def finish(self) -> None:
        """Drop the stand-ins and the handles."""
        self._stand_ins = {}
        self._ask({"op": "finish"})

    def _encode(self, value: Any) -> Any:
        return wire.encode(value, _number_of)

    def _decode(self, tree: Any) -> Any:
        return wire.decode(tree, lambda named: Handle(self, int(named[0]), _text(named[1], 60)))

    def _ask(self, request: Message) -> Outcome:
        reply = self._link(request, self._answer)
        try:
            value = self._decode(reply.get("value"))
        except wire.WireError as error:
            return Outcome(raised="ValueError", text=f"the result cannot be checked: {error}")
        steps = reply.get("steps")
        return Outcome(
            value,
            _text(reply.get("raised"), 60),
            _text(reply.get("text"), 300),
            _text(reply.get("unknown_name"), 100),
            # As text, because NaN is not equal to itself.
            "arguments" in reply and repr(reply["arguments"]) != repr(request.get("arguments")),
            _text(reply.get("library"), 60),
            steps if isinstance(steps, int) else 0,
            _text(reply.get("bases"), 300),
        )

    def _answer(self, call: Message) -> Message:
        name = _text(call.get("stand_in"), 200)
        if name not in self._stand_ins:
            return {"op": "returned", "raised": "NameError"}
        self.stood_in.add(name)
        try:
            args, kwargs = wire.decode(call.get("arguments"))
            return {"op": "returned", "value": wire.encode(self._stand_ins[name](*args, **kwargs))}
        except Exception as error:
            # The class alone: the text could quote the reference.
            return {"op": "returned", "raised": type(error).__name__}


def _number_of(handle: Any) -> int:
    if not isinstance(handle, Handle):
        raise wire.WireError(f"a {type(handle).__name__} cannot be sent to a student's code; only data can")
    return handle._number


def _text(value: Any, longest: int) -> str:
    return shorten(value, longest).encode(errors="replace").decode() if isinstance(value, str) else ""
