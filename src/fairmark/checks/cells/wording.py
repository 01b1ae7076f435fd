"""What a student is told of a failure in a judged cell.

Once a hidden input has been used, nothing that their code returned or raised is quoted, since it could
repeat that input. Nor is a hidden line, but only the names of what it calls.
"""

from __future__ import annotations

import ast
import builtins
import re
from dataclasses import replace
from functools import lru_cache

from ..observe.outcome import Outcome
from ..source import flow
from ..source.flow import root_name
from ..values.compare import difference
from ..values.handlers.plots import Plot
from ..values.handlers.text import Printed
from ..values.kind import kind_of
from ..values.show import describe, shorten, with_article
from ..values.wording import NO_RETURN, RESULT, has_outline, secret_sentence, sentence
from .attempt import Failure
from .key import CellKey, Comparison
from .options import cells_named
from .rewrite import compared_at

_WHAT: dict[type, str] = {Printed: "What was printed", Plot: "The plot"}
# What a hidden check may say that it met. The student's process names it, and could name anything.
_NOUNS = {kind_of(each).noun(each) for each in (None, 0, "", [0], (0,), {0}, {0: 0})}
_NOUNS |= {"an array", "a table", "a Series"}
_NOT_PRINTED = "It returns a value, but returning is not printing: use `print`."


def sentences(key: CellKey, failure: Failure) -> list[str]:
    if not failure.hidden:  # whatever line the report names, only a public one can be quoted
        key = replace(key, source=key.parts[0].source)
    expected = key.comparisons[failure.comparison] if failure.comparison is not None else None
    node = (expected and compared_at(key.source).get(expected.site)) or _code_at(key.source, failure.line)
    opening = _opening(key, failure, node)

    if name := missing_name(key, failure):
        return [f"`{name}` is not defined."]
    if failure.extra:
        return [f"{opening} met more items in your answer than there should be."]
    if expected and expected.raises:
        did = f"raised {_error(key, failure)}" if failure.error else f"gave {_kind_of_thing(failure)}"
        return [f"{opening} should raise {expected.raises}, but {did}."]
    if failure.error:
        return _after_an_error(key, failure, failure.error, opening)
    assert expected
    return _after_a_difference(key, failure, expected, node, opening)


def _after_a_difference(
    key: CellKey, failure: Failure, expected: Comparison, node: ast.AST | None, opening: str
) -> list[str]:
    fault = difference(failure.got, expected.value, expected.tolerance)
    assert fault
    in_words = secret_sentence if failure.hidden else sentence
    if isinstance(node, ast.Name) and node.id in key.students:
        return [in_words(fault, f"`{node.id}`")]

    lines = [f"{opening} failed." if failure.hidden else f"It goes wrong on {opening}."]
    what = _WHAT.get(type(expected.value), RESULT)
    if failure.got is None and what == RESULT:
        lines.append(f"{in_words(fault, what)} {NO_RETURN}")
    elif not failure.hidden or has_outline(fault):
        lines.append(in_words(fault, what))
    if failure.returned_unprinted:
        lines.append(_NOT_PRINTED)
    return lines


def _after_an_error(key: CellKey, failure: Failure, error: Outcome, opening: str) -> list[str]:
    classes, said = error.bases.split(), _error(key, failure)
    due = _exception_due(key.source, failure.line)
    if "Warning" in classes:
        return [f"{opening} gave {with_article(said)}."]
    if failure.is_theirs:
        return [f"{opening} raised {said}{f', but should raise {due}' if due else ''}."]

    if error.raised == "CellNotRun" and error.text in cells_named(key.source):
        return [f"The answer cell `{error.text}` has not been run."]
    if error.raised == "MissingRows":
        return [f"{opening} needs a result for every row, and yours has missing values or leaves rows out."]
    if due and re.search("DID NOT RAISE|not raised", error.text):
        return [f"{opening} should raise {due}, but raised nothing."]
    if "AssertionError" in classes or error.raised == "Failed":
        return [*_failed_assert(key, failure, error, opening), *_what_was_changed(key, failure.line)]
    if re.match(r"cannot unpack|.* values to unpack", error.text):
        return [f"{opening} did not get the right number of values from your answer."]
    if failure.hidden and failure.lacks and failure.lacks[1] in _attributes(key.source):
        noun, attribute = failure.lacks
        return [f"{opening} met {noun if noun in _NOUNS else 'an object'}, which has no `.{attribute}`."]
    return [f"{opening} could not use your answer: {said}."]


def _kind_of_thing(failure: Failure) -> str:
    return kind_of(failure.got).noun(failure.got) if failure.hidden else describe(failure.got)


def _opening(key: CellKey, failure: Failure, node: ast.AST | None) -> str:
    """What failed. A line that looks only at the test's own variables is told by the call that led to it."""
    students, earlier = key.students, None
    made = flow.made_from(flow.statements(key.source), [*students, *key.parts[-1].borrowed])
    code = outline(node, students) or _member_used(node, sorted(made))
    if not code:
        simple = [
            n for n in _nodes(key.source) if isinstance(n, ast.Expr | ast.Assign | ast.AugAssign | ast.Assert)
        ]
        using = [n for n in simple if n.lineno < failure.line and outline(n, students)]
        earlier = max(using, key=lambda n: n.lineno, default=None)
    if not failure.hidden:
        return f"`{_as_written(node)}`" + (f" after `{_as_written(earlier)}`" if earlier else "")
    code = outline(earlier, students) or code
    return f"A hidden check of `{code}`" if code else "A hidden check"


