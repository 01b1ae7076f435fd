"""From a notebook's run to its cells' results."""

from __future__ import annotations

import re
from itertools import takewhile

from nbformat import NotebookNode, from_dict
from nbgrader.utils import compute_checksum, determine_grade

from fairmark.checks.exercises.hints import STUB_LEFT_IN
from fairmark.checks.exercises.verdict import NOT_ATTEMPTED
from fairmark.checks.results import CellResult
from fairmark.course.results import Result
from fairmark.grading.bundle import Bundle
from fairmark.grading.classic_messages import Explainer
from fairmark.grading.job import NotebookRun
from fairmark.grading.locate import locate
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint, InstructorCell, grade_id
from fairmark.runner.session import CellRun

_STOPS_NOTED = 10
# The errors with which the system turns a call down: not permitted, denied, another mount, read-only.
_REFUSAL = re.compile(r"\[Errno (?:1|13|18|30)\]")
_NUMPY_NUMBER = re.compile(r"np\.(?:u?int|float|longdouble)\w*\('?([^()']+)'?\)")


def attach_outputs(notebook: NotebookNode, runs: dict[int, CellRun]) -> None:
    for count, (position, run) in enumerate(sorted(runs.items()), start=1):
        cell = notebook.cells[position]
        cell.execution_count = count
        cell.outputs = from_dict(run.outputs)
        for output in cell.outputs:
            if output.output_type == "execute_result":
                output.execution_count = count


def score_notebook(
    blueprint: Blueprint,
    notebook: NotebookNode,
    processed: NotebookNode,
    done: NotebookRun,
    result: Result,
    bundle: Bundle,
) -> None:
    """Add the notebook's cells to `result`.

    `done` goes by position in `notebook`. `processed` is the same after the course's own
    preprocessors, whose outputs decide the classic cells.
    """
    runs, verdicts, redact = done.runs, done.verdicts, bundle.redact
    explainer = Explainer(blueprint, notebook, runs, done.failed_calls)
    positions = {grade_id(cell): position for position, cell in enumerate(notebook.cells)}
    final = {grade_id(cell): cell for cell in processed.cells}
    blank, stubs = unanswered(blueprint, notebook), _stubs(notebook)
    cells = result.notebooks[blueprint.name] = {}
    for name, points in blueprint.points.items():
        original, position = blueprint.named[name], positions.get(name, -1)
        if original.role == "task" or name not in final:
            cells[name] = CellResult(None, points)
        elif original.role == "answer":
            cells[name] = _not_attempted(points) if name in blank else CellResult(None, points)
        else:
            scored = verdicts.get(position) or _classic(final[name], original, position, runs, explainer)
            if (
                bundle.policy.sandbox
                and scored.score != points
                and _was_refused(scored, position, done, notebook)
            ):
                scored.score = None
                scored.message += (
                    "\nThe sandbox refused something that this needed, so a person will mark it."
                )
            if scored.score is None:
                result.note(f"`{name}` has no score, and a person must look at it.", "needs_review")
            elif not scored.score and _needs_a_blank(blueprint, name, runs.get(position), stubs):
                scored = _not_attempted(points)
            elif STUB_LEFT_IN in scored.mistakes and getattr(blueprint.answer_for(name), "name", "") in blank:
                scored = _not_attempted(points)  # the code beside the stub is the instructor's
            elif scored.score != points and (pointer := explainer.missing_name(position)):
                scored.message += f"\n{pointer}"
            scored.message = redact(scored.message)
            scored.where = scored.where and locate(scored.where, blueprint, notebook, position)
            if scored.where:
                scored.message += f"\n{scored.where.sentence()}"
            if position in verdicts:
                _show_verdict(final[name], scored)
            cells[name] = scored
    stopped = [(position, run) for position, run in runs.items() if run.stopped]
    for position, run in stopped[:_STOPS_NOTED]:
        result.note(redact(f"The cell {explainer.name(position)} was stopped: {run.stopped}"))


