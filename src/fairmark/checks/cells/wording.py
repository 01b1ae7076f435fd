"""What a student is told of a failure in a judged cell.

Once a hidden input has been used, nothing that their code returned or raised is quoted, since it could
repeat that input. Nor is a hidden line, but only the names of what it calls.
"""

from __future__ import annotations

import ast
import builtins
import re
from dataclasses import replace

from ..observe.outcome import Outcome
from ..replay.given import rerun_calls
from ..source import flow
from ..values.compare import OtherForm
from ..values.handlers.plots import Plot
from ..values.handlers.printed import Printed
from ..values.kind import kind_of
from ..values.show import describe, quoted, with_article
from ..values.wording import NO_RETURN, RESULT, form_sentences, has_outline, secret_sentence, sentence
from .attempt import CellAttempt, Failure, Rerun
from .key import CellKey, Comparison
from .options import cells_named
from .quoting import (
    as_written,
    assert_at,
    attributes,
    code_at,
    exception_due,
    last_use_above,
    member_used,
    outline,
    setting_up,
)
from .rewrite import compared_at

_WHAT: dict[type, str] = {Printed: "What was printed", Plot: "The plot"}
# What a hidden check may say that it met. The student's process names it, and could name anything.
_NOUNS = {kind_of(sample).noun(sample) for sample in (None, 0, "", [0], (0,), {0}, {0: 0})}
_NOUNS |= {"an array", "a table", "a Series"}
_NOT_PRINTED = "It returns a value, but returning is not printing: use `print`."


def sentences(key: CellKey, failure: Failure) -> list[str]:
    if not failure.hidden:  # whatever line the report names, only a public one can be quoted
        key = replace(key, source=key.parts[0].source)
    expected = None
    node: ast.AST | None = None
    if failure.comparison is not None:
        expected = key.comparisons[failure.comparison]
        node = compared_at(key.source).get(expected.site)
    if node is None:
        node = code_at(key.source, failure.line)
    opening = _opening(key, failure, node)

    if name := missing_name(key, failure):
        return [f"`{name}` is not defined."]
    if failure.extra:
        return [f"{opening} met more items in your answer than there should be."]
    if expected and expected.raises:
        return [f"{opening} should raise {expected.raises}, but {_what_it_did(key, failure)}."]
    if failure.error:
        return _after_an_error(key, failure, failure.error, opening)
    assert expected
    return _after_a_difference(key, failure, expected, node, opening)


def sentences_of_form(key: CellKey, other: OtherForm, event: Failure) -> list[str]:
    """For a comparison whose values were right."""
    assert event.comparison is not None
    expected = key.comparisons[event.comparison]
    node = compared_at(key.source).get(expected.site)
    what = _WHAT.get(type(expected.value))
    if what is None:
        code = outline(node, key.students) if event.hidden else as_written(node)
        what = f"`{code}`" if code and node else RESULT
    return form_sentences(other, what, secret=event.hidden)


def sentences_of_rerun(attempt: CellAttempt, rerun: Rerun, details: list[str]) -> list[str]:
    """`details` say how the check failed. That only follows from an error, if there was one."""
    key = attempt.key
    replaced = {keyword.arg or "" for call in rerun_calls(ast.parse(key.source)) for keyword in call.keywords}
    opening = f"Your cells were run again with other data in place of {quoted(sorted(replaced))}."
    if rerun.error:
        details = [f"They raised {_error(key, Failure(0, hidden=True, error=rerun.error))}."]
    cause = "depends on a typed-in value or on chance."
    if attempt.has_compared_as_given:
        return [opening, *details, f"Your answer is right on the data that you were given, so it {cause}"]
    return [opening, *details, f"If your answer is right on the data that you were given, it {cause}"]


def missing_name(key: CellKey, failure: Failure) -> str:
    """The name that the test itself needed, and that the student's notebook lacks."""
    if failure.error and not failure.is_theirs and failure.error.unknown_name in key.students:
        return failure.error.unknown_name
    return ""


def _opening(key: CellKey, failure: Failure, node: ast.AST | None) -> str:
    """What failed. A line that looks only at the test's own variables is told by the call that led to it."""
    made = flow.made_from(flow.statements(key.source), [*key.students, *key.parts[-1].borrowed])
    code = outline(node, key.students) or member_used(node, sorted(made))
    earlier = None
    if not code:
        earlier = last_use_above(key.source, failure.line, key.students)
        code = outline(earlier, key.students)

    if failure.hidden:
        code = _short_of_a_line(code, key.source)
        check = "A check" if failure.is_public else "A hidden check"
        return f"{check} of `{code}`" if code else check
    if earlier:
        return f"`{as_written(node)}` after `{as_written(earlier)}`"
    return f"`{as_written(node)}`"


def _short_of_a_line(code: str, source: str) -> str:
    """As much of `a.b().c` as is not a whole line of the test. A message that quotes one is withheld."""
    lines = set(map(str.strip, source.split("\n")))
    shown = ""
    for piece in re.split(r"(?=[.(\[])", code):
        if shown + piece in lines:
            break
        shown += piece
    return shown


