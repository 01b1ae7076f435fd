"""Quick stand-ins for a test, by which edits are screened, and how near an outcome is to the right one."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fairmark.checks.examples.case import Case
from fairmark.checks.values import wire
from fairmark.checks.values.compare import difference
from fairmark.checks.values.tolerance import Tolerance
from fairmark.explain.program import tidied

# What a probe gave, with each part as it crosses from the copy: `value`, the arguments if it `changed`
# them, and what it `printed`; or what it `raised` and how many lines it `reached`; or that it was
# `stopped`; or which of a test's statements `passed`. Empty for a value that is not data, or is too large.
Outcome = dict[str, Any]

EXACT = 1.0
RIGHT = 0.8  # equal, but a test could object: it has another type, or the arguments were changed
_MOST_LINES_REACHED = 20  # before an error; more earn no better score
_MOST_ITEMS_COMPARED = 100


@dataclass
class Probe:
    kind: str  # call a function, read a variable, or run a classic test
    name: str  # the function's, the variable's, or the test's whole text
    arguments: Any = None  # a call's, encoded; for a test, the lines of the asserts that must be reached
    wanted: Outcome = field(default_factory=dict)
    tolerance: Tolerance = field(default_factory=Tolerance)
    test: str = ""  # the grade id of the test that uses it; empty for a fresh case, which no test uses

    @classmethod
    def of_case(cls, name: str, case: Case, tolerance: Tolerance, test: str = "") -> Probe:
        wanted = {"raised": [case.raises]} if case.raises else {"value": case.expected}
        encoded = {part: wire.encode(value) for part, value in wanted.items()}
        return cls("call", name, wire.encode([case.args, case.kwargs]), encoded, tolerance, test)

    @classmethod
    def of_test(cls, source: str, test: str) -> Probe | None:
        program = tidied(source)
        if program.tree is None:
            return None
        return cls("test", program.text, list(_asserts(program.tree.body)), test=test)

    @cached_property
    def size(self) -> int:
        return len(json.dumps(self.arguments))

    @cached_property
    def identity(self) -> str:
        return json.dumps([self.kind, self.name, self.arguments])

    @cached_property
    def right(self) -> Outcome:
        return decoded(self.wanted)

    def case(self) -> Case:
        args, kwargs = wire.decode(self.arguments)
        raised = self.right.get("raised", [""])
        return Case(tuple(args), kwargs, self.right.get("value"), raised[0])

    def request(self) -> dict[str, Any]:
        """What the copy is told of it."""
        largest = 2**20  # bytes of an outcome that is worth sending back
        if self.wanted:
            enough = 2000 + 4 * (self.size + len(json.dumps(self.wanted)))
            # Rounded up to a power of two, so that it says next to nothing of the right result.
            largest = 2 ** enough.bit_length()
        return {"kind": self.kind, "name": self.name, "arguments": self.arguments, "largest": largest}

    def score(self, outcome: Outcome) -> float:
        """From 0 to 1. Below RIGHT, it only says which of two wrong outcomes is the more promising."""
        if outcome == self.wanted and outcome:
            return EXACT
        try:
            return self._score(decoded(outcome))
        except (wire.WireError, TypeError, ValueError, LookupError, ZeroDivisionError):
            return 0.0  # the copy can send anything

    def _score(self, got: Outcome) -> float:
        right = self.right
        if "passed" in got:
            passed = got["passed"]
            if all(passed):
                return EXACT
            return 0.6 * sum(map(bool, passed)) / len(passed)
        if "raised" in right:
            return EXACT if right["raised"][0] in got.get("raised", ()) else 0.1
        if "value" not in got:
            reached = min(max(int(got.get("reached", 0)), 0), _MOST_LINES_REACHED)
            return 0.1 * reached / _MOST_LINES_REACHED
        for part in right:
            if part not in got or self._differs(got[part], right[part]):
                return _likeness(got["value"], right["value"])
        same_type = type(got["value"]) is type(right["value"])
        same_effect = ("changed" in got) == ("changed" in right)
        if same_type and same_effect:
            return EXACT
        return RIGHT

    def _differs(self, got: Any, right: Any) -> bool:
        if type(got) is type(right) is int:  # the commonest case, and far quicker than through NumPy
            return got != right
        return bool(difference(got, right, self.tolerance))


def decoded(outcome: Outcome) -> Outcome:
    return {part: wire.decode(tree) for part, tree in outcome.items()}


def _likeness(got: Any, right: Any) -> float:
    """The score of a wrong value: better than that of an error, and well below RIGHT."""
    if type(got) is not type(right):
        return 0.12 if got is None else 0.16
    if not isinstance(right, list | tuple | str):
        same_shape = getattr(got, "shape", None) == getattr(right, "shape", ())
        return 0.4 if same_shape else 0.3
    items = [repr(item) for item in got[:_MOST_ITEMS_COMPARED]]
    wanted = [repr(item) for item in right[:_MOST_ITEMS_COMPARED]]
    score = 0.25
    if len(items) == len(wanted):
        score += 0.1
    if set(items) == set(wanted):
        score += 0.15
    return score


def _asserts(block: list[ast.stmt]) -> Iterator[int]:
    """The first line of each statement in a test's loops, other than those under a condition."""
    for node in block:
        if isinstance(node, ast.For | ast.While):
            yield node.body[0].lineno
            yield from _asserts(node.body[:1])
