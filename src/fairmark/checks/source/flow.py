"""Which global names each statement of a cell reads, binds and may change, told without running it.

`statements` splits a cell, and `_Walk` goes through each statement to fill in the four sets of its
`Statement`. The other functions answer questions about a run of statements from those sets.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from . import magics
from .magics import SHELL

_CHANGING_METHOD = re.compile(
    r"append|extend|insert|pop|push|remove|discard|clear|add$|update|setdefault|sort$"
)
# Calls that leave their arguments as they were.
ONLY_LOOK = ("print", "display", "same_as_solution")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(eq=False)
class Statement:
    node: ast.stmt
    source: str
    reads: set[str] = field(default_factory=set)  # before it binds them; for a definition, when it is called
    binds: set[str] = field(default_factory=set)  # or deletes
    changes: set[str] = field(default_factory=set)  # by `x[i] = `, `x.a = ` or `inplace=True`
    acts_on: set[str] = field(default_factory=set)  # by `x.method()` or `f(x)`, with the result unused

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        return isinstance(_defined(self.node), (*_FUNCTIONS, ast.ClassDef))

    @property
    def is_code(self) -> bool:
        """Whether it makes a module, function or class, which using does not change."""
        return self.is_import or self.is_definition

    @property
    def writes(self) -> set[str]:
        return self.binds | self.changes | self.acts_on


@lru_cache(maxsize=1024)
def statements(source: str) -> tuple[Statement, ...]:
    """A cell's top-level statements, with SHELL for each magic. Empty if it is not Python.

    A cell in another language, such as `%%sql`, is one statement that may read any word in it.
    """
    if len(source) > magics.LONGEST:
        return ()
    if magics.is_other_language(source):
        return (unreadable(source),)
    tree = magics.parse_python(source)
    if tree is None:
        source = magics.without_magics(source)
        tree = magics.parse_python(source)
    if tree is None:
        return ()
    lines = source.split("\n")
    try:
        return tuple(analyse(node, _text(node, lines)) for node in tree.body)
    except RecursionError:
        return ()


def unreadable(source: str) -> Statement:
    """A whole cell that only IPython can make sense of."""
    return Statement(ast.Pass(), source, reads={SHELL, *re.findall(r"\w+", source)})


def names_bound(source: str) -> set[str]:
    """The global names that running a cell may set."""
    return bound_by(statements(source))


def names_read(source: str) -> set[str]:
    """The global names that a cell, or a function in it, may read."""
    return {name for statement in statements(source) for name in statement.reads}


def analyse(node: ast.stmt, source: str = "") -> Statement:
    statement = Statement(node, source)
    _Walk(statement).visit(node, set())
    return statement


def nodes(sequence: Iterable[Statement]) -> list[ast.AST]:
    return [node for statement in sequence for node in ast.walk(statement.node)]


def needed(sequence: Iterable[Statement]) -> set[str]:
    """The names that these statements read and have not bound themselves."""
    names: set[str] = set()
    bound: set[str] = set()
    for statement in sequence:
        names |= statement.reads - bound
        bound |= certainly_bound(statement)
    return names


def bound_by(sequence: Iterable[Statement]) -> set[str]:
    """The names that these statements may set."""
    return {name for statement in sequence for name in statement.binds}


def certainly_bound(statement: Statement) -> set[str]:
    return set() if isinstance(statement.node, ast.If | ast.Try | ast.While) else statement.binds


def leading_to(
    names: Iterable[str], sequence: Iterable[Statement], but_not: Iterable[str] = ()
) -> list[Statement]:
    """Those of the statements that give these names their values, in order. `but_not` need no value."""
    wanted = set(names)
    kept = []
    for statement in reversed(list(sequence)):
        if statement.writes & wanted:
            kept.append(statement)
            wanted |= statement.reads.difference(but_not)
    return kept[::-1]


def read_by_defining(statement: Statement) -> set[str]:
    """A definition keeps the bases, decorators and defaults that it was made with."""
    node = _defined(statement.node)
    parts = [*getattr(node, "bases", ()), *getattr(node, "decorator_list", ()), *_evaluated_outside(node)]
    return {name for part in parts for name in analyse(ast.Expr(part)).reads}


def changed_by_calls(definition: Statement) -> set[str]:
    """The globals that calling a function, or a class's methods, may change."""
    if not definition.is_definition:
        return set()
    changed = set()
    for node in ast.walk(definition.node):
        if isinstance(node, ast.Global):
            changed.update(node.names)
        elif _sets_a_part(node):
            changed.add(root_name(node))
        elif isinstance(node, ast.Call) and _is_changing_method(node.func):
            changed.add(root_name(node.func))
    return changed & definition.reads


