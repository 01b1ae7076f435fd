"""Letting one copy of a student's process serve several cells, as a fork costs more than most tests.

Once a copy has done its work for one cell, it runs on through the cells below, for as long as they are quick
and no hidden part has changed a variable or a file. Only a pass is kept. Any other cell gets a copy of
its own when the notebook reaches it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence

from fairmark.grading.job import Step
from fairmark.grading.judged.judge import Judge, Outside
from fairmark.grading.judged.solution import JudgedCell, Solution, label
from fairmark.grading.judged.stage import follow
from fairmark.grading.judged.tried import Tried, passes_outside
from fairmark.runner.session import CellRun, Copy

_SECONDS = 0.2  # for each request, where the solution took next to no time


class Ahead:
    """For one notebook. By cell, it holds each run that passed, and None for one that did not."""

    def __init__(self, solution: Solution) -> None:
        self._solution = solution
        self.hidden: dict[str, CellRun | None] = {}
        self.repeats: dict[str, Outside | None] = {}

    def run_hidden(self, copy: Copy, below: Sequence[Step], last: CellRun) -> None:
        """`last` is the hidden part that the copy has just run."""
        if not last.report.get("is_untouched"):
            return
        for cell in self._reached(copy, below, self.hidden, lambda cell: cell.plan.needs_copy):
            tried = Tried(cell)
            tried.run_in_throwaway(copy)
            self.hidden[cell.plan.name] = tried.hidden_run if tried.passed else None
            if tried.hidden_run and not tried.hidden_run.report.get("is_untouched"):
                return

    def repeat(self, copy: Copy, below: Sequence[Step], judge: Judge) -> None:
        for cell in self._reached(copy, below, self.repeats, lambda cell: cell.is_only_repeated):
            outside = judge.run(cell, copy)
            self.repeats[cell.plan.name] = outside if passes_outside(outside, cell) else None

    def _reached(
        self,
        copy: Copy,
        below: Sequence[Step],
        done: Collection[str],
        is_wanted: Callable[[JudgedCell], bool],
    ) -> Iterator[JudgedCell]:
        """Each wanted cell, once the copy has run all that is above it."""
        solution = self._solution
        waiting: list[Step] = []  # they are run only if a wanted cell comes below them
        copy.hurry(_SECONDS)
        for step in below:
            if step.exercise or step.name in done or label(step) in solution.slow:
                return
            if not (step.judged and is_wanted(solution.cells[step.name])):
                waiting.append(step)
                continue
            while waiting and not copy.was_stopped:
                follow(copy, waiting.pop(0), solution)
            if copy.was_stopped:
                return
            yield solution.cells[step.name]
