"""What each line of compiled code mentions, and which functions and modules those names stand for.

One pass over the instructions fills in a `Line` for each line number. Loading a variable starts a `_Chain`,
the attributes that are loaded next extend it, and any other instruction ends it. So `np.linalg.inv(a)` has
the chains `np.linalg.inv` and `a`. A chain is looked up without running any property.
"""

from __future__ import annotations

import builtins
import dis
import functools
import inspect
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import CodeType, ModuleType
from typing import Any

_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_VARIABLES = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_FAST")
_TYPE_TESTS = {"isinstance", "issubclass", "type", "__annotations__"}
_INSTRUCTION_BYTES = 2
_MOST_ITEMS = 16  # a longer collection is not searched for functions


@dataclass
class _Chain:
    """A variable, and the attributes that follow it."""

    loaded_by: str  # the instruction, which says where the variable is looked for
    name: str
    attributes: list[str] = field(default_factory=list)

    def value(self, local: Mapping[str, Any], notebook: dict[str, Any]) -> Any:
        """None if it has no value."""
        scopes: list[Mapping[str, Any]]
        if self.loaded_by == "LOAD_GLOBAL":
            scopes = [notebook, vars(builtins)]
        elif self.loaded_by == "LOAD_NAME":
            scopes = [local, notebook, vars(builtins)]
        else:
            scopes = [local]
        value = next((scope[self.name] for scope in scopes if self.name in scope), None)
        for attribute in self.attributes:
            value = inspect.getattr_static(value, attribute, None)
        return value


@dataclass
class Line:
    """What one line of code mentions."""

    chains: list[_Chain] = field(default_factory=list)
    words: set[str] = field(default_factory=set)  # its variables and attributes
    attributes: set[str] = field(default_factory=set)  # and what it imports
    texts: set[str] = field(default_factory=set)
    tests_types: bool = False  # or annotates with them: naming `set` there is not using it

    def values(self, local: Mapping[str, Any], notebook: dict[str, Any]) -> Iterator[Any]:
        """The modules and callable things that it names, and those callable in a short collection."""
        for chain in self.chains:
            value = chain.value(local, notebook)
            if type(value) in (list, tuple, dict):
                items = value.values() if type(value) is dict else value
                if len(items) <= _MOST_ITEMS:
                    yield from filter(callable, items)
            elif callable(value) or type(value) in (staticmethod, classmethod, ModuleType):
                yield value


@functools.lru_cache(maxsize=256)
def lines_of(code: CodeType) -> dict[int, Line]:
    """By line number. Any other number gives an empty line."""
    lines: dict[int, Line] = defaultdict(Line)
    numbers = _line_numbers(code)
    instructions = list(dis.get_instructions(code))
    # In a cell, `max` may be the student's own variable, even before the line that assigns it has run.
    assigned = {step.argval for step in instructions if step.opname == "STORE_NAME"}
    chain: _Chain | None = None
    for step in instructions:
        line = lines[numbers.get(step.offset) or 0]
        if step.opname in _ATTRIBUTES:
            if chain is not None:
                chain.attributes.append(step.argval)
            line.words.add(step.argval)
            line.attributes.add(step.argval)
        elif step.opname.startswith(_VARIABLES):
            # Newer Pythons load two variables with one instruction.
            names = step.argval if isinstance(step.argval, tuple) else [step.argval]
            for name in names:
                is_own = step.opname == "LOAD_NAME" and name in assigned
                chain = _Chain("LOAD_FAST" if is_own else step.opname, name)
                line.chains.append(chain)
                line.words.add(name)
        else:
            chain = None
            if step.opname in ("IMPORT_NAME", "IMPORT_FROM"):
                line.attributes.update(step.argval.split("."))
            if step.opname == "LOAD_CONST" and isinstance(step.argval, str):
                line.texts.add(step.argval)
        if line.words & _TYPE_TESTS or _is_def(step, code, instructions):
            line.tests_types = True
    return lines


def _line_numbers(code: CodeType) -> dict[int, int | None]:
    """By the offset of each instruction."""
    numbers = {}
    for start, end, number in code.co_lines():
        for offset in range(start, end, _INSTRUCTION_BYTES):
            numbers[offset] = number
    return numbers


def _is_def(step: dis.Instruction, code: CodeType, instructions: list[dis.Instruction]) -> bool:
    """Whether this is a `def` in a cell or a class, rather than a comprehension or a lambda in a call."""
    if step.opname != "MAKE_FUNCTION" or code.co_flags & inspect.CO_OPTIMIZED:
        return False
    later = (other.opname for other in instructions if other.offset > step.offset)
    return next(name for name in later if name != "SET_FUNCTION_ATTRIBUTE") == "STORE_NAME"
