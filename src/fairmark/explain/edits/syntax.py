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
        text, indent = program.lines[line - 1], program.indent(line)
        start = program.start_of_line(line)
        end = start + len(text.partition(" #")[0].rstrip())
        yield Edit(end, end, ":", line, "a missing `:`", 1)
        for pattern, new in _MISTYPED:
            for found in re.finditer(pattern, text):
                label = f"`{found[0]}` for `{new.strip()}`"
                yield Edit(start + found.start(), start + found.end(), new, line, label, 1)
        before_colon = end - text.rstrip().endswith(":")
        for closing in ")]}":
            yield Edit(before_colon, before_colon, closing, line, "a bracket that is not closed", 1.2)
        for found in re.finditer(r"[)\]}]", text):
            yield Edit(start + found.start(), start + found.end(), "", line, "a bracket too many", 1.2)
        depths = {program.indent(number) + more for number in range(1, line + 1) for more in ("", "    ")}
        for other in sorted(depths):
            yield Edit(start, start + len(indent), other, line, "wrong indentation", 1.1)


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
