"""The throwaway copies in which a search runs. Edited code runs nowhere else."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any

from nbformat import from_dict

from fairmark.checks.observe.outcome import Stopped
from fairmark.checks.remote.student import Student
from fairmark.explain.in_copy import Trials
from fairmark.explain.screen import CopyLost
from fairmark.grading.job import Step
from fairmark.grading.judged import marking
from fairmark.grading.notebook_runner import RunningNotebook
from fairmark.grading.scoring import classic_score
from fairmark.runner.session import Copy

_HELPER = "_fairmark_trials"
_MOST_REPLAYS = 6  # where a process cannot be forked, each copy costs a run of the notebook so far


class Copies:
    """Copies of a notebook's process as it stands. Only one is alive at a time.

    `most_seconds` bounds them all together, for code so slow that a count of trials is no bound.
    """

    def __init__(self, notebook: RunningNotebook, most_seconds: float) -> None:
        self._notebook = notebook
        self._seconds_left = most_seconds
        self._replays = 0
        self._open = ExitStack()
        self._copy: Copy | None = None
        self._student: Student | None = None
        self._helper: type = Trials
        self._helped = False  # whether the open copy has its helper

    def __enter__(self) -> Copies:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def has_trials(self) -> bool:
        return bool(self._copy and self._copy.alive and self._helped)

    def open(
        self, steps: Sequence[Step] = (), seconds: float | None = None, helper: type = Trials
    ) -> RunningNotebook:
        """A new copy, in which these steps have run, each within `seconds`. `helper` answers `send`."""
        self.close()
        if not self._notebook.session.copies_are_cheap:
            self._replays += 1
        if self._seconds_left <= 0 or self._replays > _MOST_REPLAYS:
            raise CopyLost
        outer = self._notebook
        self._copy = self._open.enter_context(outer.session.copy(seconds or self._seconds_left))
        edited = {step.position: step for step in steps}
        cells = [edited.get(step.position, step) for step in outer.steps]
        self.running = RunningNotebook(outer.runner, outer.name, cells, self._copy)  # type: ignore[arg-type]
        self._helper = helper
        self._helped = False
        for step in steps:
            self.running.run(step)
        return self.running

    def close(self) -> None:
        self._open.close()
        if self._copy:
            self._seconds_left -= self._copy.seconds_used
        self._copy = self._student = None

    def student(self) -> Student:
        """The names in the open copy."""
        assert self._copy
        if not self._student:
            self._student = Student(self._copy.connect([]))
        return self._student

    def send(self, request: str) -> str:
        """Ask the helper in the open copy, which is put there at the first request."""
        if self._copy is None:
            raise CopyLost
        if not self._helped:
            self._copy.run(_installation(self._helper), secret=True)
            self._helped = True
        try:
            reply: Any = self.student().call(_HELPER, (request,), {}).value
        except Stopped as error:
            raise CopyLost from error
        if not isinstance(reply, str):
            raise CopyLost
        return reply

    def passes(self, step: Step, *, watch: bool = True) -> bool:
        """Whether a test gets full marks in the open copy.

        With `watch`, a judged cell that forbids something runs the answer's cell again to see if it is used.
        """
        if self._student:  # a copy runs no cell while it is linked to the judge
            with suppress(Stopped):
                self._student.finish()
            self._student = None
        if step.judged:
            return self._passes_judged(step, watch)
        self.running.run(step)
        if verdict := self.running.done.verdicts.get(step.position):
            return verdict.score == verdict.max_score
        return self._has_classic_marks(step)

    def _has_classic_marks(self, step: Step) -> bool:
        """Whether a classic test, which has just run, gave all of its points."""
        original = self.running.blueprint.named[step.name]
        run = self.running.done.runs[step.position]
        cell = {
            "cell_type": "code",
            "source": step.source,
            "metadata": original.metadata,
            "outputs": run.outputs,
        }
        return run.completed and classic_score(from_dict(cell)) == original.points

    def _passes_judged(self, step: Step, watch: bool) -> bool:
        """Grading would go on to look for an example and a culprit, which here would be wasted."""
        running = self.running
        judged = running.judged
        assert judged
        cell = judged.solution.cells[step.name]
        return marking.passes(cell, running.session, judged.judge, running.steps if watch else ())


@cache
def _installation(helper: type) -> str:
    """A cell that defines the helper, and no other name."""
    module = inspect.getsource(sys.modules[helper.__module__])
    source = f"{module}\nnamespace[{_HELPER!r}] = {helper.__name__}(namespace)"
    return f"exec({source!r}, {{'namespace': globals(), '__name__': 'trials'}})"
