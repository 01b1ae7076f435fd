"""The audit of `%%judge` cells: guesses that pass, and mutants that survive."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from nbgrader.preprocessors import ClearSolutions
from traitlets.config import Config

from fairmark.build.typed_in import typed_in_values
from fairmark.grading.job import Step
from fairmark.grading.judged import marking
from fairmark.grading.judged.notebook import JudgedNotebook
from fairmark.grading.judged.solution import JudgedCell, Solution
from fairmark.grading.judged.stage import follow
from fairmark.grading.notebook_runner import NotebookRunner
from fairmark.judge.audit.chance_order import order_warnings
from fairmark.judge.audit.exercises import Finding, over_variants
from fairmark.judge.audit.guesses import guesses_at_cell
from fairmark.judge.audit.mutants import mutated_cells
from fairmark.runner.session import Session

MOST_MUTANTS = 40  # of one cell
_LEAST_SECONDS, _TIMES_THE_SOLUTIONS = 1, 5  # for a mutant, which may never end


def audit_judged_cells(runner: NotebookRunner, config: Config) -> Iterator[tuple[str, Finding]]:
    for blueprint in (blueprint for blueprint in runner.bundle.blueprints if blueprint.solution):
        name, notebook = blueprint.name, runner.judged(blueprint.name)
        prefix = f"{name}: " if len(runner.bundle.blueprints) > 1 else ""
        numbers = range(blueprint.variant_count)
        guesses = {number: _guesses(name, runner.solutions[name, number]) for number in numbers}
        yield f"{prefix}guesses", over_variants(guesses)
        yield f"{prefix}typed-in values", typed_in_values(notebook)
        for answer, finding in _mutants(notebook, ClearSolutions(config=config)):
            yield f"{prefix}{answer}: mutants", finding


def weak_checks(cell: JudgedCell, solution: Solution) -> list[str]:
    """A sentence on each check that could pass a wrong answer or fail a right one."""
    answers = [step.source for step in solution.steps if step.name in cell.plan.tested_cells]
    return [*cell.plan.warnings, *order_warnings(cell.key, answers), *guesses_at_cell(cell.key)]


def unrepeated(notebook: str, solution: Solution) -> Iterator[str]:
    names = [f"`{name}`" for name, cell in solution.cells.items() if cell.needs_repeat and not cell.repeats]
    if names:
        yield (
            f"Note: in {notebook}.ipynb, the judge cannot repeat {', '.join(names)} from outside the "
            "notebook. An answer that tampers could sway an assert or a calculation there, as in nbgrader, "
            "but not the comparison that `same_as_solution` makes."
        )


def _guesses(notebook: str, solution: Solution) -> Finding:
    cells = solution.cells
    guessed = sum(any(guesses_at_cell(cell.key)) for cell in cells.values())
    remarks = [f"warning, in {name}: {text}" for name in cells for text in weak_checks(cells[name], solution)]
    remarks += unrepeated(notebook, solution)
    return Finding(f"a guess passes {guessed} of {len(cells)} judged cells", [], remarks)


def _mutants(notebook: JudgedNotebook, markers: ClearSolutions) -> Iterator[tuple[str, Finding]]:
    solution = notebook.solution
    tested = {name for cell in solution.cells.values() for name in cell.plan.tested_cells}
    with notebook.sessions.start() as session:
        for count, step in enumerate(solution.steps):
            if step.role == "answer" and step.name in tested:
                yield step.name, _try_mutants(_Trials(notebook, session, count), step, markers)
            follow(session, step, solution, with_hidden=solution.together)


def _try_mutants(trials: _Trials, answer: Step, markers: ClearSolutions) -> Finding:
    lines = _solution_lines(answer.source, markers.begin_solution_delimeter, markers.end_solution_delimeter)
    mutants = list(islice(mutated_cells(answer.source, lines), 1000))
    if not mutants:
        return Finding("none, as it has nothing that we change")
    stride = -(-len(mutants) // MOST_MUTANTS)  # so that they are spread over the whole cell
    mutants = mutants[::stride]

    trials.time(answer)
    alive = [text for text, tree in mutants if trials.passes(replace(answer, source=ast.unparse(tree)))]
    remarks = [f"survives: {mutant}" for mutant in alive]
    if alive:
        remarks.append("Add a line that tells these from the solution, unless they are right too.")
    return Finding(f"{len(mutants) - len(alive)} of {len(mutants)} caught", [], remarks)


class _Trials:
    """Of other answers in place of the solution's step at `count`. The session has run those above it."""

    def __init__(self, notebook: JudgedNotebook, session: Session, count: int) -> None:
        self._notebook, self._session = notebook, session
        self._below = notebook.solution.steps[count + 1 :]
        self._seconds, self._longest = notebook.sessions.seconds, 0.0

    def time(self, solution: Step) -> None:
        self.passes(solution)
        self._seconds = max(_LEAST_SECONDS, _TIMES_THE_SOLUTIONS * self._longest)

    def passes(self, answer: Step) -> bool:
        cells = self._notebook.solution.cells
        for count, step in enumerate(self._below):
            is_its_test = step.judged and answer.name in cells[step.name].plan.tested_cells
            if is_its_test and not self._passes_one(cells[step.name], answer, self._below[:count]):
                return False
        return True

    def _passes_one(self, cell: JudgedCell, answer: Step, between: list[Step]) -> bool:
        solution = self._notebook.solution
        with self._session.copy(self._seconds) as copy:
            if not follow(copy, answer, solution).completed:
                return False
            for step in between:
                follow(copy, step, solution, with_hidden=solution.together)
            passed = marking.passes(cell, copy, self._notebook.judge)
        self._longest = max(self._longest, copy.seconds_used)
        return passed


def _solution_lines(source: str, begin: str, end: str) -> set[int]:
    """Students are given the rest, so they will not get that wrong."""
    inside, lines = begin not in source, set()
    for number, line in enumerate(source.split("\n"), start=1):
        inside = (inside or begin in line) and end not in line
        if inside:
            lines.add(number)
    return lines
