"""What a student is told of a failure in a judged cell.

Once a hidden input has been used, nothing that their code returned or raised is quoted, since it could
repeat that input. Nor is a hidden line, but only the names of what it calls.
"""

from __future__ import annotations

import ast
import builtins
import re
from dataclasses import replace

from ..compare import difference
from ..handles import is_handle
from ..proxy import Outcome, outcome_of
from ..show import describe, shorten, show, with_article
from ..values import kind_of
from ..values.plots import Plot
from ..values.text import Printed
from .attempt import Attempt
from .failure import CellNotRun, Failure
from .flow import root_name
from .predictions import MissingRows

_WHAT: dict[type, str] = {Printed: "What was printed", Plot: "The plot"}
_NOT_PRINTED = "It returns a value, but returning is not printing: use `print`."


def sentences(attempt: Attempt, failure: Failure) -> list[str]:
    error = failure.error
    expected = attempt.key.comparisons[failure.comparison] if failure.comparison is not None else None
    node = (expected and attempt.program.sites.get(expected.site)) or _code_at(attempt, failure.line)
    theirs = [*attempt.key.students, *(name for name, value in attempt.names.items() if is_handle(value))]
    opening = _opening(attempt, failure, node, theirs)
    if name := missing_name(attempt, failure):
        cause = attempt.unreadable[name]
        if name not in attempt.key.students:
            said = _error(replace(failure, error=cause))
            return [f"`{name}` is made from your answer, and making it raised {said}."]
        if isinstance(cause, NameError):
            return [f"`{name}` is not defined."]
        return [f"`{name}` cannot be checked" + ("." if failure.hidden else f": {shorten(str(cause))}")]
    if failure.changed:
        names = " and ".join(f"`{name}`" for name in failure.changed)
        return [f"Your code changes {names} when it is called, and should not. Work on a copy."]
    if isinstance(error, CellNotRun):
        return [f"The answer cell `{error}` has not been run."]
    if isinstance(error, MissingRows):
        return [f"{opening} needs a result for every row, and yours has missing values or leaves rows out."]
    if failure.extra:
        return [f"{opening} met more items in your answer than there should be."]
    if expected and expected.raises:
        did = f"raised {_error(failure)}" if error else f"gave {describe(failure.got)}"
        return [f"{opening} should raise {expected.raises}, but {did}."]
    if expected and not error:
        variable = node.id if isinstance(node, ast.Name) and node.id in attempt.key.students else ""
        what = f"`{variable}`" if variable else _WHAT.get(type(expected.value), "The result")
        fault = difference(failure.got, expected.value, expected.tolerance, what, secret=failure.hidden)
        if variable:
            return [fault]
        lines = [f"{opening} failed." if failure.hidden else f"It goes wrong on {opening}."]
        lines += [fault] * (fault != f"{what} is not right.")
        return lines + [_NOT_PRINTED] * failure.returned_unprinted
    due = _exception_due(attempt, failure.line)
    if error and outcome_of(error):
        return [f"{opening} raised {_error(failure)}{f', but should raise {due}' if due else ''}."]
    if due and re.search("DID NOT RAISE|not raised", str(error)):
        return [f"{opening} should raise {due}, but raised nothing."]
    if isinstance(error, AssertionError) or type(error).__name__ == "Failed":
        return _failed_assert(attempt, failure, opening)
    if isinstance(error, TypeError | ValueError) and re.match(
        r"cannot unpack|.* values to unpack", str(error)
    ):
        return [f"{opening} did not get the right number of values from your answer."]
    if isinstance(error, Warning):
        return [f"{opening} gave {with_article(_error(failure))}."]
    lacking = error.name if isinstance(error, AttributeError) and failure.hidden else None
    if lacking and f".{lacking}" in attempt.key.source:
        owner = getattr(error, "obj", None)
        return [f"{opening} met {kind_of(owner).noun(owner)}, which has no `.{lacking}`."]
    return [f"{opening} could not use your answer: {_error(failure)}."]


