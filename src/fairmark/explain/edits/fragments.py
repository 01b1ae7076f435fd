"""Small pieces of the solution, written with the student's own names.

A `Solution` holds the short expressions and statements of one of the solution's functions. An expression is
tried in place of each of the student's that has the same role, or a related one. A statement is tried in
place of each of theirs, and between them. The solution's calls and operators are also applied to what the
student has. An edit costs more the further it is from what the student wrote, and the more doubt there is
about its names.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from fairmark.explain.edits.precedence import AND, ATOM, OR, binding
from fairmark.explain.edits.renaming import Renamer, Wording
from fairmark.explain.edits.scope import Scope
from fairmark.explain.edits.terms import subjects_of
from fairmark.explain.program import LOOPS, Edit, tokens

_LARGEST = 12  # tokens in a fragment
_LARGEST_FORM = _LARGEST // 2  # tokens around a hole
_MOST_FRAGMENTS = 80
_MOST_WORDINGS_OF_A_FORM = 2
_HOLE = "…"
# A student may name a result before returning it, or write in one line what the solution does in two.
_RELATED = {"result": ("value",), "value": ("result", "term", "argument"), "term": ("value", "argument")}


@dataclass
class _Fragment:
    node: ast.expr | ast.stmt
    text: str  # as the solution has it
    role: str  # empty for a statement
    in_loop: bool


class Solution:
    """One function of the solution, or its top level."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.fragments = _fragments_of(scope)


def _fragments_of(solution: Scope) -> list[_Fragment]:
    distinct = {}
    for node in solution.nodes:
        if not isinstance(node, ast.expr | ast.stmt) or isinstance(node, (ast.Name, ast.Slice, *LOOPS)):
            continue
        role = solution.role(node) if isinstance(node, ast.expr) else ""
        text = ast.unparse(node)
        stored = isinstance(getattr(node, "ctx", None), ast.Store)
        if role not in ("function", "statement") and not stored and tokens(text).total() <= _LARGEST:
            in_loop = any(isinstance(holder, LOOPS) for holder in solution.around(node))
            distinct[text, role] = _Fragment(node, text, role, in_loop)
    return list(distinct.values())[:_MOST_FRAGMENTS]


def fragment_edits(scope: Scope, solution: Solution) -> Iterator[Edit]:
    renamer = Renamer(scope, solution.scope)
    by_role: dict[str, list[ast.expr]] = {}
    for node in scope.values:
        by_role.setdefault(scope.role(node), []).append(node)
    for fragment in solution.fragments:
        for wording in renamer.wordings(fragment.text):
            if fragment.role:
                yield from _as_expression(scope, fragment, wording, by_role)
            else:
                yield from _as_statement(scope, fragment, wording)
    yield from _borrowed(scope, solution.scope, renamer)


def _as_expression(
    scope: Scope, fragment: _Fragment, wording: Wording, by_role: dict[str, list[ast.expr]]
) -> Iterator[Edit]:
    text, doubt = wording
    for role in (fragment.role, *_RELATED.get(fragment.role, ())):
        mismatch = 0.0 if role == fragment.role else 0.6
        label = f"a wrong {role}, where the solution has `{fragment.text}`"
        for node in by_role.get(role, ()):
            cost = 1.8 + doubt + mismatch + _distance(scope.text(node), text)
            yield scope.replace(node, text, label, cost, binding(fragment.node))
            if role == "condition":
                missing = f"a missing condition, `{fragment.text}`"
                for word, binds in (("and", AND), ("or", OR)):
                    joined = f"{scope.text(node, binds)} {word} {text}"
                    yield scope.replace(node, joined, missing, cost + 1, binds)


