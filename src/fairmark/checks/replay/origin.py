"""What a replaced value was made from. An answer that uses that never meets the other data.

    iris = load_iris()
    X = iris.data           # `rerun` replaces this
    table = iris.frame

Here the origin of `X` is `load_iris`, `iris` and `table`, and any file that the first two lines read.
"""

from __future__ import annotations

import ast
import fnmatch
import re
from collections.abc import Collection, Iterable, Sequence
from numbers import Number
from pathlib import PurePath
from types import ModuleType
from typing import Any

from ..observe.fingerprints import sort_of
from ..source import flow
from .choose import leading_to
from .lines import Line, file_names, seen_to_be_set, texts_in, typed_text

_FILE_PATTERN = re.compile(r"[\w*?-]+\.[A-Za-z*]+")  # also within a query


def loading_lines(lines: Sequence[Line]) -> set[Line]:
    """Those that gave the replaced names, and those that led to them."""
    loading = set()
    for position, line in enumerate(lines):
        if line.is_giving:
            loading |= {line, *leading_to(lines[:position], line.reads)}
    return {line for line in loading if line.statement}


def named_files(lines: Iterable[Line]) -> set[str]:
    """Without their folders."""
    return {name for line in lines for name in file_names(line.reads)}


def files_used(own: Collection[Line], loading: set[Line]) -> set[str]:
    """Those of the origin that an answer's `own` lines name."""
    origin = named_files(loading)
    used = origin & named_files(own)
    for line in own:
        for pattern in _FILE_PATTERN.findall(_text_of(line)):
            used.update(fnmatch.filter(origin, pattern))
    return used


def variables_used(
    lines: Sequence[Line], own: Collection[Line], loading: set[Line], wanted: set[str], names: dict[str, Any]
) -> set[str]:
    """Those of the origin that an answer's `own` lines read. What a test left behind may be of it too."""
    origin = {name for name in left_by_tests(lines, names) if sort_of(names[name]) != "code"}
    used = set()
    for line in lines:
        if line in own:
            used |= line.reads & origin
        if line in loading:
            origin |= {name for name in line.reads | line.writes if _may_hold_data(name, names)}
        elif line.reads & origin and not line.is_own:
            origin |= line.writes
        else:
            origin -= line.replaces
    used |= wanted & origin  # the test may call a function that reads it
    return used & names.keys()


def holders(loading: set[Line], names: dict[str, Any]) -> set[str]:
    """The variables from which the replaced values were made, and which may hold all of those."""
    read = {name for line in loading for name in line.reads} & names.keys()
    containers = {name for name in read if sort_of(names[name]) in ("data", "object")}
    return {name for name in containers if not isinstance(names[name], str | Number | PurePath)}


def left_by_tests(lines: Sequence[Line], names: dict[str, Any]) -> set[str]:
    """The names that these lines read, and that none of them sets."""
    read = {name for line in lines for name in line.reads}
    bound = {name for line in lines for name in line.binds}
    return (read & names.keys()) - bound - seen_to_be_set(lines)


def _may_hold_data(name: str, names: dict[str, Any]) -> bool:
    if name not in names:
        return bool(file_names([name]))
    return name != flow.SHELL and not isinstance(names[name], ModuleType)


def _text_of(line: Line) -> str:
    """The texts in it. A magic is all text."""
    assert line.statement
    if flow.SHELL in line.statement.reads:
        return typed_text(line)
    return " ".join(texts_in(ast.walk(line.statement.node)))
