"""Proving an assignment before students meet it."""

from __future__ import annotations

import json
import re
import weakref
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property

from fairmark.basics.files import Files
from fairmark.build.hash_order import chance_values
from fairmark.build.judged_audit import audit_judged_cells, unrepeated, weak_checks
from fairmark.build.leaks import find_leaks
from fairmark.build.rerun_audit import misleading_reruns
from fairmark.build.selfcheck_files import public_cells, selfcheck_files
from fairmark.build.typed_in import typed_in_values
from fairmark.checks.remote.responder import in_process
from fairmark.checks.results import CellResult
from fairmark.course.folder import Course
from fairmark.course.results import Result
from fairmark.course.submission import Submission, support_files
from fairmark.grading.judged.learning import not_installed
from fairmark.grading.judged.notebook import JudgedNotebook
from fairmark.grading.notebook_runner import NotebookRunner, start_runner
from fairmark.grading.plan import Plan
from fairmark.grading.submission import Graded, grade_submission
from fairmark.judge.audit.exercises import Finding, audit_checks, over_variants, said_of_variants
from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.notebook.compiled import Compiled, answered, solutions, with_id
from fairmark.runner.launcher import Unconfined

_WHY_IT_MAY_FAIL = (
    "Its result differs from one run to the next. Seed whatever is random in the cells above, or use "
    "`assert` where answers may differ by chance."
)


