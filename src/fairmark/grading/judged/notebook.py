"""The judged cells of an assignment, and of one student's notebook: all that the rest of grading uses."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from fairmark.basics.errors import FairmarkError
from fairmark.checks.cells.remarks import add_remarks
from fairmark.checks.exercises.hints import AnswerCell, add_hints, note_unfinished
from fairmark.checks.exercises.key import Mistake
from fairmark.checks.exercises.verdict import NOT_ATTEMPTED, Verdict
from fairmark.checks.results import CellResult
from fairmark.checks.variants import number_for
from fairmark.grading.bundle import Bundle
from fairmark.grading.job import NotebookRun, Step
from fairmark.grading.judged.charges import Charges
from fairmark.grading.judged.judge import Judge
from fairmark.grading.judged.learning import TOGETHER, learn_solution
from fairmark.grading.judged.marking import Marker
from fairmark.grading.judged.sessions import SolutionSessions
from fairmark.grading.judged.solution import Solution
from fairmark.grading.judged.stage import NewSession, Stage
from fairmark.judge.audit.exercises import said_of_variants
from fairmark.judge.charge_once.blame import result_of
from fairmark.notebook.blueprint import Blueprint
from fairmark.runner.launcher import Launchers
from fairmark.runner.session import CellRun, Session

_LEARNT_AT_ONCE = 2

Solutions = dict[tuple[str, int], Solution]  # by notebook and variant


def learn_solutions(bundle: Bundle, launchers: Launchers) -> Solutions:
    """Of the first variant, and of those that are expected."""
    solutions: Solutions = {}
    for blueprint in (blueprint for blueprint in bundle.blueprints if blueprint.solution):
        numbers = {0, *(number_for(id, blueprint.variant_count) for id in bundle.expected_ids)}
        solutions |= learn_variants(bundle, launchers, blueprint, sorted(numbers))
    return solutions


def learn_variants(
    bundle: Bundle, launchers: Launchers, blueprint: Blueprint, numbers: list[int]
) -> Solutions:
    """A fault in the instructor's notebook stops the batch, and is not taken for a submission's."""

    def learn(number: int) -> Solution:
        return learn_solution(SolutionSessions(bundle, launchers, blueprint.of_variant(number)))

    with ThreadPoolExecutor(_LEARNT_AT_ONCE) as pool:
        learnt = dict(zip(numbers, (pool.map if numbers[1:] else map)(learn, numbers), strict=True))
    # Those that were not learnt here are not known to be at fault.
    problems: dict[int, list[str]] = {number: [] for number in range(blueprint.variant_count)}
    problems |= {number: solution.problems for number, solution in learnt.items()}
    if said := said_of_variants(problems):
        raise FairmarkError("\n".join(said))
    return {(blueprint.name, number): solution for number, solution in learnt.items()}


class JudgedNotebook:
    """What a worker keeps for one variant of a notebook that has judged cells. Threads may share it."""

    def __init__(
        self, bundle: Bundle, launchers: Launchers, blueprint: Blueprint, solution: Solution
    ) -> None:
        self.blueprint = blueprint
        self.solution = solution
        self.sessions = SolutionSessions(bundle, launchers, blueprint)
        self._lock = threading.Lock()
        self._judges: dict[int, Judge] = {}
        self._together: Solution | None = None

    @property
    def judge(self) -> Judge:
        """This thread's."""
        thread = threading.get_ident()
        if thread not in self._judges:
            self._judges[thread] = self.sessions.judge(self.solution)
        return self._judges[thread]

    def dismiss_judge(self) -> None:
        """This thread's, which starts again if it is needed."""
        if judge := self._judges.pop(threading.get_ident(), None):
            judge.close()

    def close(self) -> None:
        while self._judges:
            self._judges.popitem()[1].close()

    @contextmanager
    def marking(self, session: Session, new_session: NewSession, done: NotebookRun) -> Iterator[JudgedCells]:
        """For one student. `new_session` starts another run of their notebook."""
        stage = Stage(session, new_session, self.solution)
        try:
            yield JudgedCells(stage, Marker(stage, self.judge, self._with_second_run), self.blueprint, done)
        finally:
            stage.close()
            self.judge.release()

    def _with_second_run(self) -> Solution | None:
        """Most classes never need it, so it is learnt when the first notebook does."""
        with self._lock:
            if self._together is None:
                self._together = learn_solution(self.sessions, (TOGETHER,))
        return None if self._together.problems else self._together


class JudgedCells:
    """Those of one student's notebook. It is told of every step that runs."""

    def __init__(self, stage: Stage, marker: Marker, blueprint: Blueprint, done: NotebookRun) -> None:
        self.stage = stage
        self._marker = marker
        self._blueprint = blueprint
        self._done = done
        self.charges = Charges(stage, marker, blueprint)

    def after(self, step: Step) -> None:
        """A step other than a judged cell has run."""
        result = self._done.verdicts.get(step.position)
        run = self._done.runs[step.position]
        if result:
            lost = result.score != result.max_score
        else:
            lost = step.role == "test" and bool(self._blueprint.points.get(step.name)) and not run.completed
        self.charges.after(step, lost)

    def judge(self, step: Step, below: list[Step]) -> tuple[CellResult, CellRun]:
        charges = self.charges
        points = self._blueprint.points[step.name]
        first = self._marker.mark(step, charges.steps, below, charges.to_watch(step))
        mark, blame = charges.mark_once(step, first)
        if not mark.held:
            self._add_hints(mark.verdict, step)
            add_remarks(mark.verdict, step.source)
        charges.after(step, lost=bool(mark.held) or mark.score < mark.verdict.max_score, mark=mark)

        if mark.fault:  # a fault of the grader's is never a student's zero
            self._done.faults.append(f"The judge of {step.name} failed: {mark.fault}")
        if mark.is_unconfirmed:
            self._done.doubts[step.name] = mark.held
        if mark.held:
            return CellResult(None, points, message=f"{mark.held} A person will mark this."), CellRun()
        return result_of(mark.verdict, blame), CellRun(unknown_name=mark.verdict.unknown_name)

    def _add_hints(self, verdict: Verdict, test: Step) -> None:
        if verdict.passed:
            return
        subjects = self.stage.solution.subjects[test.name]
        cells = {cell for cell, _ in subjects}
        for answer in self.charges.steps:
            if answer.role != "answer" or answer.name not in cells:
                continue
            run = self._done.runs[answer.position]
            add_hints(verdict, AnswerCell(answer.source, run.raised, run.text, run.where))
            is_stub = answer.source == self._blueprint.named[answer.name].source
            if not is_stub:
                note_unfinished(verdict, answer.source)
            elif not verdict.score and subjects == {(answer.name, "")}:
                _say_not_attempted(verdict)
        if verdict.other_form and self.charges.is_untouched(test):  # what was given is no answer in any form
            verdict.other_form = None
            verdict.kept = 0.0
            _say_not_attempted(verdict)


def _say_not_attempted(verdict: Verdict) -> None:
    verdict.details = []
    verdict.mistakes = [Mistake(NOT_ATTEMPTED, "Not attempted.")]
