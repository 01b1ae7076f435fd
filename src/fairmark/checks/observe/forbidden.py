"""Noticing that a student's own code uses a forbidden library, function or method, under any name.

Things are recognised by identity, in two ways. Python reports each call that the student's code makes. It
does not report one made by compiled code, as in `map(sorted, rows)`, so the names on each line that runs
are looked up as well. What a library uses inside itself does not count.
"""

from __future__ import annotations

import builtins
import importlib
import inspect
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from ..source.bytecode import codes_of, unwrapped
from .mentions import Line, lines_of
from .where import TEST_FILE, quote

# The short names that authors use.
_USUAL_NAMES = {
    "np": "numpy",
    "pd": "pandas",
    "plt": "matplotlib.pyplot",
    "ndarray": "numpy.ndarray",
    "DataFrame": "pandas.DataFrame",
    "Series": "pandas.Series",
    "Index": "pandas.Index",
    "Counter": "collections.Counter",
    "deque": "collections.deque",
    "defaultdict": "collections.defaultdict",
    "OrderedDict": "collections.OrderedDict",
}
# With these, a line can reach a function by its name in a string.
_BY_TEXT = {"getattr", "methodcaller", "attrgetter", "__getattribute__", "vars", "__dict__", "__builtins__"}
# These call the function that they hold without a line of the student's, by the attribute that holds it.
_COMPILED_WRAPPERS = {"vectorize": "pyfunc", "_lru_cache_wrapper": "__wrapped__"}


class _Thing(NamedTuple):
    """A forbidden function, method or class."""

    name: str  # as the author wrote it
    owner: Any  # the module or class that holds it
    value: Any


class _Library(NamedTuple):
    """A forbidden module, or a name that stands for nothing yet."""

    name: str  # as the author wrote it
    prefix: str  # its full name and a dot


def _full_name(name: str) -> str:
    head, dot, rest = name.strip().removesuffix("()").partition(".")
    if head in _USUAL_NAMES:
        head = _USUAL_NAMES[head]
    elif hasattr(builtins, head):
        head = f"builtins.{head}"
    return head + dot + rest


def _owner_and_value(full_name: str) -> tuple[Any, Any]:
    """What holds a name, and what it stands for, among the modules already imported."""
    head, *rest = full_name.split(".")
    owner = None
    value = sys.modules.get(head)
    for part in rest:
        owner = value
        value = inspect.getattr_static(owner, part, None)
    return owner, value


def unknown(names: Sequence[str]) -> list[str]:
    """The names that stand for no library, function or method that is installed here."""
    missing = []
    for name in names:
        full_name = _full_name(name)
        parts = full_name.split(".")
        with suppress(ImportError, ValueError):
            for length in range(1, len(parts) + 1):
                importlib.import_module(".".join(parts[:length]))
        _, value = _owner_and_value(full_name)
        if value is None:
            missing.append(name)
    return missing


