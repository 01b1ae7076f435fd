"""Why a classic test failed, in words that give no hidden test away."""

from __future__ import annotations

import ast
from typing import NamedTuple

from nbformat import NotebookNode

from fairmark.checks.exercises.diagnosis import label
from fairmark.checks.exercises.hints import STUB_ADVICE, STUB_LEFT_IN
from fairmark.checks.exercises.verdict import NOT_ATTEMPTED
from fairmark.checks.results import CellResult, Where
from fairmark.checks.source import magics
from fairmark.checks.values.show import shorten
from fairmark.grading.failed_assert import FailedCall, failing_lines, holds_line
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint, InstructorCell, grade_id
from fairmark.runner.session import CellRun

_NOT_ATTEMPTED = "Not attempted: the test reached a `raise NotImplementedError()`."
_WROTE_TO_STDERR = "The code wrote to standard error during this test, which nbgrader counts as a failure."
_ONLY_PRINTS = "It prints, but printing is not returning: only `return` hands a result to the caller."
_OPENING_SHOWN = 40
_ERROR_SHOWN = 600


class _Reason(NamedTuple):
    """Why a test lost marks."""

    lines: list[str]
    failing_line: str = ""  # the number of the test's line that raised, if that is known


class Explainer:
    """`runs` and `calls` go by position in the notebook."""

    def __init__(
        self,
        blueprint: Blueprint,
        notebook: NotebookNode,
        runs: dict[int, CellRun],
        calls: dict[int, FailedCall | None] | None = None,
    ) -> None:
        self._blueprint = blueprint
        self._cells = notebook.cells
        self._runs = runs
        self._calls = calls or {}

    def name(self, position: int) -> str:
        cell = self._cells[position]
        if name := grade_id(cell):
            return f"`{name}`"
        opening = shorten(cell.source.strip().split("\n")[0].replace("`", "'"), _OPENING_SHOWN)
        return f"number {position + 1}, which begins `{opening}`,"

    def failure(self, position: int, original: InstructorCell, result: CellResult) -> None:
        """Fill in the message, example and line of a classic test that lost marks."""
        run = self._runs.get(position)
        if run is None:
            result.message = "This test was not run."
            result.behaviour = label([None, "", result.score])
            return
        # A test that lacks a name fails because of the cell that should have defined it.
        earlier = self._failed_to_define(position)
        cause = run if earlier is None else self._runs[earlier]
        result.where = self._own_line(cause, position, original)
        at_stub = cause.raised == "NotImplementedError"
        if at_stub and result.where and self._is_left_in(result.where, position):
            reason = _Reason([STUB_ADVICE])
            result.mistakes = [STUB_LEFT_IN]
        elif run.stopped:
            reason = _Reason([f"This test was stopped: {run.stopped}"])
        elif run.raised == "NotImplementedError":
            reason = _Reason([_NOT_ATTEMPTED])
            result.mistakes = [NOT_ATTEMPTED]
            result.where = None
        elif run.raised:
            reason = self._error(original, run, in_own_code=bool(result.where))
        else:
            reason = _Reason([_without_error(run, result)])

        lines = reason.lines
        if result.mistakes:
            result.advice = {result.mistakes[0]: lines[0]}
        else:
            result.behaviour = label([(run.stopped, run.raised), reason.failing_line, result.score])
            call = self._calls.get(position)
            if call and earlier is None:
                result.example = shorten(call.subject) if call.is_call else ""
                lines += _about(call, run)
        result.message = "\n".join(lines)

    def missing_name(self, position: int, said: str = "") -> str:
        """If the cell needed a name that an earlier, failed cell would have defined, say so.

        `said` is the message so far, which may have that cell's error already.
        """
        earlier = self._failed_to_define(position)
        if earlier is None:
            return ""
        name = self._runs[position].unknown_name
        run = self._runs[earlier]
        opening = " ".join(run.text.split())[:_OPENING_SHOWN]
        if not run.stopped and f"{run.raised}: {opening}" in said:
            return ""
        return f"`{name}` is missing because the cell {self.name(earlier)} {run.how_it_ended}"

    def _failed_to_define(self, position: int) -> int | None:
        """The nearest failed cell above that would have defined the name which this one lacked."""
        if position not in self._runs:
            return None
        name = self._runs[position].unknown_name
        if not name:
            return None
        for earlier in sorted(self._runs, reverse=True):
            if earlier >= position or self._runs[earlier].completed:
                continue
            if self._would_define(self._cells[earlier], name):
                return earlier
        return None

    def _would_define(self, cell: NotebookNode, name: str) -> bool:
        original = self._original_of(cell)
        if original and original.role == "test":
            return False
        if original and name in original.answer_names:
            return True
        return name in code_text.names_bound(cell.source)

    def _original_of(self, cell: NotebookNode) -> InstructorCell | None:
        return self._blueprint.named.get(grade_id(cell))

    def _own_cells(self, before: int) -> list[NotebookNode]:
        """The answers and the unmarked code cells."""
        own = []
        for cell in self._cells[:before]:
            if cell.cell_type != "code":
                continue
            original = self._original_of(cell)
            if original is None or original.role == "answer":
                own.append(cell)
        return own

    def _own_line(self, run: CellRun, position: int, test: InstructorCell) -> Where | None:
        """The innermost line of the failure that the student wrote. A copy of a test's line is not one."""
        if not run.trace:
            return None
        own = {line for cell in self._own_cells(position) for line in _stripped(cell.source)}
        own -= set(_stripped(test.source))
        return next((where for where in run.trace if where.text.strip() in own), None)

    def _is_left_in(self, stub: Where, position: int) -> bool:
        """Whether the student wrote code of their own beside the line that marks an answer as missing."""
        for cell in reversed(self._own_cells(position)):
            source = cell.source.lstrip("\n")
            lines = _stripped(source)
            has_stub = lines[stub.line - 1 : stub.line] == [stub.text.strip()]
            if has_stub and self._is_called(cell, position):
                original = self._original_of(cell)
                given = set(_stripped(original.source if original else ""))
                written = _statements_beside(source, stub.line)
                return any(lines[node.lineno - 1] not in given for node in written)
        return False

    def _is_called(self, cell: NotebookNode, position: int) -> bool:
        """Stubs look alike, so tell them apart by whether the test's run passed through this cell."""
        trace = self._runs[position].trace
        traced = [where.text for where in trace]
        used = code_text.words("\n".join([self._cells[position].source, *traced]))
        caller = code_text.words(traced[1]) if len(traced) > 1 else used
        for names in (caller, used):
            defining = [own for own in self._own_cells(position) if names & code_text.names_bound(own.source)]
            if defining:
                return any(own is cell for own in defining)
        return True

    def _error(self, original: InstructorCell, run: CellRun, in_own_code: bool) -> _Reason:
        failing = failing_lines(run)
        test_lines = _stripped(original.source)
        in_test = next((line for line in failing if line in test_lines), "")
        number = str(test_lines.index(in_test)) if in_test else ""
        hidden = set(original.secret_lines)
        at_public_line = bool(in_test) and hidden.isdisjoint(failing)
        if at_public_line or not hidden:
            where = f"The test failed at `{shorten(in_test)}`" if in_test else "The test failed."
            error = f"{run.raised}: {shorten(run.text.strip(), _ERROR_SHOWN)}".removesuffix(": ")
            return _Reason([where, error], number)
        if run.raised == "AssertionError" and not in_own_code:
            line = "A hidden test found a wrong result." if in_test else "A test found a wrong result."
        # An error's text can quote a hidden input. A name that students were given is safe.
        elif any(run.unknown_name in code_text.words(cell.public) for cell in self._blueprint.cells):
            line = f"A hidden test raised {run.raised}: {run.text}"
        else:
            line = f"A hidden test raised {run.raised}."
        return _Reason([line], number)


