"""Proving an assignment before students meet it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace

from fairmark.basics.files import Files
from fairmark.build.leaks import find_leaks
from fairmark.build.selfcheck_files import selfcheck_files
from fairmark.checks.answers import in_process
from fairmark.checks.results import CellResult
from fairmark.course.folder import Course
from fairmark.course.results import Result
from fairmark.course.submission import Submission, support_files
from fairmark.grading.plan import Plan
from fairmark.grading.submission import Graded, grade_submission
from fairmark.judge.audit import Finding, audit_checks
from fairmark.notebook.compiled import Compiled, answered, solutions
from fairmark.runner.launcher import Unconfined


class Audit:
    """Making one already proves that the graders import and that their points agree with the notebook's."""

    def __init__(self, course: Course, assignment: str, compiled: list[Compiled]) -> None:
        self._course, self._assignment, self._compiled = course, assignment, compiled
        self._plan = self._make_plan(sandbox=True)
        exercises = self._plan.bundle.exercises
        # All of the release but its notebooks.
        self.files: Files = dict(support_files(course, assignment))
        self.files |= selfcheck_files(self._plan.graders, exercises) if exercises else {}

    def quick(self) -> Iterator[tuple[str, Finding]]:
        yield "secrets", self._leaks(self.files, "none in the release")
        yield "the solution", self._solution()

    def full(self) -> Iterator[tuple[str, Finding]]:
        yield from self.quick()
        yield "the blank", self._blank()
        release = self._course.release(self._assignment)
        if release.is_dir():
            on_disk: Files = {
                str(p.relative_to(release)): p for p in sorted(release.rglob("*")) if p.is_file()
            }
            yield "secrets on disk", self._leaks(on_disk, "none in the release folder")
        for name in self._plan.bundle.exercises:
            for title, step in audit_checks(self._plan.graders, name, in_process):
                yield title, step()

    def _make_plan(self, sandbox: bool) -> Plan:
        return Plan(self._course, self._assignment, [each.blueprint for each in self._compiled], sandbox)

    def _leaks(self, files: Files, clean: str) -> Finding:
        leaks = list(find_leaks(self._course, self._compiled, files, self._plan.graders))
        return Finding("found" if leaks else clean, leaks)

    def _solution(self) -> Finding:
        graded = self._grade("solution", solved=True)
        result = graded.result
        finding = Finding(self._total(result), graded.faults)
        for name, cell, message in self._tests(result):
            if cell.score != cell.max_score or cell.mistakes:
                finding.problems.append(f"The solution fails the cell {name}: {message}")
        if not result.notebooks:
            finding.problems += result.notes
        finding.remarks += result.notes
        return finding

    def _blank(self) -> Finding:
        result = self._grade("blank", solved=False).result
        gifts = [
            f"An untouched notebook gets marks in the cell {n}." for n, c, _ in self._tests(result) if c.score
        ]
        return Finding(self._total(result), gifts)

    def _grade(self, label: str, solved: bool) -> Graded:
        # A file that students are to replace with their own is the source's here.
        files: Files = dict(support_files(self._course, self._assignment))
        for each in self._compiled:
            notebook = answered(each.release, solutions(each.authored) if solved else {})
            files[f"{each.blueprint.name}.ipynb"] = json.dumps(notebook).encode()
        work = replace(self._plan.work(label, Submission()), files=files)
        preprocess = self._plan.preprocessors.around_the_run
        try:
            return grade_submission(self._plan.bundle, work, preprocess=preprocess)
        except Unconfined:  # the code is the instructor's own
            self._plan = self._make_plan(sandbox=False)
            return grade_submission(self._plan.bundle, work, preprocess=preprocess)

    def _tests(self, result: Result) -> Iterator[tuple[str, CellResult, str]]:
        for blueprint in self._plan.blueprints:
            for name, cell in result.notebooks.get(blueprint.name, {}).items():
                if blueprint.named[name].role == "test":
                    yield f"{name} of {blueprint.name}.ipynb", cell, " ".join(cell.message.split())

    def _total(self, result: Result) -> str:
        cells = [cell for _, cell, _ in self._tests(result)]
        return f"{sum(c.score or 0 for c in cells):g} of {sum(c.max_score for c in cells):g} automatic points"
