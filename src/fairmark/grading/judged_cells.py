"""`%%judge` cells in grading: starting the solution, and judging each in turn."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from nbformat import v4

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import Files
from fairmark.checks.hints import AnswerCell, add_hints
from fairmark.checks.key import Mistake
from fairmark.checks.results import CellResult
from fairmark.checks.verdict import NOT_ATTEMPTED
from fairmark.grading.bundle import Bundle
from fairmark.grading.charges import Charges
from fairmark.grading.job import NotebookRun, Step
from fairmark.judge.cells.conversation import JudgeFailed
from fairmark.judge.cells.process import Setting, SolutionProcess
from fairmark.judge.cells.solutions import About, Answer, Solutions
from fairmark.judge.cells.stand_ins import Ran, own_cells
from fairmark.judge.graders import PACKAGES
from fairmark.notebook.blueprint import Blueprint
from fairmark.runner.interpreter import find_interpreter
from fairmark.runner.session import CellRun, Session

# The judge does for one cell what the student's process and the test did together, and then more.
_SLACK = 2
_EXPORT = "for __statement in {!r}:\n    try: exec(__statement)\n    except Exception: pass"


@contextmanager
def start_solutions(bundle: Bundle, with_public: bool = False) -> Iterator[Solutions | None]:
    """None if no cell is judged this way. It does not wait for the solution to run."""
    with ExitStack() as resources:
        processes = {
            each.name: resources.enter_context(
                closing(
                    start_solution(
                        bundle, each, [c.name for c in each.solution if c.judged], with_public=with_public
                    )
                )
            )
            for each in bundle.blueprints
            if each.solution
        }
        controls = {name: process.controls for name, process in processes.items()}
        logs = {name: process.log for name, process in processes.items()}
        yield Solutions(controls, logs, 20 * bundle.policy.cell_seconds + 120) if processes else None


def start_solution(
    bundle: Bundle, blueprint: Blueprint, listeners: list[str], **more: Any
) -> SolutionProcess:
    spec = find_interpreter(bundle.kernels[blueprint.name], bundle.runner).spec
    if spec["language"].lower() != "python" or "python" not in spec["argv"][0].lower():
        raise FairmarkError(
            f"{blueprint.name}.ipynb has `%%judge` cells, which need a kernel that starts Python itself, "
            f"and its kernel starts {spec['argv'][0]}. Choose another kernel."
        )
    seconds = max(_SLACK * bundle.policy.cell_seconds, 10)
    setting = Setting(
        bundle.root,
        bundle.source_folder,
        {**_other_notebooks(bundle), **bundle.support},
        bundle.data,
        bundle.seed,
        seconds,
        bundle.policy.memory_mb,
    )
    return SolutionProcess(setting, spec["argv"][0], spec["env"], blueprint.solution, listeners, **more)


def _other_notebooks(bundle: Bundle) -> Files:
    """As students get them, for a cell such as `%run helper.ipynb`."""
    code = {each.name: [c.public for c in each.cells if c.cell_type == "code"] for each in bundle.blueprints}
    return {
        f"{name}.ipynb": v4.writes(v4.new_notebook(cells=list(map(v4.new_code_cell, sources)))).encode()
        for name, sources in code.items()
        if len(code) > 1
    }


def graders_folder(root: Path) -> list[Path]:
    """All that a judged cell may read by `grader_file`, or import."""
    paths = (path for package in PACKAGES for path in (root / package).rglob("*"))
    return [path for path in paths if path.is_file() and "__pycache__" not in path.parts]


def require_ready(solutions: Solutions | None) -> None:
    """A fault in the instructor's notebook stops the batch, and is not taken for a submission's."""
    if problems := solutions and solutions.problems():
        raise FairmarkError("\n".join(problems))


class JudgedCells:
    """Those of one student's notebook, in order."""

    def __init__(
        self, solutions: Solutions | None, bundle: Bundle, notebook: str, steps: list[Step], done: NotebookRun
    ) -> None:
        self._solutions, self._steps, self._done = solutions, steps, done
        self._blueprint = next(each for each in bundle.blueprints if each.name == notebook)
        self._charges = Charges()
        self._given = {cell.public for cell in self._blueprint.cells}
        self._recorded = {name for cell in self._blueprint.solution for name in cell.cells_named}

    def recorded(self, step: Step) -> str:
        """The name under which to keep what this cell prints and draws, if a test will ask for that."""
        return step.name if step.name in self._recorded else ""

    def judge(self, step: Step, session: Session) -> tuple[CellResult, CellRun]:
        assert self._solutions
        name, about = step.name, self._solutions.about(self._blueprint.name, step.name)
        above = (each for each in self._above(step) if each.role != "test")
        cells = [Ran(each.source, each.role, each.name, each.source not in self._given) for each in above]
        watched = own_cells(cells, about) if about.forbids else []
        connect = partial(session.connect, [], will_call=bool(about.functions))
        mark = partial(self._solutions.mark, self._blueprint.name, name, connect, own_cells=watched)
        try:
            verdict, remark = self._charges.mark_once(
                about, cells, mark, partial(self._subjects, step, about)
            )
        except JudgeFailed as failure:
            # A fault of the grader's is never a student's zero.
            self._done.tracebacks.append(str(failure))
            self._done.faults.append(f"The judge of {name} failed: {str(failure).splitlines()[0]}")
            message = "The check itself failed, so a person will mark this."
            return CellResult(None, self._blueprint.points[name], message=message), CellRun()
        if about.exports:
            session.run(_EXPORT.format(about.exports), secret=True)
        for answer in self._above(step):
            if answer.role == "answer" and any(cell == answer.name for cell, _ in about.subjects):
                run = self._done.runs[answer.position]
                add_hints(verdict, AnswerCell(answer.source, run.raised, run.text, run.where))
                if not verdict.score and about.subjects == [(answer.name, "")] and self._is_stub(answer):
                    verdict.details, verdict.mistakes = [], [Mistake(NOT_ATTEMPTED, "Not attempted.")]
        return verdict.result(remark), CellRun(unknown_name=verdict.unknown_name)

    def _is_stub(self, answer: Step) -> bool:
        return answer.source == self._blueprint.named[answer.name].source

    def _above(self, step: Step) -> list[Step]:
        return [
            each for each in self._steps if each.position < step.position and each.position in self._done.runs
        ]

    def _subjects(self, step: Step, about: About, lost: bool) -> set[Answer]:
        """What the tests above have tested: those that lost marks, or else the others."""
        done, found = self._done, set()
        for test in self._above(step):
            result = done.verdicts.get(test.position)
            if result:
                failed = result.score is not None and result.score < result.max_score
            else:
                failed = (
                    bool(self._blueprint.points.get(test.name)) and not done.runs[test.position].completed
                )
            if failed == lost:
                found |= set(about.earlier_subjects.get(test.name, []))
        return found