class Audit:
    """Making one already proves that the graders import, that their points agree with the notebook's, and
    that each judged cell runs against the solution. Its processes end when it is no longer referred to."""

    def __init__(self, course: Course, assignment: str, compiled: list[Compiled]) -> None:
        self._course, self._assignment, self._compiled = course, assignment, compiled
        self._plan = self._make_plan(sandbox=True)
        self._processes = ExitStack()
        close = weakref.finalize(self, self._processes.close)
        bundle = self._plan.bundle
        # All of the release but its notebooks.
        self.files: Files = dict(support_files(course, assignment))
        try:
            self._solutions = (
                self._runner.solutions if any(each.solution for each in bundle.blueprints) else {}
            )
            if bundle.has_selfcheck:
                cells = public_cells(bundle, self._solutions) if self._solutions else []
                self.files |= selfcheck_files(self._plan.graders, bundle.exercises, cells)
        except BaseException:
            close()
            raise

    def quick(self) -> Iterator[tuple[str, Finding]]:
        """What a release must pass."""
        yield "secrets", self._leaks(self.files, "none in the release")
        yield "the solution", self._solution()
        if chance := self._chance_values():
            yield "the order of sets", Finding("it matters", chance)
        if misleading := self._misleading_reruns():
            yield "other data", Finding("`rerun` misleads", misleading)
        if held_out := self._judged_cells(held_out=True):
            # Such a cell may be looking at the judge's own notebook, and so would pass everyone.
            yield "the blank", self._blank(only=held_out)

    def warnings(self) -> Iterator[str]:
        """What does not stop a release, but may give marks to wrong answers."""
        for blueprint in (blueprint for blueprint in self._plan.blueprints if blueprint.solution):
            numbers = range(blueprint.variant_count)
            yield from said_of_variants({number: self._weak_checks(blueprint, number) for number in numbers})
        for notebook in self._with_reruns():
            for remark in typed_in_values(notebook, only_with_rerun=True).remarks:
                yield remark[:1].upper() + remark[1:]
        if others := self._judged_cells(held_out=False):
            yield from (f"Warning: {gift}" for gift in self._blank(only=others).problems)

    def _weak_checks(self, blueprint: Blueprint, number: int) -> list[str]:
        solution = self._solutions[blueprint.name, number]
        weak = [(test, text) for test, cell in solution.cells.items() for text in weak_checks(cell, solution)]
        return [
            *(f"Warning: {blueprint.place(test)}: {text}" for test, text in weak),
            *unrepeated(blueprint.name, solution),
        ]

    def full(self) -> Iterator[tuple[str, Finding]]:
        yield "secrets", self._leaks(self.files, "none in the release")
        yield "the solution", self._solution()
        yield "the blank", self._blank()
        if chance := self._chance_values():
            yield "the order of sets", Finding("it matters", chance)
        if misleading := self._misleading_reruns():
            yield "other data", Finding("`rerun` misleads", misleading)
        release = self._course.release(self._assignment)
        if release.is_dir():
            on_disk: Files = {
                str(p.relative_to(release)): p for p in sorted(release.rglob("*")) if p.is_file()
            }
            yield "secrets on disk", self._leaks(on_disk, "none in the release folder")
        if self._solutions:
            yield from audit_judged_cells(self._runner, self._course.config)
        for name in self._plan.bundle.exercises:
            for title, step in audit_checks(self._plan.graders, name, in_process):
                yield title, step()

    def _make_plan(self, sandbox: bool) -> Plan:
        plan = Plan(self._course, self._assignment, [each.blueprint for each in self._compiled], sandbox)
        for variants in filter(None, (blueprint.variants for blueprint in plan.blueprints)):
            plan.bundle.expected_ids += map(variants.id_for, range(variants.count))
        return plan

    @cached_property
    def _runner(self) -> NotebookRunner:
        try:
            return self._processes.enter_context(start_runner(self._plan.bundle))
        except Unconfined:  # the code is the instructor's own
            self._plan = self._make_plan(sandbox=False)
            return self._processes.enter_context(start_runner(self._plan.bundle))

    def _leaks(self, files: Files, clean: str) -> Finding:
        leaks = list(find_leaks(self._course, self._compiled, files, self._plan.graders))
        return Finding("found" if leaks else clean, leaks)

    @property
    def _variants(self) -> range:
        """A notebook that has fewer goes round them again."""
        return range(max(blueprint.variant_count for blueprint in self._plan.blueprints))

    def _solution(self) -> Finding:
        return over_variants({number: self._solution_of(number) for number in self._variants})

    def _solution_of(self, number: int) -> Finding:
        graded = self._grade("solution", number, solved=True)
        result = graded.result
        finding = Finding(self._total(result), graded.faults)
        for name, original, cell in self._tests(result):
            if cell.score != cell.max_score or cell.mistakes:
                message = " ".join([*cell.message.split(), _WHY_IT_MAY_FAIL if original.judged else ""])
                finding.problems.append(f"The solution fails the cell {name}: {message.strip()}")
        if finding.problems:
            finding.problems[:0] = _missing_packages(graded)
        if not result.notebooks:
            finding.problems += result.notes
        finding.remarks += result.notes
        return finding

    def _chance_values(self) -> list[str]:
        solutions = self._solutions
        return list(chance_values(self._plan.bundle, solutions))

    def _misleading_reruns(self) -> list[str]:
        return [problem for notebook in self._with_reruns() for problem in misleading_reruns(notebook)]

    def _with_reruns(self) -> Iterator[JudgedNotebook]:
        """Variants share their code, so the first will do."""
        for (name, variant), solution in self._solutions.items():
            if variant == 0 and any(cell.reruns for cell in solution.cells.values()):
                yield self._runner.judged(name)

    def _judged_cells(self, held_out: bool) -> set[str]:
        cells = (cell.plan for solution in self._solutions.values() for cell in solution.cells.values())
        return {plan.name for plan in cells if plan.is_held_out == held_out}

    @cached_property
    def _blanks(self) -> dict[int, Result]:
        return {number: self._grade("blank", number, solved=False).result for number in self._variants}

    def _blank(self, only: set[str] | None = None) -> Finding:
        return over_variants({number: self._gifts(result, only) for number, result in self._blanks.items()})

    def _gifts(self, result: Result, only: set[str] | None) -> Finding:
        advice = " Have it check something that the answer must do."
        gifts = [
            f"An untouched notebook gets marks in the cell {name}.{advice if original.judged else ''}"
            for name, original, cell in self._tests(result)
            if cell.score and (only is None or original.name in only)
        ]
        return Finding(self._total(result), gifts)

    def _grade(self, label: str, variant: int, solved: bool) -> Graded:
        # A file that students are to replace with their own is the source's here.
        files: Files = dict(support_files(self._course, self._assignment))
        for each in self._compiled:
            notebook = answered(each.release, solutions(each.authored) if solved else {})
            if variants := each.blueprint.variants:
                # Not the id that the solution was learnt with, as nothing but the variant may depend on it.
                notebook = with_id(notebook, variants, variants.id_for(variant % variants.count, "a student"))
            files[f"{each.blueprint.name}.ipynb"] = json.dumps(notebook).encode()
        runner = self._runner
        work = replace(self._plan.work(label, Submission()), files=files)
        return grade_submission(runner.bundle, work, runner, self._plan.preprocessors.around_the_run)

    def _tests(self, result: Result) -> Iterator[tuple[str, InstructorCell, CellResult]]:
        for blueprint in self._plan.blueprints:
            for name, cell in result.notebooks.get(blueprint.name, {}).items():
                if blueprint.named[name].role == "test":
                    yield f"{name} of {blueprint.name}.ipynb", blueprint.named[name], cell

    def _total(self, result: Result) -> str:
        cells = [cell for _, _, cell in self._tests(result)]
        return f"{sum(c.score or 0 for c in cells):g} of {sum(c.max_score for c in cells):g} automatic points"


def _missing_packages(graded: Graded) -> Iterator[str]:
    for name, notebook in graded.notebooks.items():
        outputs = [output for cell in json.loads(notebook)["cells"] for output in cell.get("outputs", [])]
        errors = [output["evalue"] for output in outputs if output.get("ename") == "ModuleNotFoundError"]
        for module in re.findall(r"No module named '([\w.]+)'", " ".join(errors))[:1]:
            yield not_installed(name, module)
