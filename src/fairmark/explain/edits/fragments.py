"""Small pieces of the solution, written with the student's own names."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from fairmark.explain.edits.scope import ATOM, Scope, binding
from fairmark.explain.program import LOOPS, SCOPES, Edit, is_docstring, tokens

LARGEST = 12  # tokens
_MAPPINGS = 4  # for each fragment
_MOST_FRAGMENTS = 80
_NAME = re.compile(r"(?<![\w.'\"])[^\W\d]\w*(?![\w'\"]|=[^=])")


@dataclass
class Fragment:
    node: ast.expr | ast.stmt
    text: str  # as the solution has it
    role: str  # empty for a statement
    depth: int  # how many loops hold it


def fragments_of(solution: Scope) -> list[Fragment]:
    found = {}
    for node in solution.nodes:
        if not isinstance(node, ast.expr | ast.stmt) or isinstance(node, (ast.Name, ast.Slice, *LOOPS)):
            continue
        role = solution.role(node) if isinstance(node, ast.expr) else ""
        text = ast.unparse(node)
        stored = isinstance(getattr(node, "ctx", None), ast.Store)
        if role not in ("function", "statement") and not stored and tokens(text).total() <= LARGEST:
            depth = sum(isinstance(each, LOOPS) for each in solution.around(node))
            found[text, role] = Fragment(node, text, role, depth)
    return list(found.values())[:_MOST_FRAGMENTS]


def fragment_edits(scope: Scope, solution: Scope, fragments: list[Fragment]) -> Iterator[Edit]:
    choices = _counterparts(scope, solution)
    places: dict[str, list[ast.expr]] = {}
    for node in scope.values:
        places.setdefault(scope.role(node), []).append(node)
    for fragment in fragments:
        for text, doubt in _renamed(fragment.text, choices):
            if fragment.role:
                yield from _as_expression(scope, fragment, text, doubt, places)
            else:
                yield from _as_statement(scope, fragment, text, doubt)
    yield from _borrowed_calls(scope, solution, choices)


def _as_expression(
    scope: Scope, fragment: Fragment, text: str, doubt: float, places: dict[str, list[ast.expr]]
) -> Iterator[Edit]:
    roles = [fragment.role, *_RELATED.get(fragment.role, ())]
    for rank, role in enumerate(roles):
        for node in places.get(role, ()):
            cost = 1.8 + doubt + 0.6 * bool(rank) + _distance(scope.text(node), text)
            label = f"a wrong {role}, where the solution has `{fragment.text}`"
            yield scope.replace(node, text, label, cost, binding(fragment.node))
            if role == "condition":
                for word, binds in (("and", 2), ("or", 1)):
                    joined = f"{scope.text(node, binds)} {word} {text}"
                    yield scope.replace(
                        node, joined, f"a missing condition, `{fragment.text}`", cost + 1, binds
                    )


# A student may name a result before returning it, or write in one line what the solution does in two.
_RELATED = {"result": ("value",), "value": ("result", "term", "argument"), "term": ("value", "argument")}


def _as_statement(scope: Scope, fragment: Fragment, text: str, doubt: float) -> Iterator[Edit]:
    # A block from inside the solution's loop would do the student's work, and any line would take it.
    if "\n" in text and fragment.depth:
        return
    # Added after the student's own, it would only overwrite their answer with the solution's.
    target, _, value = text.partition(" = ")
    overwrites = not scope.name and target in scope.locals and target not in tokens(value)
    quoted = " ".join(fragment.text.split())
    for holder, whole in scope.blocks:
        block = [node for node in whole if not isinstance(node, SCOPES) and not is_docstring(node)]
        outer = [] if holder is scope.node else [holder, *scope.around(holder)]
        elsewhere = 0.0 if bool(fragment.depth) == any(isinstance(each, LOOPS) for each in outer) else 1.5
        cost = 2.2 + doubt + elsewhere
        for node in block:
            if not hasattr(node, "body") and "\n" not in text:
                label = f"a wrong statement, where the solution has `{quoted}`"
                yield scope.replace(node, text, label, cost + _distance(scope.program.source(node), text))
        places = [*(("before", node) for node in block), *(("after", node) for node in block[-1:])]
        for place, node in () if overwrites else places:
            yield scope.insert(
                place, node, text, f"nothing like `{quoted}`", cost + 0.2 + _distance("", text)
            )


def _borrowed_calls(
    scope: Scope, solution: Scope, choices: dict[str, list[tuple[str, float]]]
) -> Iterator[Edit]:
    """The solution's functions, methods, keywords and terms, applied to what the student has."""
    theirs = [node for node in scope.values if scope.role(node) in ("result", "value", "argument", "term")]
    for wanted in solution.expressions:
        # Each way of leaving a hole in one of the solution's expressions.
        holes: list[ast.expr] = []
        if isinstance(wanted, ast.Call):
            holes = [
                *wanted.args[:1],
                *([wanted.func.value] if isinstance(wanted.func, ast.Attribute) else []),
            ]
            yield from _call_parts(scope, solution, wanted, choices)
        elif isinstance(wanted, ast.BinOp):
            holes = [wanted.left, wanted.right]
        for hole in holes:
            (start, end), (opening, closing) = solution.program.span(wanted), solution.program.span(hole)
            form = f"{solution.program.text[start:opening]}…{solution.program.text[closing:end]}"
            if tokens(form).total() > LARGEST // 2 or "\n" in form or form.count("…") > 1:
                continue
            for text, doubt in list(_renamed(form, choices))[:2]:
                for node in theirs:
                    new = text.replace("…", scope.text(node, binding(hole) if form[0] != "…" else ATOM))
                    cost = (
                        2.4 + doubt + _distance("", form) + _distance(scope.text(node), solution.text(hole))
                    )
                    yield scope.replace(node, new, f"a missing `{form}`", cost, binding(wanted))


