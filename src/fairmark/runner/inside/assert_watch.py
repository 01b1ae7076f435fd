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

from ...checks.show import show
from ...checks.values.kind import NOT_DATA, kind_of
from ..channel import Message

_NAME = "@watch"  # among the built-ins, where it can clash with no name of the notebook's
_MOST_ITEMS = 40  # in a value that is written down at once
_NUMBERS, _TEXTS, _COLLECTIONS = (type(None), bool, int, float), (str, bytes), (list, tuple, set, dict)
_MAPPING = dict
_OWN_SCOPE = (ast.Lambda, ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)


class AssertWatch(ast.NodeTransformer):
    """`subjects` are the calls and variables to watch, as `ast.unparse` writes them."""

    def __init__(self, shell: Any, subjects: Collection[str]) -> None:
        self._transformers, self._subjects = shell.ast_transformers, subjects
        self._names = {subject.partition("(")[0] for subject in subjects}
        self._values: list[Any] = []
        self.passed()
        if subjects:
            self._transformers.append(self)
            setattr(builtins, _NAME, self)

    def end(self) -> None:
        with suppress(ValueError):
            self._transformers.remove(self)
        self.passed()

    def seen(self) -> Message:
        """What was seen in the statement that failed, if one did."""
        seen: Message = {"subject": self._subject, "arguments": self._arguments} if self._subject else {}
        for value in self._values:
            with suppress(Exception):
                seen["gave"] = f"`{show(value)}`" if kind_of(value) is not NOT_DATA else show(value)
        if self._text:
            seen["gave"] = f"`{self._text}`"
        return seen

    # These are called by the rewritten test.

    def argument(self, subject: str, name: str, value: Any) -> Any:
        self._subject, self._text, self._values = subject, "", []
        self._arguments[name] = _typed(value)
        return value

    def result(self, subject: str, value: Any) -> Any:
        self._subject, self._text = subject, _typed(value)
        self._values = [] if self._text else [value]
        return value

    def passed(self, value: Any = True) -> Any:
        """Let go of the result, so that it lives no longer than it would unwatched."""
        self._subject, self._text, self._values = "", "", []
        self._arguments: dict[str, str] = {}
        return value

    # And these rewrite it.

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            return node  # it may be called after this cell
        if isinstance(node, ast.Assert) and (test := self._watched(node.test)):
            node.test = ast.copy_location(ast.BoolOp(ast.And(), [test, _call("passed", test)]), test)
        elif isinstance(node, ast.Expr) and (value := self._watched(node.value)):
            node.value = _call("passed", value, value)
        return node if isinstance(node, ast.Assert | ast.Expr | ast.expr) else self.generic_visit(node)

    def _watched(self, expression: ast.expr) -> ast.expr | None:
        """None if it holds no subject."""
        holder = ast.Expr(expression)
        pending: list[ast.AST] = [holder]
        for parent in pending:
            for field, content in ast.iter_fields(parent):
                for position, node in enumerate(content if isinstance(content, list) else [content]):
                    if not isinstance(node, ast.AST) or isinstance(node, _OWN_SCOPE):
                        continue
                    if wrapped := self._wrap(node):
                        if isinstance(content, list):
                            content[position] = wrapped
                        else:
                            setattr(parent, field, wrapped)
                        return holder.value
                    pending.append(node)
        return None

    def _wrap(self, node: ast.AST) -> ast.expr | None:
        name = node.func if isinstance(node, ast.Call) else node
        if not (isinstance(name, ast.Name) and isinstance(name.ctx, ast.Load) and name.id in self._names):
            return None
        assert isinstance(node, ast.expr)
        if (subject := ast.unparse(node)) not in self._subjects:
            return None

        def noted(value: ast.expr) -> ast.expr:
            return (
                _call("argument", value, subject, value.id, value) if isinstance(value, ast.Name) else value
            )

        if isinstance(node, ast.Call):
            node.args = list(map(noted, node.args))
            for keyword in node.keywords:
                keyword.value = noted(keyword.value)
        return _call("result", node, subject, node)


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
