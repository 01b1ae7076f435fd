"""IPython's own syntax, such as `%time f()` and `!ls`, which Python cannot parse.

Code that is to run goes through IPython's transformer. Code that is only read cannot: the transformer hides
the statement under a `%time` in a string, moves lines, and tokenizes the whole cell again for each magic,
which a student's cell could make last for minutes. So for reading, each magic becomes a name on the same
line.
"""

from __future__ import annotations

import ast
import re
import warnings

SHELL = "get_ipython"  # stands for a magic, and so for whatever that keeps, such as its database
LONGEST = 200_000  # characters in a cell that is read

_CELL_MAGIC = re.compile(r"\s*%%")
_WRAPPING_MAGIC = re.compile(r"\A(\s*)%%(?:time|capture|prun)\b.*")
_TIMED = re.compile(r"^([ \t]*)%time +", re.MULTILINE)
_LINE_MAGIC = re.compile(r"^([ \t]*(?:\w[\w, ]*=[ \t]*)?)[%!](?!=).*$", re.MULTILINE)


def has_cell_magic(source: str) -> bool:
    return bool(_CELL_MAGIC.match(source))


def is_other_language(source: str) -> bool:
    """As under `%%sql`. Under `%%time`, a cell is still Python."""
    return has_cell_magic(source) and not _WRAPPING_MAGIC.match(source)


def parse(source: str) -> ast.Module | None:
    """A cell's tree, with `SHELL` for each magic. None if it is not Python even so."""
    return parse_python(source) or parse_python(without_magics(source))


def parse_python(source: str) -> ast.Module | None:
    """None for any text that is not plain Python, or is too long or too deep to read."""
    if len(source) > LONGEST:
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def without_magics(source: str) -> str:
    """For reading. Each line keeps its number."""
    source = _WRAPPING_MAGIC.sub(r"\1", source)
    source = _TIMED.sub(r"\1", source)
    return _LINE_MAGIC.sub(rf"\1{SHELL}", source)


def runnable(source: str) -> str:
    """As IPython would run it. Lines keep their numbers, unless a magic spans several."""
    from IPython.core.inputtransformer2 import TransformerManager

    blank_lines = len(source) - len(source.lstrip("\n"))
    return "\n" * blank_lines + TransformerManager().transform_cell(source)
