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
from fairmark.explain.inquiry import Inquiry, top_level_functions
from fairmark.explain.problems import Problem
from fairmark.explain.program import Program, last_line, tidied
from fairmark.explain.reference import LEAST_BUDGET, Reference, references
from fairmark.explain.repair import Repair
from fairmark.explain.screen import CopyLost
from fairmark.explain.task import Explained, Task
from fairmark.grading import inert_selfcheck
from fairmark.grading.job import Step
from fairmark.grading.notebook_runner import NotebookRunner, RunningNotebook
from fairmark.notebook.code_text import names_bound

_SHARE_FOR_EDITS = 0.75  # of the budget; the rest is for the first wrong value


def explain_submission(runner: NotebookRunner, task: Task) -> Explained:
    explained = Explained()
    last_notebook = task.problems[-1].notebook
    try:
        learnt = references(runner, task.solution)
        with closing(runner.notebooks(replace(task.job, files=task.files))) as notebooks:
            for notebook in notebooks:
                reference = learnt.get(notebook.name, Reference())
                is_last = notebook.name == last_notebook
                _Walk(notebook, task, reference, explained).run(to_the_end=not is_last)
                if is_last:
                    break
    except Exception as error:
        disk_is_full = getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT)
        if isinstance(error, FairmarkError) or disk_is_full:
            raise
        explained.fault = traceback.format_exc()  # no notebook may stop the batch
    return explained


@dataclass
class _Fixed:
    cell: Step
    repair: Repair
    lines_run: dict[str, set[int]]  # by test


