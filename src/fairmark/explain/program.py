"""A cell's text, and the changes that can be made to it. Nothing here runs code."""

from __future__ import annotations

import ast
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from fairmark.checks.source import magics
from fairmark.notebook import code_text

Function = ast.FunctionDef | ast.AsyncFunctionDef
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
LOOPS = (ast.For, ast.While)
# Words, numbers and operators. Brackets and commas say too little to count towards a change's size.
_TOKEN = re.compile(r"\w+|[-+*/%@<>=!&|^~]+")


@dataclass(frozen=True)
class Edit:
    """Replace `text[start:end]`."""

    start: int
    end: int
    new: str
    line: int  # the line to point at
    label: str  # completes "41 students have ...", and holds none of the student's own names
    cost: float  # 1 for a common slip; higher for a larger or less likely change
    place: str = "at"  # or, for something added: before or after `line`
    only_if_run: range = range(0)  # it can make no difference to a case that runs none of these lines


class Program:
    """`origins` holds, for each line, its number in the text from which the search began."""

    def __init__(self, text: str, origins: list[int] | None = None) -> None:
        self.text = text
        self.lines = text.split("\n")
        self.origins = origins or list(range(1, len(self.lines) + 1))
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines)]

    @cached_property
    def tree(self) -> ast.Module | None:
        return magics.parse_python(self.text)

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        nodes = ast.walk(self.tree) if self.tree else ()
        return {child: node for node in nodes for child in ast.iter_child_nodes(node)}

    def edited(self, edit: Edit) -> Program:
        first, last = (self.text.count("\n", 0, at) for at in (edit.start, edit.end))
        old = self.origins[first : last + 1]
        count = edit.new.count("\n") + 1
        # Added lines count as the line that the edit points at. The text after the edit keeps its own.
        new = [self.origins[edit.line - 1]] * (count - 1) + old[-1:]
        origins = [*self.origins[:first], *(old if count == len(old) else new), *self.origins[last + 1 :]]
        return Program(self.text[: edit.start] + edit.new + self.text[edit.end :], origins)

    def start_of_line(self, line: int) -> int:
        return self._starts[line - 1]

    def end_of_line(self, line: int) -> int:
        return self._starts[line] - 1

    def indent(self, line: int) -> str:
        text = self.lines[line - 1]
        return text[: len(text) - len(text.lstrip())]

    def span(self, node: ast.expr | ast.stmt | ast.keyword) -> tuple[int, int]:
        return (
            self._offset(node.lineno, node.col_offset),
            self._offset(last_line(node), node.end_col_offset or 0),
        )

    def source(self, node: ast.expr | ast.stmt | ast.keyword) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def _offset(self, line: int, column: int) -> int:
        text = self.lines[line - 1]
        # Python counts columns in bytes of UTF-8.
        return self._starts[line - 1] + (column if text.isascii() else len(text.encode()[:column].decode()))


def tidied(source: str) -> Program:
    """The cell as plain Python without blank lines and lines of comment, so that equal answers look equal."""
    source = source.replace("\r\n", "\n")
    if magics.parse_python(source) is None and code_text.parse(source):
        source = magics.without_magics(source)
    kept = {
        number: line.rstrip()
        for number, line in enumerate(source.split("\n"), start=1)
        if line.strip() and not line.lstrip().startswith("#")
    }
    short, whole = Program("\n".join(kept.values()), list(kept)), Program(source)
    # Inside a string of several lines, a blank line is part of the value.
    changed = whole.tree and (not short.tree or _strings(short.tree) != _strings(whole.tree))
    return whole if changed else short


def _strings(tree: ast.AST) -> list[object]:
    unused = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in unused]


def last_line(node: ast.expr | ast.stmt | ast.keyword) -> int:
    return node.end_lineno or node.lineno


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def tokens(text: str) -> Counter[str]:
    return Counter(_TOKEN.findall(text))