def _call_parts(
    scope: Scope, solution: Scope, wanted: ast.Call, choices: dict[str, list[tuple[str, float]]]
) -> Iterator[Edit]:
    function = wanted.func
    for call in (node for node in scope.expressions if isinstance(node, ast.Call)):
        new = ""
        if isinstance(function, ast.Attribute) and isinstance(call.func, ast.Attribute):
            new = f"{scope.text(call.func.value, ATOM)}.{function.attr}"
        elif (name := ast.unparse(function)).partition(".")[0] not in solution.variables:
            new = name
        if new and "(" not in new:
            label = f"a wrong function, where the solution has `{new.rpartition('.')[2]}`"
            yield scope.replace(call.func, new, label, 2.4)
        for keyword in wanted.keywords:
            kept = [each for each in scope.arguments(call) if each.partition("=")[0].strip() != keyword.arg]
            for text, doubt in _renamed(written := ast.unparse(keyword), choices):
                arguments = ", ".join([*kept, text])
                new = f"{scope.text(call.func, ATOM)}({arguments})"
                yield scope.replace(call, new, f"a call without `{written}`", 1.9 + doubt)


def _distance(old: str, new: str) -> float:
    before, after = tokens(old), tokens(new)
    return min(2.0, ((before - after).total() + (after - before).total()) / 7) + after.total() / 100


def _counterparts(scope: Scope, solution: Scope) -> dict[str, list[tuple[str, float]]]:
    """For each of the solution's variables, the student's that may play its part, each with a doubt."""
    choices = {
        theirs: [(own, 0.0)] for theirs, own in zip(solution.parameters, scope.parameters, strict=False)
    }
    for name in solution.locals:
        part = _part_played(solution, name)
        doubts = {
            own: 0.0 if own == name else 0.1 if _part_played(scope, own) == part else 0.7
            for own in scope.locals
        }
        choices[name] = sorted({name: 1.0, **doubts}.items(), key=lambda pair: pair[1])[:3]
    return choices


def _part_played(scope: Scope, name: str) -> tuple[bool, bool]:
    first = scope.locals[name]
    holder = next(each for each in scope.around(first) if not isinstance(each, ast.Tuple | ast.List))
    return isinstance(holder, ast.For | ast.comprehension), name in scope.sized


def _renamed(text: str, choices: dict[str, list[tuple[str, float]]]) -> Iterator[tuple[str, float]]:
    names = [name for name in dict.fromkeys(_NAME.findall(text)) if name in choices]
    mappings = [
        (sum(doubt for _, doubt in chosen), dict(zip(names, (own for own, _ in chosen), strict=True)))
        for chosen in product(*(choices[name] for name in names))
        if len({own for own, _ in chosen}) == len(names)
    ]
    for doubt, mapping in sorted(mappings, key=lambda pair: pair[0])[:_MAPPINGS]:
        yield _with_names(text, mapping), doubt


def _with_names(text: str, mapping: dict[str, str]) -> str:
    return _NAME.sub(lambda found: mapping.get(found[0], found[0]), text)
