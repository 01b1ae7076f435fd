"""Slips that keep a cell from being read as Python at all."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator

from fairmark.explain.program import Edit, Program

_MISTYPED = [
    (r"(?<![=!<>+\-*/])=(?![=<>])", "=="),
    (r"=<", "<="),
    (r"=>", ">="),
    (r"\belse +if\b", "elif"),
    (r"\belse\b(?= *[^ :])", "elif"),
    (r"&&", " and "),
    (r"\|\|", " or "),
    (r"\+\+", " += 1"),
]


def syntax_edits(program: Program) -> Iterator[Edit]:
    for line in _suspects(program):
        yield from _punctuation(program, line)
        yield from _indentation(program, line)


def _punctuation(program: Program, line: int) -> Iterator[Edit]:
    text = program.lines[line - 1]
    start = program.start_of_line(line)
    code = text.partition(" #")[0].rstrip()
    end = start + len(code)
    yield Edit(end, end, ":", line, "a missing `:`", 1)
    for pattern, new in _MISTYPED:
        for match in re.finditer(pattern, text):
            label = f"`{match[0]}` for `{new.strip()}`"
            yield Edit(start + match.start(), start + match.end(), new, line, label, 1)
    before_colon = end - 1 if text.rstrip().endswith(":") else end
    for closing in ")]}":
        yield Edit(before_colon, before_colon, closing, line, "a bracket that is not closed", 1.2)
    for match in re.finditer(r"[)\]}]", text):
        yield Edit(start + match.start(), start + match.end(), "", line, "a bracket too many", 1.2)


def _indentation(program: Program, line: int) -> Iterator[Edit]:
    """The line as deep as any line so far, or one level deeper than that."""
    start = program.start_of_line(line)
    end = start + len(program.indent(line))
    indents = {program.indent(number) for number in range(1, line + 1)}
    deeper = {indent + "    " for indent in indents}
    for indent in sorted(indents | deeper):
        yield Edit(start, end, indent, line, "wrong indentation", 1.1)


def _suspects(program: Program) -> list[int]:
    """The line at which Python gives up, and the one above."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(program.text)
    except SyntaxError as error:
        line = min(error.lineno or 1, len(program.lines))
        return [number for number in (line, line - 1) if number]
    except (ValueError, RecursionError, MemoryError):
        pass
    return []