def _member_used(node: ast.AST | None, variables: list[str]) -> str:
    """Such as `rack.park(…)`, where the test has made `rack` from the answer."""
    code = outline(node, variables)
    return code if re.match(r"\w+[.(]", code) else ""


@lru_cache(maxsize=256)
def _nodes(source: str) -> list[ast.AST]:
    return flow.nodes(flow.statements(source))


def _attributes(source: str) -> set[str]:
    return {node.attr for node in _nodes(source) if isinstance(node, ast.Attribute)}


def _is_around(node: ast.stmt, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or 0)


def assert_at(source: str, line: int) -> ast.Assert | None:
    asserts = (node for node in _nodes(source) if isinstance(node, ast.Assert))
    return next((node for node in asserts if _is_around(node, line)), None)


def _exception_due(source: str, line: int) -> str:
    """The class named by a `pytest.raises` or an `assert_raises` around a line."""
    for node in _nodes(source):
        if isinstance(node, ast.With | ast.Expr) and _is_around(node, line):
            call = node.items[0].context_expr if isinstance(node, ast.With) else node.value
            if isinstance(call, ast.Call) and call.args and "raises" in ast.unparse(call.func).lower():
                named = getattr(call.args[0], "elts", call.args[:1])
                return " or ".join(_chain(each) for each in named)
    return ""


def missing_name(key: CellKey, failure: Failure) -> str:
    """The name that the test itself needed, and that the student's notebook lacks."""
    name = failure.error.unknown_name if failure.error and not failure.is_theirs else ""
    return name if name in key.students else ""


def _failed_assert(key: CellKey, failure: Failure, error: Outcome, opening: str) -> list[str]:
    node = assert_at(key.source, failure.line)
    if failure.hidden:
        advice = _safe_advice(node) if node else ""
        return [f"{opening} failed.", *filter(None, [advice])]
    lines = [f"The check {opening} failed."]
    if node and failure.left_side and isinstance(node.test, ast.Compare):
        left = _as_written(node.test.left)
        if left != failure.left_side:
            lines.append(f"`{left}` is {failure.left_side}.")
    return [*lines, *filter(None, [error.text.strip()])]


def _what_was_changed(key: CellKey, line: int) -> list[str]:
    """A check of given data alone, which the solution passes, can fail only if that has been changed."""
    statements = flow.statements(key.source)
    read = flow.analyse(ast.Expr(_code_at(key.source, line))).reads  # type: ignore[arg-type]
    names = " or ".join(f"`{name}`" for name in key.left_alone if name in read)
    if not names or read & flow.made_from(statements, key.students):
        return []
    return [f"Your code changes {names}, which it should leave as it was given."]


def _safe_advice(node: ast.Assert) -> str:
    """A hidden assert's message, unless it is computed, or repeats an input or the expected value."""
    if not (isinstance(node.msg, ast.Constant) and isinstance(node.msg.value, str)):
        return ""
    parts: list[ast.expr] = []
    for inner in ast.walk(node.test):
        if isinstance(inner, ast.Call):
            parts += [argument for argument in inner.args if not isinstance(argument, ast.Subscript)]
        elif isinstance(inner, ast.Compare) and isinstance(inner.ops[0], ast.Eq):
            parts += inner.comparators
    secrets = [c.value for part in parts for c in ast.walk(part) if isinstance(c, ast.Constant)]
    quoted = (rf"(?<![\w.]){re.escape(str(secret))}(?!\w)" for secret in secrets if str(secret).strip())
    return "" if any(re.search(pattern, node.msg.value) for pattern in quoted) else node.msg.value


def _error(key: CellKey, failure: Failure) -> str:
    assert failure.error
    if not failure.hidden:
        return " ".join(failure.error.error.split()).rstrip(".")
    # Even the name of a class could have been made from a hidden input, unless the test has it too.
    named = _exception_due(key.source, failure.line).split(" or ")
    classes = failure.error.bases.split() or [failure.error.raised]
    known = (name for name in classes if isinstance(getattr(builtins, name, None), type) or name in named)
    return next(known, "an error")


def _code_at(source: str, line: int) -> ast.AST | None:
    """The innermost statement at a line. Of one with a body, only the part that is on its first line."""
    around = [node for node in _nodes(source) if isinstance(node, ast.stmt) and _is_around(node, line)]
    node = around[-1] if around else None
    if isinstance(node, ast.With):  # as in `with pytest.raises(...)`, which is about its body
        return ast.With(node.items, node.body[:1], lineno=node.lineno)
    return getattr(node, "test", None) or getattr(node, "iter", None) or getattr(node, "value", None) or node


def _as_written(node: ast.AST | None) -> str:
    return shorten(" ".join(ast.unparse(node).split()).replace("`", "'"), 160) if node else "this cell"


def outline(node: ast.AST | None, students: list[str]) -> str:
    """What a piece of code tries, without its data: `top_k(…)`, of `len(top_k([5, 1], 2)) == 2`."""
    parts = [part for part in ast.walk(node or ast.Pass()) if isinstance(part, ast.expr)]
    for part in parts:
        if flow.first_name(part) in students:
            return _chain(part)
        if isinstance(part, ast.Call) and root_name(part.func) in ("printed", "plotted") and part.args:
            target = part.args[0]
            return (
                str(target.value) if isinstance(target, ast.Constant) else _chain(target) or _chain(part.func)
            )
    return ""


def _chain(node: ast.AST) -> str:
    if isinstance(node, ast.Call):
        return f"{_chain(node.func)}({'…' if node.args or node.keywords else ''})"
    if isinstance(node, ast.Attribute):
        return f"{_chain(node.value)}.{node.attr}"
    return f"{_chain(node.value)}[…]" if isinstance(node, ast.Subscript) else flow.first_name(node)
