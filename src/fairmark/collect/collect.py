"""From a download to submitted/."""

from __future__ import annotations

import statistics
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.collect.assign_attempts import is_tied
from fairmark.collect.sorting import SortedDownload, sort_download
from fairmark.collect.submission_store import SubmissionStore
from fairmark.collect.unpack import Refusal, Unpacker, digest
from fairmark.collect.which_attempt import OLDER, UNCHANGED, UPDATED, decide, decide_against_receipt
from fairmark.course.folder import QUIET, Course
from fairmark.course.students import as_timestamp, read_timestamp
from fairmark.gradebook import pairing
from fairmark.gradebook import tables as book
from fairmark.gradebook.receipts import Receipts
from fairmark.gradebook.store import Store
from fairmark.gradebook.teams import read_teams, record_teams, work_of
from fairmark.lms.archive import Contents, File, open_download
from fairmark.lms.download import Attempt, CourseFacts
from fairmark.lms.excusals import note_excusals
from fairmark.lms.people import Person
from fairmark.lms.record import EARLIER, Collected, Record, read_records, write_record
from fairmark.lms.register import Register
from fairmark.lms.sheet import Sheet
from fairmark.lms.sheet_file import read_sheet
from fairmark.lms.team_sheet import read_team_sheet
from fairmark.lms.teams import Members, Teams, TeamSheet


@dataclass
class CollectedAttempt:
    student: Person
    action: str
    files: list[str]
    time: datetime | None
    late: bool
    team: str


@dataclass
class Collection:
    layout: str = ""
    outcomes: list[CollectedAttempt] = field(default_factory=list)
    missing: list[Person] = field(default_factory=list)
    not_on_roster: list[Person] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    teams: Members = field(default_factory=dict)  # if they are new or have changed
    held: list[str] = field(default_factory=list)  # each a student, and why a person must look
    extensions: dict[str, datetime] = field(default_factory=dict)


