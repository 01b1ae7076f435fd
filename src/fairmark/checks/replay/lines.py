"""A notebook's statements in the order in which they ran, each with what it reads and what it may change.

`flow` tells that from the text alone. Here the variables are at hand too, which settles what a call can do:
`model.fit(X)` changes the model and not `X`, and `plt.plot(X)` changes neither. Where it is still not clear,
a statement is taken to change the variable, since that costs only time.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from ..observe.fingerprints import sort_of
from ..source import flow, magics
from ..source.flow import Statement
from ..values.kind import kind_of
from .history import RanCell

_FILE = "file:"  # before its name, a file is a variable like any other
_FILE_NAME = re.compile(r"(?:.*[/\\])?([^/\\\n]*\w\.[A-Za-z]\w{0,7})")
_NAME_IN_A_QUERY = re.compile(r"(?:@|\b(?:from|join)\s+)(\w+)", re.IGNORECASE)
_DATABASE = "database:"  # before a library's name: the one that it keeps for queries with no connection
_BY_ANY_NAME = {flow.SHELL, "eval", "exec", "globals", "locals", "vars"}
_ONLY_DRAW = ("matplotlib", "seaborn", "plotly")


@dataclass(eq=False)
class Line:
    cell: RanCell
    statement: Statement | None  # None: it puts another value in place of the name that it binds
    reads: set[str] = field(default_factory=set)  # also through the functions that it calls
    binds: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)  # in place
    is_new: bool = False  # it is not what ran the first time
    is_giving: bool = False  # it helped to give a name the value that is being replaced
    is_own: bool = False  # the instructor did not give it

    @property
    def writes(self) -> set[str]:
        return self.binds | self.changes

    @property
    def replaces(self) -> set[str]:
        """The names whose earlier values no longer matter after it."""
        return self.binds & flow.certainly_bound(self.statement) if self.statement else self.binds


def statements_run(cell: RanCell) -> list[Statement]:
    statements = list(flow.statements(cell.source))
    if not statements and magics.parse(cell.source) is None:  # it may have run all the same, as `len?` does
        statements = [flow.unreadable(cell.source)]
    if cell.last_line is not None:
        statements = [each for each in statements if getattr(each.node, "lineno", 1) <= cell.last_line]
    return statements[:-1] if cell.was_stopped else statements


def seen_to_be_set(lines: Iterable[Line]) -> set[str]:
    """By their cells as those ran, even in a way that cannot be read."""
    cells = {line.cell for line in lines}
    return {name for cell in cells for name in cell.rebound}


def files_in(nodes: Iterable[ast.AST]) -> set[str]:
    found = map(_FILE_NAME.fullmatch, texts_in(nodes))
    return {_FILE + match[1] for match in found if match}


def file_names(variables: Iterable[str]) -> set[str]:
    """Of those that stand for files."""
    return {variable.removeprefix(_FILE) for variable in variables if variable.startswith(_FILE)}


def texts_in(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value[:2000]


class LineReader:
    """Give it each statement in turn. `names` are the notebook's, as its cells have left them."""

    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names
        self._definitions: dict[str, Statement] = {}
        self._wholes: dict[str, set[str]] = {}  # for a name, the variables of which it is a part, or all

    def read(self, cell: RanCell, statement: Statement) -> Line:
        line = Line(cell, statement, binds=set(statement.binds))
        if statement.is_code:
            line.reads = flow.read_by_defining(statement)
        else:
            self._note_use(line, statement)
        for name in statement.binds:
            self._definitions.pop(name, None)
            if statement.is_definition:
                self._definitions[name] = statement
        return line

    def through_calls(self, names: Iterable[str]) -> set[str]:
        return flow.through_calls(names, self._definitions)

    def _note_use(self, line: Line, statement: Statement) -> None:
        line.reads = self.through_calls(statement.reads)
        called = [self._definitions[name] for name in line.reads & self._definitions.keys()]
        nodes = flow.nodes([statement, *called])
        files = files_in(nodes)
        queried = set(_NAME_IN_A_QUERY.findall(" ".join(texts_in(nodes))))
        libraries = [name for name in line.reads if isinstance(self._names.get(name), ModuleType)]
        databases = {_DATABASE + name for name in libraries if queried}
        line.reads |= files | queried | databases
        if line.reads & _BY_ANY_NAME:
            line.reads.update(re.findall(r"\w+", "\n".join([typed_text(line), *texts_in(nodes)])))
            unexplained = line.cell.rebound - flow.names_bound(line.cell.source)
            line.binds |= {name for name in unexplained if not name.startswith("_")}

        changed = self._changed_by(statement.node) | set(filter(self._has_a_memory, line.reads))
        for definition in called:
            changed |= self._changed_by(definition.node) & definition.reads
            changed |= {name for name in flow.changed_by_calls(definition) if not self._is_code(name)}
        if isinstance(statement.node, ast.Expr | ast.With) or called:
            changed |= files | databases
        self._note_parts(statement.node)
        for name in changed:
            line.changes |= {name, *self._wholes.get(name, ())}
        line.reads |= line.changes - statement.binds

    def _changed_by(self, code: ast.AST, inside: Sequence[str] = ()) -> set[str]:
        """`inside` are the functions that have been followed to get here."""
        changed = set()
        for node in ast.walk(code):
            changed |= flow.changed_in_place(node)
            if isinstance(node, ast.Call):
                changed |= self._changed_in_function(node, inside)
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                changed |= self._purpose_of(node.value)
        return {name for name in changed if not self._cannot_change(name)}

    def _changed_in_function(self, call: ast.Call, inside: Sequence[str]) -> set[str]:
        """A function of the notebook's own can be read, to see whether it changes an argument."""
        name = flow.first_name(call.func)
        if name not in self._definitions or name in inside:
            return set()
        definition = self._definitions[name].node
        parameters = [node.arg for node in ast.walk(definition) if isinstance(node, ast.arg)]
        changed = self._changed_by(definition, [*inside, name]).intersection(parameters)
        if not isinstance(definition, ast.FunctionDef) or definition.args.vararg:
            return _arguments(call) if changed else set()
        passed = [
            *zip(parameters, call.args, strict=False),
            *((each.arg, each.value) for each in call.keywords),
        ]
        return {flow.root_name(value) for parameter, value in passed if parameter in changed}

    def _purpose_of(self, call: ast.Call) -> set[str]:
        """A call whose result is not used is there to show something, or else to change something."""
        name = flow.first_name(call.func)
        value = self._names.get(name)
        library = str(getattr(value, "__module__", None) or getattr(value, "__name__", ""))
        if name in flow.ONLY_LOOK or name in self._definitions or library.startswith(_ONLY_DRAW):
            return set()
        if flow.changed_in_place(call):  # as `kept.append(x)` does, which leaves `x` as it was
            return set()
        acts_on_arguments = isinstance(call.func, ast.Name) or sort_of(value) in ("code", "generator")
        changed = _arguments(call) if acts_on_arguments else {flow.root_name(call.func)}
        # A library changes a table only in the ways that `flow` knows by name.
        return {name for name in changed if not kind_of(self._names.get(name)).has_rows}

    def _has_a_memory(self, name: str) -> bool:
        """Whether merely using it may change it, as with a model, a connection or a random generator."""
        if name == flow.SHELL:
            return True
        return name in self._names and sort_of(self._names[name]) in ("object", "generator")

    def _cannot_change(self, name: str) -> bool:
        if name not in self._names:
            return not name
        return isinstance(self._names[name], str | bytes | int | float) or self._is_code(name)

    def _is_code(self, name: str) -> bool:
        return sort_of(self._names.get(name)) == "code"

    def _note_parts(self, code: ast.AST) -> None:
        """After `row = table[0]`, or within `for row in table`, changing the row changes the table."""
        for node in ast.walk(code):
            if isinstance(node, ast.Assign):
                targets, whole = node.targets, flow.root_name(node.value)
            elif isinstance(node, ast.For):
                targets, whole = [node.target], flow.first_name(node.iter)
            else:
                continue
            wholes = set() if self._cannot_change(whole) else {whole, *self._wholes.get(whole, ())}
            for target in targets:
                if isinstance(target, ast.Name):
                    self._wholes[target.id] = wholes


def typed_text(line: Line) -> str:
    """With any magics, which the statement itself has only a name for."""
    assert line.statement
    node = line.statement.node
    if not hasattr(node, "lineno"):  # a cell in another language
        return line.cell.source
    return "\n".join(line.cell.source.split("\n")[node.lineno - 1 : node.end_lineno])


def _arguments(call: ast.Call) -> set[str]:
    return set(map(flow.root_name, [*call.args, *(keyword.value for keyword in call.keywords)]))
