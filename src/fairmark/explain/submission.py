"""Explaining one submission: a function from values to a value, the same here and on a cluster."""

from __future__ import annotations

import errno
import traceback
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from fairmark.basics.errors import FairmarkError
from fairmark.checks.exercises.hints import STUB_LEFT_IN
from fairmark.checks.exercises.verdict import NOT_ATTEMPTED
from fairmark.checks.results import Where
from fairmark.explain.copies import Copies
from fairmark.explain.edits import Editor
from fairmark.explain.findings import Change, Finding, Pointer
from fairmark.explain.inquiry import Inquiry
from fairmark.explain.problems import Problem
from fairmark.explain.program import Function, Program, last_line, tidied
from fairmark.explain.reference import Reference, references
from fairmark.explain.repair import Repair
from fairmark.explain.screen import CopyLost
from fairmark.explain.task import Explained, Task
from fairmark.grading import inert_selfcheck
from fairmark.grading.job import Step
from fairmark.grading.notebook_runner import NotebookRunner, RunningNotebook
from fairmark.notebook.code_text import names_bound

MOST_SECONDS = 20  # of the student's code, in all the copies for one cell


def explain_submission(runner: NotebookRunner, task: Task) -> Explained:
    explained = Explained()
    last = task.problems[-1].notebook
    try:
        learnt = references(runner, task.solution)
        with closing(runner.notebooks(replace(task.job, files=task.files))) as notebooks:
            for notebook in notebooks:
                reference = learnt.get(notebook.name, Reference())
                _Walk(notebook, task, reference, explained).run(to_the_end=notebook.name != last)
                if notebook.name == last:
                    break
    except Exception as error:
        if isinstance(error, FairmarkError) or getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT):
            raise
        explained.fault = traceback.format_exc()  # no notebook may stop the batch
    return explained


@dataclass
class _Fixed:
    cell: Step
    repair: Repair
    lines_run: dict[str, set[int]]  # by test


