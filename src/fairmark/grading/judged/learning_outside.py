"""The second half of learning: the judge runs cells from outside, against a new run of the solution."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from functools import partial

from fairmark.checks.cells.attempt import reruns_in
from fairmark.checks.cells.key import CellKey
from fairmark.checks.cells.options import AuthorError
from fairmark.checks.cells.part import Part
from fairmark.checks.observe.files import is_code
from fairmark.checks.source import magics
from fairmark.grading.job import Step
from fairmark.grading.judged.judge import Judge, Outside
from fairmark.grading.judged.sessions import SolutionSessions
from fairmark.grading.judged.solution import JudgedCell, Solution
from fairmark.grading.judged.stage import Stage, follow
from fairmark.grading.judged.tried import passes_outside
from fairmark.judge.solution import learn
from fairmark.runner.session import CellRun

_RUNS_TEXT = (
    "It may run a student's text as code, beside the held-out data. An answer whose text is not the "
    "solution's would then wait for a person. Ask for a function or for data, or use `ast.literal_eval`."
)
_APART = "A hidden part that uses `grader_file` runs apart from the answer, which it can only call and read."


def learn_part(cell: JudgedCell, part: Part, run: CellRun, key: CellKey, hidden: bool = False) -> None:
    """From the solution's run of one part, which students will then run without learning."""
    part.is_learning = False
    part.drawing_turns = run.report.get("drawing_turns", [])
    if not run.completed:
        events = run.report.get("events")
        line = events[-1].get("line", 0) if events else 0
        why = run.stopped or f"{run.raised}: {run.text}"
        raise AuthorError(f"The solution was stopped: {why}", line)
    learn.learn(key, run.report, hidden)
    if part.rerun:
        part.rerun["inputs"] = run.report["inputs"]
        part.rerun["truths"] = run.report["truths"]
        cell.reruns = reruns_in(run.report)
    cell.used_chance.update(run.report["chance"])
    if any(event["is_in_sight"] for event in run.report["events"]):
        cell.needs_repeat = True
    if not hidden:
        cell.public_chance.update(run.report["chance"])
    _tell_parts(cell)


def settle(cell: JudgedCell) -> None:
    """Once every part has been learnt."""
    plan = cell.plan
    for key in (cell.key, cell.public):
        learn.finish(key)
    learn.share_points(cell.key)
    _tell_parts(cell)
    for part in plan.parts:
        part.chance = {name: state for name, state in part.chance.items() if name in cell.used_chance}
    for part in plan.public_parts:
        chance = {name: state for name, state in part.chance.items() if name in cell.public_chance}
        cell.public.parts.append(replace(part, chance=chance))


def _tell_parts(cell: JudgedCell) -> None:
    """A public part is told only what the public lines show."""
    plan = cell.plan
    for part in plan.parts:
        key = cell.key if part is plan.hidden else cell.public
        part.goes_on = any(comparison.points is not None for comparison in cell.key.comparisons)
        part.compares_prints = any(comparison.prints for comparison in key.comparisons)
        part.records = learn.records_in(key)


def learn_outside(
    solution: Solution,
    sessions: SolutionSessions,
    judge: Judge,
    noting_problems: Callable[[str], AbstractContextManager[None]],
) -> None:
    wanted = set()
    for name, cell in solution.cells.items():
        if cell.needs_repeat or cell.plan.is_held_out:
            wanted.add(name)
    # As each student will have, other unseeded numbers and other text than the judge's.
    steps = [_retyped(step) for step in solution.steps]
    start = partial(sessions.start, seed="a student")
    with start() as session, closing(Stage(session, start, solution)) as stage:
        for count, step in enumerate(steps):
            if not wanted:
                return
            if step.name in wanted:
                wanted.remove(step.name)
                cell = solution.cells[step.name]
                _take_chance_from_student(cell, stage)
                outside = _run_outside(step, stage, judge, steps[:count])
                with noting_problems(step.name):
                    _learn_from(outside, cell, solution)
            follow(session, step, solution)


def _retyped(step: Step) -> Step:
    is_python = step.role == "answer" and not magics.has_cell_magic(step.source)
    return replace(step, source=f"{step.source}\n# A student's.") if is_python else step


def _run_outside(test: Step, stage: Stage, judge: Judge, above: list[Step]) -> Outside:
    """A repeat shares files only if the solution fails without. A held-out part always gets the answer's."""
    cell = stage.solution.cells[test.name]
    written = {name for step in above for name in stage.solution.written.get(step.name, ())}
    cell.files = sorted(name for name in written if not is_code(name))
    cell.shares_files = cell.plan.is_held_out
    while True:
        with stage.unseen_copy(test, above) as place:
            outside = judge.run(cell, place, learning=True)
        if not any("error" in event for part in outside.parts for event in part["events"]):
            break
        if not cell.shares_files:
            cell.shares_files = True
        elif outside.report.get("test_wrote") and not cell.sends_files:
            cell.sends_files = True
        else:
            break
        judge.release()
    cell.files = outside.report.get("files", [])
    cell.shares_files = bool(cell.files or cell.sends_files)
    return outside


def _take_chance_from_student(cell: JudgedCell, stage: Stage) -> None:
    """Given data that differs from run to run is the student's own."""
    names = list(cell.given_before)
    look = stage.session.ask({"op": "look", "names": names, "closely": False})
    seen = look.report.get("fingerprints", {})
    differing = {name for name in names if seen.get(name, "") != cell.given_before[name]}
    outside = cell.plan.outside
    outside.students = sorted(differing.union(outside.students))


def _learn_from(outside: Outside, cell: JudgedCell, solution: Solution) -> None:
    plan = cell.plan
    report = outside.report
    cell.mixed = report.get("mixed", [])
    solution.generated.update(report.get("generated", ()))
    # Each student's text differs, so the judge could not tell their code from the solution's.
    runs_text = bool(report.get("generated") and report.get("gave_text"))

    if plan.is_held_out and plan.hidden:
        if runs_text:
            plan.warnings.append(_RUNS_TEXT)
        try:
            learn_part(cell, plan.hidden, _held_out_run(outside), cell.key, hidden=True)
        except learn.SolutionFails as error:
            raise learn.SolutionFails(f"{error} {_APART}", error.line) from None
        cell.needs_repeat = plan.checks_by_itself

    cell.repeats = cell.needs_repeat and passes_outside(outside, cell) and not runs_text


def _held_out_run(outside: Outside) -> CellRun:
    """The judge's run of the hidden part, as if it had run beside the answer."""
    report = dict(outside.parts[-1]) if outside.parts else {}
    report["forbidden"] = outside.report.get("forbidden", [])
    stopped = str(outside.stopped) if outside.stopped else ""
    return CellRun(stopped=outside.fault or stopped, report=report)