def collect(
    course: Course,
    assignment: str,
    download: Path,
    roster: Path | None = None,
    *,
    teams: Path | None = None,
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
    team_sheet = read_team_sheet(teams) if teams else None
    with open_download(download) as contents:
        if not contents.files:
            cause = f" ({contents.refused[0]})" if contents.refused else ""
            raise FairmarkError(f"{download} holds no files to collect{cause}. Download it again.")
        with nullcontext() if dry_run else course.locked(assignment, waiting):
            return _Collector(course, assignment, download, dry_run).run(contents, sheet, team_sheet)


def give_up_unfinished(course: Course, assignment: str) -> None:
    """For a `collect` that was stopped, and will not be run again. What it had stored is kept."""
    with course.locked(assignment, QUIET.info):
        record = read_records(course).get(assignment)
        if record and (record.unfinished or record.staged):
            record.unfinished = []
            _commit(course, assignment, record)


def _commit(course: Course, assignment: str, record: Record) -> None:
    """The record is written before any folder is replaced, and says which are still to be.

    Otherwise a run that was killed would leave new work under an old record, and an older download
    would then seem the newer.
    """
    write_record(course, assignment, record)
    store = SubmissionStore(course, assignment, dry_run=False)
    for folder in record.staged:
        store.put_in_place(folder)
    record.staged = []
    write_record(course, assignment, record)


class _Collector:
    def __init__(self, course: Course, assignment: str, download: Path, dry_run: bool) -> None:
        self.course, self.assignment, self.download, self.dry_run = course, assignment, download, dry_run
        records = read_records(course)
        self.record = records.get(assignment, Record())
        self.store = SubmissionStore(course, assignment, dry_run=dry_run)
        if self.record.staged:  # the last run was killed
            self._commit()
        self.register = Register(course, assignment, records)
        with Store(course) as store:
            if pairing.lost_record(store, course, assignment):  # held, unless this download has them too
                self.record.unfinished = sorted(self.register.folders)
        given = (course.release(assignment), course.source(assignment))
        self.released = {path.name for folder in given for path in folder.rglob("*") if path.is_file()}
        self.result = Collection()
        self.receipts = Receipts(course, assignment)
        self._note_receipts()

    def _note_receipts(self) -> None:
        """What was collected no longer describes a folder that has since come through the server."""
        for id, old in self.record.students.items():
            received = self.receipts.in_place(id)
            if received and received.isoformat() != old.time:
                self.record.students[id] = Collected(
                    digest=self.store.submitted_digest(self.register.folders.get(id, id)),
                    time=received.isoformat(),
                    participant=old.participant,
                    moodle_folder=old.moodle_folder,
                    earlier=sorted({*old.earlier, old.digest}),
                )
                self.record.refused = [each for each in self.record.refused if each != id]

    def run(self, contents: Contents, sheet: Sheet | None, team_sheet: TeamSheet | None) -> Collection:
        stored = self._stored_teams()
        teams = Teams(stored, team_sheet)
        facts = CourseFacts(
            self.assignment,
            self.course.assignments(),
            self.released,
            self.course.timezone,
            lambda text: self.register.called(text) or teams.called(text),
            has_roster=bool(sheet),
        )
        found = sort_download(self.download, contents.files, facts, sheet, teams, self.register, self.record)
        self.result = Collection(found.reading.layout, refused=contents.refused, notes=found.notes)
        if not self.dry_run:
            self.register.save()
            self.record.logins = self.register.logins()
            # If we are killed from here on, what submitted/ holds for them may not be their latest work.
            self.record.unfinished = sorted({*self.record.unfinished, *found.attempts})
            write_record(self.course, self.assignment, self.record)
            with Store(self.course) as store:
                pairing.note_collected(store, self.course, self.assignment)
            if sheet:
                self.result.notes += note_excusals(self.course, self.assignment, sheet, found.enrolled)
            if teams.members != stored:
                with book.Gradebook(self.course) as gradebook:
                    record_teams(gradebook, self.assignment, teams.members)
        finished = set()
        try:
            for id, own in found.attempts.items():
                self._collect_student(self.register.students[id], own)
                finished.add(id)
            for file in found.reading.unmatched:
                self._keep_unmatched(file)
        finally:
            self.record.unfinished = [id for id in self.record.unfinished if id not in finished]
            self._record_what_affects_marks(found, teams.members)
            self._commit()
        self._account_for_everyone(found, teams.members, stored)
        return self.result

    def _stored_teams(self) -> Members:
        if not book.exists(self.course):
            return {}
        with book.Gradebook(self.course) as gradebook:
            return read_teams(gradebook, self.assignment)

    def _commit(self) -> None:
        if not self.dry_run:
            _commit(self.course, self.assignment, self.record)

    def _record_what_affects_marks(self, found: SortedDownload, teams: Members) -> None:
        record, result = self.record, self.result
        found.reading.remember_folders(record)
        if found.reading.uses_roster:
            outdated = {each.student.id for each in result.outcomes if each.action == OLDER}
            outdated |= {id for ids in teams.values() if outdated.intersection(ids) for id in ids}
            result.notes += found.reading.remember(record, outdated)
            usual = statistics.mode(sorted(record.due_dates.values()) or [""])
            overrides = {id: due for id, due in record.due_dates.items() if due != usual}
            own_dates = overrides | record.extensions
            result.extensions = {id: datetime.fromisoformat(until) for id, until in own_dates.items()}
        for id, kept in sorted(record.students.items()):
            doubts = {
                f"{kept.system} lists this work as a draft that was not submitted.": kept.draft,
                "Another attempt was handed in, and could not be collected.": id in record.refused,
                f"Nothing says which of two attempts is the later. The other is in {EARLIER}/.": kept.guessed,
                kept.whose: kept.whose,
                f"This is the work of {kept.team}, and {id} is no longer in that team.": (
                    kept.team and id not in teams.get(kept.team, [])
                ),
            }
            kept.doubt = " ".join(doubt for doubt, applies in doubts.items() if applies)
            result.held += [f"{id}: {kept.doubt}"] if kept.doubt else []

    def _account_for_everyone(self, found: SortedDownload, teams: Members, before: Members) -> None:
        students, result = self.register.students, self.result
        with_work = {*found.attempts, *self.register.folders}
        if teams and not self.dry_run:
            with book.Gradebook(self.course) as gradebook:
                work_of(self.course, gradebook, self.assignment, result.notes.append)
        for team, ids in teams.items():
            if len(senders := [id for id in ids if id in with_work]) > 1 and self.dry_run:
                result.notes.append(f"{team}: {' and '.join(senders)} each handed in. The later will count.")
            with_work.update(ids if senders else ())
        if teams != before:
            result.teams = teams
            result.notes += [f"{team} is no longer a team." for team in before if team not in teams]
        accounted = with_work | self.course.excluded_students
        result.missing = [students[id] for id in sorted(found.enrolled or students) if id not in accounted]
        result.not_on_roster = [
            students[id] for id in found.attempts if found.enrolled and id not in found.enrolled
        ]
        if absent := sorted(found.reading.handed_in() - accounted):
            result.notes.append(
                f"The worksheet has a time of submission for {', '.join(absent)}, but the download has no "
                "work of theirs. Download it again if they handed in since."
            )

    def _keep_unmatched(self, file: File) -> None:
        try:
            if file.size > (limit := self.course.settings.submission_mb) * 2**20:
                raise Refusal(f"{file.origin}: it is over {limit} MB (c.Fairmark.submission_mb)")
            self.store.keep_unmatched(file)
            self.result.unmatched.append(file.origin)
        except Refusal as refusal:
            self.result.refused.append(str(refusal))

    def _collect_student(self, student: Person, attempts: list[Attempt]) -> None:
        is_latest = False
        for attempt in reversed(attempts):
            limit = self.course.settings.submission_mb
            try:
                with Unpacker(
                    limit, self.released, self.result.refused, "c.Fairmark.submission_mb"
                ) as unpacker:
                    files = unpacker.unpack(attempt.files)
                    if attempt is attempts[-1]:
                        is_latest = self._collect_latest(student, attempt, files) != OLDER
                    else:
                        content = digest(files)
                        self._keep_earlier(student.id, attempt, files, content)
                        kept = self.record.students[student.id]
                        if is_latest and is_tied(attempt, attempts[-1]) and content != kept.digest:
                            kept.guessed = True
            except Refusal as refusal:
                self.result.refused.append(str(refusal))
                if attempt is attempts[-1]:
                    self._held(student.id, self.register.folders.get(student.id, student.id))
                    self.record.refused = sorted({*self.record.refused, student.id})
                    return  # an earlier attempt must not be graded as if it were the last

    def _collect_latest(self, student: Person, attempt: Attempt, files: list[File]) -> str:
        """Returns what was done with it."""
        id = student.id
        folder = self.register.folders.get(id, id)
        offered = self._describe(attempt, digest(files))
        held = self._held(id, folder)
        if held and (received := self.receipts.in_place(id)):
            action = decide_against_receipt(offered, held, attempt, received)
            held.guessed |= action == OLDER and not attempt.time and offered.digest not in held.earlier
        else:
            action = decide(offered, held, attempt, read_timestamp(self.course, folder, self.assignment))
        if action == OLDER:
            self._keep_earlier(id, attempt, files, offered.digest)
        elif action == UPDATED and held:
            if attempt.time and offered.time != held.time:
                self.store.set_time(folder, _timestamp(attempt))
            late = held.late if attempt.late is None else attempt.late
            self.record.students[id] = replace(
                held,
                late=late,
                time=offered.time or held.time,
                upload=offered.upload or held.upload,
                moodle_folder=offered.moodle_folder or held.moodle_folder,
            )
        elif action != UNCHANGED:
            if held:
                offered.earlier = sorted({*held.earlier, held.digest})
                offered.participant = offered.participant or held.participant
                offered.moodle_folder = offered.moodle_folder or held.moodle_folder
                self._note_losses(id, held, offered, files)
            self.store.stage(folder, files, _timestamp(attempt))
            self.record.staged.append(folder)
            self.record.students[id] = offered
            if id in self.record.refused:
                self.record.refused.remove(id)
        kept = self.record.students[id]
        if action != OLDER:
            kept.team = attempt.team
            kept.whose = attempt.doubt
            kept.draft = kept.draft if attempt.draft is None else attempt.draft
        if attempt.feedback_folder and not kept.moodle_folder and offered.upload == kept.upload:
            kept.participant, kept.moodle_folder = offered.participant, offered.moodle_folder
        names = ["/".join(file.path) for file in files]
        self.result.outcomes.append(
            CollectedAttempt(student, action, names, attempt.time, kept.late, attempt.team)
        )
        return action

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
            moodle_folder=attempt.feedback_folder,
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
                f"{id}'s new attempt has no time, so it cannot be found late. Give a roster with the times."
            )


def _timestamp(attempt: Attempt) -> bytes:
    return attempt.timestamp or (as_timestamp(attempt.time) if attempt.time else b"")
