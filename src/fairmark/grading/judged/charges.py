"""Marking a judged cell again, so that each of a student's mistakes is charged once.

`earlier_cells` finds the cells that may have spoilt it. Those that have cost marks already
are replaced by the instructor's, and the better mark counts. If that does not help, but replacing the others
does, then an answer that passed its own test is at fault. It is charged here, and forgiven from here on.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace

from fairmark.checks.source import flow
from fairmark.grading.job import Step
from fairmark.grading.judged.marking import Marker
from fairmark.grading.judged.solution import JudgedCell, label
from fairmark.grading.judged.stage import DRAWS, Stage
from fairmark.grading.judged.tried import Mark
from fairmark.judge.charge_once import earlier_cells
from fairmark.judge.charge_once.earlier_cells import CHANCE, FILES, Cell
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint

_UNNAMED = {CHANCE, FILES, flow.SHELL}


@dataclass
class _Suspects:
    """Earlier cells by position, each with the names that it may have spoilt."""

    charged: dict[int, set[str]] = field(default_factory=dict)
    other_forms: dict[int, set[str]] = field(default_factory=dict)
    unproved: dict[int, set[str]] = field(default_factory=dict)  # they passed, and may yet be at fault
    drew: bool = False  # one may have moved a random generator


class Charges:
    """For one notebook. Positions count in `steps`, which grows as the notebook runs."""

    def __init__(self, stage: Stage, marker: Marker, blueprint: Blueprint) -> None:
        self._stage, self._marker, self._blueprint = stage, marker, blueprint
        self.steps: list[Step] = []
        self._cells: list[Cell] = []
        self._tested: set[int] = set()
        self._charged: set[int] = set()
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
        cell = Cell(
            judged.plan.text.source if judged else step.source,
            is_students=is_added or step.role == "answer",
            solution=self._answers.get(step.name, ""),
            solution_sets=solution.sets.get(label(step), frozenset()),
            tested=frozenset(own),
        )
        self.steps.append(step)
        self._cells.append(cell)
        self._tested |= own
        if lost:
            self._charged |= own
        if lost or not (judged and mark):
            return
        for position in own:
            self._settled.setdefault(position, set()).update(judged.plan.compared_whole)
            if names := self._cells[position].solution_sets.intersection(mark.verdict.other_forms):
                self._other_forms[position] = set(names)

    def own_cells(self, test: Step) -> set[int]:
        """The answer cells that a test is about, and any cell that the student added to do their work."""
        subjects = self._stage.solution.subjects.get(test.name, set())
        cells, names = {cell for cell, _ in subjects}, {name for _, name in subjects}
        own = {at for at, step in enumerate(self.steps) if step.role == "answer" and step.name in cells}
        start = min(own, default=0)
        while start and self.steps[start - 1].role == "plain":
            start -= 1
        for at in range(start, len(self.steps)):
            is_added = self._cells[at].is_students and self.steps[at].role == "plain"
            if is_added and any(each.writes & names for each in self._cells[at].statements):
                own.add(at)
        return own

    def to_watch(self, test: Step) -> list[str]:
        """Those of a test's own cells that work something out when they run, if it forbids anything."""
        plan = self._stage.solution.cells[test.name].plan
        if not plan.watches_again:
            return []
        return [self.steps[at].source for at in sorted(self.own_cells(test))]

    def mark_once(self, test: Step, first: Mark) -> tuple[Mark, str]:
        """The mark that counts, and a sentence on earlier cells if they had a part in it."""
        cell, own = self._stage.solution.cells[test.name], self.own_cells(test)
        if first.verdict.passed or first.held or not self._is_answered(cell, own):
            return first, ""
        suspects = self._suspects(test, own, first)
        reused = earlier_cells.reused(self._cells, cell.plan.inputs, self._stage.solution.given_statements)
        forgiven = (self._charged | suspects.other_forms.keys()) - own

        def marked(name: str, replaced: set[int]) -> Mark:
            steps, fork_at = self._notebook(replaced, own, reused)
            return self._marker.mark_elsewhere(name, steps, fork_at, test, self.to_watch(test))

        mark, remark = first, ""
        if suspects.charged or suspects.other_forms or suspects.drew or reused:
            helped = marked("forgiven", forgiven)
            if helped.score > first.score or helped.verdict.passed or helped.fault:
                mark, remark = helped, self._why_forgiven(suspects, reused)
            elif names := self._answers_named(suspects.charged):
                # Its own fault is what the student needs to hear of.
                is_vague = first.verdict.unknown_name or not first.verdict.attempted
                if is_vague and helped.score == first.score:
                    mark = helped
                remark = f"It depends on your {names}, but it goes wrong with a correct {names} too."

        if mark.verdict.passed or mark.held or not (mark.verdict.attempted and suspects.unproved):
            return mark, remark
        if marked("probed", forgiven | suspects.unproved.keys()).score > mark.score:
            self._charged |= suspects.unproved.keys()
            remark = self._why_charged(suspects)
        return mark, remark

    def _is_answered(self, cell: JudgedCell, own: set[int]) -> bool:
        """If not, an earlier answer of the instructor's that has the same name could pass for it."""
        stubs = {name: cell.source for name, cell in self._blueprint.named.items()}
        if all(self.steps[at].source == stubs.get(self.steps[at].name) for at in own):
            return False

        def bound_by(sources: Iterable[str]) -> set[str]:
            return {name for source in sources for each in flow.statements(source) for name in each.binds}

        asked = {name for _, name in cell.plan.subjects} & bound_by(self._cells[at].solution for at in own)
        written = {name for at in own for each in self._cells[at].statements for name in each.writes}
        return asked <= written

    def _suspects(self, test: Step, own: set[int], first: Mark) -> _Suspects:
        cell = self._stage.solution.cells[test.name]
        taken = earlier_cells.taken(self._cells, own, cell.plan.text.statements)
        same = self._same_as_the_solutions(test, taken, first)
        random = {CHANCE, *cell.generators}
        found, touched = _Suspects(), earlier_cells.suspects(self._cells, own, taken - same, same)
        for at, names in touched.items():
            found.drew |= bool(names & random)
            if self._cells[at].solution and at not in self._tested:
                continue  # an answer that no test marks, such as the student's number, is theirs to choose
            if at in self._charged:
                found.charged[at] = names
            elif names & self._other_forms.get(at, set()):
                found.other_forms[at] = names & self._other_forms[at]
            elif unproved := names - random - self._settled.get(at, set()):
                found.unproved[at] = unproved
        if taken & set().union(*touched.values()) - _UNNAMED:  # then name only what the answer itself uses
            for names in (*found.charged.values(), *found.unproved.values()):
                names &= taken
        return found

    def _same_as_the_solutions(self, test: Step, names: set[str], first: Mark) -> set[str]:
        stage = self._stage
        cell = stage.solution.cells[test.name]
        place, right = stage.session, cell.fingerprints
        if first.ran_hidden and cell.plan.needs_second_run(stage.solution.together):
            place, right = stage.second_run([*self.steps, test]), cell.fingerprints_after_hidden
        asked = sorted(name for name in names if right.get(name))
        report = place.ask({"op": "look", "names": asked, "closely": False}).report if asked else {}
        theirs = report.get("fingerprints")
        return {name for name in asked if isinstance(theirs, dict) and theirs.get(name) == right[name]}

    def _notebook(self, replaced: set[int], own: set[int], reused: dict[str, int]) -> tuple[list[Step], int]:
        """The student's steps with some put right, and how many come before the answer under test."""
        solution, steps, fork_at = self._stage.solution, list[Step](), None

        for at, (step, cell) in enumerate(zip(self.steps, self._cells, strict=True)):
            if at in own and fork_at is None:
                fork_at = len(steps)
            steps += [_code(f"__given_{name} = {name}") for name, where in reused.items() if where == at]
            if label(step) in solution.draws:
                steps.append(Step(step.position, "", DRAWS, label(step)))
            work = earlier_cells.own_work(self._cells, at) if cell.is_students else cell.statements
            if at in replaced:
                sources = earlier_cells.put_right(self._cells, at, solution.shared, solution.given_statements)
                for source in sources:
                    name = step.name if source == cell.solution else ""
                    steps.append(replace(step, source=source, name=name))
            elif len(work) < len(cell.statements):
                steps.append(replace(step, source="\n".join(each.source for each in work)))
            else:
                steps.append(step)
        steps += [_code(f"{name} = __given_{name}") for name in reused]
        return steps, len(steps) if fork_at is None else fork_at

    def _answers_named(self, suspects: dict[int, set[str]], joining: str = "and") -> str:
        return self._named(suspects, lambda at, name: name in self._cells[at].solution_sets, joining)

    def _given_named(self, suspects: dict[int, set[str]]) -> str:
        answered = {name for cell in self._cells if cell.solution for name in cell.solution_sets}
        return self._named(suspects, lambda _, name: name not in answered, "or")

    @staticmethod
    def _named(suspects: dict[int, set[str]], chosen: Callable[[int, str], bool], joining: str) -> str:
        names = {name for at, names in suspects.items() for name in names - _UNNAMED if chosen(at, name)}
        return f" {joining} ".join(f"`{name}`" for name in sorted(names))

    def _why_forgiven(self, suspects: _Suspects, reused: Collection[str]) -> str:
        once = "A mistake is charged only once, so it was marked with"
        if names := self._answers_named(suspects.charged):
            return (
                f"This answer depends on your {names}, which lets it down. "
                f"{once} a correct {names} in place of yours."
            )
        if names := self._answers_named(suspects.other_forms):
            return (
                f"Your {names} was accepted, though it differs from the solution's in order, index, type or "
                "rounding. So this answer was marked with the solution's in its place."
            )
        if reused:
            names = " and ".join(f"`{name}`" for name in sorted(reused))
            return f"Your code gives {names} a new value, so the check used the one that was given."
        if suspects.drew:
            return (
                "Your earlier cells left the random numbers at another point than the solution's did. So "
                "this answer was marked with the solution's numbers."
            )
        if names := self._given_named(suspects.charged):
            return f"{_CHANGES.format(names)} {once} that as it was given."
        written = self._stage.solution.written
        files = sorted(name for at in suspects.charged for name in written.get(self.steps[at].name, ()))
        what = f"`{files[0]}`, which an earlier one should write" if files else "what an earlier one does"
        return f"This answer depends on {what}. {once} a correct earlier answer."

    def _why_charged(self, suspects: _Suspects) -> str:
        causes = []
        if names := self._answers_named(suspects.unproved, "or"):
            causes.append(
                f"The fault lies in your {names}, which passed its own test but is wrong on what this answer "
                "needs of it."
            )
        if names := self._given_named(suspects.unproved):
            causes.append(f"{_CHANGES.format(names)} Work on a copy.")
        cause = " Or else: ".join(causes) or "The fault lies in an earlier answer, which passed its own test."
        return f"{cause} It is charged here, and only here."


def _code(source: str) -> Step:
    return Step(-1, source, "locked")


_CHANGES = "An earlier cell of yours changes {}, which this answer needs as it was given."
