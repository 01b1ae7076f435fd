"""Which of the student's own lines raised, or was running when it was stopped.

A frame is the student's if its globals are the notebook's. That leaves out libraries, support modules and
our own code, whatever their paths.
"""

from __future__ import annotations

import ast
import linecache
import traceback
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from types import CodeType, TracebackType
from typing import Any

from ..results import Where

TEST_FILE = "<judged cell>"  # its frames have the notebook's globals too, and are not the student's
_MOST_FRAMES = 8
_MOST_LINES = 2000
_LONGEST_LINE = 2000


def quote(filename: str, line: int | None) -> list[Any]:
    """[line, text], as it goes in a reply."""
    return [line or 0, linecache.getline(filename, line or 0).strip()[:_LONGEST_LINE]]


def _own_places(tb: TracebackType | None, namespace: dict[str, Any] | None) -> list[tuple[str, int]]:
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(tb)
        if (
            frame.f_globals.get("__name__") == "__main__"
            if namespace is None
            else frame.f_globals is namespace
        )
    ]
    places = [place for place in places if place[0] != TEST_FILE]
    # Code with no text was generated, as a dataclass's methods are.
    return [place for place in dict.fromkeys(reversed(places)) if quote(*place)[1]][:_MOST_FRAMES]


def where_of(tb: TracebackType | None, by: str, namespace: dict[str, Any] | None = None) -> Where | None:
    """The student's innermost line in a traceback. The namespace is that of `__main__` unless it is given."""
    places = _own_places(tb, namespace)
    return next(iter(read_lines([quote(*place) for place in places], by)), None)


def stopped_at(error: BaseException, namespace: dict[str, Any] | None = None) -> Where | None:
    """The student's line that was running when an interrupt arrived."""
    return where_of(error.__traceback__, "stopped", namespace)


def describe_error(error: BaseException, namespace: dict[str, Any] | None = None) -> dict[str, Any]:
    """An exception as the fields of a `Reply`."""
    reply: dict[str, Any] = {"raised": type(error).__name__, "text": ""}
    reply["bases"] = " ".join(kind.__name__ for kind in type(error).__mro__)
    if isinstance(error, NameError) and isinstance(error.name, str):
        reply["unknown_name"] = error.name
    with suppress(Exception):  # a student's exception can have any __str__
        reply["text"] = str(error)[:1000]
    places = _own_places(error.__traceback__, namespace)
    if isinstance(error, RecursionError):  # the innermost line is merely where the stack ran out
        frames = traceback.walk_tb(error.__traceback__)
        counts = Counter((frame.f_code.co_filename, line) for frame, line in frames)
        places.sort(key=lambda place: counts[place] < 10)
    trace = [quote(*place) for place in places]
    if not trace and isinstance(error, SyntaxError) and isinstance(error.text, str):
        trace = [[int(error.lineno or 0), error.text.strip()[:_LONGEST_LINE]]]
    if trace:
        reply.update(trace=trace, where={"line": trace[0][0], "text": trace[0][1]})
    return reply


def read_lines(lines: Any, by: str) -> list[Where]:
    """The well-formed [line, text] pairs in part of a reply."""
    return [
        Where("", pair[0], by, pair[1][:_LONGEST_LINE].encode(errors="replace").decode())
        for pair in (lines[:_MOST_LINES] if type(lines) is list else ())
        if type(pair) is list and list(map(type, pair)) == [int, str] and 0 < pair[0] < 10**7
    ]


def read_trace(reply: Any, by: str) -> list[Where]:
    """The student's lines in a reply that describes an exception, innermost first."""
    return read_lines(reply.get("trace") if isinstance(reply, dict) else None, by)[:_MOST_FRAMES]


@lru_cache(maxsize=16)
def _parsed(source: str) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return []


def _nodes(filename: str) -> list[ast.AST]:
    return _parsed("".join(linecache.getlines(filename)))


def may_lack_return(code: CodeType) -> bool:
    """Whether a function that gave None may have run off its end. True if its source is unknown."""
    for node in _nodes(code.co_filename):
        if isinstance(node, ast.FunctionDef) and code.co_firstlineno in (
            node.lineno,
            *(decorator.lineno for decorator in node.decorator_list),
        ):
            returns = [each.value for each in ast.walk(node) if isinstance(each, ast.Return)]
            on_purpose = any(isinstance(value, ast.Constant) and value.value is None for value in returns)
            last = node.body[-1]
            return not (on_purpose or (isinstance(last, ast.Return) and last.value is not None))
    return True
