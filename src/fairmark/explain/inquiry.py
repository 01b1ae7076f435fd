"""Looking into one suspect cell, in copies of a student's process that is just about to run it."""

from __future__ import annotations

import ast
import builtins
from dataclasses import replace
from functools import cached_property

from fairmark.checks.examples.search import Explanation, Run, closely
from fairmark.explain.copies import Copies
from fairmark.explain.edits import Editor
from fairmark.explain.example import failing_example
from fairmark.explain.probes import RIGHT, Probe
from fairmark.explain.problems import Problem, names_used, setting
from fairmark.explain.program import Function, last_line
from fairmark.explain.reference import Reference
from fairmark.explain.repair import Repair
from fairmark.explain.screen import CopyLost, Screen, Tried
from fairmark.explain.search import Search
from fairmark.grading.job import Step
from fairmark.grading.notebook_runner import RunningNotebook
from fairmark.notebook import code_text
from fairmark.notebook.code_text import names_bound

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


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
        self._copies, self._cell, self._start, self._earlier = copies, cell, start, earlier
        self._failed, self._reference = failed, reference
        self._bundle = notebook.runner.bundle
        self._trusted = cell.position in problem.trusted
        tests = [*problem.tests, *problem.trusted.get(cell.position, ())]
        self._tests = [step for step in notebook.steps if step.position in tests]
        below = [step for step in notebook.steps if cell.position < step.position <= max(tests)]
        # Another answer's failed test says nothing of this one, and could take a whole time limit.
        self._below = [step for step in below if step in self._tests or step.name not in failed]
        self._between = [step for step in below if step.position in problem.needs and step.role != "test"]
        # What the tests take from the instructor's cells or from Python, which no edit may rebind.
        given = (names_bound(step.source) for step in notebook.steps if step.role in ("locked", "test"))
        used = set().union(*(names_used(step.source) for step in self._tests))
        self._relied_on = used & set(dir(builtins)).union(*given) - answer_names
        self._screen = Screen(self._probes(), copies.send, self._prepare)

    @cached_property
    def tried(self) -> Tried:
        """The student's own text, on every probe that can be trusted."""
        probes = self._screen.probes
        tried = self._screen.measure(self._start.program, range(len(probes)))
        # Where a test passes an answer that differs from the solution's, more than one answer is right.
        open_ended = {
            (probe.kind, probe.name)
            for number, probe in enumerate(probes)
            if probe.test and probe.test not in self._failed and tried.scores[number] < RIGHT
        }
        for number, probe in enumerate(probes):
            if (probe.kind, probe.name) in open_ended:
                for part in (tried.scores, tried.outcomes, tried.steps, tried.lines):
                    part.pop(number, None)
        return tried

    def passes_as_it_is(self) -> bool:
        probes, scores = self._screen.probes, self.tried.scores
        seen_to_fail = any(score < RIGHT and probes[number].test for number, score in scores.items())
        return not seen_to_fail and self._verify(self._start.program.text)

    def search(self, editor: Editor, known: Repair | None = None) -> Repair | None:
        """`known` is what fixed an equal answer. It counts here only if it passes here."""
        search = Search(self._start, self.tried, editor, self._screen, self._verify)
        if known and search.passes(known):
            return known
        return search.run_briefly() if self._trusted else search.run()

    def example(self, test: str) -> Explanation:
        def fresh(name: str) -> Run:
            self._copies.open([self._cell, *self._between], self._seconds)
            return closely(self._copies.student(), name)

        tree = self._start.program.tree
        functions = [node for node in (tree.body if tree else ()) if isinstance(node, Function)]
        parameters = {node.name: [each.arg for each in node.args.args] for node in functions}
        return failing_example(test, self._screen.probes, self.tried, fresh, parameters)

    def lines_run(self, test: str) -> set[int]:
        """The lines inside the cell's functions that the test's failing probes run."""
        probes, tried, tree = self._screen.probes, self.tried, self._start.program.tree
        failing = [n for n in tried.lines if probes[n].test == test and tried.scores[n] < RIGHT]
        bodies = [node for node in (tree.body if tree else ()) if isinstance(node, Function)]
        inside = {line for node in bodies for line in range(node.body[0].lineno, last_line(node) + 1)}
        return inside & set().union(*(tried.lines[number] for number in failing))

    def telling_line(self, test: str) -> tuple[int, str, str] | None:
        """A line that is plainly at fault on one of the test's calls, with its `by` and a sentence."""
        probes, tried, lines = self._screen.probes, self.tried, self._start.program.lines
        failing = [
            number
            for number, line in tried.last_line.items()
            if probes[number].test == test and "value" in probes[number].wanted
            if tried.scores[number] < RIGHT and 0 < line <= len(lines)
        ]
        for number in failing:
            if "raised" in tried.outcomes[number]:
                return tried.last_line[number], "raised", "On another input it raises an error."
        for number in failing:
            line = tried.last_line[number]
            gave_none = tried.outcomes[number].get("value", 0) is None is not probes[number].wanted["value"]
            if gave_none and lines[line - 1].split("(")[0].split()[:1] == ["return"]:
                return line, "returned", "One of its `return` statements gives None where a result is due."
        ran = self.lines_run(test)
        return (min(ran), "only", "") if len(ran) == 1 else None

    def _probes(self) -> list[Probe]:
        # Screening runs the edited cell alone, so it would miss what a later cell computes from it.
        trees = [code_text.parse(step.source) for step in self._between]
        direct = all(tree and all(isinstance(node, _DEFINITIONS) for node in tree.body) for tree in trees)
        found = {}
        for test in self._tests:
            for probe in self._reference.probes.get(test.name, ()):
                if direct or probe.kind == "call":
                    found[probe.test, probe.identity] = probe
            classic = not test.exercise and not test.judged
            if direct and classic and (whole := Probe.of_test(test.source, test.name)):
                found[test.name, ""] = whole
        return list(found.values())

    @cached_property
    def _seconds(self) -> float:
        """For each cell of a verification."""
        longest = max(self._reference.seconds.get(test.name, 0.5) for test in self._tests)
        return min(self._bundle.policy.cell_seconds, 2 + 6 * longest)

    def _prepare(self) -> bool:
        """Whether a new copy had to be opened for screening."""
        if self._copies.has_trials:
            return False
        self._copies.open([*self._earlier, *([self._cell, *self._between] if self._between else [])])
        return True

    def _verify(self, text: str) -> bool:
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
