"""Finds the first value that an answer computes and no right answer does.

It needs no edit, so it works however the answer is written. Right answers are run with each of their
expressions noted. The student's is then run again and again, with the value of one statement replaced by that
of one such expression, until its result is right. That statement is to blame if it was the first to go
astray: what it reads, right answers also compute, and what it gives, none does.

The file's text is sent to a throwaway copy of the student's process, which may be running Python 3.10. Right
answers run there, so nothing but a line's number may come back.
"""

from __future__ import annotations

import ast
import copy
import json
import pickle
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stdout, suppress
from io import StringIO
from itertools import chain
from numbers import Number
from types import ModuleType
from typing import Any, NamedTuple

from fairmark.checks.observe.sequences import find
from fairmark.checks.observe.time_limit import OutOfTime, interrupted_after
from fairmark.checks.values import wire
from fairmark.checks.values.compare import difference
from fairmark.checks.values.tolerance import Tolerance

_HOOK = "_fairmark_value"
_SECONDS = 2  # for one run
_MOST_BYTES = 32 * 2**20  # of the values that are noted in one run
_TOLERANCE = Tolerance(rtol=1e-6, atol=1e-12, order=True)
_FAILED = object()  # in place of the result of a run that raised

Hook = Callable[[int, Any], Any]  # is given an expression's number and value, and returns the value to use
Series = list[list[Any]]  # on each probe, the values that one expression took in turn


class _Run(NamedTuple):
    results: list[Any]  # on each probe
    series: dict[int, Series]  # by the number of an expression, in the order in which they were first met


class FirstValue:
    """Called with a request as JSON, it returns the line as JSON, or null."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._before = dict(namespace)
        self._probes: list[dict[str, Any]] = []

    def __call__(self, text: str) -> str:
        request = json.loads(text)
        self._probes = request["probes"]
        with warnings.catch_warnings(), redirect_stdout(StringIO()):
            warnings.simplefilter("ignore")
            return json.dumps(self._line(_Hooked(request["text"]), request["right_answers"]))

    def _line(self, answer: _Hooked, right_answers: list[str]) -> int | None:
        """The first of `right_answers` is the solution."""
        runs = [self._noted(_Hooked(text)) for text in right_answers]
        wanted = runs[0].results
        sources = [each for run in runs if _all_same(run.results, wanted) for each in run.series.values()]
        own = self._noted(answer)
        # The parts of a tuple may each have a fault of their own.
        unexplained = _wrong_parts(own.results, wanted)
        for number, series in own.series.items():
            if number in answer.branches or not unexplained:
                return None  # past a branch, a value may be right in itself, and only not due
            if number not in answer.statements:
                continue
            reads = [own.series[each] for each in answer.statements[number] if each in own.series]
            is_suspect = all(_is_among(each, sources) for each in reads) and not _is_among(series, sources)
            for source in _rivals(series, sources, of_any_kind=is_suspect):
                if mended := self._mended(answer, number, source, wanted, unexplained):
                    if is_suspect:
                        return answer.lines[number]
                    unexplained -= mended  # any later statement would mend them too, and be blamed wrongly
                    break
        return None

    def _noted(self, answer: _Hooked) -> _Run:
        series: dict[int, Series] = defaultdict(lambda: [[] for _ in self._probes])
        room = _MOST_BYTES

        def note(number: int, value: Any) -> Any:
            nonlocal room
            room -= sys.getsizeof(value) + 100
            if room > 0 and not isinstance(value, ModuleType):
                series[number][position].append(_snapshot(value))
            return value

        results = []
        for position, probe in enumerate(self._probes):  # noqa: B007 - `note` reads it
            results.append(self._result(answer, probe, note))
        return _Run(results, dict(series))

    def _mended(
        self, answer: _Hooked, number: int, source: Series, wanted: list[Any], parts: set[int]
    ) -> set[int]:
        """Those of the parts that come right on every probe, with `source` in place of one expression."""
        for probe, values, right in zip(self._probes, source, wanted, strict=True):
            result = self._result(answer, probe, _replacing(number, values))
            parts = parts - _wrong_parts([result], [right])
            if not parts:
                break
        return parts

    def _result(self, answer: _Hooked, probe: dict[str, Any], hook: Hook) -> Any:
        namespace = self._namespace
        namespace.update({name: _snapshot(namespace[name]) for name in answer.names & namespace.keys()})
        namespace[_HOOK] = hook
        try:
            with interrupted_after(_SECONDS, on_a_core=True):
                exec(answer.code, namespace)
                if probe["kind"] == "read":
                    return namespace[probe["name"]]
                args, kwargs = wire.decode(probe["arguments"])
                return find(namespace, probe["name"])(*args, **kwargs)
        except (Exception, OutOfTime):
            return _FAILED
        finally:
            namespace.clear()
            namespace.update(self._before)


class _Hooked(ast.NodeTransformer):
    """A cell in which the value of each expression passes through the hook, under a number of its own."""

    def __init__(self, text: str) -> None:
        self.lines: list[int] = []  # of each expression
        self.names: set[str] = set()
        self.statements: dict[int, list[int]] = {}  # those that are a statement's value, with what it reads
        self.branches: set[int] = set()  # those that choose what runs next
        self._numbers: dict[ast.AST, int] = {}
        tree = ast.parse(text)
        functions = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
        # The tree is changed in place, so these are gathered first.
        values = {value: list(_reads(value, functions)) for value in _values_of_statements(tree)}
        tests = [node.test for node in ast.walk(tree) if isinstance(node, ast.If | ast.While)]
        self.visit(tree)
        self.code = compile(ast.fix_missing_locations(tree), "<traced cell>", "exec")
        for value, reads in values.items():
            if value in self._numbers:
                self.statements[self._numbers[value]] = self._numbers_of(reads)
        self.branches.update(self._numbers_of(tests))

    def _numbers_of(self, nodes: Iterable[ast.AST]) -> list[int]:
        return [self._numbers[node] for node in nodes if node in self._numbers]

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.pattern | ast.arguments):
            return node
        if isinstance(node, ast.Name):
            self.names.add(node.id)
        if isinstance(node, ast.Call):  # what is called is no value, though what it is called on is
            node.func = self.generic_visit(node.func)  # type: ignore[assignment]
            node.args = [self.visit(each) for each in node.args]  # type: ignore[misc]
            node.keywords = [self.visit(each) for each in node.keywords]  # type: ignore[misc]
        elif not isinstance(node, ast.JoinedStr):
            self.generic_visit(node)
        if not isinstance(node, ast.expr) or not _gives_a_value(node):
            return node
        number = self._numbers[node] = len(self.lines)
        self.lines.append(node.lineno)
        call = ast.Call(ast.Name(_HOOK, ast.Load()), [ast.Constant(number), node], [])
        return ast.copy_location(call, node)


def _gives_a_value(node: ast.expr) -> bool:
    parts = node.elts if isinstance(node, ast.Tuple) else [node]
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    return is_read and not isinstance(node, ast.Starred) and not any(type(p) is ast.Slice for p in parts)


def _values_of_statements(tree: ast.AST) -> Iterator[ast.expr]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Return) and node.value:
            yield node.value
        elif isinstance(node, ast.For):
            yield node.iter


def _reads(value: ast.expr, functions: set[str]) -> Iterator[ast.expr]:
    """What it takes from other statements: variables, and the results of the cell's own functions."""
    names = [node for node in ast.walk(value) if isinstance(node, ast.Name)]
    its_own = {name.id for name in names if isinstance(name.ctx, ast.Store)}  # as in a comprehension
    yield from (name for name in names if name.id not in its_own)
    for node in ast.walk(value):
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in functions:
            yield node


