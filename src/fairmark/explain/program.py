"""A cell's text, and the changes that can be made to it. Nothing here runs code."""

from __future__ import annotations

import ast
import re
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate

from fairmark.checks.source import magics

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
    elsewhere: tuple[tuple[int, str], ...] = ()  # the other lines that it changes, each with its place
    is_of_whole_lines: bool = False  # some of which it may leave as they were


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
        if not self.tree:
            return {}
        return {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    def edited(self, edit: Edit) -> Program:
        first = self.text.count("\n", 0, edit.start)
        last = self.text.count("\n", 0, edit.end)
        old = self.origins[first : last + 1]
        count = edit.new.count("\n") + 1
        edited = old
        if edit.is_of_whole_lines:
            edited = self._origins_by_likeness(edit, first, last)
        elif count != len(old):
            # Added lines count as the line that the edit points at. The text after the edit keeps its own.
            edited = [self.origins[edit.line - 1]] * (count - 1) + old[-1:]
        origins = [*self.origins[:first], *edited, *self.origins[last + 1 :]]
        return Program(self.text[: edit.start] + edit.new + self.text[edit.end :], origins)

    def _origins_by_likeness(self, edit: Edit, first: int, last: int) -> list[int]:
        """For an edit of whole lines, some of which it leaves as they were."""
        new = edit.new.split("\n")
        origins = [self.origins[edit.line - 1]] * len(new)
        matcher = SequenceMatcher(None, self.lines[first : last + 1], new, autojunk=False)
        for _, old_start, old_end, start, end in matcher.get_opcodes():
            for position in range(start, end):
                old_position = max(min(old_start + position - start, old_end - 1), 0)
                origins[position] = self.origins[first + old_position]
        return origins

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
        if not text.isascii():  # Python counts columns in bytes of UTF-8
            column = len(text.encode()[:column].decode())
        return self._starts[line - 1] + column


def tidied(source: str) -> Program:
    """The cell as plain Python without blank lines and lines of comment, so that equal answers look equal."""
    source = source.replace("\r\n", "\n")
    if magics.parse_python(source) is None and magics.parse(source):
        source = magics.without_magics(source)
    kept = {}
    for number, line in enumerate(source.split("\n"), start=1):
        if line.strip() and not line.lstrip().startswith("#"):
            kept[number] = line.rstrip()
    short = Program("\n".join(kept.values()), list(kept))
    whole = Program(source)
    if not whole.tree:
        return short
    # Inside a string of several lines, a blank line is part of the value.
    if short.tree and _constants(short.tree) == _constants(whole.tree):
        return short
    return whole


def _constants(tree: ast.AST) -> list[object]:
    """Apart from docstrings and others whose value is not used."""
    unused = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = [node for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    return [node.value for node in constants if node not in unused]


def last_line(node: ast.expr | ast.stmt | ast.keyword) -> int:
    return node.end_lineno or node.lineno


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def tokens(text: str) -> Counter[str]:
    return Counter(_TOKEN.findall(text))
