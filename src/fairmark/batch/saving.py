"""Storing graded submissions: their folders in autograded/, and their scores in the gradebook."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import nbformat

from fairmark.basics.errors import NotScored
from fairmark.basics.files import Files, remove_tree
from fairmark.basics.writing import replacing_folder
from fairmark.course.digests import Digests
from fairmark.course.file_writer import FileWriter
from fairmark.course.results import RESULT_FILE
from fairmark.gradebook import records
from fairmark.gradebook import tables as book
from fairmark.gradebook.grades_table import SCHEMAS, Entry, GradesTable
from fairmark.gradebook.history import Change, changing_marks
from fairmark.gradebook.settling import SecondLook
from fairmark.grading.plan import Plan
from fairmark.grading.preprocessors import AFTER_SAVE, call_hook

# A commit costs as much as several submissions, so they share one. The pause between commits grows as the
# batch goes on: a small class is stored as it ends, and a kill loses a few seconds of a large one at most.
_PAUSE_FOR_EACH_STORED = 0.02
_PAUSE_FOR_EACH_SECOND = 0.5
_LONGEST_PAUSE = 3.0
_MOST_IN_A_COMMIT = 200


@dataclass
class Saved:
    """What storing a batch did to marks that were there before it."""

    changes: list[Change] = field(default_factory=list)
    second_looks: list[SecondLook] = field(default_factory=list)


class Saver:
    """Each folder is filled under a hidden name, and takes its place after the gradebook has committed.

    If the batch is killed between the two, they differ, and the next batch grades that student again.
    In a dry run, the folders are filled in `scratch`, and no hook is called.
    """

    def __init__(
        self,
        plan: Plan,
        gradebook: book.Gradebook,
        table: GradesTable,
        digests: Digests,
        scratch: Path | None,
        say: Callable[[str], None],
    ) -> None:
        self._plan, self._gradebook, self._table, self._scratch, self._say = (
            plan,
            gradebook,
            table,
            scratch,
            say,
        )
        self._course, self._assignment = plan.course, plan.assignment
        self._writer = FileWriter(
            plan.preprocessors.converter.permissions,
            plan.course.directory.groupshared,
            gradebook.course.state(plan.assignment) / "files",
            digests,
        )
        self._folders = ExitStack()
        self._waiting: list[tuple[Entry, Path, str]] = []
        self._stored, self._first_commit, self._next_commit = 0, 0.0, 0.0
        # Whose marks this batch replaces, and why. It is held back until the first commit.
        self.due: dict[str, str] = {}
        self.saved = Saved()

    def add(self, student: str, files: Files, cause: str, make_entry: Callable[[Path], Entry]) -> None:
        """`make_entry` is given the hidden folder, once `files` are in it."""
        with ExitStack() as unless_it_fails:
            if self._scratch:
                folder = self._scratch / str(len(self._waiting))
                folder.mkdir(parents=True)
                unless_it_fails.callback(remove_tree, folder)
                files = {name: content for name, content in files.items() if name.endswith(".ipynb")}
            else:
                target = self._course.autograded(student, self._assignment)
                folder = unless_it_fails.enter_context(replacing_folder(target))
            self._writer.write(folder, files)
            self._waiting.append((make_entry(folder), folder, cause))
            self._folders.push(unless_it_fails.pop_all())
        if time.monotonic() >= self._next_commit or len(self._waiting) >= _MOST_IN_A_COMMIT:
            self.commit()

    def commit(self) -> None:
        """Store all that is waiting, or none of it."""
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        entries = [entry for entry, _, _ in waiting]
        students = [entry.student for entry in entries]
        with (
            self._folders.pop_all(),
            changing_marks(
                self._gradebook, self._assignment, students, cause="", schemas=SCHEMAS, penalties="leave"
            ) as edit,
        ):
            records.add_due(edit.store, self._assignment, self.due)
            self._table.write(edit, entries)
            for entry, folder, cause in waiting:
                edit.causes[entry.student] = cause
                self._writer.write(folder, {RESULT_FILE: entry.result.to_json().encode()})
        self.due = {}
        self.saved.changes += [change for change in edit.changes if change.student in edit.before]
        self.saved.second_looks += [look for entry in entries for look in entry.second_looks]
        for entry in [] if self._scratch else entries:
            self._after_saving(entry.student, list(entry.unanswered))
        self._stored += len(entries)
        now = time.monotonic()
        self._first_commit = self._first_commit or now
        pause = max(
            self._stored * _PAUSE_FOR_EACH_STORED, (now - self._first_commit) * _PAUSE_FOR_EACH_SECOND
        )
        self._next_commit = now + min(pause, _LONGEST_PAUSE)

    def tidy(self) -> None:
        self._writer.tidy()

    def _after_saving(self, student: str, notebooks: list[str]) -> None:
        """The course's own last preprocessors, and its hook."""
        preprocessors = self._plan.preprocessors
        hook = preprocessors.converter.post_convert_hook
        if not (hook or preprocessors.has(AFTER_SAVE)):
            return
        target = self._course.autograded(student, self._assignment)
        paths = [target / f"{name}.ipynb" for name in notebooks]
        for path in paths if preprocessors.has(AFTER_SAVE) else []:
            try:
                notebook = nbformat.v4.reads(path.read_bytes())
                notebook = preprocessors.apply(AFTER_SAVE, notebook, student, path.stem)
                self._writer.write(target, {path.name: nbformat.v4.writes(notebook).encode()})
            except NotScored as failure:
                self._say(f"{student}: {failure}")
        call_hook(self._course, hook, self._assignment, student, paths)
