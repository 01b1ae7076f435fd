"""Grading a class: decide what has changed, map the jobs over workers, and store each result."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

import nbformat

from fairmark.basics.errors import NotScored
from fairmark.basics.files import Files
from fairmark.basics.writing import replacing_folder
from fairmark.batch.workers import grade_all, start_workers
from fairmark.build.current_tests import current_blueprints
from fairmark.course.digests import Digests
from fairmark.course.file_writer import FileWriter
from fairmark.course.folder import Course
from fairmark.course.results import RESULT_FILE, read_result
from fairmark.course.students import TIMESTAMP_FILE, folders_to_grade, read_timestamp
from fairmark.course.submission import Fingerprint, Submission, read_submission
from fairmark.gradebook import tables as book
from fairmark.gradebook.grades_table import Entry, GradesTable, checksum, scores_of
from fairmark.gradebook.late import settle_penalties
from fairmark.gradebook.students import student_ids
from fairmark.grading.plan import Plan
from fairmark.grading.preprocessors import AFTER_SAVE, call_hook
from fairmark.grading.submission import Graded, Work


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
        self._being_graded: dict[str, tuple[Submission, Fingerprint]] = {}
        with gradebook.transaction() as db:
            self._table = GradesTable(db, plan.assignment)
            self._stored = self._table.stored_scores(db)
            known = student_ids(db)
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
            plan, options = self._plan, self._options
            with closing(start_workers(plan, len(changed), options.jobs, options.scheduler)) as workers:
                options.say(plan.bundle.policy.describe(workers.private_devices))
                options.progress(0, len(changed))
                for graded in grade_all(plan, workers, map(self._read, changed)):
                    self._store(graded, *self._being_graded.pop(graded.student))
                    for fault in graded.faults:
                        options.say(f"{graded.student}: {fault}")
                    self._tally.graded.append(graded.student)
                    options.progress(len(self._tally.graded), len(changed))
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

    def _read(self, student: str) -> Work:
        folder = self._course.submitted(self._folders[student], self._assignment)
        hook = self._plan.preprocessors.converter.pre_convert_hook
        call_hook(self._course, hook, self._assignment, student, folder.glob("*.ipynb"))
        submission = read_submission(self._course, folder)
        self._being_graded[student] = submission, submission.fingerprint(self._digests, self._setup_digest)
        return self._plan.work(student, submission)

    def _store(self, graded: Graded, submission: Submission, fingerprint: Fingerprint) -> None:
        """The gradebook commits before the folder appears. If it ends between the two, they differ, and
        the next batch grades this student again."""
        student, result = graded.student, graded.result
        name = self._folders[student]
        timestamp = read_timestamp(self._course, name, self._assignment)
        if name != student:
            result.note(f"The folder {name} was taken to be the student {student}.", "repaired")
        if TIMESTAMP_FILE in submission.files and not timestamp:
            result.note(f"{TIMESTAMP_FILE} holds no time, so lateness is not known.", "needs_review")
        target = self._course.autograded(student, self._assignment)
        previous = read_result(target)
        result.fingerprint = str(fingerprint._replace(setup="") if graded.retry else fingerprint)
        resubmitted = Fingerprint.of(previous).work not in ("", fingerprint.work)
        entry = Entry(student, timestamp, result, graded.unanswered, previous, resubmitted)

        own = {name: submission.files[submitted] for name, submitted in graded.files.items()}
        files: Files = {name: path for name, path in own.items() if not name.endswith(".ipynb")}
        files |= self._plan.support if graded.notebooks else {}
        files |= {f"{name}.ipynb": content for name, content in graded.notebooks.items()}
        with replacing_folder(target) as folder:
            self._writer.write(folder, files)
            with self._gradebook.transaction() as db:
                self._table.write(db, entry)
                self._writer.write(folder, {RESULT_FILE: result.to_json().encode()})
        preprocessors = self._plan.preprocessors
        for name, content in graded.notebooks.items() if preprocessors.has(AFTER_SAVE) else []:
            try:
                notebook = preprocessors.apply(AFTER_SAVE, nbformat.v4.reads(content), student, name)
                self._writer.write(target, {f"{name}.ipynb": nbformat.v4.writes(notebook).encode()})
            except NotScored as failure:
                self._options.say(f"{student}: {failure}")
        paths = [target / f"{name}.ipynb" for name in graded.notebooks]
        call_hook(self._course, preprocessors.converter.post_convert_hook, self._assignment, student, paths)
