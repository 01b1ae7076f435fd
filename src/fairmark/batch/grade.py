"""Grading a class: decide what has changed, hand it to the workers, and store each result."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from fairmark import __version__
from fairmark.basics.files import Files
from fairmark.basics.text import first_few
from fairmark.batch.packages import kernel_packages
from fairmark.batch.regrade import GradedCopy, Regrade, cause_of
from fairmark.batch.saving import Saver
from fairmark.batch.workers import grade_all, start_workers
from fairmark.build.current_tests import current_blueprints
from fairmark.checks.variants import is_own, number_for
from fairmark.course.digests import Digests
from fairmark.course.folder import Course
from fairmark.course.results import read_result
from fairmark.course.right_values import ByVariant, add_right_values
from fairmark.course.students import TIMESTAMP_FILE, folded, folders_to_grade, read_timestamp
from fairmark.course.submission import Fingerprint, Submission, read_submission
from fairmark.gradebook import decisions, pairing, records, teams
from fairmark.gradebook import tables as book
from fairmark.gradebook.basis import as_text, read_basis
from fairmark.gradebook.doubts import doubts
from fairmark.gradebook.dropped import dropped_cells
from fairmark.gradebook.following import notice_points
from fairmark.gradebook.grades_table import Entry, GradesTable, checksum, scores_of
from fairmark.gradebook.history import Change, settle_other_penalties, settle_penalties
from fairmark.gradebook.rehearsal import rehearsal
from fairmark.gradebook.settling import SecondLook
from fairmark.gradebook.students import own_ids, read_students, student_ids
from fairmark.grading.plan import Plan
from fairmark.grading.preprocessors import call_hook
from fairmark.grading.submission import Graded, Work

_NOT_ON_RECORD = "run again; what the earlier mark was made from is not on record"
_MOST_NAMED = 10
_MOST_VANISHINGS = 3  # of one file


@dataclass
class Options:
    student: str | None = None
    jobs: int | None = None
    force: bool = False
    sandbox: bool = True
    scheduler: str | None = None
    say: Callable[[str], None] = print
    progress: Callable[[int, int], None] = lambda done, total: None
    dry_run: bool = False
    explain: bool = False


@dataclass
class Tally:
    graded: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)  # to marks that were there before
    second_looks: list[SecondLook] = field(default_factory=list)  # overrides whose test this batch changed
    afresh: Counter[str] = field(default_factory=Counter)  # why slow opening cells could not be shared
    excuses: Counter[str] = field(default_factory=Counter)  # why work was held, and not given 0


def grade(course: Course, assignment: str, options: Options, tally: Tally | None = None) -> Tally:
    """Pass a `tally` to learn what was done even if the batch is stopped."""
    tally = tally or Tally()
    with ExitStack() as held:
        # A dry run reads the real course, and writes to a copy of its gradebook and records.
        writable = held.enter_context(rehearsal(course, assignment)) if options.dry_run else course
        held.enter_context(writable.locked(assignment, options.say))
        gradebook = held.enter_context(book.Gradebook(writable))
        pairing.note_collected(gradebook.store, writable, assignment)  # perhaps by an earlier release
        digests = held.enter_context(Digests(writable.state(assignment)))
        # First as well as last, so that a fault in the late policy is reported before the work.
        tally.changes += settle_penalties(gradebook, assignment)
        tally.changes += notice_points(gradebook, assignment)
        blueprints = current_blueprints(course, gradebook, assignment, options.say)
        dropped_cells(course, assignment, blueprints)  # and so is a misspelt id
        plan = Plan(course, assignment, blueprints, options.sandbox)
        batch = _run_batch(plan, gradebook, digests, options, tally)
        penalties = settle_penalties(gradebook, assignment, reset=True)
        tally.changes += [change for change in penalties if change.student in batch.had_marks]
        for other, changes in settle_other_penalties(gradebook, assignment).items():
            if moved := sorted({change.student for change in changes}):
                options.say(f"The late penalty on {other} has changed for {first_few(moved, _MOST_NAMED)}.")
        if options.explain and not options.dry_run:
            from fairmark.batch.explain import explain_class

            explain_class(
                plan,
                batch.folders,
                jobs=options.jobs,
                scheduler=options.scheduler,
                say=options.say,
                progress=options.progress,
            )
    return tally


def _run_batch(
    plan: Plan, gradebook: book.Gradebook, digests: Digests, options: Options, tally: Tally
) -> _Batch:
    """A student may hand in again meanwhile, without a file that the batch had listed. It then goes on."""
    submitted = plan.course.root / plan.course.directory.submitted_directory
    vanished: Counter[str] = Counter()
    while True:
        batch = _Batch(plan, gradebook, digests, options, tally)
        try:
            batch.run()
        except FileNotFoundError as error:
            path = str(error.filename)
            vanished[path] += 1
            if not Path(path).is_relative_to(submitted) or vanished[path] > _MOST_VANISHINGS:
                raise
            tally.unchanged.clear()
        else:
            return batch


def _made_from(plan: Plan, digests: Digests) -> str:
    """The first field of a fingerprint. It survives moving the course."""
    course, bundle = plan.course, plan.bundle
    text = [[(cell.cell_type, cell.source) for cell in each.cells] for each in plan.blueprints]
    passed_on = [bundle.policy.environment.get(name) for name in course.settings.allow_env]
    how = [
        bundle.policy.sandbox,
        bundle.runner,
        passed_on,
        plan.preprocessors.describe(),
    ]
    run = digests.of_all([*plan.support.items(), *plan.course_files.items()], [text, how, __version__])
    packages = digests.of_all(*kernel_packages(bundle))
    parts = read_basis(course, plan.assignment, plan.blueprints, digests).parts
    return as_text(parts | {"run": run[:10], "packages": packages[:10]})


class _Batch:
    def __init__(
        self, plan: Plan, gradebook: book.Gradebook, digests: Digests, options: Options, tally: Tally
    ) -> None:
        self._plan, self._digests, self._options, self._tally = plan, digests, options, tally
        self._course, self._assignment = course, assignment = plan.course, plan.assignment
        self._store = gradebook.store
        self._doubts = doubts(course, gradebook, assignment)
        self._made_from = _made_from(plan, digests)
        self._being_graded: dict[str, tuple[Submission, Fingerprint, datetime | None]] = {}
        with gradebook.transaction() as db:
            table = GradesTable(db, assignment)
            self._stored = table.stored_scores(db)
            # The students who have been graded before, each with the time at which that work was handed in.
            self.had_marks = {row.student_id: row.timestamp for row in book.work_rows(db, assignment, None)}
            known = student_ids(db)
        with gradebook.store.reading(records.SCHEMA) as store:
            self._remembered = records.read_graded(store, assignment, None)
            self._due = records.read_due(store, assignment)
        with gradebook.store.reading(decisions.SCHEMA) as store:
            self._decided = decisions.read_decisions(store, assignment)
        self.folders = self._choose(known, teams.work_of(course, gradebook, assignment, options.say))
        self._writable = gradebook.course
        self._variant_count = math.lcm(*(blueprint.variant_count for blueprint in plan.blueprints))
        has_variants = any(blueprint.variants for blueprint in plan.blueprints)
        self._details = read_students(gradebook.course) if has_variants else {}
        self._teams = {id: ids for ids in teams.read_teams(gradebook, assignment).values() for id in ids}
        scratch = gradebook.course.state(assignment) / "graded" if options.dry_run else None
        self._saver = Saver(plan, gradebook, table, digests, scratch, options.say)

    def run(self) -> None:
        plan, options, tally, saver = self._plan, self._options, self._tally, self._saver
        changed: list[str] = []
        done = set(tally.graded)
        for student in self.folders:
            if student not in done:
                (changed if options.force or self._changed(student) else tally.unchanged).append(student)
        if not changed:
            return
        saver.due = {
            student: "a batch was stopped part-way" for student in changed if student in self.had_marks
        }
        changed.sort(
            key=lambda student: number_for(student, self._variant_count)
        )  # so that judges are reused
        if not options.scheduler:  # a cluster's workers each learn only the variants that they meet
            plan.bundle.expected_ids = changed
        right_values: ByVariant = {}
        with closing(start_workers(plan, len(changed), options.jobs, options.scheduler)) as workers:
            options.say(workers.description)
            options.progress(0, len(changed))
            try:
                for graded in grade_all(plan, workers, map(self._read, changed)):
                    self._save(graded, *self._being_graded.pop(graded.student))
                    for fault in graded.faults:
                        options.say(f"{graded.student}: {fault}")
                    right_values |= graded.right_values
                    tally.afresh.update(graded.afresh)
                    tally.excuses.update(graded.excuses)
                    tally.graded.append(graded.student)
                    options.progress(len(tally.graded) - len(done), len(changed))
            finally:
                saver.commit()
                if right_values:
                    add_right_values(self._writable, self._assignment, right_values)
                tally.changes += saver.saved.changes
                tally.second_looks += saver.saved.second_looks
        saver.tidy()
        self._hold_back_the_like()

    def _hold_back_the_like(self) -> None:
        """Marks by stock nbgrader or fairmark 0.1 do not say what they were made from.

        If `--student` has just shown one of them to be out of date, the others may be too.
        """
        if any(change.cause == _NOT_ON_RECORD for change in self._tally.changes):
            others = self.had_marks.keys() - self._remembered.keys() - set(self._tally.graded)
            cause = "another mark from the same batch changed when it was run again"
            with self._store.writing(records.SCHEMA) as store:
                records.add_due(store, self._assignment, dict.fromkeys(others, cause))

    def _choose(self, known: list[str], owners: dict[str, str]) -> dict[str, str]:
        """The folder of each student to grade. A team has one."""
        wanted, say = self._options.student, self._options.say
        if wanted:
            wanted = next((owners[id] for id in owners if folded(id) == folded(wanted)), wanted)
        folders = folders_to_grade(self._course, self._assignment, known, wanted, say)
        if not self._plan.preprocessors.converter.create_student:
            for student in sorted(folders.keys() - set(known)):
                say(f"{student} is not in the gradebook, and is not graded.")
                del folders[student]
        return {
            student: folder for student, folder in folders.items() if owners.get(student, student) == student
        }

    def _changed(self, student: str) -> bool:
        if student in self._due or student not in self._stored:
            return True
        graded = self._course.autograded(student, self._assignment)
        previous = read_result(graded)
        if previous is None or self._stored[student] != checksum(scores_of(previous, self._decided)):
            return True
        if any(previous.undecided()) and student not in self._remembered:  # the store has lost its group
            return True
        files_kept = all((graded / f"{name}.ipynb").exists() for name in previous.notebooks)
        if not files_kept and previous.status not in ("needs_review", "unreadable"):
            return True
        if Fingerprint.of(previous).setup != self._made_from:
            return True
        if any(is_own(each.id, self._own_ids(student)) != each.is_own for each in previous.variants.values()):
            return True  # their team or their details have changed
        name = self.folders[student]
        submission = read_submission(self._course, self._course.submitted(name, self._assignment))
        moved = read_timestamp(self._course, name, self._assignment) not in (None, self.had_marks[student])
        return moved or Fingerprint.of(previous) != self._fingerprint(student, submission)

    def _fingerprint(self, student: str, submission: Submission) -> Fingerprint:
        return submission.fingerprint(self._digests, self._made_from, self._doubts.get(student, ""))

    def _read(self, student: str) -> Work:
        folder = self._course.submitted(self.folders[student], self._assignment)
        if (hook := self._plan.preprocessors.converter.pre_convert_hook) and not self._options.dry_run:
            call_hook(self._course, hook, self._assignment, student, folder.glob("*.ipynb"))
        # The time comes first. If the work is replaced from now on, the mark is seen to be of an earlier one.
        timestamp = read_timestamp(self._course, self.folders[student], self._assignment)
        submission = read_submission(self._course, folder)
        self._being_graded[student] = submission, self._fingerprint(student, submission), timestamp
        return self._plan.work(student, submission, self._own_ids(student))

    def _own_ids(self, student: str) -> list[str]:
        return own_ids(self._details, self._teams.get(student, [student]))

    def _save(
        self, graded: Graded, submission: Submission, fingerprint: Fingerprint, time: datetime | None
    ) -> None:
        student, result = graded.student, graded.result
        name = self.folders[student]
        has_time = TIMESTAMP_FILE in submission.files
        timestamp = time if has_time else None
        if name != student:
            result.note(f"The folder {name} was taken to be the student {student}.", "repaired")
        if has_time and not timestamp:
            result.note(f"{TIMESTAMP_FILE} holds no time, so lateness is not known.", "needs_review")
        if doubt := self._doubts.get(student):
            result.note(doubt, "needs_review")
        result.fingerprint = str(fingerprint._replace(setup="") if graded.retry else fingerprint)

        own = {name: submission.files[submitted] for name, submitted in graded.files.items()}
        files: Files = {name: path for name, path in own.items() if not name.endswith(".ipynb")}
        files |= self._plan.support if graded.notebooks else {}
        files |= graded.saved_files
        files |= {f"{name}.ipynb": content for name, content in graded.notebooks.items()}

        target = self._course.autograded(student, self._assignment)
        previous = (
            (read_result(target) or self._remembered.get(student)) if student in self.had_marks else None
        )
        then = GradedCopy(target, Fingerprint.of(previous), self.had_marks.get(student))

        def make_entry(folder: Path) -> Entry:
            regrade = Regrade(self._plan.blueprints, then, GradedCopy(folder, fingerprint, timestamp))
            compare = regrade.resubmitted, regrade.test_changed
            return Entry(student, timestamp, result, graded.unanswered, previous, *compare)

        self._saver.add(student, files, self._cause(student, then, fingerprint), make_entry)

    def _cause(self, student: str, then: GradedCopy, now: Fingerprint) -> str:
        if student not in self.had_marks:
            return "graded for the first time"
        if cause := cause_of(then.fingerprint, now) or self._due.get(student):
            return cause
        if then.fingerprint.setup == now.setup:
            return "run again, with the same work, tests and settings"
        return _NOT_ON_RECORD
