"""Marking the judged cells of one student's notebook, each as it is reached."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial

from fairmark.checks.cells.attempt import Attempt
from fairmark.checks.cells.example import add_example
from fairmark.checks.cells.mark import verdict_of
from fairmark.checks.proxy import Link, Stopped
from fairmark.checks.verdict import Verdict
from fairmark.grading.job import Step
from fairmark.grading.judged.judge import Judge, Outside
from fairmark.grading.judged.learning_outside import attempt_from
from fairmark.grading.judged.solution import JudgedCell, Solution
from fairmark.grading.judged.stage import Place, Stage, end_public, run_part
from fairmark.runner.session import CellRun

_UNREPEATED = "It passes in your notebook, but not when the check is repeated from outside it."
_UNWATCHED = "It may use `{}`, which this exercise forbids, but it could not be watched to its end."
_FAULT = "The check itself failed."


@dataclass
class Mark:
    verdict: Verdict
    held: str = ""  # why a person must decide, if so
    fault: str = ""  # of the grader's, for the instructor
    ran_hidden: bool = False

    @property
    def score(self) -> float:
        return self.verdict.score


class _CannotFork(Exception):
    pass


class Marker:
    """`with_second_run` gives the solution as learnt for a notebook that cannot be forked, if it passes so."""

    def __init__(self, stage: Stage, judge: Judge, with_second_run: Callable[[], Solution | None]) -> None:
        self._stage, self._judge, self._with_second_run = stage, judge, with_second_run

    def mark(self, step: Step, above: Sequence[Step], variables_cells: list[str]) -> Mark:
        """In the student's own notebook. `variables_cells` worked out the variables that are tested."""
        stage, session = self._stage, self._stage.session
        cell = stage.solution.cells[step.name]
        plan, outside = cell.plan, Outside()
        if cell.goes_outside:  # first, since the public part will change what it looks at
            with stage.unseen_copy(above) as place:
                outside = self._judge.run(cell, place)

        tried = _Tried(cell, outside)
        if plan.prefix:
            tried.take(run_part(session, plan.prefix), hidden=False)
        skip_tail = tried.attempt.is_over
        if tried.wants_hidden and plan.is_held_out:
            tried.take_held_out()
        elif tried.wants_hidden:
            run = self._hidden(step, above)
            tried = tried.by_key_of(stage.solution.cells[step.name])
            tried.take(run, hidden=True)
        end_public(session, plan, skip_tail)

        if variables_cells and not tried.attempt.stopped:
            tried.watch_again(session, variables_cells)
        mark = tried.mark()
        # An input made from held-out data would give some of it away.
        if not (mark.verdict.passed or mark.held or (plan.is_held_out and tried.attempt.hidden)):
            self._add_example(mark.verdict, tried.attempt, cell)
        return mark

    def mark_elsewhere(
        self, name: str, steps: Sequence[Step], fork_at: int, test: Step, variables_cells: list[str]
    ) -> Mark:
        """In another notebook, as `Stage.other_notebook` makes it. Nothing that is seen there is told."""
        cell = self._stage.solution.cells[test.name]
        notebook = partial(self._stage.other_notebook, name, steps, fork_at, test)
        tried = _Tried(cell, Outside())
        with notebook(is_shown_the_test=True) as place:
            tried.run_beside(place, variables_cells)
        if cell.goes_outside and not tried.attempt.is_over:
            with notebook(is_shown_the_test=False) as place:
                tried.outside = self._judge.run(cell, place)
            if cell.plan.is_held_out:
                tried.take_held_out()
        return tried.mark(secret=True)

    def _hidden(self, step: Step, above: Sequence[Step]) -> CellRun:
        stage, session = self._stage, self._stage.session
        plan = stage.solution.cells[step.name].plan
        assert plan.hidden
        if plan.needs_second_run(stage.solution.together):
            return stage.hidden_in_second_run(step, above)
        if plan.only_reads:
            return run_part(session, plan.hidden)
        with session.forked() as copy:
            if copy:
                return run_part(copy, plan.hidden)
        if solution := self._with_second_run():
            stage.solution = solution
            return stage.hidden_in_second_run(step, above)
        with session.copy() as copy:  # which costs a replay
            return run_part(copy, plan.hidden)

    def _add_example(self, verdict: Verdict, attempt: Attempt, cell: JudgedCell) -> None:
        with ExitStack() as copies, suppress(Stopped, _CannotFork):

            def connect() -> Link:
                copies.close()
                if copy := copies.enter_context(self._stage.session.forked()):
                    return copy.link()
                raise _CannotFork

            add_example(verdict, attempt, connect, partial(self._judge.reference, cell))


