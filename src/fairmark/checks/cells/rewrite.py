"""A judged cell's code, changed so that the run hears of each comparison and each call to the answer.

Each change calls a method of the `Run`, which the code finds under the name HOOK. With `f` for an answer, and
`box` for something that the test has made from one:

    same_as_solution(x)   compare(site, lambda: x, is_variable)
    f(x)                  watched(site, "f", f)(x)
    box.add(x)            end_method(box.add(x, **begin_method()))
    assert x == y         assert left_side(x) == y
    for x in items:       for x in in_order(items):    if the loop holds a comparison
"""

from __future__ import annotations

import ast
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType

from ..observe.where import TEST_FILE
from ..source.flow import analyse, first_name, local_names

HOOK = "__judged__"  # the built-in name under which the rewritten code finds the running test


@dataclass
class Step:
    """One top-level statement, ready to run."""

    code: CodeType
    binds: set[str]


def prepare(
    statement: ast.stmt, answers: Collection[str], renamed: dict[str, str], theirs: Collection[str] = ()
) -> Step:
    """It changes the statement. `theirs` are the names that are made from the `answers`."""
    changed = _Rewrite(answers, theirs).visit(statement)
    if renamed:
        _rename(changed, renamed)
    ast.fix_missing_locations(changed)
    options = {"flags": ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, "dont_inherit": True, "optimize": 0}
    if isinstance(changed, ast.Expr):
        code = compile(ast.Expression(changed.value), TEST_FILE, "eval", **options)  # type: ignore[call-overload]
    else:
        code = compile(ast.Module([changed], []), TEST_FILE, "exec", **options)  # type: ignore[call-overload]
    return Step(code, analyse(changed).binds)


@lru_cache(maxsize=1024)
def compared_at(source: str) -> dict[str, ast.expr]:
    """The expression that each comparison is given, by its site."""
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    return {site_of(call): call.args[0] for call in calls if is_comparison(call)}


def is_comparison(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Name)
        and node.func.id == "same_as_solution"
        and len(node.args) == 1
        and not isinstance(node.args[0], ast.Starred)
    )


def site_of(node: ast.expr) -> str:
    return f"{node.lineno}:{node.col_offset}:{node.end_col_offset}"


def _hook(method: str, place: ast.AST, *args: ast.expr, keywords: Collection[ast.keyword] = ()) -> ast.expr:
    """A call to a method of the run, with the line and column of `place`."""
    function = ast.Attribute(ast.Name(HOOK, ast.Load()), method, ast.Load())
    return ast.copy_location(ast.Call(function, list(args), list(keywords)), place)


def _rename(node: ast.AST, renamed: dict[str, str]) -> None:
    """Only where they are globals: a parameter or a field can also be reached by its spelling."""
    if isinstance(node, ast.Name):
        node.id = renamed.get(node.id, node.id)
    elif isinstance(node, ast.Global):
        node.names = [renamed.get(name, name) for name in node.names]
    elif isinstance(node, ast.alias):
        node.asname = renamed.get(node.asname or node.name, node.asname)
    elif isinstance(node, ast.ExceptHandler | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        node.name = renamed.get(node.name or "", node.name)

    body = getattr(node, "body", [])
    if not isinstance(body, list):  # a lambda's, say
        body = [body]
    local = local_names(node)
    inside = {name: alias for name, alias in renamed.items() if name not in local}
    for child in ast.iter_child_nodes(node):
        _rename(child, inside if child in body else renamed)


def _needs_its_scope(value: ast.expr) -> bool:
    """Whether it would mean something else inside a lambda."""
    return any(isinstance(part, ast.NamedExpr | ast.Await | ast.Yield) for part in ast.walk(value))


class _Rewrite(ast.NodeTransformer):
    def __init__(self, answers: Collection[str], theirs: Collection[str]) -> None:
        self._answers = answers
        self._theirs = theirs
        self._is_catching = False  # whether a block that catches exceptions is open

    def visit_Call(self, node: ast.Call) -> ast.expr:
        site = ast.Constant(site_of(node))
        is_theirs = first_name(node) in self._theirs  # asked before the inner calls are rewritten
        self.generic_visit(node)
        if is_comparison(node):
            return self._comparison(node, site)
        if isinstance(node.func, ast.Name) and node.func.id in self._answers:
            node.func = _hook("watched", node, site, ast.Constant(node.func.id), node.func)
        elif is_theirs:
            node.keywords.append(ast.keyword(None, _hook("begin_method", node)))
            return _hook("end_method", node, node)
        return node

    def _comparison(self, node: ast.Call, site: ast.Constant) -> ast.expr:
        value = node.args[0]
        if self._is_catching or _needs_its_scope(value):
            # An exception that the author means to catch must reach them.
            evaluate = _hook("ready", node, value)
        else:
            # The test evaluates it, so that an exception costs this comparison alone.
            no_parameters = ast.arguments([], [], None, [], [], None, [])
            evaluate = ast.Lambda(no_parameters, value)
        is_variable = ast.Constant(isinstance(value, ast.Name))
        return _hook("compare", node, site, evaluate, is_variable, keywords=node.keywords)

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        self.generic_visit(node)
        if isinstance(node.test, ast.Compare):
            node.test.left = _hook("left_side", node.test, node.test.left)
        return node

    def visit_For(self, node: ast.For) -> ast.stmt:
        if any(map(is_comparison, ast.walk(node))):
            node.iter = _hook("in_order", node.iter, node.iter)
        self.generic_visit(node)
        return node

    def visit_Try(self, node: ast.Try) -> ast.AST:
        return self._block(node, catches=bool(node.handlers))

    def visit_With(self, node: ast.With) -> ast.AST:
        opened = " ".join(ast.unparse(item.context_expr).lower() for item in node.items)
        return self._block(node, catches="raises" in opened or "suppress" in opened)

    def _block(self, node: ast.stmt, catches: bool) -> ast.AST:
        was_catching = self._is_catching
        self._is_catching = was_catching or catches
        self.generic_visit(node)
        self._is_catching = was_catching
        return node