def changed_in_place(node: ast.AST) -> set[str]:
    """The name that this one node plainly changes, as `x[0] = `, `x += ` and `x.append(...)` do."""
    if _sets_a_part(node):
        return _root_names([node])
    if isinstance(node, ast.AugAssign):
        return _root_names([node.target])
    if isinstance(node, ast.Call):
        is_in_place = any(keyword.arg == "inplace" for keyword in node.keywords)
        if is_in_place or _is_changing_method(node.func):
            return _root_names([node.func])
    return set()


def plainly_written(statement: Statement) -> set[str]:
    """The names that it sets, or plainly changes in place."""
    if statement.is_code:
        return statement.binds
    return statement.binds.union(*map(changed_in_place, ast.walk(statement.node)))


def through_calls(names: Iterable[str], definitions: Mapping[str, Statement]) -> set[str]:
    """These names, and all that the functions among them read, directly or through other functions."""
    reached = set(names)
    pending = list(reached)
    while pending:
        if definition := definitions.get(pending.pop()):
            pending += definition.reads - reached
            reached |= definition.reads
    return reached


def local_names(node: ast.AST) -> set[str]:
    """The names that belong to the body of this function or class. Empty for any other node."""
    if not isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
        return set()
    body = [] if isinstance(node, ast.Lambda) else node.body
    local = {name for statement in body for name in analyse(statement).binds}
    if not isinstance(node, ast.ClassDef):
        local |= _parameters(ast.walk(node.args))
    for statement in body:
        local -= _declared_global(ast.walk(statement))
    return local


