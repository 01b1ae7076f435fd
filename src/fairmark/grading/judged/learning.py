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

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from fairmark.checks.cells.key import CellKey
from fairmark.checks.cells.options import AuthorError, cells_named
from fairmark.checks.observe import files
from fairmark.checks.remote.requests import Message
from fairmark.checks.source import flow
from fairmark.grading.job import Step
from fairmark.grading.judged.judge import keep_names
from fairmark.grading.judged.learning_outside import learn_outside, learn_part, settle
from fairmark.grading.judged.sessions import SolutionSessions
from fairmark.grading.judged.solution import JudgedCell, Solution, label
from fairmark.grading.judged.stage import Stage, end_public, follow, run_part
from fairmark.grading.judged.true_examples import keep_true_examples
from fairmark.grading.judged.watching import Watcher, changed_variables
from fairmark.judge.charge_once import earlier_cells
from fairmark.judge.charge_once.earlier_cells import FILES
from fairmark.judge.solution.cell_text import CellText, NeedsHidden
from fairmark.judge.solution.learn import SolutionFails
from fairmark.judge.solution.plan import Plan
from fairmark.judge.solution.planner import Planner
from fairmark.runner.session import CellRun

_OPENING_SHOWN = 40
_ERROR_SHOWN = 200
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


USUAL = Way()
TOGETHER = Way(together=True)
REPLAYING = Way(replays=True)
PLAIN = Way(together=True, puts_back=False)


class _NeedsSecondRun(Exception):
    """The usual way will not do: a hidden part needs an earlier one, or the process cannot be forked."""


def learn_solution(sessions: SolutionSessions, ways: tuple[Way, ...] = (USUAL, TOGETHER, PLAIN)) -> Solution:
    """If it passes in no way, the result has `problems`."""
    waiting = list(ways)
    failed: list[_Learner] = []
    while waiting:
        learner = _Learner(sessions, waiting.pop(0))
        try:
            solution = learner.learn()
        except _NeedsSecondRun:
            waiting.insert(1, REPLAYING)  # after the next way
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
    if name in _PACKAGE_NAMES:
        advice = f"Install it, perhaps with `pip install {_PACKAGE_NAMES[name]}`."
    else:
        advice = f"If it is a package, install it. If it is your own, put {name}.py beside the notebook."
    cause = "which is neither beside it nor installed where its kernel runs"
    return f"{notebook}.ipynb imports {module}, {cause}. {advice}"