def _replacing(number: int, values: list[Any]) -> Hook:
    left = iter(values)

    def replace(other: int, value: Any) -> Any:
        return _snapshot(next(left, value)) if other == number else value

    return replace


def _snapshot(value: Any) -> Any:
    """Later statements may change it in place."""
    with suppress(Exception):
        return value if isinstance(value, Iterator) else copy.deepcopy(value)
    return value


def _rivals(own: Series, sources: list[Series], of_any_kind: bool) -> Iterator[Series]:
    """The distinct ones that have values enough to stand in its place. Those of its own kind come first."""
    kind = _kind(own)
    alike = [source for source in sources if _kind(source) == kind]
    seen = {_as_bytes(own)}
    for source in alike + sources if of_any_kind else alike:
        if all(len(ours) <= len(theirs) for ours, theirs in zip(own, source, strict=True)):
            identity = _as_bytes(source)
            if identity not in seen:
                seen.add(identity)
                yield source


def _kind(series: Series) -> object:
    first = next(chain.from_iterable(series), None)
    return "number" if isinstance(first, Number) else type(first)


def _is_among(own: Series, sources: list[Series]) -> bool:
    """Whether one expression of a right answer starts with the same value, on every probe.

    In a loop a fault feeds back into the values before it, so only the first turn tells where it began.
    """
    for source in sources:
        if all(_all_same(ours[:1], theirs[:1]) for ours, theirs in zip(own, source, strict=True)):
            return True
    return False


def _wrong_parts(results: list[Any], wanted: list[Any]) -> set[int]:
    """The places in a tuple that are wrong on some probe. Any other result is one part."""
    wrong = set()
    for result, right in zip(results, wanted, strict=True):
        if not isinstance(right, tuple):
            result, right = (result,), (right,)
        has_the_parts = isinstance(result, tuple) and len(result) == len(right)
        for place, part in enumerate(right):
            if not (has_the_parts and _same(result[place], part)):
                wrong.add(place)
    return wrong


def _all_same(ours: list[Any], theirs: list[Any]) -> bool:
    return len(ours) == len(theirs) and all(map(_same, ours, theirs))


def _same(got: Any, right: Any) -> bool:
    if got is _FAILED or right is _FAILED or getattr(got, "shape", ()) != getattr(right, "shape", ()):
        return False
    with suppress(Exception):
        if got is right or not difference(got, right, _TOLERANCE):
            return True
    # A model, say, which cannot be compared as data.
    return type(got) is type(right) and _as_bytes(got) == _as_bytes(right) != b""


def _as_bytes(value: Any) -> bytes:
    with suppress(Exception):
        return pickle.dumps(value)
    return b""