def first_name(node: ast.AST) -> str:
    """`f`, of `f(1).a[0]`."""
    while isinstance(node, ast.Call | ast.Attribute | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def made_from(sequence: Iterable[Statement], names: Iterable[str]) -> set[str]:
    """These names, and those that the statements make from them."""
    made = set(names)
    for statement in sequence:
        if statement.reads & made:
            made |= statement.binds
    return made


def root_name(node: ast.AST) -> str:
    """`x`, of `x.a[0].b`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _root_names(parts: Iterable[ast.AST]) -> set[str]:
    return set(map(root_name, parts)) - {""}


def _defined(node: ast.stmt) -> ast.AST:
    """What an assignment assigns, so that `f = lambda: ...` is a definition. Otherwise the statement."""
    return node.value if isinstance(node, ast.Assign) else node


def _sets_a_part(node: ast.AST) -> bool:
    """Whether it is an `x.a` or `x[i]` that is assigned to or deleted."""
    return isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load)


def _is_changing_method(function: ast.expr) -> bool:
    return isinstance(function, ast.Attribute) and bool(_CHANGING_METHOD.match(function.attr))


def _parameters(parts: Iterable[ast.AST]) -> set[str]:
    return {part.arg for part in parts if isinstance(part, ast.arg)}


def _declared_global(parts: Iterable[ast.AST]) -> set[str]:
    return {name for part in parts if isinstance(part, ast.Global) for name in part.names}


def _text(node: ast.stmt, lines: list[str]) -> str:
    """As it was typed where that is possible, so that a line of it can be found in the notebook again."""
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    typed = lines[first - 1 : node.end_lineno]
    if not typed or node.col_offset:
        return ast.unparse(node)
    rest_of_line = typed[-1].encode()[node.end_col_offset :].strip()
    if rest_of_line and not rest_of_line.startswith(b"#"):
        return ast.unparse(node)
    return "\n".join(typed)


class _Walk:
    """Visits in the order of execution. `bound` holds the names that are certainly set by now."""

    def __init__(self, statement: Statement) -> None:
        self._statement = statement

    def visit(self, node: ast.AST, bound: set[str]) -> None:
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Store) and node.id not in bound:
                self._statement.reads.add(node.id)
            if not isinstance(node.ctx, ast.Load):
                self._bind(node.id, bound)
        elif isinstance(node, ast.alias):
            self._bind(node.asname or node.name.split(".")[0], bound)
        elif isinstance(node, (*_FUNCTIONS, ast.ClassDef, *_COMPREHENSIONS)):
            self._scope(node, bound)
        elif isinstance(node, ast.If):
            for block in (node.body, node.orelse):  # neither sees what the other binds
                branch = set(bound)
                for part in (node.test, *block):
                    self.visit(part, branch)
        elif isinstance(node, ast.Try | ast.While):
            branch = set(bound)
            for child in ast.iter_child_nodes(node):
                self.visit(child, branch)
        else:
            self._note_changes(node, bound)
            for child in _in_order(node):
                self.visit(child, bound)

    def _bind(self, name: str, bound: set[str]) -> None:
        self._statement.binds.add(name)
        bound.add(name)

    def _note_changes(self, node: ast.AST, bound: set[str]) -> None:
        statement = self._statement
        if isinstance(node, ast.AugAssign) and root_name(node.target) not in bound:
            statement.reads.add(root_name(node.target))
        elif isinstance(node, ast.ExceptHandler) and node.name:
            bound.add(node.name)
        elif _sets_a_part(node):
            statement.changes |= _root_names([node])
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            self._note_unused_call(node.value)

    def _note_unused_call(self, call: ast.Call) -> None:
        owners = [call.func] if isinstance(call.func, ast.Attribute) else []
        if any(keyword.arg == "inplace" for keyword in call.keywords):
            self._statement.changes |= _root_names(owners)
        if root_name(call.func) not in ONLY_LOOK:
            self._statement.acts_on |= _root_names([*owners, *call.args])

    def _scope(self, node: ast.AST, bound: set[str]) -> None:
        inner = Statement(self._statement.node, "")
        for child in _in_order(node):
            _Walk(inner).visit(child, set())
        parts = list(ast.walk(node))
        declared = _declared_global(parts)
        local = _parameters(parts) if isinstance(node, _FUNCTIONS) else set()
        if not isinstance(node, ast.ClassDef):  # a method does not see the names of its class
            local |= inner.binds
        outside = Statement(self._statement.node, "")
        for child in _evaluated_outside(node):
            _Walk(outside).visit(child, set())
        self._statement.reads |= ((inner.reads - local) | outside.reads | declared) - bound
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            self._bind(node.name, bound)


def _evaluated_outside(node: ast.AST) -> list[ast.expr]:
    """The parts of a function or comprehension that read the surrounding names, as in `lambda x=x: ...`."""
    if isinstance(node, _FUNCTIONS):
        return [*node.args.defaults, *filter(None, node.args.kw_defaults)]
    if isinstance(node, _COMPREHENSIONS):
        return [node.generators[0].iter]
    return []


def _in_order(node: ast.AST) -> Iterator[ast.AST]:
    """A node's children, with the value that is assigned before the name that it is assigned to."""
    first = getattr(node, "iter", None) or getattr(node, "value", None)
    if isinstance(first, ast.AST):
        yield first
    for child in ast.iter_child_nodes(node):
        if child is not first:
            yield child
