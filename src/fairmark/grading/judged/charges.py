"""Marking a judged cell again with earlier cells put right, for the rule in judge/charge_once/rule.py.

`Charges` follows the notebook as it runs. It knows which cells have cost marks, which passed a test, and
which variables are known to be right. When a test fails, `earlier_cells` finds the cells that may have spoilt
it, and `Charges` sorts them into `Suspects`. `_Earlier` then marks the test in a notebook where some of those
are the instructor's.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from fairmark.checks.exercises.hints import does_something
from fairmark.checks.source import flow
from fairmark.checks.values.show import quoted
from fairmark.grading.job import Step
from fairmark.grading.judged.marking import Marker
from fairmark.grading.judged.solution import JudgedCell, label
from fairmark.grading.judged.stage import DRAWS, Stage
from fairmark.grading.judged.tried import Mark
from fairmark.judge.charge_once import earlier_cells
from fairmark.judge.charge_once.blame import Blame, Cause
from fairmark.judge.charge_once.earlier_cells import CHANCE, FILES, Cell
from fairmark.judge.charge_once.putting_right import beyond_putting_right, put_right
from fairmark.judge.charge_once.rule import charge_once
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint
from fairmark.runner.opening import only_sets_constants

_UNNAMED = {CHANCE, FILES, flow.SHELL}
_SAME_MISTAKE = "It uses your {}, from which a wrong answer above was made, so this may be the same mistake."


@dataclass
class Suspects:
    """Earlier cells by position, each with the names that it may have spoilt."""

    charged: dict[int, set[str]] = field(default_factory=dict)
    other_forms: dict[int, set[str]] = field(default_factory=dict)
    unproved: dict[int, set[str]] = field(default_factory=dict)  # they passed, and may yet be at fault
    drew: bool = False  # one may have moved a random generator
    # Those that moved one in a variable. A `rerun` would draw again in them, so they must be put right.
    drawing: set[int] = field(default_factory=set)
    reused: dict[str, int] = field(default_factory=dict)  # given names that the student took, and where


class _Notebook(NamedTuple):
    steps: list[Step]
    fork_at: int  # how many of them come before the answer under test


class Charges:
    """For one notebook. Positions count in `steps`, which grows as the notebook runs."""

    def __init__(self, stage: Stage, marker: Marker, blueprint: Blueprint) -> None:
        self._stage = stage
        self._marker = marker
        self._blueprint = blueprint
        self.steps: list[Step] = []
        self.cells: list[Cell] = []
        self._tested: set[int] = set()
        self.charged: set[int] = set()
        self._settled: dict[int, set[str]] = {}  # variables that were compared whole, and so are right
        self._other_forms: dict[int, set[str]] = {}  # those of them that differ in order, type or the like

        solution = stage.solution
        self._answers = {step.name: step.source for step in solution.steps if step.role == "answer"}

    def after(self, step: Step, lost: bool = False, mark: Mark | None = None) -> None:
        """Note a step that has run. `lost` says that it is a test, and lost marks or may yet do so."""
        solution = self._stage.solution
        own = self.own_cells(step) if step.role == "test" else set()
        judged = solution.cells.get(step.name) if step.judged else None
        is_added = step.role == "plain" and code_text.plain(step.source) not in self._blueprint.texts
        if variants := self._blueprint.variants:  # typing an id is no change of the student's
            is_added &= not (
                only_sets_constants(step.source) and flow.names_bound(step.source) == {variants.name}
            )
        source = judged.plan.text.source if judged else step.source
        cell = Cell(
            source,
            is_students=is_added or step.role == "answer",
            solution=self._answers.get(step.name, ""),
            solution_sets=solution.sets.get(label(step), frozenset()),
            tested=frozenset(own),
        )
        self.steps.append(step)
        self.cells.append(cell)
        self._tested |= own
        if lost:
            self.charged |= own
        elif judged and mark:
            self._note_pass(own, judged, mark)

    def _note_pass(self, own: set[int], judged: JudgedCell, mark: Mark) -> None:
        for position in own:
            self._settled.setdefault(position, set()).update(judged.plan.compared_whole)
            names = self.cells[position].solution_sets
            if mark.verdict.other_form:
                names = names & self._made_from(position, {name for _, name in judged.plan.subjects})
            else:
                names = names.intersection(mark.verdict.inexact)
            if names:
                self._other_forms[position] = set(names)

    def _made_from(self, position: int, names: set[str]) -> set[str]:
        """These names, and those that a cell makes from them. Its others share none of their form."""
        made = set(names)
        for statement in self.cells[position].statements:
            if statement.reads & made:
                made |= statement.writes
        return made

    def own_cells(self, test: Step) -> set[int]:
        """The answer cells that a test is about, and any cell that the student added to do their work."""
        subjects = self._stage.solution.subjects.get(test.name, set())
        cells = {cell for cell, _ in subjects}
        names = {name for _, name in subjects}
        own = set()
        for position, step in enumerate(self.steps):
            if step.role == "answer" and step.name in cells:
                own.add(position)
        # An added cell counts from just above the first answer onwards.
        start = min(own, default=0)
        while start and self.steps[start - 1].role == "plain":
            start -= 1
        for position in range(start, len(self.steps)):
            is_added = self.cells[position].is_students and self.steps[position].role == "plain"
            if is_added and self._written_in([position]) & names:
                own.add(position)
        return own

    def _written_in(self, positions: Iterable[int]) -> set[str]:
        """The names that these cells may set or change."""
        written: set[str] = set()
        for position in positions:
            for statement in self.cells[position].statements:
                written |= statement.writes
        return written

    def to_watch(self, test: Step) -> list[str]:
        """Those of a test's own cells that work something out when they run, if it forbids anything."""
        plan = self._stage.solution.cells[test.name].plan
        if not plan.watches_again:
            return []
        return [self.steps[position].source for position in sorted(self.own_cells(test))]

    def mark_once(self, test: Step, first: Mark) -> tuple[Mark, Blame | None]:
        """The mark that counts, and the part that earlier cells had in it."""
        solution = self._stage.solution
        cell = solution.cells[test.name]
        own = self.own_cells(test)
        is_settled = first.verdict.passed or (first.held and not first.is_unconfirmed)
        if is_settled or not self._is_answered(cell, own):
            return first, None
        suspects = self._suspects(test, own, first)
        suspects.reused = earlier_cells.reused(self.cells, cell.plan.inputs, solution.given_statements)
        # A doubt is charged once too, so that a person decides it in one place.
        mark, blame = charge_once(replace(first, held=""), _Earlier(self, test, suspects))
        if first.held and not mark.verdict.passed:
            return first, None
        if not mark.verdict.is_right and not mark.held:
            taken = earlier_cells.taken(self.cells, own, cell.plan.text.statements)
            if names := beyond_putting_right(self.cells, suspects.charged, taken, solution.shared):
                return replace(mark, held=_SAME_MISTAKE.format(quoted(sorted(names)[:3]))), None
        return mark, blame

    def is_untouched(self, test: Step) -> bool:
        """Whether the student has written no code for it."""
        for position in self.own_cells(test):
            original = self._blueprint.named.get(self.steps[position].name)
            given = {statement.source for statement in flow.statements(original.source if original else "")}
            for statement in self.cells[position].statements:
                if statement.source not in given and does_something(statement.node):
                    return False
        return True

    def _is_answered(self, cell: JudgedCell, own: set[int]) -> bool:
        """If not, an earlier answer of the instructor's that has the same name could pass for it."""
        if all(self._is_stub(self.steps[position]) for position in own):
            return False
        in_solution: set[str] = set()
        for position in own:
            in_solution |= flow.names_bound(self.cells[position].solution)
        asked = {name for _, name in cell.plan.subjects} & in_solution
        return asked <= self._written_in(own)

    def _is_stub(self, step: Step) -> bool:
        original = self._blueprint.named.get(step.name)
        return original is not None and step.source == original.source

    def _suspects(self, test: Step, own: set[int], first: Mark) -> Suspects:
        """Say `total` fails, and uses `cleaned` and `rate` from above: those names are `taken`. `rate` is the
        `same` as the solution's, so only the cell that `touched` `cleaned` is suspected. If that has lost
        marks it is charged, and if its own test did not compare `cleaned` whole it is unproved.
        """
        cell = self._stage.solution.cells[test.name]
        taken = earlier_cells.taken(self.cells, own, cell.plan.text.statements)
        same = self._same_as_the_solutions(test, taken, first) - _differing_on_reruns(first, cell)
        # What is right on the given data is not proved right on other data.
        settled = {} if first.reruns else self._settled
        typed_in = _not_made_again(first, cell)
        random = {CHANCE, *cell.generators}
        touched = earlier_cells.suspects(self.cells, own, taken - same, same)
        suspects = Suspects()
        for position, names in touched.items():
            if names & random:
                suspects.drew = True
            if self.cells[position].solution and position not in self._tested:
                continue  # an answer that no test marks, such as the student's number, is theirs to choose
            if cell.reruns and names & cell.generators:
                suspects.drawing.add(position)
            if position in self.charged:
                suspects.charged[position] = names
            elif other_forms := (names - typed_in) & self._other_forms.get(position, set()):
                suspects.other_forms[position] = other_forms
            elif unproved := names - random - settled.get(position, set()):
                suspects.unproved[position] = unproved
        for position, libraries in earlier_cells.overwritten_libraries(self.cells).items():
            if position not in own and libraries & taken:
                suspects.charged.setdefault(position, set()).update(libraries)
        spoilt = set().union(*touched.values()) - _UNNAMED
        if taken & spoilt:  # then name only what the answer itself uses
            for names in (*suspects.charged.values(), *suspects.unproved.values()):
                names.intersection_update(taken)
        return suspects

    def _same_as_the_solutions(self, test: Step, names: set[str], first: Mark) -> set[str]:
        stage = self._stage
        cell = stage.solution.cells[test.name]
        if first.ran_hidden and cell.plan.needs_second_run(stage.solution.together):
            place = stage.second_run([*self.steps, test])
            right = cell.fingerprints_after_hidden
        else:
            place = stage.session
            right = cell.fingerprints
        asked = sorted(name for name in names if right.get(name))
        if not asked:
            return set()
        theirs = place.ask({"op": "look", "names": asked, "closely": False}).report.get("fingerprints")
        if not isinstance(theirs, dict):
            return set()
        return {name for name in asked if theirs.get(name) == right[name]}

    def _notebook(
        self, replaced: set[int], own: set[int], reused: dict[str, int], by_own_ways: bool
    ) -> _Notebook:
        """The student's steps with some put right. A `reused` name is put aside, and restored at the end."""
        steps: list[Step] = []
        fork_at = None
        for position, step in enumerate(self.steps):
            if position in own and fork_at is None:
                fork_at = len(steps)
            steps += [_code(f"__given_{name} = {name}") for name in reused if reused[name] == position]
            if label(step) in self._stage.solution.draws:
                steps.append(Step(step.position, "", DRAWS, label(step)))
            if position in replaced:
                steps += self._put_right(position, by_own_ways)
            else:
                steps.append(self._without_pasted(position))
        steps += [_code(f"{name} = __given_{name}") for name in reused]
        return _Notebook(steps, len(steps) if fork_at is None else fork_at)

    def _put_right(self, position: int, by_own_ways: bool) -> list[Step]:
        """The steps to run in place of this one. Only the solution keeps its name."""
        solution = self._stage.solution
        step = self.steps[position]
        steps = []
        for source in put_right(
            self.cells, position, solution.shared, solution.given_statements, by_own_ways
        ):
            name = step.name if source == self.cells[position].solution else ""
            steps.append(replace(step, source=source, name=name))
        return steps

    def _without_pasted(self, position: int) -> Step:
        step, cell = self.steps[position], self.cells[position]
        if not cell.is_students:
            return step
        work = earlier_cells.own_work(self.cells, position)
        if len(work) == len(cell.statements):
            return step
        return replace(step, source="\n".join(statement.source for statement in work))

    def files_due_from(self, positions: Iterable[int]) -> set[str]:
        """The files that the solution writes in these cells."""
        written = self._stage.solution.written
        return {name for position in positions for name in written.get(self.steps[position].name, ())}

    def mark_with(self, replaced: set[int], name: str, test: Step, suspects: Suspects) -> Mark:
        """`name` tells apart the runs that can be shared between tests."""
        notebook = partial(self._notebook, replaced, self.own_cells(test), suspects.reused)
        plain = notebook(by_own_ways=False)
        mark = self._marker.mark_elsewhere(name, *plain, test, self.to_watch(test))
        if mark.verdict.is_right:
            return mark
        other = notebook(by_own_ways=True)
        if other == plain:
            return mark
        second = self._marker.mark_elsewhere(f"{name}, by own ways", *other, test, self.to_watch(test))
        return second if second.held or second.score > mark.score else mark


