"""Writing a call so that a student can paste it into a cell and run it."""

from __future__ import annotations

import ast
import builtins
import keyword
from functools import cache
from typing import Any

from ..observe.sequences import MARK, Use
from ..values.kind import all_kinds
from ..values.show import show, show_call
from .case import Case

# How Python's own syntax calls a special method.
_SPECIAL = {
    "__len__": "len({0})",
    "__str__": "str({0})",
    "__repr__": "repr({0})",
    "__bool__": "bool({0})",
    "__call__": "{0}({1})",
    "__getitem__": "{0}[{1}]",
    "__contains__": "{1} in {0}",
}


def call_text(name: str, case: Case) -> str:
    """On one line, with any import that its arguments need."""
    if name.endswith(MARK):
        text = _sequence_text(name.removesuffix(MARK), *case.args)
    else:
        text = show_call(name, case.args, case.kwargs)
    tree = _parsed(text)
    used = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)] if tree else []
    needed = dict.fromkeys(_imports()[each] for each in used if each in _imports() and each != name)
    return "; ".join([*needed, text])


def can_be_pasted(text: str) -> bool:
    """Not if `show` has left something out, or has only described it."""
    tree = _parsed(text)
    if tree is None:
        return False
    constants = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    return not any(value is ... or (isinstance(value, str) and value.endswith("…")) for value in constants)


def _parsed(text: str) -> ast.Module | None:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None


@cache
def _imports() -> dict[str, str]:
    """By the name that each statement binds."""
    statements = {}
    for kind in all_kinds():
        for entry in kind.imports:
            module, _, name = entry.partition(":")
            statements[name or module] = f"from {module} import {name}" if name else f"import {module}"
    return statements


def _sequence_text(cls: str, arguments: list[Any], uses: list[Use]) -> str:
    variable = cls.lower()
    if variable == cls or keyword.iskeyword(variable) or hasattr(builtins, variable):
        variable = f"my_{variable}"
    statements = [f"{variable} = {show_call(cls, tuple(arguments), {})}"]
    for name, given in uses:
        shown = ", ".join(map(show, given))
        if name.startswith("."):
            statements.append(variable + name)
        else:
            statements.append(_SPECIAL.get(name, "{0}.{2}({1})").format(variable, shown, name))
    return "; ".join(statements)
