"""Marking the judged cells of one student's notebook, each as it is reached.

A `Tried` gathers the runs of one cell. The prefix runs in the notebook's own process, and the hidden part
wherever its plan says. The judge runs the cell from outside too, if it is held out or must be repeated.
`Ahead` may have made some of those runs already, in the copy that an earlier cell had.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial

from fairmark.checks.cells.attempt import CellAttempt
from fairmark.checks.cells.example import add_example
from fairmark.checks.exercises.verdict import Verdict
from fairmark.checks.observe.outcome import Stopped
from fairmark.checks.remote.requests import Link
from fairmark.grading.job import Step
from fairmark.grading.judged.ahead import Ahead
from fairmark.grading.judged.confirming import confirmed
from fairmark.grading.judged.judge import Judge, Outside
from fairmark.grading.judged.solution import JudgedCell, Solution
from fairmark.grading.judged.stage import Place, Stage, end_public, follow_plan, run_part
from fairmark.grading.judged.tried import Mark, Tried
from fairmark.runner.session import CellRun, Copy

_REPEAT_SECONDS = 2  # at first, or an endless loop would cost the time limit twice


class _CannotFork(Exception):
    pass


class Marker:
    """`with_second_run` gives the solution as learnt for a notebook that cannot be forked, if it passes."""

    def __init__(self, stage: Stage, judge: Judge, with_second_run: Callable[[], Solution | None]) -> None:
        self._stage = stage
        self._judge = judge
        self._with_second_run = with_second_run
        self._ahead = Ahead(stage.solution)

    def mark(self, step: Step, above: Sequence[Step], below: Sequence[Step], to_watch: list[str]) -> Mark:
        """In the student's own notebook. `to_watch` are the cells that must run again for --forbid."""
        stage = self._stage
        session = stage.session
        cell = stage.solution.cells[step.name]
        plan = cell.plan
        tried = Tried(cell)
        if _judge_goes_first(cell):
            tried.outside = self._outside(cell, step, above, below)

        tried.run_prefix(session)
        skip_tail = tried.attempt.is_over
        self._run_hidden(tried, step, above, below)
        tried = confirmed(tried, partial(self._try_again, tried, step, above), stage)
        if cell.repeats and not _judge_goes_first(cell) and tried.has_score:
            tried.outside = self._outside(tried.cell, step, above, below)
        if cell.is_only_repeated and tried.outside.stopped and tried.has_score:  # it may only be slow
            with stage.other_notebook("unhurried", above, len(above), step) as place:
                tried.outside = self._judge.run(cell, place)
        end_public(session, plan, skip_tail)

        if to_watch:
            with session.forked() as copy:
                tried.watch_again(copy or session, to_watch)
        mark = tried.mark()
        # An input made from held-out data would give some of it away.
        saw_held_out = plan.is_held_out and tried.attempt.hidden
        if not (mark.verdict.is_right or mark.held or saw_held_out):
            self._add_example(mark.verdict, tried.attempt, cell)
        return mark

    def mark_elsewhere(
        self, name: str, steps: Sequence[Step], fork_at: int, test: Step, to_watch: list[str]
    ) -> Mark:
        """In another notebook, as `Stage.other_notebook` makes it. Nothing that is seen there is told."""
        try_it = partial(self.try_elsewhere, name, steps, fork_at, test, to_watch)
        tried = try_it(self._stage.solution.cells[test.name])
        return confirmed(tried, try_it, self._stage).mark(secret=True)

    def try_elsewhere(
        self,
        name: str,
        steps: Sequence[Step],
        fork_at: int,
        test: Step,
        to_watch: list[str],
        cell: JudgedCell,
    ) -> Tried:
        notebook = partial(self._stage.other_notebook, steps=steps, fork_at=fork_at, test=test)
        tried = Tried(cell)
        is_apart = cell.plan.needs_second_run(self._stage.solution.together)
        with notebook(name) as place:
            tried.run_in_throwaway(place, with_hidden=not is_apart)
            tried.watch_again(place, to_watch)
        if is_apart and tried.wants_hidden:
            with notebook(name, with_hidden=True) as place:
                tried.take_hidden(follow_plan(place, cell.plan, with_hidden=True), cell)
        if cell.goes_outside and tried.may_score:
            with notebook(f"{name}, unseen") as place:
                tried.outside = self._judge.run(cell, place)
            if cell.plan.is_held_out and tried.wants_hidden:
                tried.take_held_out()
        return tried

    def _outside(self, cell: JudgedCell, step: Step, above: Sequence[Step], below: Sequence[Step]) -> Outside:
        if outside := self._ahead.repeats.get(step.name):
            return outside
        is_hurried = cell.is_only_repeated and step.name not in self._stage.solution.slow
        with self._stage.unseen_copy(step, above) as place:
            if isinstance(place, Copy) and is_hurried:
                place.hurry(_REPEAT_SECONDS)
            outside = self._judge.run(cell, place)
            if isinstance(place, Copy):
                self._ahead.repeat(place, below, self._judge)
        return outside

    def _try_again(self, first: Tried, step: Step, above: Sequence[Step], cell: JudgedCell) -> Tried:
        tried = first.again(cell)
        if _judge_goes_first(cell):
            tried.outside = self._outside(cell, step, above, below=[])
        self._run_hidden(tried, step, above, below=[])
        return tried

    def _run_hidden(self, tried: Tried, step: Step, above: Sequence[Step], below: Sequence[Step]) -> None:
        if not tried.wants_hidden:
            return
        if tried.cell.plan.is_held_out:
            tried.take_held_out()
        else:
            tried.take_hidden(*self._hidden(tried.cell, step, above, below))

    def _hidden(
        self, cell: JudgedCell, step: Step, above: Sequence[Step], below: Sequence[Step]
    ) -> tuple[CellRun, JudgedCell]:
        """With the cell that was run, which is another if the stage has had to take a new solution."""
        stage = self._stage
        session = stage.session
        plan = cell.plan
        assert plan.hidden
        if plan.needs_second_run(stage.solution.together):
            return stage.hidden_in_second_run(plan, step, above), cell
        if plan.only_reads:
            return run_part(session, plan.hidden), cell
        if run := self._ahead.hidden.get(step.name):
            return run, cell
        with session.forked() as copy:
            if copy:
                run = run_part(copy, plan.hidden)
                self._ahead.run_hidden(copy, below, run)
                return run, cell
        if solution := self._with_second_run():
            stage.solution = solution
            cell = solution.cells[step.name]
            return stage.hidden_in_second_run(cell.plan, step, above), cell
        with session.copy() as copy:  # which costs a replay
            return run_part(copy, plan.hidden), cell

    def _add_example(self, verdict: Verdict, attempt: CellAttempt, cell: JudgedCell) -> None:
        with ExitStack() as copies, suppress(Stopped, _CannotFork):

            def connect() -> Link:
                copies.close()
                if copy := copies.enter_context(self._stage.session.forked()):
                    return copy.link()
                raise _CannotFork

            add_example(verdict, attempt, connect, partial(self._judge.reference, cell))


def _judge_goes_first(cell: JudgedCell) -> bool:
    """A public part would change what the judge looks at. Without one, only a pass need be repeated."""
    return cell.plan.is_held_out or (cell.repeats and bool(cell.plan.prefix))


def passes(cell: JudgedCell, place: Place, judge: Judge, steps: Sequence[Step] = ()) -> bool:
    """Whether an edited answer passes, in a process that is thrown away. Nobody is tampering there.

    Given the notebook's `steps`, --forbid watches the tested ones run again.
    """
    plan = cell.plan
    tried = Tried(cell, judge.run(cell, place) if plan.is_held_out else None)
    tried.run_in_throwaway(place)
    if plan.watches_again:
        tried.watch_again(place, [step.source for step in steps if step.name in plan.tested_cells])
    if plan.is_held_out and not tried.attempt.is_over:
        tried.take_held_out()
    return tried.passed
