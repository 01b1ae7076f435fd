"""Watching the solution's process as it runs, to learn what each cell does beyond what its text shows.

A look is a report from that process: the sort and fingerprint of the names that were asked for, and the state
of the files and the random generators. What a cell did is the difference between two looks.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from fairmark.checks.cells.options import AuthorError
from fairmark.checks.observe import files
from fairmark.checks.remote.requests import Message
from fairmark.checks.source import flow
from fairmark.grading.job import Step
from fairmark.grading.judged.solution import Solution, label
from fairmark.grading.judged.stage import Place
from fairmark.judge.charge_once.earlier_cells import CHANCE, FILES
from fairmark.judge.solution.plan import VARIABLE_SORTS
from fairmark.runner.session import Session

_QUICK_SECONDS = 0.04


class Watcher:
    """It notes what it sees in the solution's `sets`, `slow`, `written` and `draws`."""

    def __init__(self, session: Session, solution: Solution) -> None:
        self._session = session
        self._solution = solution
        self.has_looked = False
        self.is_seeded = False  # a cell so far has seeded a generator

    @contextmanager
    def timing(self, step: Step) -> Iterator[None]:
        began = time.monotonic()
        yield
        if time.monotonic() - began > _QUICK_SECONDS:
            self._solution.slow.add(label(step))

    def look(self, names: list[str], place: Place | None = None, within_cell: bool = False) -> Message:
        self.has_looked = True
        request = {"op": "look", "names": names, "closely": True, "within_cell": within_cell}
        run = (place or self._session).ask(request)
        if not run.completed:
            raise AuthorError(f"The solution's variables cannot be read: {run.stopped or run.raised}")
        return run.report

    def changes(self, step: Step, before: Message) -> set[str]:
        """The names that a cell has just set or altered. Drawing from a generator does not alter it."""
        solution = self._solution
        after = self.look(list(before["sorts"]))
        moved = {
            name for name, was in before["fingerprints"].items() if after["fingerprints"].get(name) != was
        }
        rebound = {name for name in after["rebound"] if not name.startswith("_")}
        generators = {name for name in moved - rebound if before["sorts"][name] == "generator"}

        changed = (moved - generators) | _changed_unseen(step, before) | rebound
        if self.is_seeded and after["chance"] != before["chance"]:
            changed.add(CHANCE)
        if written := files.changed(before["files"], after["files"]):
            changed.add(FILES)
            solution.slow.add(label(step))  # to undo that may take a replay
            if step.role == "answer":
                solution.written[step.name] = written
        if generators or CHANCE in changed:
            states = {name: before["generators"][name] for name in generators}
            solution.draws[label(step)] = {"chance": before["chance"], "generators": states}
        solution.sets[label(step)] = frozenset(changed)
        return changed - {CHANCE, FILES, *after["imported"]}


def changed_variables(before: Message, after: Message) -> set[str]:
    """Those that both looks saw, and whose fingerprints differ."""
    variables = [name for name, sort in before["sorts"].items() if sort in VARIABLE_SORTS]
    was, now = before["fingerprints"], after["fingerprints"]
    return {name for name in now.keys() & variables if now[name] != was[name]}


def _changed_unseen(step: Step, before: Message) -> set[str]:
    """Of a value that has no fingerprint, only the code can tell."""
    names = set()
    for statement in flow.statements(step.source):
        for name in statement.acts_on:
            if before["sorts"].get(name) in VARIABLE_SORTS and not before["fingerprints"][name]:
                names.add(name)
    return names