def unanswered(blueprint: Blueprint, notebook: NotebookNode) -> set[str]:
    """The answer cells that still hold their stub, with nothing of the student's written beside them."""
    stubs = _stubs(notebook)
    cells = [cell for cell in notebook.cells if cell.source.strip() or grade_id(cell)] if stubs else []
    originals = [blueprint.named.get(grade_id(cell)) for cell in cells]
    roles = [
        original.role if original else "plain" if code_text.plain(cell.source) in blueprint.texts else "own"
        for cell, original in zip(cells, originals, strict=True)
    ]
    for position, cell in enumerate(cells):
        if grade_id(cell) in stubs:
            below = list(
                takewhile(lambda role: role not in ("answer", "test", "task"), roles[position + 1 :])
            )
            # Past one of the instructor's cells, only a cell of the answer's own type is likely to be it.
            written_below = any(
                role == "own" and (not gap or cells[position + 1 + gap].cell_type == cell.cell_type)
                for gap, role in enumerate(below)
            )
            # Cells that follow straight on from the answer above belong to that one.
            above = next((role for role in reversed(roles[:position]) if role != "own"), "")
            if written_below or (roles[:position][-1:] == ["own"] and above != "answer"):
                stubs.discard(grade_id(cell))
    return stubs


def _stubs(notebook: NotebookNode) -> set[str]:
    marked = ((cell, cell.metadata.get("nbgrader", {})) for cell in notebook.cells)
    return {
        m["grade_id"] for c, m in marked if m.get("solution") and m.get("checksum") == compute_checksum(c)
    }


def _was_refused(scored: CellResult, position: int, done: NotebookRun, notebook: NotebookNode) -> bool:
    """Whether the test failed on a refusal, its own or that of a cell that should have set a name for it."""
    run = done.runs.get(position, CellRun())
    return bool(_REFUSAL.search(f"{run.text} {scored.message}")) or any(
        _REFUSAL.search(earlier.text) and run.unknown_name in code_text.names_bound(notebook.cells[at].source)
        for at, earlier in done.runs.items()
        if at < position and run.unknown_name
    )


def _not_attempted(points: float) -> CellResult:
    return CellResult(
        0.0, points, [NOT_ATTEMPTED], "Not attempted.", advice={NOT_ATTEMPTED: "Not attempted."}
    )


def _needs_a_blank(blueprint: Blueprint, test: str, run: CellRun | None, blank: set[str]) -> bool:
    """Whether a test lacked a name because its answer is a stub that defines nothing."""
    answer = blueprint.answer_for(test)
    return bool(run and run.unknown_name and answer and answer.name in blank and not answer.function_names)


def _classic(
    cell: NotebookNode,
    original: InstructorCell,
    position: int,
    runs: dict[int, CellRun],
    explainer: Explainer,
) -> CellResult:
    result = CellResult(0.0, original.points or 0.0)
    if not cell.source.strip() or (position in runs and runs[position].completed):
        result.score = classic_score(cell)
        if result.score is None:
            result.message = "The test ended in a value that is not a score between 0 and its points."
            return result
        if result.score == result.max_score:
            return result
    explainer.failure(position, original, result)
    return result


def classic_score(cell: NotebookNode) -> float | None:
    """The score that nbgrader reads in a test's outputs. None if it ends in a value that is not a score."""
    _plain_numbers(cell)
    try:
        return float(determine_grade(cell)[0])
    except (KeyError, ValueError):
        return None


def _plain_numbers(cell: NotebookNode) -> None:
    """NumPy 2 shows 1 as `np.int64(1)`, which nbgrader cannot read as a score, so gives full marks."""
    for output in cell.outputs:
        text = output.data.get("text/plain", "") if output.output_type == "execute_result" else ""
        if number := _NUMPY_NUMBER.fullmatch(text):
            output.data["text/plain"] = number[1]


def _show_verdict(cell: NotebookNode, verdict: CellResult) -> None:
    """For the marker, and in the form from which nbgrader itself would read the same score."""
    outputs = [{"output_type": "stream", "name": "stdout", "text": f"{verdict.message}\n"}]
    score = {"data": {"text/plain": str(verdict.score or 0.0)}, "metadata": {}}
    cell.outputs = from_dict([*outputs, {"output_type": "execute_result", "execution_count": None, **score}])
