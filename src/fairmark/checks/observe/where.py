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
from types import CodeType, FrameType, TracebackType
from typing import Any

from ..results import Where

TEST_FILE = "<judged cell>"  # its frames have the notebook's globals too, and are not the student's
_MOST_FRAMES = 8
_MOST_LINES = 2000
_LONGEST_LINE = 2000
_LINE_NUMBER_LIMIT = 10**7
_LONGEST_ERROR_TEXT = 1000
# A line that is on the stack this many times is part of a recursion.
_REPEATS_IN_RECURSION = 10


def quote(filename: str, line: int | None) -> list[Any]:
    """[line, text], as it goes in a reply."""
    line = line or 0
    return [line, linecache.getline(filename, line).strip()[:_LONGEST_LINE]]


def _is_own(frame: FrameType, namespace: dict[str, Any] | None) -> bool:
    if frame.f_code.co_filename == TEST_FILE:
        return False
    if namespace is None:
        return frame.f_globals.get("__name__") == "__main__"
    return frame.f_globals is namespace


def _own_places(tb: TracebackType | None, namespace: dict[str, Any] | None) -> list[tuple[str, int]]:
    """The (filename, line) of the student's frames, innermost first, and each only once."""
    frames = traceback.walk_tb(tb)
    places = [(frame.f_code.co_filename, line) for frame, line in frames if _is_own(frame, namespace)]
    distinct = dict.fromkeys(reversed(places))
    # Code with no text was generated, as a dataclass's methods are.
    with_text = [place for place in distinct if quote(*place)[1]]
    return with_text[:_MOST_FRAMES]


def _outermost_file(tb: TracebackType | None, namespace: dict[str, Any] | None) -> str:
    """The cell of the first function of the student's that was called."""
    for frame, _ in traceback.walk_tb(tb):
        if _is_own(frame, namespace) and frame.f_code.co_name != "<module>":
            return frame.f_code.co_filename
    return ""


def first_line(lines: list[Where]) -> Where | None:
    return lines[0] if lines else None


def stopped_at(error: BaseException, namespace: dict[str, Any] | None = None) -> Where | None:
    """The student's line that was running when an interrupt arrived.

    The namespace is that of `__main__` unless it is given.
    """
    trace = [quote(*place) for place in _own_places(error.__traceback__, namespace)]
    return first_line(read_lines(trace, "stopped"))


def describe_error(error: BaseException, namespace: dict[str, Any] | None = None) -> dict[str, Any]:
    """An exception as the fields of a `Reply`."""
    reply: dict[str, Any] = {"raised": type(error).__name__, "text": ""}
    reply["bases"] = " ".join(kind.__name__ for kind in type(error).__mro__)
    if isinstance(error, NameError) and isinstance(error.name, str):
        reply["unknown_name"] = error.name
    with suppress(Exception):  # a student's exception can have any __str__
        reply["text"] = str(error)[:_LONGEST_ERROR_TEXT]
    if trace := _trace_of(error, namespace):
        line, text = trace[0]
        reply.update(trace=trace, where={"line": line, "text": text})
    return reply


def _trace_of(error: BaseException, namespace: dict[str, Any] | None) -> list[list[Any]]:
    """The [line, text] of the student's lines that led to an exception, with the one to blame first."""
    places = _own_places(error.__traceback__, namespace)
    if not isinstance(error, NotImplementedError | NameError):  # which no argument could have caused
        # Another cell's function has a check of its own, so what this cell did wrong is the call.
        called = _outermost_file(error.__traceback__, namespace)
        places.sort(key=lambda place: place[0] != called)
    if isinstance(error, RecursionError):  # the innermost line is merely where the stack ran out
        frames = traceback.walk_tb(error.__traceback__)
        counts = Counter((frame.f_code.co_filename, line) for frame, line in frames)
        places.sort(key=lambda place: counts[place] < _REPEATS_IN_RECURSION)
    if not places and isinstance(error, SyntaxError) and isinstance(error.text, str):
        return [[int(error.lineno or 0), error.text.strip()[:_LONGEST_LINE]]]
    return [quote(*place) for place in places]


def read_lines(lines: Any, by: str) -> list[Where]:
    """The well-formed [line, text] pairs in part of a reply."""
    if type(lines) is not list:
        return []
    places = []
    for pair in lines[:_MOST_LINES]:
        if type(pair) is not list or list(map(type, pair)) != [int, str]:
            continue
        line, text = pair
        if 0 < line < _LINE_NUMBER_LIMIT:
            places.append(Where("", line, by, text[:_LONGEST_LINE].encode(errors="replace").decode()))
    return places


def read_trace(reply: Any, by: str) -> list[Where]:
    """The student's lines in a reply that describes an exception, innermost first."""
    if not isinstance(reply, dict):
        return []
    return read_lines(reply.get("trace"), by)[:_MOST_FRAMES]


@lru_cache(maxsize=16)
def _parsed(source: str) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return []


def _definition_of(code: CodeType) -> ast.FunctionDef | None:
    source = "".join(linecache.getlines(code.co_filename))
    for node in _parsed(source):
        if isinstance(node, ast.FunctionDef):
            decorator_lines = [decorator.lineno for decorator in node.decorator_list]
            if code.co_firstlineno in (node.lineno, *decorator_lines):
                return node
    return None


def may_lack_return(code: CodeType) -> bool:
    """Whether a function that gave None may have run off its end. True if its source is unknown."""
    definition = _definition_of(code)
    if definition is None:
        return True
    for node in ast.walk(definition):
        if isinstance(node, ast.Return) and isinstance(node.value, ast.Constant) and node.value.value is None:
            return False  # it says `return None` on purpose
    last = definition.body[-1]
    ends_with_result = isinstance(last, ast.Return) and last.value is not None
    return not ends_with_result
