"""Noticing what the student's code gives in a classic test, which a failed assert does not say.

The test's calls are wrapped in a function that returns what it is given. Nothing is called twice, and a
student's own `__repr__` is never called, so that watching can change no mark.
"""

from __future__ import annotations

import ast
import builtins
from builtins import all, len, repr, type
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from fairmark.checks.values.show import show

from ...checks.values.kind import NOT_DATA, kind_of
from ..channel import Message

_NAME = "@watch"  # among the built-ins, where it can clash with no name of the notebook's
_MOST_ITEMS = 40  # in a value that is written down at once
_NUMBERS, _TEXTS, _COLLECTIONS = (type(None), bool, int, float), (str, bytes), (list, tuple, set, dict)
_MAPPING = dict


class AssertWatch:
    """For one cell. `subjects` are the calls and variables to watch, as `ast.unparse` writes them."""

    def __init__(self, shell: Any, subjects: Collection[str]) -> None:
        self._shell = shell
        self._variables = [subject for subject in subjects if subject.isidentifier()]
        self._wrapper = _CallWrapper(set(subjects) - set(self._variables))
        self._results: list[Any] = []
        self.passed()
        if self._wrapper.calls:
            shell.ast_transformers.append(self._wrapper)
            setattr(builtins, _NAME, self)

    def seen(self) -> Message:
        """After a failure: the variables, and the call in the statement that failed, each by its text."""
        names = self._shell.user_ns
        values = {name: names[name] for name in self._variables if name in names}
        values |= zip([self._call], self._results, strict=False)
        gave = {self._call: f"`{self._text}`"} if self._text else {}
        for subject, value in values.items():
            with suppress(Exception):
                gave[subject] = show(value) if kind_of(value) is NOT_DATA else f"`{show(value)}`"
        return {"gave": gave, "arguments": {self._call: self._arguments}}

    def end(self) -> None:
        with suppress(ValueError):
            self._shell.ast_transformers.remove(self._wrapper)
        self.passed()

    # The rest is called by the rewritten test.

    def argument(self, call: str, name: str, value: Any) -> Any:
        self._call, self._text, self._results = call, "", []
        self._arguments[name] = _typed(value)
        return value

    def result(self, call: str, value: Any) -> Any:
        self._call, self._text = call, _typed(value)
        self._results = [] if self._text else [value]
        return value

    def passed(self, value: Any = True) -> Any:
        """Let go of the result, so that it does not outlive its statement."""
        self._call, self._text, self._results = "", "", []
        self._arguments: dict[str, str] = {}
        return value


class _CallWrapper(ast.NodeTransformer):
    """Makes `assert f(x) == 1` into `assert result(f(argument(x))) == 1 and passed()`."""

    def __init__(self, calls: set[str]) -> None:
        self.calls = calls
        self._functions = {call.partition("(")[0] for call in calls}
        self._looking = False  # for the first watched call in a statement

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        if test := self._wrapped(node.test):
            node.test = ast.copy_location(ast.BoolOp(ast.And(), [test, _call("passed", test)]), test)
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        if value := self._wrapped(node.value):
            node.value = _call("passed", value, value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not self._looking:
            return node
        if (
            getattr(node.func, "id", "") not in self._functions
            or (call := ast.unparse(node)) not in self.calls
        ):
            return self.generic_visit(node)

        def noted(value: ast.expr) -> ast.expr:
            return _call("argument", value, call, value.id, value) if isinstance(value, ast.Name) else value

        self._looking = False
        node.args = list(map(noted, node.args))
        for keyword in node.keywords:
            keyword.value = noted(keyword.value)
        return _call("result", node, call, node)

    def _leave_alone(self, node: ast.AST) -> ast.AST:
        """Its code may run after this cell has ended."""
        return node

    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef = _leave_alone
    visit_Lambda = visit_GeneratorExp = _leave_alone

    def _wrapped(self, expression: ast.expr) -> ast.expr | None:
        """None if it holds no watched call."""
        self._looking = True
        wrapped = self.visit(expression)
        found, self._looking = not self._looking, False
        return wrapped if found else None


def _call(method: str, place: ast.expr, *arguments: str | ast.expr) -> ast.expr:
    function = ast.Attribute(ast.Name(_NAME, ast.Load()), method, ast.Load())
    values = [ast.Constant(each) if isinstance(each, str) else each for each in arguments]
    return ast.copy_location(ast.Call(function, values, []), place)


def _typed(value: Any) -> str:
    """A small value is written down at once, as the test or the call may change it. Otherwise empty."""
    return repr(value) if _is_small(value, [_MOST_ITEMS]) else ""


def _is_small(value: Any, room: list[int]) -> bool:
    """Whether it is made of Python's plain types alone, with no more items than there is room for."""
    kind = type(value)
    if kind in _COLLECTIONS:
        room[0] -= len(value) + 1
        parts = value.items() if kind is _MAPPING else value
        return room[0] >= 0 and all(_is_small(part, room) for part in parts)
    if kind in _TEXTS:
        return len(value) <= 3 * _MOST_ITEMS
    return kind in _NUMBERS and (value is None or -1e100 < value < 1e100)
