"""`fairmark grade --explain`: a second pass, over those who lost marks. It changes no mark."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cached_property

import nbformat

from fairmark.batch.classmates import right_answers
from fairmark.batch.workers import Workers, start_workers
from fairmark.checks.exercises.verdict import NOT_ATTEMPTED
from fairmark.checks.results import CellResult, Where
from fairmark.course.file_writer import FileWriter
from fairmark.course.results import RESULT_FILE, Result, read_result
from fairmark.course.submission import read_submission
from fairmark.explain.findings import Finding
from fairmark.explain.problems import find_problems
from fairmark.explain.repair import Repair
from fairmark.explain.submission import explain_submission
from fairmark.explain.task import Explained, Task
from fairmark.gradebook.fixes import Fix, already_searched, record_search
from fairmark.gradebook.store import Store
from fairmark.grading.job import Job
from fairmark.grading.locate import locate
from fairmark.grading.plan import Plan
from fairmark.grading.submission import Grading
from fairmark.grading.variants import on_variants_of
from fairmark.notebook.blueprint import Blueprint, grade_id

log = logging.getLogger(__name__)


def explain_class(
    plan: Plan,
    folders: Mapping[str, str],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    say: Callable[[str], None] = print,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Search the graded work of those who lost marks, unless their present result has been searched.

    `folders` names each student's folder in submitted/. The caller holds the assignment's lock.
    """
    course = plan.course
    with Store(course) as store:
        done = already_searched(store, course, plan.assignment, set(folders))
        search = _ClassSearch(plan, store, folders, say)
        students = [student for student in folders if student not in done and search.lost(student)]
        if not students:
            say("Nothing to explain: nobody has lost marks since the last search.")
            return
        with closing(start_workers(plan, len(students), jobs, scheduler)) as workers:
            progress(0, len(students))
            for count, _ in enumerate(search.run(workers, students), start=1):
                progress(count, len(students))
        say(
            f"Explained the work of {len(students)} who lost marks: of {search.tests} failed tests, "
            f"{search.lines} have a line to look at, and {search.fixes} a small change that passes."
        )