class _Walk:
    """Runs a notebook as grading did, and stops before each suspect cell to look into it."""

    def __init__(
        self, notebook: RunningNotebook, task: Task, reference: Reference, explained: Explained
    ) -> None:
        self._notebook, self._task, self._reference, self._explained = notebook, task, reference, explained
        notebook.marking = None  # that has been done
        self._steps = {step.position: step for step in notebook.steps}
        self._lost = task.lost.get(notebook.name, {})
        self._problems = [each for each in task.problems if each.notebook == notebook.name and each.suspects]
        self._blueprint = next(
            each for each in notebook.runner.bundle.blueprints if each.name == notebook.name
        )
        self._solutions = {
            step.name: step.source
            for step in task.solution.notebooks.get(notebook.name, ())
            if step.role == "answer"
        }
        self._fixed: dict[int, _Fixed] = {}  # by the position of the problem's answer

    def run(self, to_the_end: bool) -> None:
        last = max((problem.suspects[-1] for problem in self._problems), default=-1)
        for step in self._notebook.steps:
            for problem in self._problems:
                if step.position in problem.suspects:
                    with Copies(self._notebook, MOST_SECONDS) as copies, suppress(CopyLost, RecursionError):
                        self._look_into(problem, step, copies)
            if step.position >= last and not to_the_end:
                break
            self._run(step)
        for problem in self._problems:
            if fixed := self._fixed.get(problem.answer):
                for test in self._failed_tests(problem):
                    self._finding(test).change = _change(fixed, test)

    def _run(self, step: Step) -> None:
        notebook = self._notebook
        where = self._lost[step.name].where if step.name in self._lost else None
        if not where or where.by != "stopped":
            notebook.run(step)
        elif step.exercise:  # there is no need to wait for its time limit a second time
            notebook.session.run(inert_selfcheck.skip_experiments(step.exercise))

    def _look_into(self, problem: Problem, cell: Step, copies: Copies) -> None:
        earlier, tests = self._mended_above(problem, cell), self._failed_tests(problem)
        if earlier is None or all(NOT_ATTEMPTED in self._lost[test].mistakes for test in tests):
            return
        start, failed = Repair.of(tidied(cell.source).text), set(self._lost)
        inquiry = Inquiry(
            self._notebook,
            copies,
            problem,
            cell,
            start,
            earlier,
            failed,
            self._reference,
            names_bound(self._solutions.get(cell.name, "")),
        )
        if inquiry.passes_as_it_is():
            # The other answer's fix is this one's too.
            if len(problem.broken) == 1 and (other := self._fixed.get(problem.broken[0])):
                self._fixed[problem.answer] = replace(other, lines_run={})
            return
        lines_run = {test: inquiry.lines_run(test) for test in tests}
        # What an example gives is shown, so its copy must not be one that needs a fix or a stand-in.
        if cell.position == problem.answer and not problem.broken:
            for test in tests:
                finding = self._finding(test)
                if self._lacks_an_example(test):
                    found = inquiry.example(test)
                    finding.lines = "\n".join(found.all_lines).splitlines()
                    finding.example, finding.where = found.example, found.where
                if not finding.where and len(problem.suspects) == 1 and (told := inquiry.telling_line(test)):
                    line, by, finding.remark = told
                    finding.where = _where(cell, line, by)
        self._search(problem, cell, inquiry, lines_run)

    def _search(self, problem: Problem, cell: Step, inquiry: Inquiry, lines_run: dict[str, set[int]]) -> None:
        known, best = self._task.known.get(problem.key), self._fixed.get(problem.answer)
        if problem.key in self._task.known and (not known or known.original.text != tidied(cell.source).text):
            return
        # An edit that keeps a helper right on all of its own cases cannot be making up for this answer.
        if best and best.cell.position in problem.trusted:
            return
        original = self._blueprint.named.get(cell.name)
        above = [step for step in self._notebook.steps if step.position < cell.position]
        names = [n for step in above[::-1] if step.role != "test" for n in sorted(names_bound(step.source))]
        editor = Editor(self._solutions.get(cell.name, ""), original.source if original else "", names)
        repair = inquiry.search(editor, known)
        if repair and (not best or repair.cost <= best.repair.cost):
            best = self._fixed[problem.answer] = _Fixed(cell, repair, lines_run)
        self._explained.searched[problem.key] = best.repair.bare() if best else None

    def _mended_above(self, problem: Problem, cell: Step) -> list[Step] | None:
        """The needed cells above this one, from the first wrong answer on, with those answers made right.

        None if that cannot be done. Beside a wrong answer, an edit might only make up for its fault.
        """
        # The judge charges a mistake once, and so marks with a right answer in the wrong one's place.
        forgives = all(self._steps[each].exercise or self._steps[each].judged for each in problem.tests)
        texts = {}
        for answer in problem.broken:
            if fixed := self._fixed.get(answer):
                texts[fixed.cell.position] = fixed.repair.program.text
            elif forgives and self._solutions.get(self._steps[answer].name):
                texts[answer] = self._solutions[self._steps[answer].name]
            else:
                return None
        if max(texts, default=-1) >= cell.position:
            return None
        first = min(texts, default=cell.position)
        steps = [self._steps[each] for each in problem.needs if first <= each < cell.position]
        return [replace(s, source=texts.get(s.position, s.source)) for s in steps if s.role != "test"]

    def _lacks_an_example(self, test: str) -> bool:
        """Grading has already looked for one in all but classic tests."""
        original, result = self._blueprint.named[test], self._lost[test]
        return not (original.exercise or original.judged or result.example or STUB_LEFT_IN in result.mistakes)

    def _failed_tests(self, problem: Problem) -> list[str]:
        return [self._steps[each].name for each in problem.tests if self._steps[each].name in self._lost]

    def _finding(self, test: str) -> Finding:
        return self._explained.findings.setdefault((self._notebook.name, test), Finding())


def _change(fixed: _Fixed, test: str) -> Change:
    repair = fixed.repair
    places = {line: edit.place for line, edit in zip(repair.lines, repair.edits, strict=True)}
    for line, edit in zip(repair.lines, repair.edits, strict=True):
        places[line] = "at" if edit.place != places[line] else edit.place
    # A cell may hold several functions, each with its own fault and its own test.
    ran = fixed.lines_run.get(test)
    lines = [line for line in sorted(places) if not ran or not ran.isdisjoint(_around(repair.original, line))]
    pointers = [Pointer(_where(fixed.cell, line, "edit"), places[line]) for line in lines or sorted(places)]
    return Change(pointers, repair.label, *repair.changed_lines())


def _around(program: Program, line: int) -> range:
    """The lines of the function that holds this line, or else of the whole cell."""
    functions = [node for node in (program.tree.body if program.tree else ()) if isinstance(node, Function)]
    spans = (range(node.lineno, last_line(node) + 1) for node in functions)
    return next((span for span in spans if line in span), range(1, len(program.lines) + 1))


def _where(cell: Step, line: int, by: str) -> Where:
    """`line` counts in the tidied text, and the result in the cell as the student wrote it."""
    number = tidied(cell.source).origins[line - 1]
    return Where(cell.name, number, by, cell.source.split("\n")[number - 1].strip())
