"""The runs of one judged cell for one student, and the mark that they make."""

from __future__ import annotations

from dataclasses import dataclass, field

from fairmark.checks.cells.attempt import CellAttempt, Rerun
from fairmark.checks.cells.mark import verdict_of
from fairmark.checks.exercises.verdict import Verdict
from fairmark.checks.observe.outcome import Stopped
from fairmark.grading.judged.judge import Outside
from fairmark.grading.judged.solution import JudgedCell
from fairmark.grading.judged.stage import Place, end_public, run_part
from fairmark.runner.session import CellRun

_UNREPEATED = "It passes in your notebook, but not when the check is repeated from outside it."
_UNWATCHED = "It may use `{}`, which this exercise forbids, but it could not be watched to its end."
_FAULT = "The check itself failed."
# What can end a run, other than a limit of ours.
_STOPS = {
    "KeyboardInterrupt": "it raised KeyboardInterrupt.",
    "Stopped": "it gave too many values to compare.",
}


@dataclass
class Mark:
    verdict: Verdict
    held: str = ""  # why a person must decide, if so
    fault: str = ""  # of the grader's, for the instructor
    ran_hidden: bool = False
    is_unconfirmed: bool = False  # it is held for a failure on other data
    reruns: list[Rerun] = field(default_factory=list)  # all that were made, if it failed after one

    @property
    def score(self) -> float:
        return self.verdict.score


class Tried:
    """`outside` is the judge's run, if the cell has one."""

    def __init__(self, cell: JudgedCell, outside: Outside | None = None) -> None:
        self.cell = cell
        self.outside = outside or Outside()
        self.attempt = CellAttempt(cell.key)
        self.fault = ""
        self.doubt = ""  # why its failure on other data cannot be trusted
        self.public_run: CellRun | None = None
        self.hidden_run: CellRun | None = None

    @property
    def wants_hidden(self) -> bool:
        return bool(self.cell.plan.hidden) and not self.attempt.is_over and not self.fault

    @property
    def has_score(self) -> bool:
        return bool(verdict_of(self.attempt).score)

    @property
    def may_score(self) -> bool:
        return self.has_score or self.wants_hidden

    @property
    def passed(self) -> bool:
        """Leaving the repeat aside."""
        if self.fault or self.attempt.failures:
            return False
        return verdict_of(self.attempt).passed

    @property
    def costly_reruns(self) -> dict[int, Rerun]:
        """By number, those that may have cost it marks."""
        attempt = self.attempt
        costly = [failure.rerun for failure in attempt.failures if failure.rerun]
        if not attempt.is_over and not attempt.forbidden:
            # With no failure, the test may still have made fewer comparisons, or given a lower score.
            is_short = len(attempt.passed) + len(attempt.failures) < len(self.cell.key.comparisons)
            if is_short or (self.cell.key.ends_in_score and not verdict_of(attempt).is_right):
                costly = attempt.reruns
        made = len(self.cell.reruns)  # a report may claim more
        return {rerun.number: rerun for rerun in costly if rerun.number < made}

    @property
    def has_ended(self) -> bool:
        return not self.fault and not self.attempt.stopped

    def is_better_than(self, other: Tried, at: Rerun) -> bool:
        """Whether it passes more after that `rerun`, and nothing less."""
        if not self.has_ended or not self.attempt.passed >= other.attempt.passed:
            return False
        has_got_past = len(self.attempt.reruns) > at.number and at.number not in self.costly_reruns
        return has_got_past or self.attempt.passed > other.attempt.passed

    def fails_as(self, other: Tried) -> bool:
        """At the same lines, with the same values."""
        return self.has_ended and verdict_of(self.attempt).behaviour == verdict_of(other.attempt).behaviour

    def run_prefix(self, place: Place) -> None:
        if self.cell.plan.prefix:
            self.public_run = run_part(place, self.cell.plan.prefix)
            self._take(self.public_run, hidden=False)

    def take_hidden(self, run: CellRun, cell: JudgedCell) -> None:
        """`cell` is another than ours if the notebook has turned out to need a second run."""
        if cell is not self.cell:
            self.attempt = self.again(cell).attempt
            self.cell = cell
        self.hidden_run = run
        self._take(run, hidden=True)

    def again(self, cell: JudgedCell) -> Tried:
        """Another try, as far as this one had come before its hidden part."""
        other = Tried(cell)
        other.public_run = self.public_run
        if self.public_run:
            other._take(self.public_run, hidden=False)
        return other

    def take_held_out(self) -> None:
        outside = self.outside
        reached = len(outside.parts) == len(self.cell.key.parts)
        self.fault = outside.fault
        self.attempt.take(outside.parts[-1] if reached else {}, hidden=True, stopped=outside.stopped)
        self.attempt.take_findings(outside.report)

    def run_in_throwaway(self, place: Place, with_hidden: bool = True) -> None:
        """All that runs beside the answer."""
        plan = self.cell.plan
        self.run_prefix(place)
        if with_hidden and plan.hidden and self.wants_hidden and not plan.is_held_out:
            self.take_hidden(run_part(place, plan.hidden), self.cell)
        else:
            end_public(place, plan, skip_tail=self.attempt.is_over)

    def watch_again(self, place: Place, cells: list[str]) -> None:
        """Run the cells that worked out the tested variables again, for --forbid to watch."""
        if cells and not self.attempt.stopped:
            part = self.cell.key.parts[0]
            request = {"cells": cells, "forbid": part.forbid, "given": part.may_use_forbidden}
            run = place.ask({"op": "watch_again", **request})
            self.attempt.take_findings(run.report if run.completed else {"doubts": part.forbid})

    def mark(self, secret: bool = False) -> Mark:
        verdict = verdict_of(self.attempt, secret=secret)
        mark = Mark(verdict, ran_hidden=self.attempt.hidden)
        if any(failure.rerun for failure in self.attempt.failures):
            mark.reruns = self.attempt.reruns
        if self.doubt:
            mark.held = self.doubt
            mark.is_unconfirmed = True
        elif self.fault and not self.attempt.is_over:
            mark.held = _FAULT
            mark.fault = self.fault
        elif verdict.score and self.attempt.doubts:
            mark.held = _UNWATCHED.format(self.attempt.doubts[0])
        elif verdict.score and self.cell.repeats:
            repeated = _verdict_outside(self.outside, self.cell)
            if self.outside.fault or not self.outside.parts or repeated.score < verdict.score:
                mark.held = " ".join([_UNREPEATED, *repeated.lines[:1]])
        return mark

    def _take(self, run: CellRun, hidden: bool) -> None:
        stopped = None
        why = run.stopped or _STOPS.get(run.raised)
        if why:
            stopped = Stopped(why, run.where)
        elif run.raised:
            self.fault = f"{run.raised}: {run.text}"
        self.attempt.take(run.report, hidden=hidden, stopped=stopped)


def passes_outside(outside: Outside, cell: JudgedCell) -> bool:
    return not outside.fault and _verdict_outside(outside, cell).passed


def _verdict_outside(outside: Outside, cell: JudgedCell) -> Verdict:
    attempt = CellAttempt(cell.key)
    *earlier, last = outside.parts or [{}]
    # The judge's own failure to repeat a line must tell a student nothing of a hidden one.
    for report in earlier:
        attempt.take(report, hidden=True, stopped=None)
    attempt.take(last, hidden=True, stopped=outside.stopped)
    return verdict_of(attempt)
