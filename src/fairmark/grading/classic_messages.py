"""Why a classic test failed, in words that give no hidden test away."""

from __future__ import annotations

import ast

from nbformat import NotebookNode

from fairmark.checks.exercises.diagnosis import label
from fairmark.checks.exercises.hints import STUB_ADVICE, STUB_LEFT_IN
from fairmark.checks.exercises.verdict import NOT_ATTEMPTED
from fairmark.checks.results import CellResult, Where
from fairmark.checks.values.show import shorten
from fairmark.grading.failed_assert import FailedCall, failing_lines
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint, InstructorCell, grade_id
from fairmark.runner.session import CellRun

_NOT_ATTEMPTED = "Not attempted: the test reached a `raise NotImplementedError()`."


class Explainer:
    """`runs` and `calls` go by position in the notebook."""

    def __init__(
        self,
        blueprint: Blueprint,
        notebook: NotebookNode,
        runs: dict[int, CellRun],
        calls: dict[int, FailedCall | None] | None = None,
    ) -> None:
        self._blueprint, self._cells, self._runs, self._calls = blueprint, notebook.cells, runs, calls or {}

    def name(self, position: int) -> str:
        cell = self._cells[position]
        if name := grade_id(cell):
            return f"`{name}`"
        opening = shorten(cell.source.strip().split("\n")[0].replace("`", "'"), 40)
        return f"number {position + 1}, which begins `{opening}`,"

    def failure(self, position: int, original: InstructorCell, result: CellResult) -> None:
        """Fill in the message, example and line of a classic test that lost marks."""
        run = self._runs.get(position)
        if run is None:
            result.message, result.behaviour = "This test was not run.", label([None, "", result.score])
            return
        # A test that lacks a name fails because of the cell that should have defined it.
        earlier = self._failed_to_define(position)
        cause = run if earlier is None else self._runs[earlier]
        result.where = self._own_line(cause, position, original)
        at_stub = cause.raised == "NotImplementedError"
        failing_line = ""
        if at_stub and result.where and self._is_left_in(result.where, position):
            lines, result.mistakes = [STUB_ADVICE], [STUB_LEFT_IN]
        elif run.stopped:
            lines = [f"This test was stopped: {run.stopped}"]
        elif run.raised == "NotImplementedError":
            lines, result.mistakes, result.where = [_NOT_ATTEMPTED], [NOT_ATTEMPTED], None
        elif run.raised:
            lines, failing_line = self._error(original, run, bool(result.where))
        elif result.score:
            lines = ["This test gave partial credit."]
        elif any(output.get("name") == "stderr" for output in run.outputs):
            lines = ["The code wrote to standard error during this test, which nbgrader counts as a failure."]
        else:
            lines = ["This test gave no credit."]
        if result.mistakes:
            result.advice = {result.mistakes[0]: lines[0]}
        else:
            result.behaviour = label([(run.stopped, run.raised), failing_line, result.score])
            if earlier is None and (call := self._calls.get(position)):
                result.example = shorten(call.subject) if call.is_call else ""
                lines += _about(call, run)
        result.message = "\n".join(lines)

    def missing_name(self, position: int) -> str:
        """If the cell needed a name that an earlier, failed cell would have defined, say so."""
        earlier = self._failed_to_define(position)
        if earlier is None:
            return ""
        name, run = self._runs[position].unknown_name, self._runs[earlier]
        error = f"failed with {run.raised}: {shorten(run.text)}".removesuffix(": ")
        what = f"was stopped: {run.stopped}" if run.stopped else error
        return f"`{name}` is missing because the cell {self.name(earlier)} {what}"

    def _failed_to_define(self, position: int) -> int | None:
        name = self._runs[position].unknown_name if position in self._runs else ""
        for earlier in sorted((p for p in self._runs if p < position), reverse=True) if name else []:
            run, cell = self._runs[earlier], self._cells[earlier]
            original = self._blueprint.named.get(grade_id(cell))
            if run.completed or (original and original.role == "test"):
                continue
            if name in code_text.names_bound(cell.source) or (original and name in original.answer_names):
                return earlier
        return None

    def _own_cells(self, before: int) -> list[NotebookNode]:
        named = self._blueprint.named
        cells = (cell for cell in self._cells[:before] if cell.cell_type == "code")
        return [
            cell for cell in cells if grade_id(cell) not in named or named[grade_id(cell)].role == "answer"
        ]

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
            lines = _stripped(cell.source.lstrip("\n"))
            if lines[stub.line - 1 : stub.line] == [stub.text.strip()] and self._is_called(cell, position):
                original = self._blueprint.named.get(grade_id(cell))
                given = set(_stripped(original.source if original else ""))
                written = _statements_beside(cell.source.lstrip("\n"), stub.line)
                return any(lines[node.lineno - 1] not in given for node in written)
        return False

    def _is_called(self, cell: NotebookNode, position: int) -> bool:
        """Stubs look alike, so tell them apart by whether the test's run passed through this cell."""
        trace = self._runs[position].trace
        used = code_text.words("\n".join([self._cells[position].source, *(where.text for where in trace)]))
        caller = code_text.words(trace[1].text) if len(trace) > 1 else used
        for names in (caller, used):
            cells = [each for each in self._own_cells(position) if names & code_text.names_bound(each.source)]
            if cells:
                return any(cell is each for each in cells)
        return True

    def _error(self, original: InstructorCell, run: CellRun, in_own_code: bool) -> tuple[list[str], str]:
        """The sentences, and the number of the test's failing line."""
        failing, test_lines = failing_lines(run), _stripped(original.source)
        in_test = next((line for line in failing if line in test_lines), "")
        hidden = set(original.secret_lines)
        if not hidden or (in_test and hidden.isdisjoint(failing)):
            lines = [f"The test failed at `{shorten(in_test)}`" if in_test else "The test failed."]
            lines.append(f"{run.raised}: {shorten(run.text.strip(), 600)}".removesuffix(": "))
        elif run.raised == "AssertionError" and not in_own_code:
            lines = ["A hidden test found a wrong result." if in_test else "A test found a wrong result."]
        else:
            # An error's text can quote a hidden input. A name that students were given is safe.
            public = any(run.unknown_name in code_text.words(s.public) for s in self._blueprint.cells)
            lines = [f"A hidden test raised {run.raised}" + (f": {run.text}" if public else ".")]
        return lines, str(test_lines.index(in_test)) if in_test else ""


def _about(call: FailedCall, run: CellRun) -> list[str]:
    if run.stopped:
        return [f"It did not finish `{shorten(call.subject)}`."] if call.is_call else []
    if not call.gave:
        return []
    lines = [f"`{shorten(call.subject)}` {'gave' if call.is_call else 'is'} {call.gave}."]
    if call.is_call and call.gave == "`None`":
        printing = "It prints, but printing is not returning: only `return` hands a result to the caller."
        lines.append(printing if call.printed else "Is a `return` missing?")
    return lines


def _stripped(source: str) -> list[str]:
    return [line.strip() for line in source.split("\n")]


def _statements_beside(source: str, line: int) -> list[ast.stmt]:
    """The other statements of the function that holds this line, or of the cell's top level."""
    tree = code_text.parse(source) or ast.Module([], [])
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    holders = [node for node in functions if node.lineno <= line <= (node.end_lineno or 0)]
    return [
        node
        for node in (holders[-1] if holders else tree).body
        if node.lineno != line
        and not isinstance(node, ast.Pass)
        and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    ]