def _without_error(run: CellRun, result: CellResult) -> str:
    """Why a test that ran to its end lost marks."""
    if result.score:
        return "This test gave partial credit."
    if any(output.get("name") == "stderr" for output in run.outputs):
        return _WROTE_TO_STDERR
    return "This test gave no credit."


def _about(call: FailedCall, run: CellRun) -> list[str]:
    subject = f"`{shorten(call.subject)}`"
    if run.stopped:
        return [f"It did not finish {subject}."] if call.is_call else []
    if not call.gave:
        return []
    if not call.is_call:
        return [f"{subject} is {call.gave}."]
    lines = [f"{subject} gave {call.gave}."]
    if call.gave == "`None`":
        lines.append(_ONLY_PRINTS if call.printed else "Is a `return` missing?")
    return lines


def _stripped(source: str) -> list[str]:
    return [line.strip() for line in source.split("\n")]


def _statements_beside(source: str, line: int) -> list[ast.stmt]:
    """The other statements of the function that holds this line, or of the cell's top level."""
    tree = magics.parse(source) or ast.Module([], [])
    body = tree.body
    for node in ast.walk(tree):  # outer functions come first, so the innermost wins
        if isinstance(node, ast.FunctionDef) and holds_line(node, line):
            body = node.body
    others = [statement for statement in body if statement.lineno != line]
    return [statement for statement in others if not _does_nothing(statement)]


def _does_nothing(statement: ast.stmt) -> bool:
    """As `pass`, `...` and a docstring."""
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    return isinstance(statement, ast.Pass)
