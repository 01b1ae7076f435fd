"""A judged cell as Python, and the stretches that it is run in.

prefix  the statements above the first hidden line. They run in the notebook's own process
hidden  all from there on, public lines too. They run in a process that is thrown away
tail    the public lines among those, which the notebook's own process must run as well
"""

from __future__ import annotations

import ast
import io
import tokenize
from dataclasses import dataclass

from fairmark.checks.cells.options import AuthorError, Options, split_cell
from fairmark.checks.source import flow, magics
from fairmark.checks.source.flow import Statement


class NeedsHidden(AuthorError):
    """The public lines do not work without a hidden one."""


@dataclass
class CellText:
    options: Options
    source: str
    public: str
    split: int  # how many statements the prefix has

    @classmethod
    def of(cls, cell: str, public: str, hides_all: bool = False) -> CellText:
        options, body = split_cell(cell)
        source = python_of(body)
        try:
            public = "" if hides_all else python_of(split_cell(public)[1])
        except AuthorError as error:
            raise NeedsHidden(str(error), error.line) from None
        return cls(options, source, public, _prefix_length(source, public))

    @property
    def statements(self) -> tuple[Statement, ...]:
        return flow.statements(self.source)

    @property
    def prefix(self) -> tuple[Statement, ...]:
        return self.statements[: self.split]

    @property
    def hidden(self) -> tuple[Statement, ...]:
        return self.statements[self.split :]

    @property
    def tail(self) -> tuple[Statement, ...]:
        return flow.statements(self.public)[self.split :]


def _prefix_length(source: str, public: str) -> int:
    """How many statements the two texts open with that are the same, and in the same places."""
    length = 0
    for one, other in zip(flow.statements(source), flow.statements(public), strict=False):
        if ast.dump(one.node, include_attributes=True) != ast.dump(other.node, include_attributes=True):
            break
        length += 1
    return length


def python_of(body: str) -> str:
    """With IPython's own syntax turned into Python, and each line still at its number."""
    if _syntax_error(body):
        body = magics.runnable(body)
    if error := _syntax_error(body):
        raise AuthorError(f"This is not valid Python ({error.msg}). Correct it.", error.lineno or 0)
    return _without_comments(body)


def _syntax_error(source: str) -> SyntaxError | None:
    try:
        compile(source, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        return error
    return None


def _without_comments(source: str) -> str:
    """A student's process is sent this text, and a comment may say what is right."""
    lines = source.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            lines[row - 1] = lines[row - 1][:column].rstrip()
    return "\n".join(lines)
