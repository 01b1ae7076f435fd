"""Noticing that a student's own code uses a forbidden library, function or method, under any name.

Things are recognised by identity, in two ways. Python reports each call that the student's code makes. It
does not report one made by compiled code, as in `map(sorted, rows)`, so the names on each line that runs
are looked up as well. What a library uses inside itself does not count.
"""

from __future__ import annotations

import builtins
import dis
import functools
import importlib
import inspect
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from ..source.bytecode import codes_of, unwrapped
from .where import TEST_FILE, quote

# The short names that authors use.
_USUAL_NAMES = {
    "np": "numpy",
    "pd": "pandas",
    "plt": "matplotlib.pyplot",
    "ndarray": "numpy.ndarray",
    **{name: f"pandas.{name}" for name in ("DataFrame", "Series", "Index")},
    **{name: f"collections.{name}" for name in ("Counter", "deque", "defaultdict", "OrderedDict")},
}
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_VARIABLES = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_FAST")
_BY_TEXT = {"getattr", "methodcaller", "attrgetter", "__getattribute__", "vars", "__dict__", "__builtins__"}
# These call the function that they hold without a line of the student's, by the attribute that holds it.
_COMPILED_WRAPPERS = {"vectorize": "pyfunc", "_lru_cache_wrapper": "__wrapped__"}
_TYPE_TESTS = {"isinstance", "issubclass", "type", "__annotations__"}


def _full_name(name: str) -> str:
    head, dot, rest = name.strip().removesuffix("()").partition(".")
    return _USUAL_NAMES.get(head, f"builtins.{head}" if hasattr(builtins, head) else head) + dot + rest


def _find(name: str) -> tuple[Any, Any]:
    """What a full name stands for, and what holds it, among the modules already imported."""
    head, *rest = name.split(".")
    owner, value = None, sys.modules.get(head)
    for part in rest:
        owner, value = value, inspect.getattr_static(value, part, None)
    return owner, value


def unknown(names: Sequence[str]) -> list[str]:
    """The names that stand for no library, function or method that is installed here."""
    missing = []
    for name in names:
        parts = _full_name(name).split(".")
        with suppress(ImportError, ValueError):
            for length in range(1, len(parts) + 1):
                importlib.import_module(".".join(parts[:length]))
        if _find(".".join(parts))[1] is None:
            missing.append(name)
    return missing


