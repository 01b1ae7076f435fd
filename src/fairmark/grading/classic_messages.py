"""Why a classic test failed, in words that give no hidden test away."""

from __future__ import annotations

import re

from nbformat import NotebookNode

from fairmark.checks.diagnosis import label
from fairmark.checks.results import CellResult
from fairmark.checks.show import shorten
from fairmark.checks.verdict import NOT_ATTEMPTED
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint, InstructorCell, grade_id
from fairmark.notebook.redaction import without_terminal_codes
from fairmark.runner.session import CellRun

_ARROW = re.compile(r"^-*> *\d+ ")


class Explainer:
    def __init__(self, blueprint: Blueprint, notebook: NotebookNode, runs: dict[int, CellRun]) -> None:
        self._blueprint, self._cells, self._runs = blueprint, notebook.cells, runs

    def name(self, position: int) -> str:
        cell = self._cells[position]
        if name := grade_id(cell):
            return f"`{name}`"
        opening = shorten(cell.source.strip().split("\n")[0].replace("`", "'"), 40)
        return f"number {position + 1}, which begins `{opening}`,"

    def failure(self, position: int, original: InstructorCell, result: CellResult) -> None:
        """Fill in the message of a classic test that lost marks."""
        run = self._runs.get(position)
        where = ""
        if run is None:
            lines = ["This test was not run."]
        elif run.stopped:
            lines = [f"This test was stopped: {run.stopped}"]
        elif run.raised == "NotImplementedError":
            lines = ["Not attempted: the test reached a `raise NotImplementedError()`."]
            result.mistakes, result.advice = [NOT_ATTEMPTED], {NOT_ATTEMPTED: lines[0]}
        elif run.raised:
            lines, where = self._error(position, original, run)
        elif result.score:
            lines = ["This test gave partial credit."]
        elif any(output.get("name") == "stderr" for output in run.outputs):
            lines = ["The code wrote to standard error during this test, which nbgrader counts as a failure."]
        else:
            lines = ["This test gave no credit."]
        result.message = "\n".join(lines)
        if not result.mistakes:
            result.behaviour = label([run and (run.stopped, run.raised), where, result.score])

    def missing_name(self, position: int) -> str:
        """If the cell needed a name that an earlier, failed cell would have defined, say so."""
        name = self._runs[position].unknown_name if position in self._runs else ""
        for earlier in sorted((p for p in self._runs if p < position), reverse=True) if name else []:
            run, cell = self._runs[earlier], self._cells[earlier]
            original = self._blueprint.named.get(grade_id(cell))
            if run.completed or (original and original.role == "test"):
                continue
            if name in code_text.names_bound(cell.source) or (original and name in original.answer_names):
                error = f"failed with {run.raised}: {shorten(run.text)}"
                what = f"was stopped: {run.stopped}" if run.stopped else error
                return f"`{name}` is missing because the cell {self.name(earlier)} {what}"
        return ""

    def _error(self, position: int, original: InstructorCell, run: CellRun) -> tuple[list[str], str]:
        failing = _failing_lines(run)
        test_lines = [line.strip() for line in original.source.split("\n")]
        own = {
            line.strip()
            for cell in self._cells[:position]
            if grade_id(cell) not in self._blueprint.named or cell.metadata.nbgrader["solution"]
            for line in cell.source.split("\n")
        }
        in_test = next((line for line in failing if line in test_lines), "")
        in_own = next((line for line in reversed(failing) if line in own and line != in_test), "")
        hidden = set(original.secret_lines)
        if not hidden or (in_test and hidden.isdisjoint(failing)):
            lines = [f"The test failed at `{shorten(in_test)}`" if in_test else "The test failed."]
            lines.append(f"{run.raised}: {shorten(run.text.strip(), 600)}".removesuffix(": "))
        elif run.raised == "AssertionError" and not in_own:
            lines = ["A hidden test found a wrong result." if in_test else "A test found a wrong result."]
        else:
            # An error's text can quote a hidden input. A name that students were given is safe.
            public = any(run.unknown_name in code_text.words(s.public) for s in self._blueprint.cells)
            lines = [f"A hidden test raised {run.raised}" + (f": {run.text}" if public else ".")]
        if in_own:
            lines.append(f"It came from this line of yours: `{shorten(in_own)}`")
        return lines, str(test_lines.index(in_test)) if in_test else ""


def _failing_lines(run: CellRun) -> list[str]:
    """The source lines that a traceback points at, from the test inwards."""
    errors = [output for output in run.outputs if output.get("ename") == run.raised]
    lines = without_terminal_codes("\n".join(errors[-1]["traceback"] if errors else [])).split("\n")
    # A real kernel shows lines of context too, and marks the failing one with an arrow.
    arrowed = [_ARROW.sub("", line) for line in lines if _ARROW.match(line)]
    return [line.strip() for line in arrowed or lines if line.strip()]