class _Earlier:
    """The `rule.Earlier` of one test."""

    def __init__(self, charges: Charges, test: Step, suspects: Suspects) -> None:
        self._charges = charges
        self._test = test
        self._suspects = suspects
        self._forgiven = charges.charged | suspects.charged.keys() | suspects.other_forms.keys()
        self._forgiven |= suspects.drawing
        self._forgiven -= charges.own_cells(test)

    def charged(self) -> list[str]:
        return self._answers_in(self._suspects.charged)

    def mark_forgiving(self) -> Mark | None:
        suspects = self._suspects
        if not (suspects.charged or suspects.other_forms or suspects.drew or suspects.reused):
            return None
        return self._charges.mark_with(self._forgiven, "forgiven", self._test, suspects)

    def mark_probing(self) -> Mark | None:
        if not self._suspects.unproved:
            return None
        replaced = self._forgiven | self._suspects.unproved.keys()
        return self._charges.mark_with(replaced, "probed", self._test, self._suspects)

    def is_clearer(self, helped: Mark, first: Mark) -> bool:
        """The first may have got no further than an earlier answer's error, or a name that it left unset."""
        own = first.verdict
        is_vague = bool(own.unknown_name) or not own.attempted
        met_another_error = own.where is not None and own.where != helped.verdict.where
        return (is_vague or met_another_error) and bool(self.charged())

    def why_forgiven(self) -> Blame:
        suspects = self._suspects
        if answers := self.charged():
            return Blame(Cause.WRONG_ANSWER, answers)
        if answers := self._answers_in(suspects.other_forms):
            return Blame(Cause.OTHER_FORM, answers)
        if suspects.reused:
            return Blame(Cause.REUSED_NAME, given=list(suspects.reused))
        if suspects.drew:
            return Blame(Cause.RANDOM_NUMBERS)
        if given := self._given_in(suspects.charged):
            return Blame(Cause.CHANGED_GIVEN, given=given)
        if files := self._charges.files_due_from(suspects.charged):
            return Blame(Cause.WRONG_FILE, given=[min(files)])
        return Blame(Cause.WRONG_EFFECT)

    def charge(self, mark: Mark, probed: Mark) -> Blame:
        unproved = self._suspects.unproved
        self._charges.charged.update(unproved)
        if not mark.verdict.attempted:  # the stub that it reached was in the earlier answer
            mark.verdict.mistakes = []
            mark.verdict.details = ["The check reached a `raise NotImplementedError()`."]
        return Blame(Cause.CHARGED_HERE, self._answers_in(unproved), self._given_in(unproved))

    def _answers_in(self, spoilt: dict[int, set[str]]) -> list[str]:
        """Of the names that these cells may have spoilt, those that they are meant to set."""
        answers: set[str] = set()
        for position, names in spoilt.items():
            answers |= names & self._charges.cells[position].solution_sets
        return sorted(answers - _UNNAMED)

    def _given_in(self, spoilt: dict[int, set[str]]) -> list[str]:
        """Those that no answer is meant to set."""
        given: set[str] = set().union(*spoilt.values())
        for cell in self._charges.cells:
            if cell.solution:
                given -= cell.solution_sets
        return sorted(given - _UNNAMED)


def _differing_on_reruns(mark: Mark, cell: JudgedCell) -> set[str]:
    """The names that may not have been the solution's on other data."""
    differing = set()
    for theirs, ours in zip(mark.reruns, cell.reruns, strict=False):
        for name in theirs.fingerprints.keys() | ours.fingerprints.keys():
            right = ours.fingerprints.get(name)
            if not right or theirs.fingerprints.get(name) != right:
                differing.add(name)
    return differing


def _not_made_again(mark: Mark, cell: JudgedCell) -> set[str]:
    """The names that follow the other data in the solution, and not in this notebook."""
    names: set[str] = set()
    for theirs, ours in zip(mark.reruns, cell.reruns, strict=False):
        names |= ours.fingerprints.keys() - theirs.fingerprints.keys()
    return names


def _code(source: str) -> Step:
    return Step(-1, source, "locked")
