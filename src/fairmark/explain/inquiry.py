"""Looking into one suspect cell, in copies of a student's process that is just about to run it."""

from __future__ import annotations

import ast
import builtins
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from fairmark.checks.examples.search import Explanation, Run, closely
from fairmark.checks.source import magics
from fairmark.explain.copies import Copies
from fairmark.explain.edits import Editor
from fairmark.explain.example import failing_example
from fairmark.explain.first_value import FirstValue
from fairmark.explain.probes import RIGHT, Probe
from fairmark.explain.problems import Problem, names_used, setting
from fairmark.explain.program import Function, Program, last_line
from fairmark.explain.reference import Reference
from fairmark.explain.repair import Repair
from fairmark.explain.screen import CopyLost, Screen, Tried, ask
from fairmark.explain.search import Search
from fairmark.grading.job import Step
from fairmark.grading.notebook_runner import RunningNotebook
from fairmark.notebook.code_text import names_bound

_MOST_TRACED = 3  # probes
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


class TellingLine(NamedTuple):
    line: int
    by: str  # as in `Where`
    remark: str  # what leads up to the line's sentence


class Inquiry:
    """`earlier` are cells above it to run again first, because one of them has been fixed or stood in for.

    `answer_names` are those that the solution sets in this cell.
    """

    def __init__(
        self,
        notebook: RunningNotebook,
        copies: Copies,
        problem: Problem,
        cell: Step,
        start: Repair,
        earlier: list[Step],
        failed: set[str],
        reference: Reference,
        answer_names: frozenset[str],
    ) -> None:
        self._copies = copies
        self._cell = cell
        self._start = start
        self._earlier = earlier
        self._failed = failed
        self._reference = reference
        self._bundle = notebook.runner.bundle
        self._trusted = cell.position in problem.trusted
        tests = [*problem.tests, *problem.trusted.get(cell.position, ())]
        self._tests = [step for step in notebook.steps if step.position in tests]
        self._below: list[Step] = []  # what a verification runs after the cell
        self._between: list[Step] = []  # the cells below it that the tests depend on
        for step in notebook.steps:
            if not cell.position < step.position <= max(tests):
                continue
            # Another answer's failed test says nothing of this one, and could take a whole time limit.
            if step in self._tests or step.name not in failed:
                self._below.append(step)
            if step.position in problem.needs and step.role != "test":
                self._between.append(step)
        self._relied_on = _names_relied_on(notebook.steps, self._tests) - answer_names
        self._screen = Screen(self._probes(), copies.send, self._prepare)

    @cached_property
    def tried(self) -> Tried:
        """The student's own text, on every probe that can be trusted."""
        probes = self._screen.probes
        tried = self._screen.measure(self._start.program, range(len(probes)))
        # Where a test passes an answer that differs from the solution's, more than one answer is right.
        open_ended = set()
        for number, probe in enumerate(probes):
            if probe.test and probe.test not in self._failed and tried.scores[number] < RIGHT:
                open_ended.add((probe.kind, probe.name))
        for number, probe in enumerate(probes):
            if (probe.kind, probe.name) in open_ended:
                for part in (tried.scores, tried.outcomes, tried.steps, tried.lines, tried.last_line):
                    part.pop(number, None)
        return tried

    def passes_as_it_is(self) -> bool:
        for number, score in self.tried.scores.items():
            if score < RIGHT and self._screen.probes[number].test:
                return False
        return self._verify(self._start.program.text)

    def search(self, editor: Editor, known: Repair | None, allowance: float) -> Repair | None:
        """`known` is what fixed an equal answer. It counts here only if it passes here."""
        search = Search(self._start, self.tried, editor, self._screen, self._verify, allowance)
        if known and search.passes(known):
            return known
        return search.run_briefly() if self._trusted else search.run()

    def example(self, test: str) -> Explanation:
        def fresh(name: str) -> Run:
            self._copies.open([self._cell, *self._between], self._seconds)
            return closely(self._copies.student(), name)

        parameters = {}
        for function in top_level_functions(self._start.program):
            parameters[function.name] = [argument.arg for argument in function.args.args]
        return failing_example(test, self._screen.probes, self.tried, fresh, parameters)

    def lines_run(self, test: str) -> set[int]:
        """The lines inside the cell's functions that the test's failing probes run."""
        run: set[int] = set()
        for number, lines in self.tried.lines.items():
            if self._screen.probes[number].test == test and self.tried.scores[number] < RIGHT:
                run |= lines
        inside: set[int] = set()
        for function in top_level_functions(self._start.program):
            inside.update(range(function.body[0].lineno, last_line(function) + 1))
        return inside & run

    def telling_line(self, test: str) -> TellingLine | None:
        """A line that is plainly at fault on one of the test's calls."""
        endings = self._wrong_endings(test)
        for number, line in endings.items():
            if "raised" in self.tried.outcomes[number]:
                return TellingLine(line, "raised", "On another input it raises an error.")
        for number, line in endings.items():
            if self._gave_none_wrongly(number) and _is_return(self._start.program.lines[line - 1]):
                remark = "One of its `return` statements gives None where a result is due."
                return TellingLine(line, "returned", remark)
        ran = self.lines_run(test)
        if len(ran) == 1:
            return TellingLine(min(ran), "only", "")
        return None

    def first_wrong_value(self, test: str, editor: Editor, copies: Copies) -> TellingLine | None:
        """`copies` has time of its own, so that a search that found nothing does not use it up."""
        program = self._start.program
        probes = [self._screen.probes[number] for number in self._failing(test)]
        probes = [probe for probe in probes if probe.kind != "test" and "value" in probe.wanted]
        if not probes or program.tree is None:
            return None
        probes.sort(key=lambda probe: (not probe.test, probe.size))
        traced = [probe.request() for probe in probes if probe.name == probes[0].name][:_MOST_TRACED]
        steps = [*self._earlier, self._cell, *self._between] if self._between else self._earlier
        copies.open(steps, helper=FirstValue)
        right_answers = editor.nearest_cells(program)
        line = ask(copies.send, "line", text=program.text, right_answers=right_answers, probes=traced)
        if type(line) is not int or not 0 < line <= len(program.lines) or editor.is_given(program, line):
            return None
        return TellingLine(line, "value", "")

    def _failing(self, test: str) -> list[int]:
        """The test's probes that are wrong, and the fresh ones."""
        wrong = [number for number, score in self.tried.scores.items() if score < RIGHT]
        return [number for number in wrong if self._screen.probes[number].test in (test, "")]

    def _wrong_endings(self, test: str) -> dict[int, int]:
        """For the test's probes that want a value and fail: the line that ran last, if it is this cell's."""
        endings = {}
        for number, line in self.tried.last_line.items():
            probe = self._screen.probes[number]
            if probe.test != test or "value" not in probe.wanted:
                continue
            if self.tried.scores[number] < RIGHT and 0 < line <= len(self._start.program.lines):
                endings[number] = line
        return endings

    def _gave_none_wrongly(self, number: int) -> bool:
        outcome = self.tried.outcomes[number]
        wanted = self._screen.probes[number].wanted
        return "value" in outcome and outcome["value"] is None and wanted["value"] is not None

    def _probes(self) -> list[Probe]:
        # Screening runs the edited cell alone, so it would miss what a later cell computes from it.
        direct = all(_only_defines(step.source) for step in self._between)
        distinct = {}
        for test in self._tests:
            for probe in self._reference.probes.get(test.name, ()):
                if direct or probe.kind == "call":
                    distinct[probe.test, probe.identity] = probe
            classic = not test.exercise and not test.judged
            if direct and classic:
                whole_test = Probe.of_test(test.source, test.name)
                if whole_test:
                    distinct[test.name, ""] = whole_test
        return list(distinct.values())

    @cached_property
    def _seconds(self) -> float:
        """For each cell of a verification."""
        longest = max(self._reference.seconds.get(test.name, 0.5) for test in self._tests)
        return min(self._bundle.policy.cell_seconds, 2 + 6 * longest)

    def _prepare(self) -> bool:
        """Whether a new copy had to be opened for screening."""
        if self._copies.has_trials:
            return False
        steps = list(self._earlier)
        if self._between:
            steps += [self._cell, *self._between]
        self._copies.open(steps)
        return True

    def _verify(self, text: str) -> bool:
        """Whether the real tests pass in a new copy, with this text in the cell."""
        if not setting(text, self._relied_on) <= setting(self._start.program.text, self._relied_on):
            return False
        try:
            running = self._copies.open([*self._earlier, replace(self._cell, source=text)], self._seconds)
        except CopyLost:
            return False
        for step in self._below:
            if step.role != "test":
                running.run(step)
            elif not self._copies.passes(step):
                return False
        return True


def top_level_functions(program: Program) -> list[Function]:
    if program.tree is None:
        return []
    return [node for node in program.tree.body if isinstance(node, Function)]


def _names_relied_on(steps: list[Step], tests: list[Step]) -> set[str]:
    """What the tests take from the instructor's cells or from Python, which no edit may rebind."""
    given = set(dir(builtins))
    for step in steps:
        if step.role in ("locked", "test"):
            given |= names_bound(step.source)
    used: set[str] = set()
    for test in tests:
        used |= names_used(test.source)
    return used & given


def _only_defines(source: str) -> bool:
    tree = magics.parse(source)
    if tree is None:
        return False
    return all(isinstance(node, _DEFINITIONS) for node in tree.body)


def _is_return(line: str) -> bool:
    words = line.partition("(")[0].split()
    return bool(words) and words[0] == "return"
