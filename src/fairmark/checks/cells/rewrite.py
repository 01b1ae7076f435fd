"""A judged cell's code, changed so that the judge sees each comparison and each call to the student."""

from __future__ import annotations

import ast
import copy
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from types import CodeType

from .flow import analyse
from .introspection import INSPECTING, is_special

FILE = "<judged cell>"
HOOK = "__judged__"  # the name under which the running attempt is found


@dataclass
class Step:
    """One top-level statement, ready to run."""

    node: ast.stmt
    code: CodeType
    binds: set[str]


@dataclass
class Program:
    steps: list[Step]
    sites: dict[str, ast.expr]  # the expression that each comparison is given, as it was written


def prepare(
    source: str,
    students: Collection[str],
    shares_data: bool = False,
    guards: Mapping[str, list[str]] = {},
    shares_figures: bool = False,
) -> Program:
    written = ast.parse(source)
    sites = {
        site_of(node): node.args[0]
        for node in ast.walk(written)
        if isinstance(node, ast.Call) and is_comparison(node)
    }
    steps = []
    for node, twin in zip(written.body, ast.parse(source).body, strict=True):
        changed = _Rewrite(students, guards).visit(twin)
        if shares_figures:
            _ask_their_pyplot(changed)
        if shares_data:
            _send_changes_in_blocks(changed)
        ast.fix_missing_locations(changed)
        if isinstance(changed, ast.Expr):
            code = compile(ast.Expression(changed.value), FILE, "eval", dont_inherit=True, optimize=0)
        else:
            code = compile(ast.Module([changed], []), FILE, "exec", dont_inherit=True, optimize=0)
        steps.append(Step(node, code, analyse(node).binds))
    return Program(steps, sites)


def compile_for_author(source: str) -> CodeType:
    """In the instructor's own notebook there is no student to ask, so only the comparisons change."""
    tree = ast.fix_missing_locations(_Comparisons().visit(ast.parse(source)))
    return compile(tree, FILE, "exec", dont_inherit=True, optimize=0)


def is_comparison(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Name)
        and node.func.id == "same_as_solution"
        and len(node.args) == 1
        and not isinstance(node.args[0], ast.Starred)
    )


def _is_vars(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Name) and call.func.id == "vars" and len(call.args) == 1


def _is_inspecting(call: ast.Call) -> bool:
    return getattr(call.func, "attr", getattr(call.func, "id", "")) in INSPECTING


def site_of(node: ast.expr | ast.stmt) -> str:
    return f"{node.lineno}:{node.col_offset}:{node.end_col_offset}"


def _hook(method: str, at: ast.AST, *args: ast.expr, keywords: Collection[ast.keyword] = ()) -> ast.expr:
    function = ast.Attribute(ast.Name(HOOK, ast.Load()), method, ast.Load())
    return ast.copy_location(ast.Call(function, list(args), list(keywords)), at)


def _send_changes_in_blocks(statement: ast.stmt) -> None:
    """After each statement inside it that may change something in place."""
    blocks = [getattr(node, part, None) for node in ast.walk(statement) for part in ("body", "orelse")]
    for block in (block for block in blocks if isinstance(block, list)):
        for position, node in reversed(list(enumerate(block))):
            if isinstance(node, ast.Assign | ast.AugAssign | ast.Delete | ast.Expr):
                block.insert(position + 1, ast.copy_location(ast.Expr(_hook("send_changes", node)), node))


def _ask_their_pyplot(tree: ast.AST) -> None:
    for call in [node for node in ast.walk(tree) if isinstance(node, ast.Call)]:
        call.func = _hook("theirs_if_pyplot", call, call.func)


def compile_earlier(source: str, filename: str, shares_figures: bool) -> CodeType:
    """A statement that the cell builds on, such as a given helper."""
    tree = _AskStudent().visit(ast.parse(source))
    if shares_figures:
        _ask_their_pyplot(tree)
    return compile(ast.fix_missing_locations(tree), filename, "exec", dont_inherit=True, optimize=0)