def _opening(attempt: Attempt, failure: Failure, node: ast.AST | None, theirs: list[str]) -> str:
    """What failed. A line that looks only at the test's own variables is told by the call that led to it."""
    students, code, earlier = attempt.key.students, outline(node, theirs), None
    if not code or (code.isidentifier() and code not in students):
        above = [step.node for step in attempt.program.steps if step.node.lineno <= failure.line]
        simple = [
            n for top in above for n in ast.walk(top) if isinstance(n, ast.Expr | ast.Assign | ast.Assert)
        ]
        using = [n for n in simple if n.lineno < failure.line and outline(n, students)]
        earlier = max(using, key=lambda n: n.lineno, default=None)
    if not failure.hidden:
        return f"`{_as_written(node)}`" + (f" after `{_as_written(earlier)}`" if earlier else "")
    code = outline(earlier, students) or code
    return f"A hidden check of `{code}`" if code else "A hidden check"


def _exception_due(attempt: Attempt, line: int) -> str:
    """The class named by a `pytest.raises` or an `assert_raises` around a line."""
    for node in (node for step in attempt.program.steps for node in ast.walk(step.node)):
        if isinstance(node, ast.With | ast.Expr) and node.lineno <= line <= (node.end_lineno or 0):
            call = node.items[0].context_expr if isinstance(node, ast.With) else node.value
            if isinstance(call, ast.Call) and call.args and "raises" in ast.unparse(call.func).lower():
                named = getattr(call.args[0], "elts", call.args[:1])
                return " or ".join(_chain(each) for each in named)
    return ""


def missing_name(attempt: Attempt, failure: Failure) -> str:
    """The name that the cell needed, and could neither get from the student nor make from their answer."""
    error = failure.error
    if not isinstance(error, NameError) or outcome_of(error):
        return ""
    name, seen = getattr(error, "name", ""), []
    # An earlier statement that would have set this name may have been stopped by another missing one.
    while name in attempt.unreadable and name not in seen:
        seen.append(name)
        name = getattr(attempt.unreadable[name], "name", "")
    return seen[-1] if seen else ""


def _failed_assert(attempt: Attempt, failure: Failure, opening: str) -> list[str]:
    node = attempt.assert_at(failure.line)
    if failure.hidden:
        advice = _safe_advice(node) if node else ""
        return [f"{opening} failed.", *filter(None, [advice])]
    lines = [f"The check {opening} failed."]
    if node and failure.left_side and isinstance(node.test, ast.Compare):
        left, value = _as_written(node.test.left), show(failure.left_side[0])
        lines += [f"`{left}` is {value}."] if left != value else []
    return [*lines, *filter(None, [shorten(str(failure.error).strip(), 600)])]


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


def _error(failure: Failure) -> str:
    error = failure.error
    assert error
    outcome = outcome_of(error) or Outcome(
        raised=type(error).__name__,
        text=shorten(" ".join(str(error).split())),
        bases=" ".join(kind.__name__ for kind in type(error).__mro__),
    )
    if not failure.hidden:
        return outcome.error.rstrip(".")
    # Even the name of a class could have been made from a hidden input, unless the judge has that class too.
    here = [cls.__name__ for cls in type(error).__mro__ if not is_handle(cls)]
    known = (n for n in outcome.bases.split() if n in here or isinstance(getattr(builtins, n, None), type))
    return next(known, "an error")


def _code_at(attempt: Attempt, line: int) -> ast.AST | None:
    """The innermost statement at a line. Of one with a body, only the part that is on its first line."""
    nodes = [node for step in attempt.program.steps for node in ast.walk(step.node)]
    around = [n for n in nodes if isinstance(n, ast.stmt) and n.lineno <= line <= (n.end_lineno or 0)]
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
        if _first_name(part) in students:
            return _chain(part)
        if isinstance(part, ast.Call) and root_name(part.func) in ("printed", "plotted") and part.args:
            target = part.args[0]
            return (
                str(target.value) if isinstance(target, ast.Constant) else _chain(target) or _chain(part.func)
            )
    return ""


def _first_name(node: ast.AST) -> str:
    while isinstance(node, ast.Call | ast.Attribute | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _chain(node: ast.AST) -> str:
    if isinstance(node, ast.Call):
        return f"{_chain(node.func)}({'…' if node.args or node.keywords else ''})"
    if isinstance(node, ast.Attribute):
        return f"{_chain(node.value)}.{node.attr}"
    return f"{_chain(node.value)}[…]" if isinstance(node, ast.Subscript) else _first_name(node)