def _what_it_did(key: CellKey, failure: Failure) -> str:
    if failure.error:
        return f"raised {_error(key, failure)}"
    if failure.hidden:
        return f"gave {kind_of(failure.got).noun(failure.got)}"
    return f"gave {describe(failure.got)}"


def _after_a_difference(
    key: CellKey, failure: Failure, expected: Comparison, node: ast.AST | None, opening: str
) -> list[str]:
    fault = failure.fault
    assert fault
    in_words = secret_sentence if failure.hidden else sentence
    if isinstance(node, ast.Name) and node.id in key.students:
        return [in_words(fault, f"`{node.id}`")]

    if failure.hidden:
        lines = [f"{opening} failed."]
    else:
        lines = [f"It goes wrong on {_with_its_inputs(key, failure.line, node) or opening}."]
    what = _WHAT.get(type(expected.value), RESULT)
    if failure.got is None and type(expected.value) not in _WHAT:
        lines.append(f"{in_words(fault, what)} {NO_RETURN}")
    elif not failure.hidden or has_outline(fault):
        lines.append(in_words(fault, what))
    if failure.returned_unprinted:
        lines.append(_NOT_PRINTED)
    return lines


def _with_its_inputs(key: CellKey, line: int, node: ast.AST | None) -> str:
    """The test's own names are gone once it ends, so a student who pastes its code needs those lines too."""
    lines = setting_up(key.source, line, node) if node else []
    return f"`{'; '.join(map(as_written, [*lines, node]))}`" if lines else ""


def _after_an_error(key: CellKey, failure: Failure, error: Outcome, opening: str) -> list[str]:
    classes = error.bases.split()
    said = _error(key, failure)
    due = " or ".join(exception_due(key.source, failure.line))
    if "Warning" in classes:
        return [f"{opening} gave {with_article(said)}."]
    if failure.is_theirs and due:
        return [f"{opening} raised {said}, but should raise {due}."]
    if failure.is_theirs:
        return [f"{opening} raised {said}."]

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
    if failure.hidden and failure.lacks and failure.lacks.attribute in attributes(key.source):
        noun = failure.lacks.noun if failure.lacks.noun in _NOUNS else "an object"
        return [f"{opening} met {noun}, which has no `.{failure.lacks.attribute}`."]
    return [f"{opening} could not use your answer: {said}."]


def _error(key: CellKey, failure: Failure) -> str:
    """As much of the error as may be shown."""
    assert failure.error
    if not failure.hidden:
        return " ".join(failure.error.error.split()).rstrip(".")
    # Even the name of a class could have been made from a hidden input, unless the test has it too.
    due = exception_due(key.source, failure.line)
    classes = failure.error.bases.split() or [failure.error.raised]
    for name in classes:
        if name == "Exception" and name != classes[0]:  # which says nothing of a library's own class
            break
        is_built_in = isinstance(getattr(builtins, name, None), type)
        if is_built_in or name in due:
            return name
    return "an error"


def _failed_assert(key: CellKey, failure: Failure, error: Outcome, opening: str) -> list[str]:
    node = assert_at(key.source, failure.line)
    if failure.hidden:
        lines = [f"{opening} failed."]
        advice = _safe_advice(node) if node else ""
    else:
        lines = [f"The check {opening} failed."]
        if node and failure.left_side and isinstance(node.test, ast.Compare):
            left = as_written(node.test.left)
            if left != failure.left_side:
                lines.append(f"`{left}` is {failure.left_side}.")
        advice = error.text.strip()
    if advice:
        lines.append(advice)
    return lines


def _what_was_changed(key: CellKey, line: int) -> list[str]:
    """A check of given data alone, which the solution passes, can fail only if that has been changed."""
    read = flow.analyse(ast.Expr(code_at(key.source, line))).reads  # type: ignore[arg-type]
    names = quoted(read.intersection(key.left_alone), "or")
    if not names or read & flow.made_from(flow.statements(key.source), key.students):
        return []
    return [f"Your code changes {names}, which it should leave as it was given."]


def _safe_advice(node: ast.Assert) -> str:
    """A hidden assert's message, unless it is computed, or repeats an input or the expected value."""
    if not (isinstance(node.msg, ast.Constant) and isinstance(node.msg.value, str)):
        return ""
    message = node.msg.value
    for part in _inputs_and_expected(node.test):
        for inner in ast.walk(part):
            if isinstance(inner, ast.Constant) and _mentions(message, str(inner.value)):
                return ""
    return message


def _inputs_and_expected(test: ast.expr) -> list[ast.expr]:
    parts: list[ast.expr] = []
    for node in ast.walk(test):
        if isinstance(node, ast.Call):
            parts += [argument for argument in node.args if not isinstance(argument, ast.Subscript)]
        elif isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq):
            parts += node.comparators
    return parts


def _mentions(message: str, secret: str) -> bool:
    """As a whole word or number."""
    if not secret.strip():
        return False
    return bool(re.search(rf"(?<![\w.]){re.escape(secret)}(?!\w)", message))
