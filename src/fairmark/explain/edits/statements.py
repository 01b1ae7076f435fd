"""Slips in whole statements: one that is missing, extra, of the wrong kind or in the wrong place."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from fairmark.explain.edits.expressions import MISTAKEN_OPERATORS, plain_results
from fairmark.explain.edits.scope import OPERATORS, Scope
from fairmark.explain.program import LOOPS, SCOPES, Edit, is_docstring, last_line

_JUMPS = (ast.Return, ast.Break, ast.Continue, ast.Raise)
# Methods that change a list and return None, with an expression for the changed list.
_IN_PLACE = {"sort": "sorted({0}{2})", "reverse": "{0}[::-1]", "append": "{0} + [{1}]", "extend": "{0} + {1}"}


def statement_edits(scope: Scope, other_names: list[str]) -> Iterator[Edit]:
    for node in scope.statements:
        yield from _other_kinds(scope, node)
        if isinstance(node, ast.If):
            yield from _branches(scope, node)
    for holder, whole in scope.blocks:
        block = [node for node in whole if not isinstance(node, SCOPES) and not is_docstring(node)]
        if block:
            yield from _extra(scope, block)
            yield from _misplaced(scope, holder, block)
            yield from _missing(scope, holder, block, other_names)


def _other_kinds(scope: Scope, node: ast.stmt) -> Iterator[Edit]:
    in_loop = any(isinstance(each, LOOPS) for each in scope.around(node))
    value = getattr(node, "value", None)
    text = scope.text(value) if value else ""
    if isinstance(node, ast.Expr) and isinstance(value, ast.Call) and scope.text(value.func) == "print":
        if scope.name and value.args:
            printed = ", ".join(map(scope.text, value.args))
            yield scope.replace(node, f"return {printed}", "`print` for `return`", 1)
    elif isinstance(node, ast.Expr):
        if scope.name:
            yield scope.replace(node, f"return {text}", "a missing `return`", 1.2)
        if isinstance(value, ast.Compare) and isinstance(value.ops[0], ast.Eq):
            yield scope.replace(node, text.replace("==", "=", 1), "`==` for `=`", 1)
        for name in scope.variables:
            if name in text:
                yield scope.replace(node, f"{name} = {text}", "a result that is not kept", 1.6)
    elif isinstance(node, ast.Assign):
        target = scope.program.source(node.targets[0])
        yield scope.replace(node, f"{target} += {text}", "`=` for `+=`", 1.8)
        if isinstance(value, ast.UnaryOp) and text[0] in "+-":
            yield scope.replace(node, f"{target} {text[0]}= {text[1:]}", f"`={text[0]}` for `{text[0]}=`", 1)
        if scope.name:
            yield scope.replace(node, f"return {text}", "an assignment for a `return`", 2.4)
    elif isinstance(node, ast.AugAssign):
        target, sign = scope.text(node.target), OPERATORS[type(node.op)][0]
        for new in ("", *(OPERATORS[other][0] for other in MISTAKEN_OPERATORS.get(type(node.op), ()))):
            yield scope.replace(node, f"{target} {new}= {text}", f"`{sign}=` for `{new}=`", 1.5)
        copied = f"{target} = {target} {sign} {scope.text(node.value, OPERATORS[type(node.op)][1] + 1)}"
        yield scope.replace(node, copied, f"`{sign}=`, which changes a value in place", 1.5)
        if sign == "+":
            yield scope.replace(node, f"{target}.append({text})", "`+=` for `append`", 1.7)
    elif isinstance(node, ast.Return) and not value:
        for result, _, cost in plain_results(scope):
            yield scope.replace(node, f"return {result}", "a `return` with no value", cost)

    if isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
        yield from _in_place(scope, node, value, value.func)
    if isinstance(node, (*_JUMPS, ast.Pass)) and not isinstance(node, ast.Raise):
        old = type(node).__name__.lower()
        for new in ("break", "continue") if in_loop else ():
            yield scope.replace(node, new, f"`{old}` for `{new}`", 2.2 if value else 1.5)
        for result, _, cost in plain_results(scope) if scope.name and old != "return" else ():
            yield scope.replace(node, f"return {result}", f"`{old}` for `return`", cost + 1.2)
    if isinstance(node, ast.If | ast.While) and not node.orelse:
        old, new = ("if", "while") if isinstance(node, ast.If) else ("while", "if")
        yield from _keyword(scope, node, old, new, 2.4)


def _in_place(scope: Scope, node: ast.stmt, call: ast.Call, method: ast.Attribute) -> Iterator[Edit]:
    label = f"a use of what `{method.attr}` returns"
    if isinstance(node, ast.Assign | ast.AugAssign):
        yield scope.replace(node, scope.text(call), label, 1.3)
    if method.attr in _IN_PLACE and not isinstance(node, ast.Expr):
        arguments = ", ".join(scope.arguments(call))
        new = _IN_PLACE[method.attr].format(
            scope.text(method.value), arguments, arguments and f", {arguments}"
        )
        yield scope.replace(call, new, label, 1.4)
    if method.attr == "append" and isinstance(node, ast.Expr) and len(call.args) == 1:
        new = f"{scope.text(method.value)}.insert(0, {scope.text(call.args[0])})"
        yield scope.replace(call, new, "an item added at the wrong end", 2.6)
    if method.attr == "insert" and len(call.args) == 2:
        new = f"{scope.text(method.value)}.append({scope.text(call.args[1])})"
        yield scope.replace(call, new, "`insert` for `append`", 1.6)


def _keyword(scope: Scope, node: ast.stmt, old: str, new: str, cost: float) -> Iterator[Edit]:
    start, _ = scope.program.span(node)
    if scope.program.text.startswith(old, start):
        yield Edit(start, start + len(old), new, node.lineno, f"`{old}` for `{new}`", cost)


def _branches(scope: Scope, node: ast.If) -> Iterator[Edit]:
    program = scope.program
    yield from _keyword(scope, node, "elif", "if", 2)
    yield from _keyword(scope, node, "if", "elif", 2.2)
    is_elif = program.source(node).startswith("elif")
    if is_elif and not node.orelse and node.body[0].lineno > last_line(node.test):
        lines = [f"{program.indent(node.lineno)}else:"]
        yield scope.rewrite(node.lineno, last_line(node.test), lines, node.lineno, "`elif` for `else`", 1.8)
    if node.orelse or is_elif:
        yield scope.replace(node.test, "False", "a branch too many", 2.8)
    if not is_elif and not node.orelse and node.body[0].lineno > node.lineno:
        lines = scope.moved(node.body[0].lineno, last_line(node), node.lineno)
        yield scope.rewrite(node.lineno, last_line(node), lines, node.lineno, "a condition too many", 2.8)

    # The last branch gives up at the first turn of a loop, and belongs after the loop.
    loop = next((each for each in scope.around(node) if isinstance(each, LOOPS)), None)
    last = node.orelse if node.orelse and not program.source(node.orelse[0]).startswith("elif") else []
    opening = last_line(node.body[-1]) + 1 if last else node.lineno
    last = last or (node.body if is_elif and not node.orelse else [])
    if loop and last and last_line(loop) == last_line(node) and last[0].lineno > opening:
        lines = scope.moved(last[0].lineno, last_line(node), loop.lineno)
        label = "a branch inside a loop that belongs after it"
        yield scope.rewrite(opening, last_line(node), lines, last[0].lineno, label, 1.4)


def _extra(scope: Scope, block: list[ast.stmt]) -> Iterator[Edit]:
    for node in block:
        if isinstance(node, ast.Raise) and "NotImplementedError" in scope.program.source(node):
            yield scope.replace(node, "pass", "a leftover `raise NotImplementedError()`", 0.5)
        elif not isinstance(node, ast.Pass | ast.Assert | ast.Import | ast.ImportFrom):
            length = last_line(node) - node.lineno
            yield scope.replace(node, "pass", "a statement too many", 1.9 + min(length, 4) / 2)


def _misplaced(scope: Scope, holder: ast.AST, block: list[ast.stmt]) -> Iterator[Edit]:
    end, lines = last_line(block[-1]), scope.program.lines
    outer = [holder, *scope.around(holder)] if holder is not scope.node else []
    ending = [each for each in outer if isinstance(each, ast.stmt) and last_line(each) == end]
    for count, node in enumerate(block[:-4:-1]):
        for rank, each in enumerate(ending):
            moved = scope.moved(node.lineno, end, each.lineno)
            # A block may not be left empty.
            filler = [f"{scope.program.indent(node.lineno)}pass"] if node is block[0] else []
            cost = 1.1 + count + rank / 4 + len(filler)
            yield scope.rewrite(
                node.lineno, end, filler + moved, node.lineno, "a line indented too far", cost
            )
    for first, second in pairwise(block):
        start, stop = second.lineno, last_line(second)
        inner, cost = first, 1.6
        while body := getattr(inner, "orelse", None) or getattr(inner, "body", None):
            inner, cost = body[-1], cost + 0.2
            moved = scope.moved(start, stop, inner.lineno)
            yield scope.rewrite(start, stop, moved, start, "a line not indented far enough", cost)
        swapped = lines[start - 1 : stop] + lines[first.lineno - 1 : start - 1]
        yield scope.rewrite(first.lineno, stop, swapped, start, "two statements in the wrong order", 2.6)
        if isinstance(second, LOOPS) and isinstance(first, ast.Assign) and second.body[0].lineno > start:
            inside = second.body[0].lineno
            moved = lines[start - 1 : inside - 1] + scope.moved(first.lineno, start - 1, inside)
            label = "a line before a loop that belongs inside it"
            yield scope.rewrite(first.lineno, inside - 1, moved, first.lineno, label, 2.4)
    # A first statement that belongs before the loop, as a starting value or a check of the input does.
    loop = next((each for each in outer if isinstance(each, LOOPS)), None)
    if loop and len(block) > 1 and isinstance(node := block[0], ast.Assign | ast.If):
        moved = (
            scope.moved(node.lineno, last_line(node), loop.lineno) + lines[loop.lineno - 1 : node.lineno - 1]
        )
        label = "a line inside a loop that belongs before it"
        yield scope.rewrite(loop.lineno, last_line(node), moved, node.lineno, label, 1.8)


def _missing(scope: Scope, holder: ast.AST, block: list[ast.stmt], other_names: list[str]) -> Iterator[Edit]:
    first, last = block[0], next((node for node in block[::-1] if not isinstance(node, ast.Pass)), block[0])
    top = holder is scope.node
    if scope.name and not isinstance(last, _JUMPS):
        extra = 0 if top else 0.6 if isinstance(last, LOOPS) else 1.8
        for text, _, cost in plain_results(scope):
            yield scope.insert("after", last, f"return {text}", "a missing `return`", cost + extra)
    if not top and not isinstance(last, _JUMPS):
        if any(isinstance(each, LOOPS) for each in scope.around(last)):
            yield scope.insert("after", last, "break", "a missing `break`", 1.8)
        loop = next((each for each in scope.around(last) if isinstance(each, ast.While)), None)
        for name in scope.variables if loop else ():
            if name not in scope.sized:
                for sign in "+-":
                    yield scope.insert(
                        "after", last, f"{name} {sign}= 1", "a counter that is not updated", 2.2
                    )
    if top and scope.name:
        yield from _openings(scope, first, other_names)


def _openings(scope: Scope, first: ast.stmt, other_names: list[str]) -> Iterator[Edit]:
    for name in (each for each in scope.parameters if each in scope.sized):
        for text in ("0", "[]", "False", "True", "None", name, "()", "''"):
            guard = f"if len({name}) == 0:\n    return {text}"
            yield scope.insert("before", first, guard, "no guard for empty input", 2.1)
        for copied in (f"list({name})", f"{name}.copy()"):
            yield scope.insert("before", first, f"{name} = {copied}", "no copy of an argument", 2.3)
    for name in (each for each in scope.parameters if each not in scope.sized):
        for text in ("0", "1", "False"):
            guard = f"if {name} == 0:\n    return {text}"
            yield scope.insert("before", first, guard, "no guard for zero", 3)
    used = dict.fromkeys(node.id for node in scope.expressions if isinstance(node, ast.Name))
    for name in used:
        if name not in (*scope.parameters, *other_names) and not hasattr(builtins, name):
            for text in ("0", "[]", "()"):
                edit = scope.insert(
                    "before", first, f"{name} = {text}", "a variable with no first value", 2.3
                )
                yield replace(edit, line=scope.uses(name)[0].lineno)
