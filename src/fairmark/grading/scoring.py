"""From a notebook's run to its cells' results."""

from __future__ import annotations

import re

from nbformat import NotebookNode, from_dict
from nbgrader.utils import compute_checksum, determine_grade

from fairmark.checks.exercises.hints import STUB_LEFT_IN
from fairmark.checks.exercises.verdict import NOT_ATTEMPTED
from fairmark.checks.results import CellResult
from fairmark.course.results import NEEDS_A_LOOK, Result
from fairmark.grading.bundle import Bundle
from fairmark.grading.classic_messages import Explainer
from fairmark.grading.excuses import OtherFiles, failed_import, how_it_failed, stopped_early
from fairmark.grading.job import NotebookRun
from fairmark.grading.locate import locate
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint, InstructorCell, grade_id
from fairmark.runner.session import CellRun

_STOPS_NOTED = 10
# The errors with which the system turns a call down: not permitted, denied, another mount, read-only.
_REFUSAL = re.compile(r"\[Errno (?:1|13|18|30)\]")
_NUMPY_NUMBER = re.compile(r"np\.(?:u?int|float|longdouble)\w*\('?([^()']+)'?\)")
_BLANK = re.compile(r"(?:^|=)[ \t]*\.\.\.$", re.MULTILINE)  # one that keeps its shape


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
    others: OtherFiles,
) -> list[str]:
    """Add the notebook's cells to `result`. Returns why any were held that would otherwise have lost marks.

    `done` goes by position in `notebook`. `processed` is the same after the course's own
    preprocessors, whose outputs decide the classic cells.
    """
    scorer = _Scorer(blueprint, notebook, processed, done, bundle, others)
    cells = result.notebooks[blueprint.name] = {}
    for name, points in blueprint.points.items():
        cells[name] = scorer.score(name, points, result)
    stopped = [(position, run) for position, run in done.runs.items() if run.stopped]
    for position, run in stopped[:_STOPS_NOTED]:
        result.note(bundle.redact(f"The cell {scorer.explainer.name(position)} was stopped: {run.stopped}"))
    return scorer.excuses


class _Scorer:
    """Scores the cells of one notebook, each named by its grade id."""

    def __init__(
        self,
        blueprint: Blueprint,
        notebook: NotebookNode,
        processed: NotebookNode,
        done: NotebookRun,
        bundle: Bundle,
        others: OtherFiles,
    ) -> None:
        self.excuses: list[str] = []
        self._others = others
        self._blueprint = blueprint
        self._notebook = notebook
        self._done = done
        self._bundle = bundle
        self.explainer = Explainer(blueprint, notebook, done.runs, done.failed_calls)
        self._positions = {grade_id(cell): position for position, cell in enumerate(notebook.cells)}
        self._processed = {grade_id(cell): cell for cell in processed.cells}
        self._unanswered = unanswered(blueprint, notebook)
        self._stubs = _stubs(notebook)

    def score(self, name: str, points: float, result: Result) -> CellResult:
        """A test that is left with no score is noted in `result`."""
        role = self._blueprint.named[name].role
        if role == "task" or name not in self._processed:
            return CellResult(None, points)
        if role == "answer":
            parts = [name, *self._blueprint.unscored_beside(name)]
            could_be_elsewhere = self._others.could_answer(self._blueprint.named[name])
            is_blank = self._unanswered.issuperset(parts) and not could_be_elsewhere
            return _not_attempted(points) if is_blank else CellResult(None, points)
        return self._score_test(name, points, result)

    def _score_test(self, name: str, points: float, result: Result) -> CellResult:
        position = self._positions.get(name, -1)
        cell = self._processed[name]
        scored = self._done.verdicts.get(position)
        if not scored:
            scored = _classic(cell, self._blueprint.named[name], position, self._done.runs, self.explainer)

        if self._bundle.policy.sandbox and scored.score != points and self._was_refused(scored, position):
            scored.score = None
            scored.undecided = None
            scored.message += "\nThe sandbox refused something that this needed, so a person will mark it."
        if excuse := self._excuse(scored, name, position):
            self.excuses.append(excuse)
            result.note(excuse, "needs_review")
            scored = CellResult(None, points, message=f"{excuse} A person will look at it.")
        elif scored.undecided:
            pass  # it waits with all that are like it, and not as this student's own trouble
        elif scored.score is None:
            why = self._bundle.redact(self._done.doubts.get(name, ""))
            result.note(f"`{name}` {NEEDS_A_LOOK} {why}".strip(), "needs_review")
        elif self._was_not_attempted(scored, name, position):
            scored = _not_attempted(points)
        elif scored.score != points:
            pointer = self.explainer.missing_name(position, scored.message)
            if pointer:
                scored.message += f"\n{pointer}"

        scored.message = self._bundle.redact(scored.message)
        if scored.where:
            scored.where = locate(scored.where, self._blueprint, self._notebook, position)
        if scored.where:
            scored.message += f"\n{scored.where.sentence()}"
        if position in self._done.verdicts:
            _show_verdict(cell, scored)
        return scored

    def _excuse(self, scored: CellResult, test: str, position: int) -> str:
        """Why the marks that it lost may not be the student's fault."""
        if scored.score is None or scored.score == scored.max_score:
            return ""
        answer = self._blueprint.answer_for(test)
        if answer and answer.name in self._unanswered:
            return self._others.could_answer(answer)
        own = self._done.runs.get(position, CellRun())
        excuses = [failed_import(f"{how_it_failed(own)} {scored.message}", self._notebook)]
        # The rest of a cell does not run after an error, and any test below it may have needed that.
        for above, run in [*self._done.caught_imports.items(), *self._done.runs.items()]:
            if above < position and run.raised and not self._is_test(above):
                excuses.insert(0, stopped_early(run, self._blueprint))
        return next(filter(None, excuses), "")

    def _is_test(self, position: int) -> bool:
        original = self._blueprint.named.get(grade_id(self._notebook.cells[position]))
        return original is not None and original.role == "test"

    def _was_refused(self, scored: CellResult, position: int) -> bool:
        """Whether it failed on a refusal, its own or that of a cell that should have set a name for it."""
        run = self._done.runs.get(position, CellRun())
        if _REFUSAL.search(f"{run.text} {scored.message}"):
            return True
        if not run.unknown_name:
            return False
        for above, earlier in self._done.runs.items():
            if above >= position or not _REFUSAL.search(earlier.text):
                continue
            if run.unknown_name in code_text.names_bound(self._notebook.cells[above].source):
                return True
        return False

    def _was_not_attempted(self, scored: CellResult, test: str, position: int) -> bool:
        answer = self._blueprint.answer_for(test)
        if STUB_LEFT_IN in scored.mistakes and getattr(answer, "name", "") in self._unanswered:
            return True  # the code beside the stub is the instructor's
        if answer and answer.name in self._unanswered and _BLANK.search(answer.source) and not scored.score:
            return True
        run = self._done.runs.get(position)
        if scored.score or not run or not run.unknown_name:
            return False
        # The test lacked a name. Is that because its answer is a stub that defines nothing?
        return answer is not None and answer.name in self._stubs and not answer.function_names


