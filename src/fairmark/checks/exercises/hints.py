"""Advice that comes from reading the answer's cell: a stub left in, and slips in writing mathematics."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..results import Where
from ..source import magics
from ..values.show import shorten
from .key import Mistake
from .verdict import NOT_ATTEMPTED, Verdict

STUB_LEFT_IN = "stub-left-in"
STUB_ADVICE = (
    "Delete the line `raise NotImplementedError()`. It marks an answer as not yet written, "
    "and Python stops there, whatever else you have written."
)
_POWER = "In Python `^` is not a power. Write `**`, as in `x**2`."
_LIBRARIES = "`np.{0}` (`math.{0}` for one number, `sp.{0}` in a SymPy formula)"
_MISSING_MATHEMATICS = {
    "e": "Python has no constant `e`. For `e**x`, write " + _LIBRARIES.format("exp(x)") + ".",
    "ln": "Python has no `ln`. The natural logarithm is " + _LIBRARIES.format("log") + ".",
    **{
        n: f"Python has no `{n}` of its own. Write {_LIBRARIES.format(n)}."
        for n in ("exp", "log", "sqrt", "pi")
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
    if verdict.passed:
        return
    tree = magics.parse(cell.source) or ast.Module([], [])
    stopped_at_stub = "NotImplementedError" in (cell.raised, *(t.outcome.raised for t in verdict.trials))
    if (stopped_at_stub or not verdict.attempted) and (line := _leftover_stub(tree, cell.source)):
        verdict.mistakes = [mistake for mistake in verdict.mistakes if mistake.id != NOT_ATTEMPTED]
        verdict.mistakes.append(Mistake(STUB_LEFT_IN, STUB_ADVICE))
        verdict.where = Where("", line, "raised", cell.source.split("\n")[line - 1])
        if not verdict.score:
            verdict.details, verdict.unknown_name, verdict.behaviour = [], "", ""
        return
    if cell.raised not in ("", "NotImplementedError") and (verdict.incomplete or not verdict.attempted):
        # The variables may hold nothing, but not for want of trying.
        verdict.mistakes = [mistake for mistake in verdict.mistakes if mistake.id != NOT_ATTEMPTED]
        said = shorten(" ".join(cell.text.split()), 400)
        verdict.details.append(f"The answer's cell stopped at an error. {cell.raised}: {said}")
        verdict.where = verdict.where or cell.where
    if verdict.attempted:
        verdict.details += dict.fromkeys(_slips(verdict, cell, tree))


def is_mathematics(name: str) -> bool:
    """Whether an undefined name is more likely a slip of notation than a cell that was not run."""
    return name in _MISSING_MATHEMATICS


def _slips(verdict: Verdict, cell: AnswerCell, tree: ast.Module) -> Iterator[str]:
    errors = "\n".join([cell.text, *(trial.outcome.text for trial in verdict.trials if trial.fault)])
    yield from (advice for pattern, advice in _BY_ERROR.items() if re.search(pattern, errors))
    for name in re.findall(r"name '(\w+)' is not defined", errors):
        if is_mathematics(name):
            yield _MISSING_MATHEMATICS[name]
    for node in ast.walk(tree):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitXor):
            # `^` binds loosely, so `p^2 + 1` is read as `p^(2 + 1)`. Bit masks, such as `x ^ 1`, are spared.
            exponent = ast.unparse(node.right)
            if re.match(r"-|[2-9]\b|\d*\.\d", exponent) or re.search(r"\be$", ast.unparse(node.left)):
                yield _POWER


def _leftover_stub(tree: ast.Module, source: str) -> int:
    """The line of a stub that has the student's own code beside it, or 0."""
    lines = source.split("\n")
    bound = {
        getattr(node, "id", None) or getattr(node, "arg", None)
        for node in ast.walk(tree)
        if isinstance(node, ast.arg) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    }
    for node in ast.walk(tree):
        body = getattr(node, "body", None)
        for position, statement in enumerate(body if isinstance(body, list) else []):
            if _is_stub(statement):
                assert isinstance(body, list)
                before, after = (list(filter(_does_something, p)) for p in (body[:position], body[position:]))
                above = next((line for line in lines[: statement.lineno - 1][::-1] if line.strip()), "")
                # An instructor may have given code on either side of the stub. What they put before it
                # stands above "YOUR CODE HERE", and what they put after it returns a name not yet made.
                wrote_before = before and not above.strip().startswith("#")
                if wrote_before or (after and not _returned_names(after[-1]) - bound):
                    return statement.lineno
    return 0


def _is_stub(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Raise) and bool(
        re.fullmatch(r"raise NotImplementedError(\(\))?", ast.unparse(statement))
    )


def _does_something(statement: ast.stmt) -> bool:
    """Not a stub, a docstring, `pass` or `answer = ...`."""
    value = getattr(statement, "value", None)
    if isinstance(value, ast.Constant) and (isinstance(statement, ast.Expr) or value.value is ...):
        return False
    return not (_is_stub(statement) or isinstance(statement, ast.Pass))


def _returned_names(statement: ast.stmt) -> set[str]:
    value = statement.value if isinstance(statement, ast.Return | ast.Expr) else None
    items = value.elts if isinstance(value, ast.Tuple) else [value]
    return {item.id for item in items if isinstance(item, ast.Name)}
