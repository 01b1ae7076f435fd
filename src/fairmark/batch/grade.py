"""Grading a class: decide what has changed, map the jobs over workers, and store each result."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field

import nbformat
from sqlalchemy import select

from fairmark.basics.errors import FairmarkError, NotScored
from fairmark.basics.files import Files
from fairmark.basics.writing import replacing_folder
from fairmark.batch.local import LocalWorkers, Workers, usable_cores
from fairmark.build.current_tests import current_blueprints
from fairmark.course.digests import Digests
from fairmark.course.file_writer import FileWriter
from fairmark.course.folder import Course
from fairmark.course.results import RESULT_FILE, read_result
from fairmark.course.students import TIMESTAMP_FILE, folders_to_grade, read_timestamp
from fairmark.course.submission import Fingerprint, read_submission
from fairmark.gradebook import tables as book
from fairmark.gradebook.grades_table import Entry, GradesTable, checksum, scores_of
from fairmark.gradebook.late import settle_penalties
from fairmark.grading.plan import Plan, Prepared
from fairmark.grading.preprocessors import AFTER_SAVE, call_hook
from fairmark.grading.scoring import unanswered


@dataclass
class Options:
    student: str | None = None
    jobs: int | None = None
    force: bool = False
    sandbox: bool = True
    scheduler: str | None = None
    say: Callable[[str], None] = print
    progress: Callable[[int, int], None] = lambda done, total: None


@dataclass
class Tally:
    graded: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)


def grade(course: Course, assignment: str, options: Options) -> Tally:
    with (
        course.locked(assignment, options.say),
        book.Gradebook(course) as gradebook,
        Digests(course.state(assignment)) as digests,
    ):
        blueprints = current_blueprints(course, gradebook, assignment, options.say)
        # First as well as last, so that a fault in the late policy is reported before the work.
        settle_penalties(course, gradebook, assignment, reset=False)
        plan = Plan(course, assignment, blueprints, options.sandbox)
        tally = _Batch(plan, gradebook, digests, options).run()
        settle_penalties(course, gradebook, assignment, reset=True)
        return tally


class _Batch:
    def __init__(self, plan: Plan, gradebook: book.Gradebook, digests: Digests, options: Options) -> None:
        self._plan, self._gradebook, self._options = plan, gradebook, options
        self._course, self._assignment = plan.course, plan.assignment
        self._digests, self._setup_digest = digests, plan.digest(digests)
        self._tally = Tally()
        with gradebook.transaction() as db:
            self._table = GradesTable(db, plan.assignment)
            self._stored = self._table.stored_scores(db)
            known = list(db.execute(select(book.students.c.id)).scalars())
        self._folders = folders_to_grade(plan.course, plan.assignment, known, options.student, options.say)
        if not plan.preprocessors.converter.create_student:
            for student in sorted(self._folders.keys() - set(known)):
                options.say(f"{student} is not in the gradebook, and is not graded.")
                del self._folders[student]
        store = self._course.state(plan.assignment) / "files"
        self._writer = FileWriter(
            plan.preprocessors.converter.permissions, self._course.directory.groupshared, store, digests
        )

    def run(self) -> Tally:
        changed = []
        for student in self._folders:
            if self._options.force or self._changed(student):
                changed.append(student)
            else:
                self._tally.unchanged.append(student)
        if changed:
            with closing(self._start_workers(len(changed))) as workers:
                self._options.say(self._plan.setup.policy.describe(workers.private_devices))
                self._options.progress(0, len(changed))
                for prepared, fingerprint in self._map(workers, changed):
                    self._store(prepared, fingerprint)
                    for fault in prepared.faults:
                        self._options.say(f"{prepared.student}: {fault}")
                    self._tally.graded.append(prepared.student)
                    self._options.progress(len(self._tally.graded), len(changed))
            self._writer.tidy()
        return self._tally

    def _changed(self, student: str) -> bool:
        graded = self._course.autograded(student, self._assignment)
        previous = read_result(graded)
        if previous is None or self._stored.get(student) != checksum(scores_of(previous)):
            return True
        files_kept = all((graded / f"{name}.ipynb").exists() for name in previous.notebooks)
        if not files_kept and previous.status not in ("needs_review", "unreadable"):
            return True
        folder = self._course.submitted(self._folders[student], self._assignment)
        current = read_submission(self._course, folder).fingerprint(self._digests, self._setup_digest)
        return Fingerprint.of(previous) != current

    def _start_workers(self, submissions: int) -> Workers:
        plan, address = self._plan, self._options.scheduler
        if not address:
            return LocalWorkers(plan.setup, min(self._options.jobs or usable_cores(), submissions))
        try:
            from fairmark.batch.cluster import ClusterWorkers
        except ImportError as error:
            raise FairmarkError("--scheduler needs Dask. Install fairmark with its extra: [dask].") from error
        source = os.path.relpath(self._course.source(self._assignment), self._course.root).replace("..", "_")
        files: Files = dict(plan.course_files())
        return ClusterWorkers(address, plan.setup, files, source, self._course.settings.cluster_wait)

    def _map(self, workers: Workers, students: list[str]) -> Iterator[tuple[Prepared, Fingerprint]]:
        """Only a few submissions are in memory at once, however large the class."""
        waiting = students[::-1]
        running: dict[str, tuple[Prepared, Fingerprint]] = {}
        while waiting or running:
            if waiting and len(running) < 2 * workers.capacity:
                prepared, fingerprint = self._prepare(waiting.pop())
                if prepared.notebooks:
                    running[prepared.student] = prepared, fingerprint
                    workers.submit(self._plan.job(prepared))
                else:
                    yield prepared, fingerprint
            else:
                student, runs = workers.finished()
                prepared, fingerprint = running.pop(student)
                yield self._plan.score(prepared, runs), fingerprint

    def _prepare(self, student: str) -> tuple[Prepared, Fingerprint]:
        name = self._folders[student]
        folder = self._course.submitted(name, self._assignment)
        hook = self._plan.preprocessors.converter.pre_convert_hook
        call_hook(self._course, hook, self._assignment, student, folder.glob("*.ipynb"))
        submission = read_submission(self._course, folder)
        fingerprint = submission.fingerprint(self._digests, self._setup_digest)
        prepared = self._plan.prepare(student, submission)
        if name != student:
            prepared.result.note(f"The folder {name} was taken to be the student {student}.", "repaired")
        if TIMESTAMP_FILE in submission.files and not read_timestamp(self._course, name, self._assignment):
            prepared.result.note(f"{TIMESTAMP_FILE} holds no time, so lateness is not known.", "needs_review")
        return prepared, fingerprint

    def _store(self, prepared: Prepared, fingerprint: Fingerprint) -> None:
        """The gradebook commits before the folder appears. If it ends between the two, they differ, and
        the next batch grades this student again."""
        student, result = prepared.student, prepared.result
        graded = self._course.autograded(student, self._assignment)
        previous = read_result(graded)
        result.fingerprint = str(fingerprint._replace(setup="") if prepared.retry else fingerprint)
        entry = Entry(
            student,
            read_timestamp(self._course, self._folders[student], self._assignment),
            result,
            {name: unanswered(notebook) for name, notebook in prepared.notebooks.items()},
            previous,
            resubmitted=Fingerprint.of(previous).work not in ("", fingerprint.work),
        )

        files: Files = {name: path for name, path in prepared.files.items() if not name.endswith(".ipynb")}
        files |= self._plan.support if prepared.notebooks else {}
        files |= {f"{name}.ipynb": nbformat.v4.writes(nb).encode() for name, nb in prepared.notebooks.items()}
        with replacing_folder(graded) as folder:
            self._writer.write(folder, files)
            with self._gradebook.transaction() as db:
                self._table.write(db, entry)
                self._writer.write(folder, {RESULT_FILE: result.to_json().encode()})
        preprocessors = self._plan.preprocessors
        for name, notebook in prepared.notebooks.items() if preprocessors.has(AFTER_SAVE) else []:
            try:
                notebook = preprocessors.apply(AFTER_SAVE, notebook, student, name)
                self._writer.write(graded, {f"{name}.ipynb": nbformat.v4.writes(notebook).encode()})
            except NotScored as failure:
                self._options.say(f"{student}: {failure}")
        paths = [graded / f"{name}.ipynb" for name in prepared.notebooks]
        call_hook(self._course, preprocessors.converter.post_convert_hook, self._assignment, student, paths)