class Forbidden:
    """`used` gives, for each name that was used, the [line, text] where it first was."""

    def __init__(
        self, names: Sequence[str], namespaces: Sequence[dict[str, Any]], given: Sequence[str]
    ) -> None:
        self.used: dict[str, list[Any]] = {}
        self.names, self._globals = list(names), namespaces[0]
        self._names = {name: _full_name(name) for name in names}
        self._own = set(map(id, namespaces))
        self._given = {code for name in given for code in codes_of(namespaces[0].get(name))}
        self._seen: dict[CodeType, set[int]] = defaultdict(set)
        self._returned: set[CodeType] = set()
        self._harmless: set[tuple[str, str | None]] = set()
        self._modules = 0
        self._things: list[tuple[str, Any, Any]] = []
        self._libraries: list[tuple[str, str]] = []

    def _refresh(self) -> None:
        """Look the names up again if anything has been imported since."""
        if self._modules != len(sys.modules):
            self._modules, self._things, self._libraries = len(sys.modules), [], []
            for name, full in self._names.items():
                owner, value = _find(full)
                if value is None or isinstance(value, ModuleType):
                    self._libraries.append((name, f"{full}."))
                else:
                    self._things.append((name, owner, unwrapped(value)))

    def is_students(self, frame: FrameType | None) -> bool:
        if frame is None or id(frame.f_globals) not in self._own:
            return False
        return frame.f_code not in self._given and frame.f_code.co_filename != TEST_FILE

    def _note(self, name: str, frame: Any, line: int | None = None) -> None:
        if name and name not in self.used:
            self.used[name] = quote(frame.f_code.co_filename, line or frame.f_lineno)

    def on_answer(self, function: Any) -> None:
        """An answer may be the forbidden thing itself, renamed by an import. Then none of its lines run."""
        # A method that the test calls may be inherited from a library's class.
        if type(function) is not MethodType and (name := self._name_of(function)):
            self.used.setdefault(name, [0, ""])

    def on_call(self, frame: FrameType, event: str, callee: Any) -> None:
        """For `sys.setprofile`."""
        if event == "c_call":
            if (callee.__name__, callee.__module__) not in self._harmless and self.is_students(frame):
                self._on_compiled_call(frame, callee)
        elif event == "call" and id(frame.f_globals) not in self._own:
            caller = frame.f_back
            # Step over the library's own decorators, which take (*args, **kwargs).
            while caller and id(caller.f_globals) not in self._own and _is_wrapper(caller.f_code):
                caller = caller.f_back
            if self.is_students(caller):
                self._note(self._name_of_frame(frame), caller)

    def _on_compiled_call(self, frame: FrameType, callee: Any) -> None:
        name = self._name_of(callee)
        self._note(name, frame)
        # A long loop makes the same few calls again and again.
        if not name and not any(full.endswith(f".{callee.__name__}") for full in self._names.values()):
            self._harmless.add((callee.__name__, callee.__module__))

    def on_line(self, frame: FrameType, event: str) -> None:
        code = frame.f_code
        seen = self._seen[code]
        if event == "line" and frame.f_lineno not in seen:
            seen.add(frame.f_lineno)
            self._inspect(frame, [frame.f_lineno])
        elif event == "return" and code not in self._returned:
            self._returned.add(code)  # a line may use a name that it has only just imported
            self._inspect(frame, sorted(seen))

    def _inspect(self, frame: FrameType, lines: list[int]) -> None:
        if not self.is_students(frame):
            return
        for number in lines:
            line = _lines(frame.f_code)[number]
            values = list(line.values(frame.f_locals, frame.f_globals))
            for value in values:
                if not (issubclass(type(value), type) and line.tests_types):
                    self._note(self._name_of(value), frame, number)
            for name, owner, _ in self._things if line.words & _BY_TEXT else ():
                # getattr(np, "sort"), or methodcaller("sort") for a method.
                asked = "methodcaller" in line.words and isinstance(owner, type)
                asked |= any(value is owner for value in values) or (
                    owner is builtins and "__builtins__" in line.words
                )
                if asked and self._names[name].rpartition(".")[2] in line.texts:
                    self._note(name, frame, number)

    def mentioned_unseen(self, answers: Iterable[Any]) -> list[str]:
        """The forbidden names on lines that were not seen to run, in all the code that the answers reach."""
        pending = [*self._seen, *(code for answer in answers for code in self._own_codes(answer))]
        done: set[CodeType] = set()
        found: set[str] = set()
        while pending:
            code = pending.pop()
            if code in done or code in self._given or code.co_filename == TEST_FILE:
                continue
            done.add(code)
            pending += codes_of(code)
            for number, line in list(_lines(code).items()):
                values = list(line.values({}, self._globals))
                pending += [inner for value in values for inner in self._own_codes(value)]
                if number not in self._seen.get(code, ()):
                    found |= self._mentioned(line, values)
        return sorted(found - self.used.keys())

    def _own_codes(self, value: Any) -> Iterator[CodeType]:
        if isinstance(value, CodeType):
            yield value
        elif getattr(value, "__module__", None) == self._globals.get("__name__"):
            is_instance = not (inspect.isroutine(value) or isinstance(value, type))
            yield from codes_of(type(value) if is_instance else value)

    def _mentioned(self, line: _Line, values: list[Any]) -> set[str]:
        """What a variable will hold is not known, so an attribute or an import counts by its spelling."""
        kept = [value for value in values if not (line.tests_types and isinstance(value, type))]
        found = set(filter(None, map(self._name_of, kept)))
        for name, full in self._names.items():
            if full.rpartition(".")[2] in line.attributes:
                found.add(name)
        return found

    def _name_of(self, value: Any) -> str:
        self._refresh()
        value = unwrapped(value)
        inner = _COMPILED_WRAPPERS.get(type(value).__name__)
        if inner and (name := self._name_of(getattr(value, inner, None))):
            return name
        compiled = type(value) is BuiltinFunctionType
        for name, owner, thing in self._things:
            if value is thing:
                return name
            # A method of a built-in type is a new object each time that it is bound.
            method = compiled and isinstance(owner, type) and value.__name__ == getattr(thing, "__name__", "")
            if method and (value.__self__ is owner or isinstance(value.__self__, owner)):
                return name
        if not self._libraries:
            return ""
        if type(value).__name__ == "ufunc":
            return self._library_of_ufunc(value)
        known = compiled or issubclass(type(value), FunctionType | type)
        return self._library(value.__module__ if known else type(value).__module__ if callable(value) else "")

    def _name_of_frame(self, frame: FrameType) -> str:
        self._refresh()
        code = frame.f_code
        for name, owner, thing in self._things:
            if code is getattr(inspect.unwrap(thing), "__code__", None):
                # One function can be a method of two classes, such as a Series and a DataFrame.
                first = frame.f_locals.get("self")
                if not isinstance(owner, type) or first is None or isinstance(first, owner):
                    return name
        # Importing is not using, and nor is what Python does to an object of its own accord.
        unasked = code.co_name in ("__getattr__", "__del__", "<module>")
        return "" if unasked else self._library(frame.f_globals.get("__name__"))

    def _library(self, module: Any) -> str:
        public = f"{module}.".lstrip("_")  # heapq's functions belong to _heapq
        return next((name for name, prefix in self._libraries if public.startswith(prefix)), "")

    def _library_of_ufunc(self, value: Any) -> str:
        """A ufunc, such as scipy.special.expit, does not say which module it is from."""
        if value is vars(sys.modules["numpy"]).get(value.__name__):
            return self._library("numpy")
        for module_name, module in list(sys.modules.items()):
            if (name := self._library(module_name)) and vars(module).get(value.__name__) is value:
                return name
        return ""