def _as_statement(scope: Scope, fragment: _Fragment, wording: Wording) -> Iterator[Edit]:
    text, doubt = wording
    is_one_line = "\n" not in text
    # A block from inside the solution's loop would do the student's work, and any line would take it.
    if fragment.in_loop and not is_one_line:
        return
    # Added after the student's own, it would only overwrite their answer with the solution's.
    target, _, value = text.partition(" = ")
    overwrites = not scope.is_function and target in scope.locals and target not in tokens(value)
    quoted = " ".join(fragment.text.split())
    wrong = f"a wrong statement, where the solution has `{quoted}`"
    missing = f"nothing like `{quoted}`"
    for block in scope.blocks:
        mismatch = 0.0 if fragment.in_loop == bool(block.loop) else 1.5
        cost = 2.2 + doubt + mismatch
        for node in block.statements:
            if is_one_line and not hasattr(node, "body"):
                yield scope.replace(node, text, wrong, cost + _distance(scope.program.source(node), text))
        if not overwrites:
            cost_of_adding = cost + 0.2 + _distance("", text)
            for node in block.statements:
                yield scope.insert("before", node, text, missing, cost_of_adding)
            yield scope.insert("after", block.statements[-1], text, missing, cost_of_adding)


def _borrowed(scope: Scope, solution: Scope, renamer: Renamer) -> Iterator[Edit]:
    """The solution's functions, methods, keywords and terms, applied to what the student has."""
    calls = [node for node in scope.expressions if isinstance(node, ast.Call)]
    values = [node for node in scope.values if scope.role(node) in ("result", "value", "argument", "term")]
    for wanted in solution.expressions:
        if isinstance(wanted, ast.Call):
            for call in calls:
                yield from _borrowed_function(scope, call, solution, wanted)
                yield from _borrowed_keywords(scope, call, wanted, renamer)
            holes = subjects_of(wanted)
        elif isinstance(wanted, ast.BinOp):
            holes = [wanted.left, wanted.right]
        else:
            continue
        for hole in holes:
            yield from _filled_in(scope, values, solution, wanted, hole, renamer)


def _borrowed_function(scope: Scope, call: ast.Call, solution: Scope, wanted: ast.Call) -> Iterator[Edit]:
    if isinstance(wanted.func, ast.Attribute) and isinstance(call.func, ast.Attribute):
        new = f"{scope.text(call.func.value, ATOM)}.{wanted.func.attr}"
    else:
        new = ast.unparse(wanted.func)
        if new.partition(".")[0] in solution.variables:
            return
    if "(" not in new:
        name = new.rpartition(".")[2]
        yield scope.replace(call.func, new, f"a wrong function, where the solution has `{name}`", 2.4)


def _borrowed_keywords(scope: Scope, call: ast.Call, wanted: ast.Call, renamer: Renamer) -> Iterator[Edit]:
    for keyword in wanted.keywords:
        written = ast.unparse(keyword)
        kept = [text for text in scope.arguments(call) if text.partition("=")[0].strip() != keyword.arg]
        for text, doubt in renamer.wordings(written):
            arguments = ", ".join([*kept, text])
            new = f"{scope.text(call.func, ATOM)}({arguments})"
            yield scope.replace(call, new, f"a call without `{written}`", 1.9 + doubt)


def _filled_in(
    scope: Scope, values: list[ast.expr], solution: Scope, wanted: ast.expr, hole: ast.expr, renamer: Renamer
) -> Iterator[Edit]:
    """The solution's expression `wanted`, with each of the student's `values` in place of its part `hole`."""
    start, end = solution.program.span(wanted)
    opening, closing = solution.program.span(hole)
    form = solution.program.text[start:opening] + _HOLE + solution.program.text[closing:end]
    if tokens(form).total() > _LARGEST_FORM or "\n" in form or form.count(_HOLE) > 1:
        return
    at_least = ATOM if form.startswith(_HOLE) else binding(hole)
    for text, doubt in islice(renamer.wordings(form), _MOST_WORDINGS_OF_A_FORM):
        for node in values:
            new = text.replace(_HOLE, scope.text(node, at_least))
            cost = 2.4 + doubt + _distance("", form) + _distance(scope.text(node), solution.text(hole))
            yield scope.replace(node, new, f"a missing `{form}`", cost, binding(wanted))


def _distance(old: str, new: str) -> float:
    """A cost that grows with the tokens that differ, up to a limit, and slightly with the new text's size."""
    before, after = tokens(old), tokens(new)
    differing = (before - after).total() + (after - before).total()
    return min(2.0, differing / 7) + after.total() / 100