class _AskStudent(ast.NodeTransformer):
    """`f is sorted` and `Shape.__init__` must ask the student's process, and no handle can take them over."""

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        reads_special = is_special(node.attr) and isinstance(node.ctx, ast.Load)
        return _hook("special", node, node.value, ast.Constant(node.attr)) if reads_special else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if _is_vars(node):
            return _hook("special", node, *node.args, ast.Constant("__dict__"))
        if _is_inspecting(node):
            node.func = _hook("inspecting", node, node.func)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if [type(op) for op in node.ops] in ([ast.Is], [ast.IsNot]):
            (right,) = node.comparators
            if not isinstance(right, ast.Constant):
                same = _hook("identical", node, node.left, right)
                return same if isinstance(node.ops[0], ast.Is) else ast.UnaryOp(ast.Not(), same)
        return node


class _Comparisons(ast.NodeTransformer):
    _catching = 0  # how many `try` and `with` blocks are open

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        return self._deferred(node) if is_comparison(node) else node

    def _deferred(self, node: ast.Call) -> ast.expr:
        value = node.args[0]
        # The judge evaluates it, so that an exception costs this comparison alone. But one that the
        # author means to catch must reach them, and `:=` would bind nothing from inside a lambda.
        if self._catching or any(isinstance(part, ast.NamedExpr) for part in ast.walk(value)):
            evaluate = _hook("ready", node, value)
        else:
            evaluate = ast.Lambda(ast.arguments([], [], None, [], [], None, []), value)
        return _hook("compare", node, ast.Constant(site_of(node)), evaluate, keywords=node.keywords)

    def visit_Try(self, node: ast.Try) -> ast.AST:
        return self._block(node, bool(node.handlers))

    def visit_With(self, node: ast.With) -> ast.AST:
        opened = " ".join(ast.unparse(item.context_expr).lower() for item in node.items)
        return self._block(node, "raises" in opened or "suppress" in opened)

    def _block(self, node: ast.stmt, catches: bool) -> ast.AST:
        self._catching += catches
        self.generic_visit(node)
        self._catching -= catches
        return node


class _Rewrite(_AskStudent, _Comparisons):
    def __init__(self, students: Collection[str], guards: Mapping[str, list[str]]) -> None:
        self._students, self._guards = students, guards

    def visit_Call(self, node: ast.Call) -> ast.expr:
        is_theirs = isinstance(node.func, ast.Name) and node.func.id in self._students
        if _is_vars(node) or (_is_inspecting(node) and not is_theirs):
            return super().visit_Call(node)
        site = ast.Constant(site_of(node))
        self.generic_visit(node)
        if is_comparison(node):
            return self._deferred(node)
        if isinstance(node.func, ast.Name) and node.func.id in self._students:
            node.func = _hook("watched", node, site, ast.Constant(node.func.id), node.func)
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        self.generic_visit(node)
        if isinstance(node.test, ast.Compare):
            node.test.left = _hook("left_side", node.test, node.test.left)
        return self._again_if_changed(node)

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        self.generic_visit(node)
        return self._again_if_changed(node)

    def _again_if_changed(self, check: ast.stmt) -> ast.stmt:
        """A check of variables runs a second time, on the student's, if their code has changed those."""
        names = self._guards.get(site_of(check))
        if not names:
            return check
        changed = _hook("have_changed", check, *map(ast.Constant, names))
        again = ast.With([ast.withitem(_hook("as_changed", check))], [copy.deepcopy(check)])
        both = ast.If(ast.Constant(True), [check, ast.If(changed, [again], [])], [])
        return ast.copy_location(both, check)

    def visit_For(self, node: ast.For) -> ast.stmt:
        if any(map(is_comparison, ast.walk(node))):
            node.iter = _hook("in_order", node.iter, node.iter)
        self.generic_visit(node)
        return node
