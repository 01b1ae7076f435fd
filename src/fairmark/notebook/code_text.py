"""What can be told from a cell's text without running it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from fairmark.checks.cells.options import IF_NOT_FOUND, is_judged
from fairmark.checks.source import flow, magics

_FENCED = re.compile(r"^```[\w ]*\n(.*?)\n?^```", re.MULTILINE | re.DOTALL)
# For text that does not parse, and for other languages.
_DEFINITION = re.compile(r"^(?:(?:async )?def|class|function) +(\w+)|^(\w+) *<- *function", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^(\w+) *(?:=(?!=)|<-)|^(?:import|from) (?:.* )?(\w+)$", re.MULTILINE)
_EXTENSION = re.compile(r"^%(?:re)?load_ext +([\w.]+)", re.MULTILINE)
_AUTHORS_IMPORT = re.compile(r"^from fairmark import selfcheck\b", re.MULTILINE)


def functions_defined(source: str) -> set[str]:
    return {first or second for first, second in _DEFINITION.findall(source)}


@lru_cache(maxsize=512)
def _names_bound(source: str) -> frozenset[str]:
    if magics.parse(source) is None:
        return frozenset(functions_defined(source) | {a or b for a, b in _ASSIGNMENT.findall(source)})
    return frozenset(flow.names_bound(source))


def names_bound(source: str) -> frozenset[str]:
    """The global names that running the cell may set."""
    return _names_bound(source[: magics.LONGEST])


def words(source: str) -> set[str]:
    return set(re.findall(r"\w+", source))


def words_run(source: str) -> set[str]:
    """Without those of its comments. A `#` that follows a quote may be in a string, and so is kept."""
    return words(re.sub(r"""(?m)^([^'"#\n]*)#.*""", r"\1", source))


def imports(source: str) -> Iterator[str]:
    """The modules that a cell imports, as `module` or `module:name`."""
    yield from _EXTENSION.findall(source)
    for node in ast.walk(magics.parse(source) or ast.Pass()):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield from (f"{node.module}:{alias.name}" for alias in node.names)


def statements(source: str) -> list[str]:
    """The top-level statements, or else each unindented line with the indented ones below it."""
    lines = source.split("\n")
    if tree := magics.parse(source):
        spans: dict[int | None, int] = {}  # by last line, as several statements may share one
        for node in tree.body:
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            spans[node.end_lineno] = min(first, spans.get(node.end_lineno, first))
        return ["\n".join(lines[first - 1 : last]).rstrip() for last, first in spans.items()]
    blocks = re.split(r"\n(?=[^\s)\]}])", source)
    return [block.rstrip() for block in blocks if block.strip() and not block.startswith("#")]


def is_import(statement: str) -> bool:
    return statement.startswith(("import ", "from ", "library(", "require(", "using "))


def unfenced(source: str) -> str:
    """The code in a Markdown cell: its fenced blocks if it has any, or else all of it."""
    blocks = _FENCED.findall(source) if source.count("```") < 100 else []
    return "\n".join(blocks) if blocks else source


def plain(source: str) -> str:
    """Text without the white space that editors add and remove."""
    return "\n".join(line.rstrip() for line in source.strip().split("\n") if line.strip())


def for_students(source: str) -> str:
    """A cell that imports the release's own self-check in place of the instructor's."""
    return _AUTHORS_IMPORT.sub("import selfcheck", source)


def imports_selfcheck(source: str) -> bool:
    return bool(re.search(r"^(?:from fairmark )?import selfcheck\b", source, re.MULTILINE))


def importing_selfcheck(source: str) -> str:
    """A cell that uses the self-check, as it is released: fit to be run straight after a restart."""
    if is_judged(source):
        first, newline, rest = source.lstrip().partition("\n")
        above = source[: len(source) - len(source.lstrip())]
        return source if IF_NOT_FOUND in first else f"{above}{first}  {IF_NOT_FOUND}{newline}{rest}"
    uses = re.search(r"^[^#\n]*\bselfcheck\.\w+\(", source, re.MULTILINE)
    if not uses or imports_selfcheck(source) or magics.has_cell_magic(source):
        return source
    return f"import selfcheck\n{source}"