def _is_wrapper(code: CodeType) -> bool:
    both = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
    return code.co_flags & both == both and not code.co_argcount and bool(code.co_freevars)


@dataclass
class _Line:
    """What one line of code mentions."""

    chains: list[list[str]] = field(default_factory=list)  # how it is loaded, a name, and then attributes
    words: set[str] = field(default_factory=set)
    attributes: set[str] = field(default_factory=set)  # and what it imports
    texts: set[str] = field(default_factory=set)
    tests_types: bool = False  # or annotates with them: naming `set` there is not using it

    def values(self, local: Mapping[str, Any], notebook: dict[str, Any]) -> Iterator[Any]:
        for how, name, *attributes in self.chains:
            scopes = [] if how == "LOAD_GLOBAL" else [local]
            scopes += [notebook, vars(builtins)] if how in ("LOAD_GLOBAL", "LOAD_NAME") else []
            value: Any = next((scope[name] for scope in scopes if name in scope), None)
            for attribute in attributes:
                value = inspect.getattr_static(value, attribute, None)
            if type(value) in (list, tuple, dict):
                items: Any = value.values() if type(value) is dict else value
                yield from filter(callable, items if len(items) <= 16 else ())
            elif callable(value) or type(value) in (staticmethod, classmethod, ModuleType):
                yield value


@functools.lru_cache(maxsize=256)
def _lines(code: CodeType) -> dict[int, _Line]:
    lines: dict[int, _Line] = defaultdict(_Line)
    numbers = {offset: number for start, end, number in code.co_lines() for offset in range(start, end, 2)}
    instructions = list(dis.get_instructions(code))
    # In a cell, `max` may be the student's own variable, even before the line that assigns it has run.
    assigned = {step.argval for step in instructions if step.opname == "STORE_NAME"}
    chain: list[str] = []
    for step in instructions:
        line = lines[numbers.get(step.offset) or 0]
        if step.opname in _ATTRIBUTES:
            chain.append(step.argval)
            line.words.add(step.argval)
            line.attributes.add(step.argval)
        elif step.opname.startswith(_VARIABLES):
            # Newer Pythons load two variables with one instruction.
            for name in step.argval if isinstance(step.argval, tuple) else [step.argval]:
                own = step.opname == "LOAD_NAME" and name in assigned
                chain = ["LOAD_FAST" if own else step.opname, name]
                line.chains.append(chain)
                line.words.add(name)
        else:
            chain = []
            if step.opname in ("IMPORT_NAME", "IMPORT_FROM"):
                line.attributes.update(step.argval.split("."))
            if step.opname == "LOAD_CONST" and isinstance(step.argval, str):
                line.texts.add(step.argval)
        defines = step.opname == "MAKE_FUNCTION" and not code.co_flags & inspect.CO_OPTIMIZED
        line.tests_types |= bool(line.words & _TYPE_TESTS) or (
            defines and _next_is_stored(step, instructions)
        )
    return lines


def _next_is_stored(step: dis.Instruction, instructions: list[dis.Instruction]) -> bool:
    """Whether the function made here is a `def`, rather than a comprehension or a lambda passed to a call."""
    later = (each.opname for each in instructions if each.offset > step.offset)
    return next(name for name in later if name != "SET_FUNCTION_ATTRIBUTE") == "STORE_NAME"