class _Walk:
    """Runs a notebook as grading did, and stops before each suspect cell to look into it.

    `_fixed` holds the best fix so far for each wrong answer. An answer that uses a wrong one is looked into
    with that one's fix in place. The fixes become findings at the end, as a later suspect may have a better.
    """

    def __init__(
        self, notebook: RunningNotebook, task: Task, reference: Reference, explained: Explained
    ) -> None:
        self._notebook = notebook
        self._task = task
        self._reference = reference
        self._explained = explained
        notebook.marking = None  # that has been done
        self._steps = {step.position: step for step in notebook.steps}
        self._lost = task.lost.get(notebook.name, {})
        problems = [problem for problem in task.problems if problem.notebook == notebook.name]
        self._problems = [problem for problem in problems if problem.suspects]
        self._blueprint = notebook.blueprint
        self._solutions = {
            step.name: step.source
            for step in task.solution.notebooks.get(notebook.name, ())
            if step.role == "answer"
        }
        self._fixed: dict[int, _Fixed] = {}  # by the position of the problem's answer

    def run(self, to_the_end: bool) -> None:
        last_suspect = max((problem.suspects[-1] for problem in self._problems), default=-1)
        for step in self._notebook.steps:
            for problem in self._problems:
                if step.position in problem.suspects:
                    copies = Copies(self._notebook, _SHARE_FOR_EDITS * self._budget(problem))
                    with copies, suppress(CopyLost, RecursionError):
                        self._look_into(problem, step, copies)
            if step.position >= last_suspect and not to_the_end:
                break
            self._run(step)
        for problem in self._problems:
            if fixed := self._fixed.get(problem.answer):
                for test in self._failed_tests(problem):
                    self._finding(test).change = _change(fixed, test)

    def _allowance(self, problem: Problem) -> float:
        cells = [self._steps[position].name for position in (problem.answer, *problem.tests)]
        return self._reference.allowance(cells)

    def _budget(self, problem: Problem) -> float:
        """Seconds for each of its suspects."""
        return LEAST_BUDGET * self._allowance(problem) / len(problem.suspects)

    def _run(self, step: Step) -> None:
        notebook = self._notebook
        where = self._lost[step.name].where if step.name in self._lost else None
        if not where or where.by != "stopped":
            notebook.run(step)
        elif step.exercise:  # there is no need to wait for its time limit a second time
            notebook.session.run(inert_selfcheck.skip_experiments(step.exercise))

    def _look_into(self, problem: Problem, cell: Step, copies: Copies) -> None:
        earlier = self._mended_above(problem, cell)
        if earlier is None:
            return
        tests = self._failed_tests(problem)
        if all(NOT_ATTEMPTED in self._lost[test].mistakes for test in tests):
            return
        inquiry = Inquiry(
            self._notebook,
            copies,
            problem,
            cell,
            start=Repair.of(tidied(cell.source).text),
            earlier=earlier,
            failed=set(self._lost),
            reference=self._reference,
            answer_names=names_bound(self._solutions.get(cell.name, "")),
        )
        if inquiry.passes_as_it_is():
            self._share_fix(problem)
            return
        lines_run = {test: inquiry.lines_run(test) for test in tests}
        # What an example gives is shown, so its copy must not be one that needs a fix or a stand-in.
        if cell.position == problem.answer and not problem.broken:
            for test in tests:
                self._describe_failure(problem, cell, inquiry, test)
        if self._needs_search(problem, cell):
            self._search(problem, cell, inquiry, lines_run)
        if cell.position == problem.answer and problem.answer not in self._fixed:
            copies.close()
            self._trace(problem, cell, inquiry)

    def _trace(self, problem: Problem, cell: Step, inquiry: Inquiry) -> None:
        """For the tests that still have no line."""
        with Copies(self._notebook, (1 - _SHARE_FOR_EDITS) * self._budget(problem)) as copies:
            for test in self._failed_tests(problem):
                finding = self._finding(test)
                if finding.where or self._lost[test].where:
                    continue
                if telling := inquiry.first_wrong_value(test, self._editor(cell), copies):
                    finding.where = _where(cell, telling.line, telling.by)

    def _share_fix(self, problem: Problem) -> None:
        """For an answer that passes once the wrong one that it uses is fixed: that fix is this one's too."""
        if len(problem.broken) != 1:
            return
        if other := self._fixed.get(problem.broken[0]):
            self._fixed[problem.answer] = replace(other, lines_run={})

    def _describe_failure(self, problem: Problem, cell: Step, inquiry: Inquiry, test: str) -> None:
        """What can be found with no edit: a failing example, and a line that is plainly at fault."""
        finding = self._finding(test)
        if self._lacks_an_example(test):
            explanation = inquiry.example(test)
            finding.lines = "\n".join(explanation.all_lines).splitlines()
            finding.example = explanation.example
            finding.where = explanation.where
        if finding.where or len(problem.suspects) != 1:
            return
        if telling := inquiry.telling_line(test):
            finding.remark = telling.remark
            finding.where = _where(cell, telling.line, telling.by)

    def _needs_search(self, problem: Problem, cell: Step) -> bool:
        if problem.key in self._task.known:
            # An equal answer has been searched, so only the cell that was fixed there is worth a look.
            known = self._task.known[problem.key]
            if not known or known.original.text != tidied(cell.source).text:
                return False
        # An edit that keeps a helper right on all of its own cases cannot be making up for this answer.
        best = self._fixed.get(problem.answer)
        return best is None or best.cell.position not in problem.trusted

    def _search(self, problem: Problem, cell: Step, inquiry: Inquiry, lines_run: dict[str, set[int]]) -> None:
        known = self._task.known.get(problem.key)
        repair = inquiry.search(self._editor(cell), known, self._allowance(problem))
        best = self._fixed.get(problem.answer)
        if repair is not None:
            is_best = best is None or repair.cost <= best.repair.cost
            if is_best:
                best = self._fixed[problem.answer] = _Fixed(cell, repair, lines_run)
        self._explained.searched[problem.key] = best.repair.bare() if best else None

    def _editor(self, cell: Step) -> Editor:
        names_above: list[str] = []  # the nearest first
        for step in reversed(self._notebook.steps):
            if step.position < cell.position and step.role != "test":
                names_above += sorted(names_bound(step.source))
        original = self._blueprint.named.get(cell.name)
        stub = original.source if original else ""
        return Editor(self._solutions.get(cell.name, ""), stub, names_above, self._classmates(cell))

    def _classmates(self, cell: Step) -> list[str]:
        return self._task.right_answers.get((self._notebook.name, cell.name), [])

    def _mended_above(self, problem: Problem, cell: Step) -> list[Step] | None:
        """The needed cells above this one, from the first wrong answer on, with those answers made right.

        None if that cannot be done. Beside a wrong answer, an edit might only make up for its fault.
        """
        texts = self._right_texts(problem)
        if texts is None or max(texts, default=-1) >= cell.position:
            return None
        first = min(texts, default=cell.position)
        mended = []
        for position in problem.needs:
            if first <= position < cell.position and self._steps[position].role != "test":
                step = self._steps[position]
                mended.append(replace(step, source=texts.get(position, step.source)))
        return mended

    def _right_texts(self, problem: Problem) -> dict[int, str] | None:
        """By position, what makes right the wrong answers that this one uses. None if one has nothing."""
        # The judge charges a mistake once, and so marks with a right answer in the wrong one's place.
        forgives = not any(_is_classic(self._steps[position]) for position in problem.tests)
        texts = {}
        for answer in problem.broken:
            fixed = self._fixed.get(answer)
            solution = self._solutions.get(self._steps[answer].name)
            if fixed:
                texts[fixed.cell.position] = fixed.repair.program.text
            elif forgives and solution:
                texts[answer] = solution
            else:
                return None
        return texts

    def _lacks_an_example(self, test: str) -> bool:
        """Grading has already looked for one in all but classic tests."""
        original, result = self._blueprint.named[test], self._lost[test]
        return not (original.exercise or original.judged or result.example or STUB_LEFT_IN in result.mistakes)

    def _failed_tests(self, problem: Problem) -> list[str]:
        names = [self._steps[position].name for position in problem.tests]
        return [name for name in names if name in self._lost]

    def _finding(self, test: str) -> Finding:
        return self._explained.findings.setdefault((self._notebook.name, test), Finding())


def _is_classic(test: Step) -> bool:
    return not test.exercise and not test.judged


def _change(fixed: _Fixed, test: str) -> Change:
    repair = fixed.repair
    places = repair.places
    lines = sorted(places)
    # A cell may hold several functions, each with its own fault and its own test.
    if ran := fixed.lines_run.get(test):
        tested = [line for line in lines if not ran.isdisjoint(_around(repair.original, line))]
        lines = tested or lines
    pointers = [Pointer(_where(fixed.cell, line, "edit"), places[line]) for line in lines]
    before, after = repair.changed_lines()
    return Change(pointers, repair.label, before, after)


def _around(program: Program, line: int) -> range:
    """The lines of the function that holds this line, or else of the whole cell."""
    for function in top_level_functions(program):
        span = range(function.lineno, last_line(function) + 1)
        if line in span:
            return span
    return range(1, len(program.lines) + 1)


def _where(cell: Step, line: int, by: str) -> Where:
    """`line` counts in the tidied text, and the result in the cell as the student wrote it."""
    number = tidied(cell.source).origins[line - 1]
    return Where(cell.name, number, by, cell.source.split("\n")[number - 1].strip())
