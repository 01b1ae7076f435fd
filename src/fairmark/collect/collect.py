"""From a download to submitted/."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.collect.assign_attempts import apply_worksheet, attempts_by_student
from fairmark.collect.layouts import read_download
from fairmark.collect.layouts.attempt import Attempt, CourseFacts
from fairmark.collect.submission_store import EARLIER, SubmissionStore
from fairmark.collect.unpack import Refusal, Unpacker, digest
from fairmark.course.folder import QUIET, Course
from fairmark.course.students import read_timestamp
from fairmark.lms.archive import Contents, File, open_download
from fairmark.lms.people import Person
from fairmark.lms.record import Collected, Record, read_records, write_record
from fairmark.lms.register import Register
from fairmark.lms.roster import Listing, listings
from fairmark.lms.sheet import Sheet, read_sheet

NEW, REPLACED, UPDATED, UNCHANGED, OLDER = "new", "replaced", "updated", "unchanged", "older"


@dataclass
class CollectedAttempt:
    student: Person
    action: str
    files: list[str]
    time: datetime | None
    late: bool


@dataclass
class Collection:
    layout: str = ""
    outcomes: list[CollectedAttempt] = field(default_factory=list)
    missing: list[Person] = field(default_factory=list)
    not_on_roster: list[Person] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def collect(
    course: Course,
    assignment: str,
    download: Path,
    roster: Path | None = None,
    *,
    dry_run: bool = False,
    waiting: Callable[[str], None] = QUIET.info,
) -> Collection:
    submitted = course.root / course.directory.submitted_directory
    if submitted.resolve().is_relative_to(download.resolve()):
        raise FairmarkError(
            f"{download} holds the course's own {submitted.name}/ folder, which needs no collecting. "
            "Give the download itself."
        )
    sheet = read_sheet(roster) if roster else None
    with open_download(download) as contents:
        if not contents.files:
            cause = f" ({contents.refused[0]})" if contents.refused else ""
            raise FairmarkError(f"{download} holds no files to collect{cause}. Download it again.")
        with nullcontext() if dry_run else course.locked(assignment, waiting):
            return _Collector(course, assignment, download, dry_run).run(contents, sheet)


class _Collector:
    def __init__(self, course: Course, assignment: str, download: Path, dry_run: bool) -> None:
        self.course, self.assignment, self.download, self.dry_run = course, assignment, download, dry_run
        records = read_records(course)
        self.record = records.get(assignment, Record())
        self.register = Register(course, assignment, records)
        self.store = SubmissionStore(course, assignment, dry_run=dry_run)
        given = (course.release(assignment), course.source(assignment))
        self.released = {path.name for folder in given for path in folder.rglob("*") if path.is_file()}
        self.result = Collection()

    def run(self, contents: Contents, sheet: Sheet | None) -> Collection:
        self.result.refused = contents.refused
        enrolled = self._enrol(sheet) if sheet else {}
        attempts, unmatched = self._sort(contents.files, sheet, enrolled)
        if not self.dry_run:
            self.register.save()
            self.record.logins = self.register.logins()
        try:
            for id, own in attempts.items():
                self._collect_student(self.register.students[id], own)
            for file in unmatched:
                self._keep_unmatched(file)
        finally:
            if not self.dry_run:
                write_record(self.course, self.assignment, self.record)

        students = self.register.students
        accounted = {*attempts, *self.register.folders, *self.course.directory.student_id_exclude.split(",")}
        self.result.missing = [students[id] for id in sorted(enrolled or students) if id not in accounted]
        self.result.not_on_roster = [students[id] for id in attempts if sheet and id not in enrolled]
        return self.result

    def _enrol(self, sheet: Sheet) -> dict[str, Listing]:
        listed = listings(sheet)
        self.result.notes += sheet.notes()
        students = self.register.enrol([listing.person for listing in listed])
        return {student.id: listing for student, listing in zip(students, listed, strict=True)}

    def _sort(
        self, files: list[File], sheet: Sheet | None, enrolled: dict[str, Listing]
    ) -> tuple[dict[str, list[Attempt]], list[File]]:
        course, called = self.course, self.register.called
        facts = CourseFacts(
            self.assignment, course.assignments(), self.released, course.timezone, called, bool(sheet)
        )
        reading = read_download(files, facts)
        if not reading.attempts:
            raise FairmarkError(
                f"Nothing in {self.download} is a student's work for {self.assignment}; it has "
                f"{files[0].origin}. Give an LMS's zip, or name each file or folder after a student's id."
            )
        if sheet:
            apply_worksheet(reading, sheet, enrolled, course.timezone)
        attempts = attempts_by_student(reading, self.register)
        self.result.layout = reading.layout
        self.result.notes += reading.notes + self.register.notes
        return attempts, reading.unmatched

    def _keep_unmatched(self, file: File) -> None:
        try:
            if file.size > (limit := self.course.settings.submission_mb) * 2**20:
                raise Refusal(f"{file.origin}: it is over {limit} MB (c.Fairmark.submission_mb)")
            self.store.keep_unmatched(file)
            self.result.unmatched.append(file.origin)
        except Refusal as refusal:
            self.result.refused.append(str(refusal))

    def _collect_student(self, student: Person, attempts: list[Attempt]) -> None:
        for attempt in reversed(attempts):
            limit = self.course.settings.submission_mb
            try:
                with Unpacker(limit, self.released, self.result.refused) as unpacker:
                    files = unpacker.unpack(attempt.files)
                    if attempt is attempts[-1]:
                        self._collect_latest(student, attempt, files)
                    else:
                        self._keep_earlier(student.id, attempt, files, digest(files))
            except Refusal as refusal:
                self.result.refused.append(str(refusal))
                if attempt is attempts[-1]:
                    return  # an earlier attempt must not be graded as if it were the last

    def _collect_latest(self, student: Person, attempt: Attempt, files: list[File]) -> None:
        id = student.id
        folder = self.register.folders.get(id, id)
        offered = self._describe(attempt, digest(files))
        held = self._held(id, folder)
        action = _decide(offered, held, attempt, read_timestamp(self.course, folder, self.assignment))
        if action == OLDER:
            self._keep_earlier(id, attempt, files, offered.digest)
        elif action == UPDATED and held:
            if attempt.time and offered.time != held.time:
                self.store.set_time(folder, _timestamp(attempt))
            late = held.late if attempt.late is None else attempt.late
            self.record.students[id] = replace(
                held, late=late, time=offered.time or held.time, upload=offered.upload or held.upload
            )
        elif action != UNCHANGED:
            if held:
                offered.earlier = sorted({*held.earlier, held.digest})
                offered.participant = offered.participant or held.participant
                offered.moodle_folder = offered.moodle_folder or held.moodle_folder
                self._note_losses(id, held, offered, files)
            self.store.submit(folder, files, _timestamp(attempt))
            self.record.students[id] = offered
        kept = self.record.students[id]
        if attempt.moodle_folder and not kept.moodle_folder:
            kept.participant, kept.moodle_folder = offered.participant, offered.moodle_folder
        names = ["/".join(file.path) for file in files]
        self.result.outcomes.append(CollectedAttempt(student, action, names, attempt.time, kept.late))

    def _held(self, id: str, folder: str) -> Collected | None:
        """What submitted/ has now, which may have been put there by hand or by nbgrader."""
        if id not in self.register.folders and not self.course.submitted(folder, self.assignment).exists():
            return None
        if id not in self.record.students:
            time = read_timestamp(self.course, folder, self.assignment)
            content = self.store.submitted_digest(folder)
            self.record.students[id] = Collected(digest=content, time=time.isoformat() if time else "")
        return self.record.students[id]

    def _describe(self, attempt: Attempt, content: str) -> Collected:
        return Collected(
            late=bool(attempt.late),
            digest=content,
            time=attempt.time.isoformat() if attempt.time else "",
            upload=attempt.upload,
            source=f"{self.result.layout}, {'folder' if self.download.is_dir() else 'zip'}",
            modified=attempt.modified,
            participant=attempt.sender.participant,
            moodle_folder=attempt.moodle_folder,
        )

    def _keep_earlier(self, id: str, attempt: Attempt, files: list[File], content: str) -> None:
        held = self.record.students[id]
        if content != held.digest and content not in held.earlier:
            self.store.keep_earlier(self.register.folders.get(id, id), files, _timestamp(attempt))
            held.earlier.append(content)

    def _note_losses(self, id: str, held: Collected, offered: Collected, files: list[File]) -> None:
        if not any(file.is_notebook for file in files):
            self.result.notes.append(f"{id}'s new attempt has no notebook. The one before is in {EARLIER}/.")
        if held.time and not offered.time:
            self.result.notes.append(
                f"{id}'s new attempt has no time, so it cannot be found late. For Moodle, give the worksheet."
            )


def _decide(offered: Collected, held: Collected | None, attempt: Attempt, held_time: datetime | None) -> str:
    if held is None:
        return NEW
    same = offered.digest == held.digest
    older_files = offered.source == held.source and offered.modified < held.modified
    if offered.upload and held.upload and offered.upload != held.upload:
        newer = offered.upload > held.upload
    elif (
        attempt.time and held_time and attempt.time != held_time and not (same and offered.time == held.time)
    ):
        # Moodle's times come in a separate file, which may be newer than the zip.
        newer = attempt.time > held_time and not (older_files and offered.digest in held.earlier)
    elif same:
        relabelled = attempt.late not in (None, held.late) and not older_files
        return UPDATED if relabelled or (offered.time and not held.time) else UNCHANGED
    else:
        newer = offered.digest not in held.earlier and not older_files
    return OLDER if not newer else UPDATED if same else REPLACED


def _timestamp(attempt: Attempt) -> bytes:
    return attempt.timestamp or (f"{attempt.time:%Y-%m-%d %H:%M:%S.%f} UTC".encode() if attempt.time else b"")