def unanswered(blueprint: Blueprint, notebook: NotebookNode) -> set[str]:
    """The answer cells that still hold their stub, with nothing of the student's written beside them."""
    stubs = _stubs(notebook)
    if not stubs:
        return stubs
    cells = [cell for cell in notebook.cells if cell.source.strip() or grade_id(cell)]
    roles = [_role(cell, blueprint) for cell in cells]
    for position, cell in enumerate(cells):
        if grade_id(cell) not in stubs:
            continue
        if _is_answered_below(position, cells, roles) or _is_answered_above(position, roles):
            stubs.discard(grade_id(cell))
    return stubs


def _role(cell: NotebookNode, blueprint: Blueprint) -> str:
    """The role that the instructor gave it, or "own" for a cell that the student added or changed."""
    if original := blueprint.named.get(grade_id(cell)):
        return original.role
    return "plain" if code_text.plain(cell.source) in blueprint.texts else "own"


def _is_answered_below(stub: int, cells: list[NotebookNode], roles: list[str]) -> bool:
    for position in range(stub + 1, len(cells)):
        if roles[position] in ("answer", "test", "task"):
            break
        if roles[position] != "own":
            continue
        # Past one of the instructor's cells, only a cell of the answer's own type is likely to be it.
        if position == stub + 1 or cells[position].cell_type == cells[stub].cell_type:
            return True
    return False


def _is_answered_above(stub: int, roles: list[str]) -> bool:
    if not stub or roles[stub - 1] != "own":
        return False
    for role in reversed(roles[:stub]):
        if role != "own":
            return role != "answer"  # cells that follow straight on from the answer above belong to that one
    return True


def _stubs(notebook: NotebookNode) -> set[str]:
    """The answer cells that are as they were released."""
    stubs = set()
    for cell in notebook.cells:
        metadata = cell.metadata.get("nbgrader", {})
        if metadata.get("solution") and metadata.get("checksum") == compute_checksum(cell):
            stubs.add(metadata["grade_id"])
    return stubs


def _not_attempted(points: float) -> CellResult:
    return CellResult(
        0.0, points, [NOT_ATTEMPTED], "Not attempted.", advice={NOT_ATTEMPTED: "Not attempted."}
    )


def _classic(
    cell: NotebookNode,
    original: InstructorCell,
    position: int,
    runs: dict[int, CellRun],
    explainer: Explainer,
) -> CellResult:
    result = CellResult(0.0, original.points or 0.0)
    completed = position in runs and runs[position].completed
    if completed or not cell.source.strip():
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
        if output.output_type != "execute_result":
            continue
        if number := _NUMPY_NUMBER.fullmatch(output.data.get("text/plain", "")):
            output.data["text/plain"] = number[1]


def _show_verdict(cell: NotebookNode, verdict: CellResult) -> None:
    """For the marker, and in the form from which nbgrader itself would read the same score."""
    message = {"output_type": "stream", "name": "stdout", "text": f"{verdict.message}\n"}
    score = {
        "output_type": "execute_result",
        "execution_count": None,
        "data": {"text/plain": str(verdict.score or 0.0)},
        "metadata": {},
    }
    cell.outputs = from_dict([message, score])