class _Learner:
    """One run of the instructor's notebook, in one way.

    Each step runs on the `_stage`, where the `_watcher` sees what it changes. The `_planner` is told of every
    step, and so can plan each judged cell when that is reached. The cell's parts are then run and learnt
    from. `_ran` has the cells so far, as charging once sees them. A fault of the author's is noted in
    `solution.problems`, and the run goes on.
    """

    def __init__(self, sessions: SolutionSessions, way: Way) -> None:
        self._sessions = sessions
        self._way = way
        self._cells = sessions.blueprint.solution
        recorded = {name for cell in self._cells if cell.judged for name in cells_named(cell.source)}
        self.solution = Solution(sessions.steps(), recorded, way.together, list(sessions.bundle.given_files))
        self._planner = Planner(self._cells, way.puts_back)
        self._ran: list[earlier_cells.Cell] = []
        self._error_above = ""  # a sentence on the last ordinary cell that failed
        self._missing_package = ""
        self.may_pass_another_way = True
        self.may_need_hidden: set[str] = set()  # the cells whose public lines failed

    def learn(self) -> Solution:
        sessions, solution = self._sessions, self.solution
        with ExitStack() as resources:
            session = resources.enter_context(sessions.start(as_judge=True))
            self._stage = resources.enter_context(closing(Stage(session, sessions.start, solution)))
            self._watcher = Watcher(session, solution)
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
        solution.problems = _in_notebook_order(solution.problems, solution.steps)
        return solution

    @contextmanager
    def _noting_problems(self, name: str) -> Iterator[None]:
        try:
            yield
        except AuthorError as error:
            first_judged = next(step.name for step in self.solution.steps if step.judged)
            if not isinstance(error, SolutionFails) or name == first_judged or self._missing_package:
                self.may_pass_another_way = False
            self.solution.problems.append(self._problem(name, error))
            self.solution.cells.pop(name, None)

    def _problem(self, name: str, error: AuthorError) -> str:
        notebook = self._sessions.blueprint.name
        if self._missing_package:
            return not_installed(notebook, self._missing_package)
        above = self._error_above if " raised " in str(error) else ""
        return f"{self._sessions.blueprint.place(name, error.line)}: {error}{above}"

    @contextmanager
    def _in_public(self, step: Step, fault: type[AuthorError]) -> Iterator[None]:
        """After this fault, the step may need hidden lines, if the notebook has had any so far."""
        try:
            yield
        except fault:
            if any(cell.source != cell.public for cell in self._cells[: step.position + 1]):
                self.may_need_hidden.add(step.name)
            raise

    def _ordinary(self, step: Step) -> None:
        origins = self._planner.origins
        if step.role == "test":
            asked = flow.statements(step.exercise or step.source)
            self.solution.subjects[step.name] = self._planner.subjects(asked)
        changed = self._run_watched(step)
        if step.role == "answer":
            origins.after_answer(step.name, step.position, step.source, changed)
        else:
            statements = flow.statements(step.source)
            public = {statement.source for statement in flow.statements(self._cells[step.position].public)}
            hidden = [statement for statement in statements if statement.source not in public]
            origins.after_given(step.position, statements, hidden, changed)
        sets = self.solution.sets.get(label(step), frozenset())
        self._ran.append(earlier_cells.Cell(step.source, solution_sets=sets))

    def _run_watched(self, step: Step) -> set[str]:
        """Run an ordinary cell, and give the names that it was seen to set or alter."""
        watcher = self._watcher
        if "seed(" in step.source:
            watcher.is_seeded = True
        # A look ends the sharing of the opening cells, and nothing of a student's comes before them.
        if not watcher.has_looked and step.role != "answer":
            self._run(step)
            return set()
        used = flow.needed(flow.statements(step.source))
        before = watcher.look(sorted(used | self._planner.origins.read_in_calls(used)))
        self._run(step)
        return watcher.changes(step, before)

    def _run(self, step: Step) -> None:
        with self._watcher.timing(step):
            run = follow(self._stage.session, step, self.solution)
        if run.raised == "ModuleNotFoundError" and "'" in run.text and not self._missing_package:
            self._missing_package = run.text.split("'")[1]
        if not run.completed:
            self._error_above = _failed_before(step, run)

    def _judged(self, step: Step, above: list[Step]) -> None:
        solution = self.solution
        self._ran.append(earlier_cells.Cell(""))  # it keeps the cell's place, even if the cell fails
        source = self._cells[step.position]
        text = CellText.of(source.source, source.public, hides_all=step.name in self._way.hides)
        names = self._planner.names_of(text)
        before = self._watcher.look(names)
        plan = self._plan(step, text, before)
        cell = _new_cell(plan, names, before)
        solution.cells[step.name] = cell
        solution.subjects[step.name] = plan.subjects

        keep_names(self._stage.session, cell)
        self._try(cell, step, above)
        self._note_effects(cell, step, above, before)
        self._ran[-1] = earlier_cells.Cell(text.source)
        if plan.hidden and plan.needs_copy:
            plan.hidden.tells_changes = not solution.together and step.name not in solution.slow
        keep_true_examples(cell, self._stage.session)

    def _plan(self, step: Step, text: CellText, before: Message) -> Plan:
        plan = self._planner.plan(step.position, text, before["sorts"], before["copyable"], self._way.replays)
        if step.name in self._way.hides:
            plan.warnings.append("Its public lines need a hidden one, so students cannot try them.")
        self._planner.after_judged(step.position, text, before["sorts"])
        if plan.needs_hidden_above and self._way == USUAL:
            raise _NeedsSecondRun
        return plan

    def _try(self, cell: JudgedCell, step: Step, above: list[Step]) -> None:
        """Every part is run before any is learnt from, so that a slip does not leave the cell half done."""
        plan = cell.plan
        session = self._stage.session
        with self._watcher.timing(step):
            prefix_run = run_part(session, plan.prefix) if plan.prefix else None
        hidden_run = None
        if plan.hidden and not plan.is_held_out:
            hidden_run = self._run_hidden(cell, step, above)
        tail_run = end_public(session, plan)

        if plan.prefix and prefix_run:
            with self._in_public(step, SolutionFails):
                learn_part(cell, plan.prefix, prefix_run, cell.public)
            cell.key.comparisons = list(cell.public.comparisons)
            cell.key.calls = list(cell.public.calls)
            cell.key.sequences = list(cell.public.sequences)
            cell.key.ends_in_score = cell.public.ends_in_score and not plan.hidden
        if plan.hidden and hidden_run:
            learn_part(cell, plan.hidden, hidden_run, cell.key, hidden=True)
        if plan.tail:
            with self._in_public(step, SolutionFails):
                learn_part(cell, plan.tail, tail_run, cell.public)

    def _run_hidden(self, cell: JudgedCell, step: Step, above: list[Step]) -> CellRun:
        plan = cell.plan
        session = self._stage.session
        assert plan.hidden
        if plan.needs_second_run(self._way.together):
            return self._stage.hidden_in_second_run(plan, step, above)
        if plan.only_reads:
            return run_part(session, plan.hidden)
        with ExitStack() as resources:
            copy = resources.enter_context(session.forked())
            if not copy:
                if self._way == USUAL:
                    raise _NeedsSecondRun
                copy = resources.enter_context(session.copy())
            before = self._watcher.look(cell.names, copy, within_cell=True)
            with self._watcher.timing(step):
                run = run_part(copy, plan.hidden)
            if not run.completed:
                return run
            after = self._watcher.look(cell.names, copy, within_cell=True)
        set_by_test = flow.bound_by(plan.text.statements)
        self._planner.changed_in_hidden |= changed_variables(before, after) - set_by_test
        return run

    def _note_effects(self, cell: JudgedCell, step: Step, above: list[Step], before: Message) -> None:
        """What the cell has just done to the names that it takes from above, and to the files."""
        solution = self.solution
        plan = cell.plan
        tested = [position for position, earlier in enumerate(above) if earlier.name in plan.tested_cells]
        taken = sorted(earlier_cells.taken(self._ran, tested, plan.text.statements))
        after = self._watcher.look(taken)
        cell.fingerprints = after["fingerprints"]
        cell.generators = {name for name, sort in after["sorts"].items() if sort == "generator"}
        if solution.together and plan.hidden:
            second_run = self._stage.second_run([*above, step])
            cell.fingerprints_after_hidden = self._watcher.look(taken, second_run)["fingerprints"]

        left_alone = _unchanged_given(cell) - self._planner.changed_in_hidden
        cell.key.left_alone = sorted(left_alone)
        cell.public.left_alone = sorted(left_alone & flow.needed(flow.statements(plan.text.public)))
        if written := files.changed(before["files"], after["files"]):
            solution.sets[step.name] = frozenset([FILES])
            solution.written[step.name] = written
            solution.slow.add(step.name)


