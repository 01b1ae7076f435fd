"""Running the instructor's notebook as a student's would run, to learn what each judged cell expects.

Some notebooks rely on more than the usual way gives them. So if the solution fails, it is tried in the next
of these ways, and students are then graded in the way that it passed.

    USUAL      each hidden part has a copy of the process, and a test's names are put back afterwards
    TOGETHER   hidden parts run one after another, in a second run of the notebook
    REPLAYING  like USUAL, but a hidden part makes again what it needs of an earlier one
    PLAIN      like TOGETHER, and no name is put back
    `hides`    like TOGETHER, and public lines that failed are taken to need the hidden ones
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice

from fairmark.checks.cells.key import CellKey, SolutionCall
from fairmark.checks.cells.options import AuthorError, cells_named
from fairmark.checks.observe import files
from fairmark.checks.observe.outcome import Stopped
from fairmark.checks.remote.requests import Message
from fairmark.checks.remote.student import Student
from fairmark.checks.source import flow
from fairmark.checks.values.compare import difference
from fairmark.grading.job import Step
from fairmark.grading.judged.judge import keep_names
from fairmark.grading.judged.learning_outside import learn_outside, learn_part, settle
from fairmark.grading.judged.sessions import SolutionSessions
from fairmark.grading.judged.solution import JudgedCell, Solution, label
from fairmark.grading.judged.stage import Place, Stage, end_public, follow, run_part
from fairmark.judge.charge_once import earlier_cells
from fairmark.judge.charge_once.earlier_cells import CHANCE, FILES
from fairmark.judge.solution.cell_text import CellText, NeedsHidden
from fairmark.judge.solution.learn import SolutionFails
from fairmark.judge.solution.plan import Planner
from fairmark.runner.session import CellRun

_MOST_EXAMPLES, _EXAMPLE_SECONDS = 40, 1  # of one cell's calls that are tried again by themselves
_QUICK_SECONDS = 0.04
_PACKAGE_NAMES = {
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "PIL": "pillow",
    "cv2": "opencv-python",
}


@dataclass(frozen=True)
class Way:
    together: bool = False
    puts_back: bool = True
    replays: bool = False  # it does without a second run, even where a hidden part builds on another
    hides: frozenset[str] = frozenset()  # the cells whose public lines run only with their hidden ones


USUAL, TOGETHER, REPLAYING, PLAIN = Way(), Way(together=True), Way(replays=True), Way(True, puts_back=False)


class _NeedsSecondRun(Exception):
    pass


def learn_solution(sessions: SolutionSessions, ways: tuple[Way, ...] = (USUAL, TOGETHER, PLAIN)) -> Solution:
    """If it passes in no way, the result has `problems`."""
    waiting, failed = list(ways), list[_Learner]()
    while waiting:
        learner = _Learner(sessions, waiting.pop(0))
        try:
            solution = learner.learn()
        except _NeedsSecondRun:
            waiting.insert(1, REPLAYING)
            continue
        if not solution.problems:
            return solution
        failed.append(learner)
        if not learner.may_pass_another_way:
            break
    if hides := failed[0].may_need_hidden:
        return _Learner(sessions, Way(together=True, hides=frozenset(hides))).learn()
    return failed[0].solution


def not_installed(notebook: str, module: str) -> str:
    name = module.split(".")[0]
    return (
        f"{notebook}.ipynb imports {module}, which is not installed where its kernel runs. "
        f"Install it, perhaps with `pip install {_PACKAGE_NAMES.get(name, name)}`."
    )


class _Learner:
    def __init__(self, sessions: SolutionSessions, way: Way) -> None:
        self._sessions, self._way = sessions, way
        self._cells = cells = sessions.blueprint.solution
        recorded = {name for cell in cells if cell.judged for name in cells_named(cell.source)}
        self.solution = Solution(sessions.steps(), recorded, way.together)
        self._planner = Planner(cells, way.puts_back)
        self._ran: list[earlier_cells.Cell] = []
        self._has_looked = self._is_seeded = False
        self._error_above = self._missing_package = ""
        self.may_pass_another_way = True
        self.may_need_hidden: set[str] = set()  # the cells whose public lines failed

    def learn(self) -> Solution:
        sessions, solution = self._sessions, self.solution
        with ExitStack() as resources:
            session = resources.enter_context(sessions.start(as_judge=True))
            self._stage = resources.enter_context(closing(Stage(session, sessions.start, solution)))
            for count, step in enumerate(solution.steps):
                with self._noting_problems(step.name), self._in_public(step, NeedsHidden):
                    if step.judged:
                        self._judged(step, solution.steps[:count])
                    else:
                        self._ordinary(step)
            self._stage.close()

            # This process has now run the whole notebook, and so can be the judge.
            judge = sessions.judge(solution, session)
            with closing(judge):
                learn_outside(solution, sessions, judge, self._noting_problems)
        for name, cell in list(solution.cells.items()):
            with self._noting_problems(name):
                settle(cell)
        order = {f"cell `{step.name}`": step.position for step in solution.steps}
        problems = dict.fromkeys(solution.problems)
        solution.problems = sorted(problems, key=lambda text: next((order[c] for c in order if c in text), 0))
        return solution

    @contextmanager
    def _noting_problems(self, name: str) -> Iterator[None]:
        notebook = self._sessions.blueprint.name
        try:
            yield
        except AuthorError as error:
            is_first = name == next(step.name for step in self.solution.steps if step.judged)
            self.may_pass_another_way &= isinstance(error, SolutionFails) and not is_first
            line = f", line {error.line}" if error.line else ""
            above = self._error_above if " raised " in str(error) else ""
            problem = f"{notebook}.ipynb, cell `{name}`{line}: {error}{above}"
            if self._missing_package:
                problem, self.may_pass_another_way = not_installed(notebook, self._missing_package), False
            self.solution.problems.append(problem)
            self.solution.cells.pop(name, None)

    @contextmanager
    def _in_public(self, step: Step, fault: type[AuthorError]) -> Iterator[None]:
        try:
            yield
        except fault:
            if any(cell.source != cell.public for cell in self._cells[: step.position + 1]):
                self.may_need_hidden.add(step.name)
            raise

    def _ordinary(self, step: Step) -> None:
        origins, solution = self._planner.origins, self.solution
        statements = flow.statements(step.source)
        if step.role == "test":
            asked = flow.statements(step.exercise or step.source)
            solution.subjects[step.name] = self._planner.subjects(asked)
        self._is_seeded |= "seed(" in step.source
        # A look ends the sharing of the opening cells, and nothing of a student's comes before them.
        is_watched = self._has_looked or step.role == "answer"
        used = flow.needed(statements)
        before = self._look(sorted(used | origins.read_in_calls(used))) if is_watched else {}

        with self._timing(step):
            self._note_error(step, follow(self._stage.session, step, solution))

        changed = self._changes(step, before) if is_watched else set()
        if step.role == "answer":
            origins.after_answer(step.name, step.position, step.source, changed - {CHANCE, FILES})
        else:
            public = {each.source for each in flow.statements(self._cells[step.position].public)}
            hidden = [each for each in statements if each.source not in public]
            origins.after_given(step.position, statements, hidden, changed - {CHANCE, FILES})
        sets = solution.sets.get(label(step), frozenset())
        self._ran.append(earlier_cells.Cell(step.source, solution_sets=sets))

    @contextmanager
    def _timing(self, step: Step) -> Iterator[None]:
        began = time.monotonic()
        yield
        if time.monotonic() - began > _QUICK_SECONDS:
            self.solution.slow.add(label(step))

    def _look(self, names: list[str], place: Place | None = None, within_cell: bool = False) -> Message:
        self._has_looked = True
        request = {"op": "look", "names": names, "closely": True, "within_cell": within_cell}
        run = (place or self._stage.session).ask(request)
        if not run.completed:
            raise AuthorError(f"The solution's variables cannot be read: {run.stopped or run.raised}")
        return run.report

    def _changes(self, step: Step, before: Message) -> set[str]:
        """The names that a cell has just set or altered. Drawing from a generator does not alter it."""
        after = self._look(list(before["sorts"]))
        sorts, fingerprints = before["sorts"], before["fingerprints"]
        moved = {name for name, was in fingerprints.items() if after["fingerprints"].get(name) != was}
        # Of a value that has no fingerprint, only the code can tell.
        acted_on = {name for each in flow.statements(step.source) for name in each.acts_on}
        unseen = {
            name for name in acted_on if sorts.get(name) in ("data", "object") and not fingerprints[name]
        }
        rebound = {name for name in after["rebound"] if not name.startswith("_")}
        generators = {name for name in moved - rebound if sorts[name] == "generator"}

        changed = (moved - generators) | unseen | rebound
        if self._is_seeded and after["chance"] != before["chance"]:
            changed.add(CHANCE)
        if written := files.changed(before["files"], after["files"]):
            changed.add(FILES)
            self.solution.slow.add(label(step))  # to undo that may take a replay
        if written and step.role == "answer":
            self.solution.written[step.name] = written
        if generators or CHANCE in changed:
            named = {name: before["generators"][name] for name in generators}
            self.solution.draws[label(step)] = {"chance": before["chance"], "generators": named}
        self.solution.sets[label(step)] = frozenset(changed)
        return changed - set(after["imported"])

    def _note_error(self, step: Step, run: CellRun) -> None:
        if run.raised == "ModuleNotFoundError" and "'" in run.text:
            self._missing_package = self._missing_package or run.text.split("'")[1]
        if not run.completed:
            first_line = step.source.strip().splitlines()[0][:40]
            which = f"`{step.name}`" if step.name else f"that begins `{first_line}`"
            what = f"was stopped: {run.stopped}" if run.stopped else f"raised {run.raised}: {run.text[:200]}"
            self._error_above = f" Before it, the cell {which} {what.rstrip('.')}."

    def _judged(self, step: Step, above: list[Step]) -> None:
        source, planner, solution = self._cells[step.position], self._planner, self.solution
        self._ran.append(earlier_cells.Cell(""))
        text = CellText.of(source.source, source.public, hides_all=step.name in self._way.hides)
        names = planner.names_of(text)
        before = self._look(names)
        plan = planner.plan(step.position, text, before["sorts"], before["copyable"], self._way.replays)
        if step.name in self._way.hides:
            plan.warnings.append("Its public lines need a hidden one, so students cannot try them.")
        planner.after_judged(step.position, text, before["sorts"])
        if plan.needs_hidden_above and self._way == USUAL:
            raise _NeedsSecondRun

        key = CellKey(plan.name, plan.points, text.source, plan.outside.students, plan.graded_parts)
        public = CellKey(plan.name, plan.points, text.public, plan.outside.students)
        cell = JudgedCell(plan, key, public, names, needs_repeat=plan.checks_by_itself)
        cell.given_before = {name: before["fingerprints"][name] for name in plan.given_data}
        solution.cells[step.name], solution.subjects[step.name] = cell, plan.subjects
        for part in plan.parts:
            part.is_learning, part.chance = True, before["chance"]
        keep_names(self._stage.session, cell)
        self._try(cell, step, above)

        own = [position for position, each in enumerate(above) if each.name in plan.tested_cells]
        taken = sorted(earlier_cells.taken(self._ran, own, text.statements))
        after = self._look(taken)
        cell.fingerprints = after["fingerprints"]
        cell.generators = {name for name, sort in after["sorts"].items() if sort == "generator"}
        if solution.together and plan.hidden:
            second = self._stage.second_run([*above, step])
            cell.fingerprints_after_hidden = self._look(taken, second)["fingerprints"]
        cell.key.left_alone = self._left_alone(cell)
        cell.public.left_alone = sorted(flow.needed(flow.statements(text.public)) & set(cell.key.left_alone))
        if written := files.changed(before["files"], after["files"]):
            solution.sets[step.name], solution.written[step.name] = frozenset([FILES]), written
            solution.slow.add(step.name)
        self._ran[-1] = earlier_cells.Cell(text.source)
        if plan.hidden and plan.needs_copy:
            plan.hidden.tells_changes = not (solution.together or step.name in solution.slow)
        self._keep_true_examples(cell)

    def _try(self, cell: JudgedCell, step: Step, above: list[Step]) -> None:
        """Every part is run before any is learnt from, so that a slip does not leave the cell half done."""
        plan, session = cell.plan, self._stage.session
        with self._timing(step):
            prefix = run_part(session, plan.prefix) if plan.prefix else None
        hidden = self._hidden(cell, step, above) if plan.hidden and not plan.is_held_out else None
        tail = end_public(session, plan)

        if plan.prefix and prefix:
            with self._in_public(step, SolutionFails):
                learn_part(cell, plan.prefix, prefix, cell.public)
            cell.key.comparisons, cell.key.calls = list(cell.public.comparisons), list(cell.public.calls)
            cell.key.ends_in_score = cell.public.ends_in_score and not plan.hidden
        if plan.hidden and hidden:
            learn_part(cell, plan.hidden, hidden, cell.key, hidden=True)
        if plan.tail:
            with self._in_public(step, SolutionFails):
                learn_part(cell, plan.tail, tail, cell.public)

    def _hidden(self, cell: JudgedCell, step: Step, above: list[Step]) -> CellRun:
        plan, session = cell.plan, self._stage.session
        assert plan.hidden
        if plan.needs_second_run(self._way.together):
            return self._stage.hidden_in_second_run(step, above)
        if plan.only_reads:
            return run_part(session, plan.hidden)
        with ExitStack() as resources:
            copy = resources.enter_context(session.forked())
            if not copy and self._way == USUAL:
                raise _NeedsSecondRun
            copy = copy or resources.enter_context(session.copy())
            before = self._look(cell.names, copy, within_cell=True)
            with self._timing(step):
                run = run_part(copy, plan.hidden)
            after = self._look(cell.names, copy, within_cell=True)["fingerprints"] if run.completed else {}
        variables = [name for name, sort in before["sorts"].items() if sort in ("data", "object")]
        changed = {name for name in after.keys() & variables if after[name] != before["fingerprints"][name]}
        self._planner.changed_in_hidden |= changed - {n for each in plan.text.statements for n in each.binds}
        return run

    def _left_alone(self, cell: JudgedCell) -> list[str]:
        after = cell.fingerprints | cell.fingerprints_after_hidden
        same = {name for name, was in cell.given_before.items() if was and after.get(name) == was}
        return sorted(same - self._planner.changed_in_hidden)

    def _keep_true_examples(self, cell: JudgedCell) -> None:
        """A result may depend on more than the arguments, such as a seed. The call is then no example."""
        calls = {id(call): call for call in (*cell.key.calls, *cell.public.calls) if call.tree}
        if not calls:
            return
        untrue = dict(calls)
        with self._stage.session.forked() as copy, suppress(Stopped):
            if copy:
                student = Student(copy.link())
                for number, call in islice(calls.items(), _MOST_EXAMPLES):
                    if copy.seconds_used < _EXAMPLE_SECONDS and _gives_the_same(student, call, cell.key):
                        del untrue[number]
        for call in untrue.values():
            call.tree = None


def _gives_the_same(student: Student, call: SolutionCall, key: CellKey) -> bool:
    """Twice, as a function may have a memory."""
    case = call.case
    outcomes = (student.call(call.name, case.args, case.kwargs, as_data=True) for _ in range(2))
    return not any(each.raised or difference(each.value, case.expected, key.tolerance) for each in outcomes)