class _ClassSearch:
    def __init__(
        self, plan: Plan, store: Store, folders: Mapping[str, str], say: Callable[[str], None]
    ) -> None:
        self._plan, self._store, self._folders, self._say = plan, store, folders, say
        self._course, self._assignment = plan.course, plan.assignment
        self._blueprints = {each.name: each for each in plan.blueprints if each.language.lower() == "python"}
        self._writer = FileWriter(
            plan.preprocessors.converter.permissions, self._course.directory.groupshared
        )
        self._known: dict[str, Repair | None] = {}
        self.tests = self.lines = self.fixes = 0

    def lost(self, student: str) -> dict[str, dict[str, CellResult]]:
        """By notebook and grade id, the tests that the student lost marks on."""
        result = read_result(self._course.autograded(student, self._assignment)) or Result()
        lost = {
            name: {
                test: cell
                for test, cell in result.notebooks.get(name, {}).items()
                if test in blueprint.named and blueprint.named[test].role == "test" and _lost_marks(cell)
            }
            for name, blueprint in self._blueprints.items()
        }
        attempted = (NOT_ATTEMPTED not in cell.mistakes for cells in lost.values() for cell in cells.values())
        return lost if any(attempted) else {}

    def run(self, workers: Workers, students: list[str]) -> Iterator[None]:
        """Yields as each student is done. One whose answer is being searched for another waits for that."""
        solution = Job("solution", "", {}, self._plan.solution_steps())
        fresh = deque(students)
        ready: deque[Task] = deque()
        running: dict[str, Task] = {}
        waiting: dict[str, list[Task]] = {}  # by the key of each search that is under way
        while fresh or ready or running:
            if (fresh or ready) and len(running) < 2 * workers.capacity:
                task = ready.popleft() if ready else self._task(student := fresh.popleft(), solution)
                if task is None:
                    self._keep(student, Explained())
                    yield
                elif busy := next((each.key for each in task.problems if each.key in waiting), None):
                    waiting[busy].append(task)
                else:
                    keys = [each.key for each in task.problems]
                    task.known = {key: self._known[key] for key in keys if key in self._known}
                    waiting |= {key: [] for key in keys if key not in task.known}
                    running[task.job.student] = task
                    workers.submit(task.job.student, explain_submission, task)
                continue
            student, explained = workers.finished()
            task = running.pop(student)
            for problem in task.problems:
                if problem.key in explained.searched:
                    self._known.setdefault(problem.key, explained.searched[problem.key])
                if problem.key not in task.known:
                    ready += waiting.pop(problem.key, [])
            self._keep(student, explained)
            yield

    @cached_property
    def _right_answers(self) -> dict[str, dict[str, list[str]]]:
        graded = [self._course.autograded(student, self._assignment) for student in sorted(self._folders)]
        return {name: right_answers(blueprint, graded) for name, blueprint in self._blueprints.items()}

    def _task(self, student: str, solution: Job) -> Task | None:
        plan, lost = self._plan, self.lost(student)
        submission = read_submission(
            self._course, self._course.submitted(self._folders[student], self._assignment)
        )
        job = Grading(
            plan.bundle, plan.work(student, submission), plan.preprocessors.around_the_run
        ).restore()
        if job is None:
            return None
        problems = [
            problem
            for name, steps in job.notebooks.items()
            if lost.get(name)
            for problem in find_problems(self._blueprints[name], steps, lost[name], student, job.files)
        ]
        solution = on_variants_of(job, replace(solution, place=job.place), plan.blueprints)
        task = Task(replace(job, files={}), job.files, lost, problems, solution, {})
        for problem in problems:
            (answer,) = (step for step in job.notebooks[problem.notebook] if step.position == problem.answer)
            task.right_answers[problem.notebook, answer.name] = self._right_answers[problem.notebook][
                answer.name
            ]
        return task if problems else None

    def _keep(self, student: str, explained: Explained) -> None:
        if explained.fault:
            log.error("The search failed for %s\n%s", student, explained.fault)
            self._say(f"{student}: the search failed, and will be tried again next time. The marks stand.")
            return
        folder = self._course.autograded(student, self._assignment)
        result = read_result(folder) or Result()
        fixes = []
        for (name, test), finding in explained.findings.items():
            cell = result.notebooks[name][test]
            if NOT_ATTEMPTED in cell.mistakes:
                continue
            self._tell(cell, finding, student, self._blueprints[name], test)
            if (change := finding.change) and cell.where:
                where = cell.where
                fixes.append(
                    Fix(
                        student, name, test, where.cell, where.line, change.label, change.before, change.after
                    )
                )
        if explained.findings:
            self._writer.write(folder, {RESULT_FILE: result.to_json().encode()})
        record_search(self._store, self._course, self._assignment, student, fixes)
        lost = [
            c
            for cells in self.lost(student).values()
            for c in cells.values()
            if NOT_ATTEMPTED not in c.mistakes
        ]
        self.tests += len(lost)
        self.lines += sum(bool(cell.where) for cell in lost)
        self.fixes += len(fixes)

    def _tell(
        self, cell: CellResult, finding: Finding, student: str, blueprint: Blueprint, test: str
    ) -> None:
        """Add the example and the line to the student's result, and nothing of the fix."""
        redact = self._plan.bundle.redact
        sentences = list(map(redact, finding.lines))
        if finding.example and not redact.holds_secret(finding.example):
            cell.example = finding.example
        if change := finding.change:
            first = change.pointers[0].where
            cell.where = self._located(first, student, blueprint, test) or first
            sentences.append(change.sentence())
        elif finding.where and not cell.where:
            cell.where = self._located(finding.where, student, blueprint, test)
            sentences += [f"{finding.remark} {cell.where.sentence()}".strip()] if cell.where else []
        # A run that was killed may have written them already.
        cell.message = "\n".join([cell.message, *(each for each in sentences if each not in cell.message)])

    def _located(self, where: Where, student: str, blueprint: Blueprint, test: str) -> Where | None:
        if where.cell:
            return where
        path = self._course.autograded(student, self._assignment) / f"{blueprint.name}.ipynb"
        notebook = nbformat.v4.reads(path.read_text(encoding="utf-8"))
        names = list(map(grade_id, notebook.cells))
        return locate(where, blueprint, notebook, names.index(test) if test in names else len(names))


def _lost_marks(cell: CellResult) -> bool:
    return cell.score is not None and cell.score < cell.max_score