def _new_cell(plan: Plan, names: list[str], before: Message) -> JudgedCell:
    """With empty keys, and its parts set to learn. `before` is a look at `names`, just above it."""
    key = CellKey(plan.name, plan.points, plan.text.source, plan.outside.students, plan.graded_parts)
    public = CellKey(plan.name, plan.points, plan.text.public, plan.outside.students)
    cell = JudgedCell(plan, key, public, names, needs_repeat=plan.checks_by_itself)
    cell.given_before = {name: before["fingerprints"][name] for name in plan.given_data}
    for part in plan.parts:
        part.is_learning = True
        part.chance = before["chance"]
    return cell


def _unchanged_given(cell: JudgedCell) -> set[str]:
    after = cell.fingerprints | cell.fingerprints_after_hidden
    known = {name: fingerprint for name, fingerprint in cell.given_before.items() if fingerprint}
    return {name for name in known if after.get(name) == known[name]}


def _failed_before(step: Step, run: CellRun) -> str:
    opening = step.source.strip().splitlines()[0][:_OPENING_SHOWN]
    which = f"`{step.name}`" if step.name else f"that begins `{opening}`"
    what = f"was stopped: {run.stopped}" if run.stopped else f"raised {run.raised}: {run.text[:_ERROR_SHOWN]}"
    return f" Before it, the cell {which} {what.rstrip('.')}."


def _in_notebook_order(problems: list[str], steps: list[Step]) -> list[str]:
    """Each once, by the cell that it names."""
    positions = {f"cell `{step.name}`": step.position for step in steps}

    def position_of(problem: str) -> int:
        for mention, position in positions.items():
            if mention in problem:
                return position
        return 0

    return sorted(dict.fromkeys(problems), key=position_of)
