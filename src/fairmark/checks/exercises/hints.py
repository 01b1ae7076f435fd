"""Advice that comes from reading the answer's cell: a stub left in, and slips in writing mathematics."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..results import Where
from ..source import magics
from ..values.show import quoted, shorten
from .key import Mistake
from .verdict import NOT_ATTEMPTED, Verdict

STUB_LEFT_IN = "stub-left-in"
STUB_ADVICE = (
    "Delete the line `raise NotImplementedError()`. It marks an answer as not yet written, "
    "and Python stops there, whatever else you have written."
)
UNFINISHED = "unfinished"
_LONGEST_ERROR = 400  # characters
_POWER = "In Python `^` is not a power. Write `**`, as in `x**2`."
_LIBRARIES = "`np.{0}` (`math.{0}` for one number, `sp.{0}` in a SymPy formula)"
_MISSING_MATHEMATICS = {
    "e": "Python has no constant `e`. For `e**x`, write " + _LIBRARIES.format("exp(x)") + ".",
    "ln": "Python has no `ln`. The natural logarithm is " + _LIBRARIES.format("log") + ".",
    **{
        name: f"Python has no `{name}` of its own. Write {_LIBRARIES.format(name)}."
        for name in ("exp", "log", "sqrt", "pi")
    },
}
_BY_ERROR = {
    r"for \^|bitwise_xor": _POWER,
    r"'(Symbol|Add|Mul|int|float|numpy.float64)' object is not callable": (
        "A product needs its `*`: Python reads `a(b + c)` as a call, so write `a * (b + c)`."
    ),
    r"loop of ufunc does not support .* of type (Symbol|Add|Mul|Pow)": (
        "NumPy's functions cannot take a symbol. In a formula, use SymPy's, such as `sp.exp`."
    ),
}


@dataclass
class AnswerCell:
    """The cell in which the student wrote the answer, and the error that it ended in, if any."""

    source: str = ""
    raised: str = ""
    text: str = ""
    where: Where | None = None


def add_hints(verdict: Verdict, cell: AnswerCell) -> None:
    if verdict.is_right:
        return
    tree = magics.parse(cell.source) or ast.Module([], [])
    raised = [cell.raised, *(trial.outcome.raised for trial in verdict.trials)]
    if "NotImplementedError" in raised or not verdict.attempted:
        line = _leftover_stub(tree, cell.source)
        if line:
            _blame_stub(verdict, cell, line)
            return
    lacks_values = verdict.incomplete or not verdict.attempted
    if lacks_values and cell.raised not in ("", "NotImplementedError"):
        _blame_error(verdict, cell)
    if verdict.attempted:
        verdict.details += dict.fromkeys(_slips(verdict, cell, tree))


def note_unfinished(verdict: Verdict, source: str) -> None:
    """For a cell that the student has changed. The check of a class stops at its first stub."""
    if verdict.attempted:
        return
    methods = []
    for node in (magics.parse(source) or ast.Module([], [])).body:
        if isinstance(node, ast.ClassDef):
            methods += [f"{node.name}.{name}" for name in _stubs_in(node)]
    if methods:
        _count_as_attempted(verdict)
        advice = f"Not finished: there is still a `raise NotImplementedError()` in {quoted(methods)}."
        verdict.mistakes.append(Mistake(UNFINISHED, advice))


def _stubs_in(node: ast.ClassDef) -> list[str]:
    methods = [each for each in node.body if isinstance(each, ast.FunctionDef)]
    return [method.name for method in methods if any(map(_is_stub, method.body))]


def _blame_stub(verdict: Verdict, cell: AnswerCell, line: int) -> None:
    _count_as_attempted(verdict)
    verdict.mistakes.append(Mistake(STUB_LEFT_IN, STUB_ADVICE))
    verdict.where = Where("", line, "raised", cell.source.split("\n")[line - 1])
    if not verdict.score:
        verdict.details = []
        verdict.unknown_name = ""
        verdict.behaviour = ""


def _blame_error(verdict: Verdict, cell: AnswerCell) -> None:
    """The variables may hold nothing, but not for want of trying."""
    _count_as_attempted(verdict)
    said = shorten(" ".join(cell.text.split()), _LONGEST_ERROR)
    verdict.details.append(f"The answer's cell stopped at an error. {cell.raised}: {said}")
    verdict.where = verdict.where or cell.where


def _count_as_attempted(verdict: Verdict) -> None:
    verdict.mistakes = [mistake for mistake in verdict.mistakes if mistake.id != NOT_ATTEMPTED]


def is_mathematics(name: str) -> bool:
    """Whether an undefined name is more likely a slip of notation than a cell that was not run."""
    return name in _MISSING_MATHEMATICS


def _slips(verdict: Verdict, cell: AnswerCell, tree: ast.Module) -> Iterator[str]:
    from_trials = [trial.outcome.text for trial in verdict.trials if trial.fault]
    errors = "\n".join([cell.text, *from_trials])
    for pattern, advice in _BY_ERROR.items():
        if re.search(pattern, errors):
            yield advice
    for name in re.findall(r"name '(\w+)' is not defined", errors):
        if is_mathematics(name):
            yield _MISSING_MATHEMATICS[name]
    for node in ast.walk(tree):
        if _is_meant_as_power(node):
            yield _POWER


def _is_meant_as_power(node: ast.AST) -> bool:
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitXor)):
        return False
    # `^` binds loosely, so `p^2 + 1` is read as `p^(2 + 1)`. Bit masks, such as `x ^ 1`, are spared.
    exponent = ast.unparse(node.right)
    if re.match(r"-|[2-9]\b|\d*\.\d", exponent):
        return True
    base = ast.unparse(node.left)
    return bool(re.search(r"\be$", base))


def _leftover_stub(tree: ast.Module, source: str) -> int:
    """The line of a stub that has the student's own code beside it, or 0.

    An instructor may have given code on either side of the stub. What they put before it stands above
    "YOUR CODE HERE", and what they put after it returns a name not yet made.
    """
    lines = source.split("\n")
    bound = _bound_names(tree)
    for node in ast.walk(tree):
        body = getattr(node, "body", None)
        if not isinstance(body, list):
            continue
        for position, statement in enumerate(body):
            if not _is_stub(statement):
                continue
            before = list(filter(does_something, body[:position]))
            after = list(filter(does_something, body[position:]))
            wrote_before = before and not _is_below_comment(lines, statement.lineno)
            wrote_after = after and _returned_names(after[-1]) <= bound
            if wrote_before or wrote_after:
                return statement.lineno
    return 0


def _bound_names(tree: ast.Module) -> set[str]:
    """The parameters and the variables that are assigned to, in any scope."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


def _is_below_comment(lines: list[str], line: int) -> bool:
    """Blank lines may come between."""
    for above in reversed(lines[: line - 1]):
        if above.strip():
            return above.strip().startswith("#")
    return False


def _is_stub(statement: ast.AST) -> bool:
    if not isinstance(statement, ast.Raise):
        return False
    return ast.unparse(statement) in ("raise NotImplementedError", "raise NotImplementedError()")


def does_something(statement: ast.stmt) -> bool:
    """Not a stub, a docstring, `pass` or `answer = ...`."""
    value = getattr(statement, "value", None)
    if isinstance(value, ast.Constant):
        return not (isinstance(statement, ast.Expr) or value.value is ...)
    return not (_is_stub(statement) or isinstance(statement, ast.Pass))


def _returned_names(statement: ast.stmt) -> set[str]:
    if not isinstance(statement, ast.Return | ast.Expr):
        return set()
    items = statement.value.elts if isinstance(statement.value, ast.Tuple) else [statement.value]
    return {item.id for item in items if isinstance(item, ast.Name)}
