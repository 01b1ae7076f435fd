"""The processes in which one notebook's judged cells run.

The notebook's own process sees only public text. A hidden part runs in a fork of it, which is thrown away.
Where it cannot be forked, or one hidden part needs another, the notebook runs a second time, in a process
that is thrown away in the end. Such a `Rerun` is started when it is first needed, and then keeps pace.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager

from fairmark.checks.cells.part import Part
from fairmark.grading.job import Step
from fairmark.grading.judged.solution import Solution
from fairmark.judge.solution.plan import Plan
from fairmark.runner.session import CellRun, Copy, Session

Place = Session | Copy
NewSession = Callable[[], AbstractContextManager[Session]]

DRAWS = "draws"  # the role of a step that puts the generators where the solution's stood
_EXPORT = "for __statement in {!r}:\n    try: exec(__statement)\n    except Exception: pass"


def run_part(place: Place, part: Part) -> CellRun:
    return place.ask({"op": "run", "part": vars(part)}, lasting=True)


def end_public(place: Place, plan: Plan, skip_tail: bool = False) -> CellRun:
    """After the prefix and the hidden part: what the cell must still do in the notebook's own process."""
    run = CellRun()
    if plan.tail and not skip_tail:
        run = run_part(place, plan.tail)
    if plan.exports:
        place.run(_EXPORT.format(plan.exports), secret=True)
    return run


def follow(place: Place, step: Step, solution: Solution, with_hidden: bool = False) -> CellRun:
    """Do to a process what this step does to a notebook, and mark nothing."""
    if step.role == DRAWS:
        return place.ask({"op": "seed", **solution.draws[step.name]}, lasting=True)
    if step.exercise:
        return CellRun()
    if not step.judged:
        record = step.name if step.name in solution.recorded else ""
        return place.run(step.source, secret=step.role == "test", record=record)
    if step.name not in solution.cells:  # it could not be learnt
        return CellRun()
    return follow_plan(place, solution.cells[step.name].plan, with_hidden)


def follow_plan(place: Place, plan: Plan, with_hidden: bool) -> CellRun:
    if plan.prefix:
        run = run_part(place, plan.prefix)
        if run.stopped:
            return CellRun(stopped=run.stopped)
    if with_hidden and plan.hidden and not plan.is_held_out:
        return run_part(place, plan.hidden)
    return end_public(place, plan)


class Rerun:
    """A run of some steps that nobody will see. It starts again if it is asked for other steps."""

    def __init__(self, new_session: NewSession, with_hidden: bool) -> None:
        self._new_session = new_session
        self._with_hidden = with_hidden
        self._resources = ExitStack()
        self._session: Session | None = None
        self._ran: list[Step] = []

    def after(self, steps: Sequence[Step], solution: Solution) -> Session:
        if self._session is None or list(steps[: len(self._ran)]) != self._ran:
            self.close()
            self._session = self._resources.enter_context(self._new_session())
        for step in steps[len(self._ran) :]:
            follow(self._session, step, solution, self._with_hidden)
            self._ran.append(step)
        return self._session

    def has_run(self, step: Step) -> None:
        """The caller has run this step in the session."""
        self._ran.append(step)

    @property
    def starved(self) -> bool:
        return bool(self._session and self._session.starved)

    def close(self) -> None:
        self._resources.close()
        self._session = None
        self._ran = []


class Stage:
    """The notebook's own `session`, and its reruns, by name and by whether they run hidden parts."""

    def __init__(self, session: Session, new_session: NewSession, solution: Solution) -> None:
        self.session = session
        self.solution = solution
        self._new_session = new_session
        self._reruns: dict[tuple[str, bool], Rerun] = {}

    def close(self) -> None:
        for rerun in self._reruns.values():
            rerun.close()

    @property
    def starved(self) -> bool:
        return any(rerun.starved for rerun in self._reruns.values())

    @contextmanager
    def unseen_copy(self, step: Step, above: Sequence[Step]) -> Iterator[Place]:
        """The notebook as it is just above a judged cell, in a process that has seen none of its text."""
        with self.session.forked() as copy:
            if copy:
                yield copy
                return
        # The judge's calls take the cell's place there. They are too rough for a run that gives marks.
        is_held_out = self.solution.cells[step.name].plan.is_held_out
        rerun = self._rerun("held out" if is_held_out else "", with_hidden=False)
        yield rerun.after(above, self.solution)
        rerun.has_run(step)

    def hidden_in_second_run(self, plan: Plan, step: Step, above: Sequence[Step]) -> CellRun:
        run = follow_plan(self.second_run(above), plan, with_hidden=True)
        self._rerun("", with_hidden=True).has_run(step)
        return run

    def second_run(self, steps: Sequence[Step]) -> Session:
        return self._rerun("", with_hidden=True).after(steps, self.solution)

    def afresh(self, recipe: str) -> CellRun:
        """Follow it in a process that has run nothing, with the files as they were at first."""
        with self._new_session() as session:
            return session.ask({"op": "afresh", "recipe": recipe, "given_files": self.solution.given_files})

    @contextmanager
    def other_notebook(
        self, name: str, steps: Sequence[Step], fork_at: int, test: Step, with_hidden: bool = False
    ) -> Iterator[Place]:
        """A throwaway process that has run these steps. The run of those before `fork_at` is kept for the
        next call with this name.
        """
        solution = self.solution
        rerun = self._rerun(name, with_hidden)
        with rerun.after(steps[:fork_at], solution).forked() as copy:
            if copy:
                for step in steps[fork_at:]:
                    follow(copy, step, solution, with_hidden)
                yield copy
                return
        yield rerun.after(steps, solution)
        rerun.has_run(test)

    def _rerun(self, name: str, with_hidden: bool) -> Rerun:
        if (name, with_hidden) not in self._reruns:
            self._reruns[name, with_hidden] = Rerun(self._new_session, with_hidden)
        return self._reruns[name, with_hidden]
