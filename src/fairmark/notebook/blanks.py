"""Blanks that keep their shape, so that students get `beta = ...` and not a bare `raise`.

    beta = slope(x, y)  ### BLANK

is short for a solution region that says what students get in its place:

    ### BEGIN SOLUTION
    beta = slope(x, y)
    ### BLANK: beta = ...
    ### END SOLUTION
"""

from __future__ import annotations

import ast
import re

from fairmark.checks.cells.options import AuthorError
from fairmark.checks.source import magics

SHORT = re.compile(r"[ \t]*###[ \t]*BLANK(?P<options>[ \t]+(?:--|—|–)\w[^\n]*)?[ \t\r]*$", re.MULTILINE)
GIVEN_LINE = re.compile(r"^(?P<indent>[ \t]*)### BLANK: ?(?P<text>.*)\n?", re.MULTILINE)


def written_out(source: str, begin: str, end: str) -> str:
    """With each short marker as a region. `begin` and `end` are the course's words for its markers."""
    lines = source.split("\n")
    marked = {number: found for number, line in enumerate(lines, 1) if (found := SHORT.search(line))}
    regions = {}
    for number, found in marked.items():
        statement = statement_on(source, number)
        if statement is None:
            raise AuthorError(
                "`### BLANK` goes at the end of a Python statement that has its lines to itself, such as "
                f"an assignment. Put anything else between `### {begin}` and `### {end}`.",
                number,
            )
        regions[statement.lineno - 1, statement.end_lineno] = statement, found["options"] or ""
    for (start, stop), (statement, options) in sorted(regions.items(), reverse=True):
        indent = lines[start][: statement.col_offset]
        solution = [SHORT.sub("", line) for line in lines[start:stop]]
        given = f"{indent}### BLANK: {_shape(source, statement)}"
        lines[start:stop] = [f"{indent}### {begin}{options}", *solution, given, f"{indent}### {end}"]
    return "\n".join(lines)


def statement_on(source: str, line: int) -> ast.stmt | None:
    """The simple statement that this line is a part of, if it shares no line with another."""
    tree = magics.parse(source)
    statements = [node for node in ast.walk(tree) if isinstance(node, ast.stmt)] if tree else []
    simple = [node for node in statements if not hasattr(node, "body") and not hasattr(node, "cases")]
    found = [node for node in simple if node.lineno <= line <= (node.end_lineno or 0)]
    if len(found) != 1:
        return None
    first = source.split("\n")[found[0].lineno - 1]
    is_alone = not first.encode()[: found[0].col_offset].strip() and not first.lstrip().startswith("%")
    return found[0] if is_alone else None


def _shape(source: str, statement: ast.stmt) -> str:
    """Not `return ...`, since a test would take that for true."""
    if isinstance(statement, ast.Assign):
        targets = statement.targets
    elif isinstance(statement, ast.AnnAssign):
        targets = [statement.target]
    else:
        return "..."
    names = [" ".join((ast.get_source_segment(source, each) or "").split()) for each in targets]
    return " = ".join([*names, "..."])


def with_blanks(source: str, begin: str, end: str) -> str:
    """With each region that says what students get replaced by that. Other regions stay."""
    kept: list[str] = []
    start = None  # in `kept`, of the open region
    for line in source.split("\n"):
        kept.append(line)
        if begin in line:
            start = len(kept) - 1
        elif end in line and start is not None:
            given = [found for each in kept[start:] if (found := GIVEN_LINE.match(each))]
            if given:
                kept[start:] = [found["indent"] + found["text"] for found in given]
            if len(given) == 1 and not given[0]["text"].strip():
                del kept[start:]
            start = None
    return "\n".join(kept)