def variables_cells(cell: JudgedCell, steps: Sequence[Step]) -> list[str]:
    """The tested answers among these steps, if they must run again for --forbid to watch them."""
    tested = {name for name, _ in cell.plan.subjects}
    return [step.source for step in steps if step.name in tested and cell.plan.watches_again]


def passes(cell: JudgedCell, place: Place, judge: Judge, variables_cells: list[str]) -> bool:
    """Whether an edited answer passes, in a process that is thrown away. Nobody is tampering there."""
    tried = _Tried(cell, judge.run(cell, place) if cell.plan.is_held_out else Outside())
    tried.run_beside(place, variables_cells)
    if cell.plan.is_held_out and not tried.attempt.is_over:
        tried.take_held_out()
    return not tried.fault and verdict_of(tried.attempt).passed


class _Tried:
    """The runs of one cell, and the mark that they make."""

    def __init__(self, cell: JudgedCell, outside: Outside) -> None:
        self._cell, self.outside = cell, outside
        self.attempt = Attempt(cell.key)
        self.fault = ""
        self._runs: list[tuple[CellRun, bool]] = []

    @property
    def wants_hidden(self) -> bool:
        return bool(self._cell.plan.hidden) and not (self.attempt.is_over or self.fault)

    def by_key_of(self, cell: JudgedCell) -> _Tried:
        """The same runs, once the notebook has turned out to need a second run, which has its own key."""
        if cell is self._cell:
            return self
        other = _Tried(cell, self.outside)
        other.attempt = Attempt(cell.key)
        for run, hidden in self._runs:
            other.take(run, hidden)
        other._cell = self._cell
        return other

    def take(self, run: CellRun, hidden: bool) -> None:
        self._runs.append((run, hidden))
        stopped = run.stopped or _STOPS.get(run.raised, "")
        if run.raised and not stopped:
            self.fault = f"{run.raised}: {run.text}"
        self.attempt.take(run.report, hidden=hidden, stopped=Stopped(stopped, run.where) if stopped else None)

    def take_held_out(self) -> None:
        outside = self.outside
        reached = len(outside.parts) == len(self._cell.key.parts)
        self.fault = outside.fault
        self.attempt.take(outside.parts[-1] if reached else {}, hidden=True, stopped=outside.stopped)
        self.attempt.take_findings(outside.report)

    def run_beside(self, place: Place, variables_cells: list[str]) -> None:
        plan = self._cell.plan
        if plan.prefix:
            self.take(run_part(place, plan.prefix), hidden=False)
        if plan.hidden and self.wants_hidden and not plan.is_held_out:
            self.take(run_part(place, plan.hidden), hidden=True)
        else:
            end_public(place, plan, skip_tail=self.attempt.is_over)
        if variables_cells and not self.attempt.stopped:
            self._watch_again(place, variables_cells)

    def watch_again(self, session: Place, cells: list[str]) -> None:
        with session.forked() as copy:  # type: ignore[union-attr]
            self._watch_again(copy or session, cells)

    def _watch_again(self, place: Place, cells: list[str]) -> None:
        part = self._cell.key.parts[0]
        request = {
            "op": "watch_again",
            "cells": cells,
            "forbid": part.forbid,
            "given": part.may_use_forbidden,
        }
        self.attempt.take_findings(place.ask(request).report)

    def mark(self, secret: bool = False) -> Mark:
        verdict = verdict_of(self.attempt, secret=secret)
        mark = Mark(verdict, ran_hidden=self.attempt.hidden)
        if self.fault and not self.attempt.is_over:
            mark.held, mark.fault = _FAULT, self.fault
        elif verdict.score and self.attempt.doubts:
            mark.held = _UNWATCHED.format(self.attempt.doubts[0])
        elif verdict.score and self._cell.repeats:
            repeated = verdict_of(attempt_from(self.outside, self._cell))
            if self.outside.fault or repeated.score < verdict.score:
                mark.held = " ".join([_UNREPEATED, *repeated.lines[:1]])
        return mark


# What can end a run, other than a limit of ours.
_STOPS = {
    "KeyboardInterrupt": "it raised KeyboardInterrupt.",
    "Stopped": "it gave too many values to compare.",
}