class Forbidden:
    """`used` gives, for each name that was used, the [line, text] where it first was.

    The forbidden names are looked up into `_things` and `_libraries`, and again after any import. `on_call`
    checks against those what is called. `on_line` checks what a line mentions when it first runs, and once
    more when its code first returns: `_seen` and `_returned` remember which have. Both hooks run very often,
    so keep them cheap.
    """

    def __init__(
        self, names: Sequence[str], namespaces: Sequence[dict[str, Any]], given: Sequence[str]
    ) -> None:
        self.used: dict[str, list[Any]] = {}
        self.names = list(names)
        self._full_names = {name: _full_name(name) for name in names}
        self._globals = namespaces[0]
        self._own = set(map(id, namespaces))
        self._given: set[CodeType] = set()  # the instructor's code, which may use what is forbidden
        for name in given:
            self._given.update(codes_of(self._globals.get(name)))
        self._seen: dict[CodeType, set[int]] = defaultdict(set)
        self._returned: set[CodeType] = set()
        self._harmless: set[tuple[str, str | None]] = set()  # the (name, module) of compiled functions
        self._module_count = 0
        self._things: list[_Thing] = []
        self._libraries: list[_Library] = []

    def _refresh(self) -> None:
        """Look the names up again if anything has been imported since."""
        if self._module_count == len(sys.modules):
            return
        self._module_count = len(sys.modules)
        self._things = []
        self._libraries = []
        for name, full_name in self._full_names.items():
            owner, value = _owner_and_value(full_name)
            if value is None or isinstance(value, ModuleType):
                self._libraries.append(_Library(name, f"{full_name}."))
            else:
                self._things.append(_Thing(name, owner, unwrapped(value)))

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
        if type(function) is MethodType:
            return
        if name := self._name_of(function):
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
        if name := self._name_of(callee):
            self._note(name, frame)
        elif not any(full_name.endswith(f".{callee.__name__}") for full_name in self._full_names.values()):
            # A long loop makes the same few calls again and again.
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

    def _inspect(self, frame: FrameType, line_numbers: list[int]) -> None:
        if not self.is_students(frame):
            return
        for number in line_numbers:
            line = lines_of(frame.f_code)[number]
            values = list(line.values(frame.f_locals, frame.f_globals))
            for value in values:
                if not (issubclass(type(value), type) and line.tests_types):
                    self._note(self._name_of(value), frame, number)
            if line.words & _BY_TEXT:
                for thing in self._things:
                    if self._is_asked_for_by_text(thing, line, values):
                        self._note(thing.name, frame, number)

    def _is_asked_for_by_text(self, thing: _Thing, line: Line, values: list[Any]) -> bool:
        """As in `getattr(np, "sort")`, or `methodcaller("sort")` for a method."""
        if self._last_word(thing.name) not in line.texts:
            return False
        if "methodcaller" in line.words and isinstance(thing.owner, type):
            return True
        if thing.owner is builtins and "__builtins__" in line.words:
            return True
        return any(value is thing.owner for value in values)

    def _last_word(self, name: str) -> str:
        return self._full_names[name].rpartition(".")[2]

    def mentioned_unseen(self, answers: Iterable[Any]) -> list[str]:
        """The forbidden names on lines that were not seen to run, in all the code that the answers reach."""
        pending = list(self._seen)
        for answer in answers:
            pending += self._own_codes(answer)
        done: set[CodeType] = set()
        mentioned: set[str] = set()
        while pending:
            code = pending.pop()
            if code in done or code in self._given or code.co_filename == TEST_FILE:
                continue
            done.add(code)
            pending += codes_of(code)
            for number, line in list(lines_of(code).items()):
                values = list(line.values({}, self._globals))
                for value in values:
                    pending += self._own_codes(value)
                if number not in self._seen.get(code, ()):
                    mentioned |= self._mentioned(line, values)
        return sorted(mentioned - self.used.keys())

    def _own_codes(self, value: Any) -> Iterator[CodeType]:
        if isinstance(value, CodeType):
            yield value
        elif getattr(value, "__module__", None) == self._globals.get("__name__"):
            is_instance = not (inspect.isroutine(value) or isinstance(value, type))
            yield from codes_of(type(value) if is_instance else value)

    def _mentioned(self, line: Line, values: list[Any]) -> set[str]:
        """What a variable will hold is not known, so an attribute or an import counts by its spelling."""
        if line.tests_types:
            values = [value for value in values if not isinstance(value, type)]
        names = {name for name in self._full_names if self._last_word(name) in line.attributes}
        for value in values:
            if name := self._name_of(value):
                names.add(name)
        return names

    def _name_of(self, value: Any) -> str:
        """The forbidden name that a value falls under. Empty if there is none."""
        self._refresh()
        value = unwrapped(value)
        if attribute := _COMPILED_WRAPPERS.get(type(value).__name__):
            name = self._name_of(getattr(value, attribute, None))
            if name:
                return name
        is_compiled = type(value) is BuiltinFunctionType
        for name, owner, thing in self._things:
            if value is thing:
                return name
            # A method of a built-in type is a new object each time that it is bound.
            if is_compiled and isinstance(owner, type) and value.__name__ == getattr(thing, "__name__", ""):
                bound_to = value.__self__
                if bound_to is owner or isinstance(bound_to, owner):
                    return name
        if not self._libraries:
            return ""
        if type(value).__name__ == "ufunc":
            return self._library_of_ufunc(value)
        if is_compiled or issubclass(type(value), FunctionType | type):
            return self._library(value.__module__)
        return self._library(type(value).__module__ if callable(value) else "")

    def _name_of_frame(self, frame: FrameType) -> str:
        """As `_name_of`, for the Python function that a frame is running."""
        self._refresh()
        code = frame.f_code
        for name, owner, thing in self._things:
            if code is getattr(inspect.unwrap(thing), "__code__", None):
                # One function can be a method of two classes, such as a Series and a DataFrame.
                instance = frame.f_locals.get("self")
                if not isinstance(owner, type) or instance is None or isinstance(instance, owner):
                    return name
        # Importing is not using, and nor is what Python does to an object of its own accord.
        if code.co_name in ("__getattr__", "__del__", "<module>"):
            return ""
        return self._library(frame.f_globals.get("__name__"))

    def _library(self, module: Any) -> str:
        public = f"{module}.".lstrip("_")  # heapq's functions belong to _heapq
        for library in self._libraries:
            if public.startswith(library.prefix):
                return library.name
        return ""

    def _library_of_ufunc(self, value: Any) -> str:
        """A ufunc, such as scipy.special.expit, does not say which module it is from."""
        if value is vars(sys.modules["numpy"]).get(value.__name__):
            return self._library("numpy")
        for module_name, module in list(sys.modules.items()):
            name = self._library(module_name)
            if name and vars(module).get(value.__name__) is value:
                return name
        return ""


def _is_wrapper(code: CodeType) -> bool:
    both = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
    return code.co_flags & both == both and not code.co_argcount and bool(code.co_freevars)
